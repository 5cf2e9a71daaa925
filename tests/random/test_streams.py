"""The promised values: published vectors, then every method against `streams.py`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import clxp as xp
from clxp._codegen.c_types import cl_file
from clxp._codegen.routine import Routine
from clxp._core.arguments import pool_of
from clxp._core.results import copy_of, result, source_of
from clxp._core.storage import buffers_of
from clxp.random import default_rng
from clxp.random._draws import _FromWord
from tests.random import streams
from tests.support import FLOAT, FLOATS, INTEGERS, check, check_ulps

ALGORITHMS = list(streams.CIPHERS)
N = 2051
PLACES = np.arange(N)

# From tests/kat_vectors of Random123: counter, key and block.
_ZEROS, _ONES, _PI = "0 0 0 0", " ".join(["ffffffff"] * 4), "243f6a88 85a308d3 13198a2e 03707344"
KNOWN = [
    ("philox", _ZEROS, "0 0", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
    ("philox", _ONES, "ffffffff ffffffff", "408f276d 41c83b0e a20bc7c6 6d5451fd"),
    ("philox", _PI, "a4093822 299f31d0", "d16cfe09 94fdcceb 5001e420 24126ea1"),
    ("threefry", _ZEROS, _ZEROS, "9c6ca96a e17eae66 fc10ecd4 5256a7d8"),
    ("threefry", _ONES, _ONES, "2a881696 57012287 f6c7446e a16a6732"),
    ("threefry", _PI, "a4093822 299f31d0 082efa98 ec4e6c89", "59cd1dbb b8879579 86b5d00c ac8b6d84"),
]

_ONE_BLOCK = """
__kernel void one_block(__global uint *x, const Args args)
{
    const Block c = {x[0], x[1], x[2], x[3]};
    const Block r = args.threefry ? threefry(c, x[4], x[5], x[6], x[7]) : philox(c, x[4], x[5]);
    x[0] = r.a, x[1] = r.b, x[2] = r.c, x[3] = r.d;
}
"""


@pytest.fixture(params=["cpu", "gpu"])
def fusing(request, device_with):
    return device_with(CLXP_KERNEL_STYLE=request.param, CLXP_FUSION="always")


@pytest.mark.parametrize(("algorithm", "counter", "key", "block"), KNOWN)
def test_known_answers(algorithm, counter, key, block, monkeypatch):
    counter, key, block = ([int(w, 16) for w in text.split()] for text in (counter, key, block))
    assert streams.CIPHERS[algorithm](counter, key) == block

    # No seed gives these keys, so a kernel calls the ciphers directly.
    monkeypatch.setattr(
        "clxp._codegen.routine.cl_file", lambda name: cl_file(name) if name else _ONE_BLOCK
    )
    x = copy_of(xp.asarray(counter + key, dtype=xp.uint32))
    built = Routine(("random/blocks.cl", ""), ("threefry",)).built_for(x.device._backend, x.dtype)
    with buffers_of(x._storage) as buffers:
        built.launch("one_block", 1, 1, buffers, threefry=algorithm == "threefry")
    assert x.tolist()[:4] == block


@pytest.mark.parametrize(
    ("algorithm", "first"),
    [
        ("philox", [1405267516, 945084554, 235438531, 26629504]),
        ("threefry", [194354335, 3901138192, 2795178200, 27487042]),
    ],
)
def test_the_first_words_of_a_seed_never_change(algorithm, first):
    assert default_rng(2026, algorithm).integers(2**32, size=4, dtype=xp.uint32).tolist() == first


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_uniforms_follow_the_mapping(algorithm, dtype):
    rng, table = default_rng(7, algorithm), PLACES.reshape(7, 293)
    check(rng.random(N, dtype), streams.uniforms(7, 0, PLACES, dtype, algorithm))
    check(rng.random(0, dtype), np.zeros(0, dtype))
    check(rng.random(table.shape, dtype), streams.uniforms(7, 2, table, dtype, algorithm))


@pytest.mark.parametrize(("algorithm", "dtype"), [("philox", "float32"), ("threefry", FLOAT)])
def test_parts_of_a_draw_too_large_to_store(algorithm, dtype, fusing):
    x = default_rng(3, algorithm, fusing).random(2**50, dtype)
    for first, step in [(0, 1), (1, 1), (2, 1), (2**34 - 8, 1), (2**49 + 3, 5), (2**32 + 99, -1)]:
        part = xp.asarray(x[first : first + step * N : step], copy=True)
        check(part, streams.uniforms(3, 0, first + step * PLACES, dtype, algorithm))


def check_normals(x, seed, places, algorithm="philox"):
    """A normal is as accurate as its pair's radius, or 1."""
    want, radius = streams.normals(seed, 0, places, 8 * x.itemsize, algorithm)
    error = np.abs(xp.asnumpy(x) - want) / np.maximum(radius, 1)
    assert error.max() <= 16 * np.finfo(x.dtype).eps


@pytest.mark.parametrize("dtype", FLOATS)
def test_normals_follow_the_mapping(dtype):
    check_normals(default_rng(5).standard_normal(N, dtype), 5, PLACES)


def test_a_normal_has_one_value_however_it_is_reached(fusing):
    x = default_rng(5, "threefry", fusing).standard_normal(N, xp.float32)
    shifted = xp.asnumpy(xp.asarray(x[1:], copy=True))
    check_normals(x, 5, PLACES, "threefry")
    check(x[1:], shifted)


@pytest.mark.parametrize("dtype", FLOATS)
def test_exponentials_follow_the_mapping(dtype):
    want = streams.exponentials(streams.words(5, 0, PLACES, 8 * dtype.itemsize))
    check_ulps(default_rng(5).standard_exponential(N, dtype), want.astype(dtype), 3)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_rarest_words(dtype, rng):
    bits = 8 * dtype.itemsize
    small = rng.integers(2**bits, size=N, dtype=f"uint{bits}")
    small >>= rng.integers(bits, size=N, dtype=small.dtype)
    small[0] = 0
    word = np.concatenate([small, ~small])
    x = xp.asarray(word)

    def through(function):
        loop = _FromWord(function).loops[dtype]
        return result(loop, [source_of(x, x.dtype)], x._layout, pool_of(x))

    exponential = streams.exponentials(word)
    check_ulps(through("exponential"), exponential.astype(dtype), 3)
    check_ulps(through("radius"), np.sqrt(2 * exponential).astype(dtype), 16, scale=1)
    uniform = xp.asnumpy(through("uniform"))
    assert (uniform.min(), uniform.max()) == (0, np.nextafter(dtype.type(1), 0))


@pytest.mark.parametrize("dtype", [*INTEGERS, np.dtype(bool)])
def test_integers_follow_the_mapping(dtype):
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    middle = (least + most + 1) // 2
    ranges = [(least, most), (least + 1, most), (least, middle), (most, most), (0, min(most, 9))]
    rng = default_rng(11)
    for draw, (low, high) in enumerate(ranges):
        want = low + streams.bounded(11, draw, [high - low + 1] * N, max(32, 8 * dtype.itemsize))
        check(rng.integers(low, high, N, dtype, endpoint=True), want, dtype)


@pytest.mark.parametrize(("algorithm", "bits"), [("philox", 64), ("threefry", 32)])
def test_each_element_has_its_own_range_and_retries(algorithm, bits, rng):
    high = rng.integers(1, 2**bits, N, dtype=f"uint{bits}")
    got = default_rng(2, algorithm).integers(high, dtype=high.dtype)
    check(got, streams.bounded(2, 0, high.astype(object), bits, algorithm), high.dtype)


def test_fused_integers_retry_alike(fusing):
    got = default_rng(2, device=fusing).integers(-5, 2**63 - 1, N)
    check(got, streams.bounded(2, 0, [2**63 + 4] * N, 64) - 5, np.int64)


def test_permutations_and_choices_follow_the_mapping():
    rng = default_rng(4)
    check(rng.permutation(N), np.argsort(streams.words(4, 0, PLACES, 64), stable=True))
    check(rng.choice(10**15, N), streams.bounded(4, 1, [10**15] * N, 64), np.int64)

    p = np.array([0, 0.1, 0, 0.6, 0.3, 0], np.float32)
    ends = np.cumsum(np.ceil(p.astype(float) * 2**62).astype(np.int64))
    for draw, given in enumerate([p, xp.asarray(p)], 2):
        tickets = streams.bounded(4, draw, [int(ends[-1])] * N, 64).astype(np.int64)
        check(rng.choice(6, N, p=given), np.searchsorted(ends, tickets, "right"))

    order = np.argsort(streams.words(4, 4, PLACES[:79], 64), stable=True)
    check(rng.choice(79, 10, replace=False), order[:10])
    for draw in range(5, 25):
        distinct = list(dict.fromkeys(streams.bounded(4, draw, [56] * 99, 64)))
        check(rng.choice(56, 7, replace=False), distinct[:7])

    times = streams.exponentials(streams.words(4, 25, PLACES[:6], 8 * FLOAT.itemsize))
    with np.errstate(divide="ignore"):
        assert_array_equal(rng.choice(6, 3, False, p).tolist(), np.argsort(times / p)[:3])
