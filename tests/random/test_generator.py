"""Arguments, state and deferral."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clxp as xp
from clxp.random import Generator, default_rng
from clxp.random._generator import restore_generator
from tests.random import streams
from tests.support import FLOAT, INF, NAN, check, laid_out_with_bases

TABLE = np.arange(60).reshape(3, 4, 5)


def check_next(rng, seed, draw=0, algorithm="philox"):
    check(rng.random(9, xp.float32), streams.uniforms(seed, draw, range(9), "float32", algorithm))


@pytest.mark.parametrize(
    "seed",
    [0, 2**200 + 1, np.uint8(3), [1, 2**70], (4, 5), np.arange(3), np.random.SeedSequence(8)],
)
def test_seeds_are_numpys(seed):
    check_next(default_rng(seed), seed)


def test_other_seeds():
    check_next(default_rng(xp.arange(3)), [0, 1, 2])
    assert default_rng().random(4).tolist() != default_rng().random(4).tolist()
    rng = default_rng(0, "threefry")
    assert isinstance(rng, Generator)
    assert default_rng(rng) is rng is default_rng(rng, "threefry", rng.device)
    assert "threefry" in repr(rng)


def test_children_have_the_seeds_of_numpys(device_with):
    rng = default_rng(6, "threefry", device_with(CLXP_FUSION="never"))
    children, seeds = rng.spawn(2) + rng.spawn(1), np.random.SeedSequence(6).spawn(3)
    for child, seed in zip(children + children[1].spawn(1), seeds + seeds[1].spawn(1), strict=True):
        assert child.device == rng.device
        check_next(child, seed, 0, "threefry")
    check_next(rng, 6, 0, "threefry")


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_clone_goes_on_alone_from_the_same_state(clone):
    seeds = np.random.SeedSequence([1, 2], spawn_key=(3,), pool_size=8)
    rng = default_rng(seeds, "threefry")
    rng.normal(size=3)
    rng.spawn(2)
    for generator in (clone(rng), rng):
        check_next(generator, seeds, 1, "threefry")
        child = np.random.SeedSequence([1, 2], spawn_key=(3, 2), pool_size=8)
        check_next(generator.spawn(1)[0], child, 0, "threefry")


def test_copies_keep_the_device_and_pickles_take_the_default(device_with):
    rng = default_rng(device=device_with(CLXP_FUSION="never"))
    assert copy.deepcopy(rng).random().device == rng.device != xp.default_device()
    loaded = pickle.loads(pickle.dumps(rng))
    assert loaded.device == xp.default_device()
    assert loaded.random(3).tolist() == copy.copy(rng).random(3).tolist()


def test_the_first_pickle_format_loads():
    text = b"cclxp.random._generator\nrestore_generator\n(I1\nVphilox\nI42\n(lI4\nI0\nI5\ntR."
    check_next(pickle.loads(text), 42, 5)
    with pytest.raises(ValueError, match="format 3; upgrade"):
        restore_generator(3)


def test_threads_share_out_the_draws():
    rng = default_rng(9)
    with ThreadPoolExecutor(8) as threads:
        got = sorted(threads.map(lambda _: rng.random(2, xp.float32).tolist(), range(80)))
    assert got == sorted(streams.uniforms(9, d, range(2), "float32").tolist() for d in range(80))


def test_a_monte_carlo_mean_stores_no_samples(auto):
    rng, n = default_rng(0, device=auto), 2**22
    with xp.profile() as p:
        x, y = rng.random(n, xp.float32), rng.random(n, xp.float32)
        inside = float(xp.mean(xp.astype(x * x + y * y < 1, xp.float32)))
    assert 4 * inside == pytest.approx(np.pi, abs=4 * 1.65 / n**0.5)
    assert p.kernels <= 3
    assert p.peak_bytes < n // 16
    assert float(x[n - 1]) == streams.uniforms(0, 0, n - 1, "float32")


def test_new_seeds_sizes_and_draws_compile_nothing(cold_device):
    default_rng(0, device=cold_device).normal(1, 2, 2**17).finish()
    rng = default_rng(2**99, device=cold_device)
    with xp.profile() as p:
        for n in (2**17 + 1, 2**18):
            rng.normal(n, 3, n).finish()
    assert (p.compiles, p.kernels, p.bytes_to_device, p.bytes_to_host) == (0, 2, 0, 0)


def test_a_draw_is_an_ordinary_array():
    x, want = default_rng(1).random((6, 7)), streams.uniforms(1, 0, TABLE.ravel()[:42], FLOAT)
    before = x.T + 0
    x[1] = 5
    check(before, want.reshape(6, 7).T)
    want[7:14] = 5
    check(x, want.reshape(6, 7))


@pytest.mark.parametrize("layout", ["C", "F", "strided"])
@pytest.mark.parametrize("method", ["random", "standard_normal", "standard_exponential"])
def test_out_takes_the_same_values(method, layout):
    host, out, host_base, base = laid_out_with_bases(np.zeros((3, 5), np.float32), layout)
    assert getattr(default_rng(1), method)(out=out) is out
    host[...] = xp.asnumpy(getattr(default_rng(1), method)((3, 5), xp.float32))
    check(base, host_base)


@pytest.mark.parametrize("kind", [np.ndarray.tolist, np.asarray, xp.asarray])
def test_parameters_broadcast(kind):
    column, row, shape = np.array([[-3], [0]]), np.array([1, 2, 127]), (4, 2, 3)
    a, b = column.astype(FLOAT), row.astype(FLOAT)
    rng, twin = default_rng(1), default_rng(1)
    check(rng.uniform(kind(column), kind(row)), xp.asnumpy(twin.random((2, 3))) * (b - a) + a)
    check(
        rng.normal(kind(column), kind(row), shape), xp.asnumpy(twin.standard_normal(shape)) * b + a
    )
    check(rng.exponential(kind(row)), xp.asnumpy(twin.standard_exponential(3)) * b)
    spans = np.broadcast_to(row - column, shape).ravel().tolist()
    want = streams.bounded(1, 3, spans, 64).astype(np.int64).reshape(shape) + column
    check(rng.integers(kind(column), kind(row), shape), want)


def test_bounds_at_the_ends_of_a_dtype():
    rng = default_rng(0)
    check(rng.integers([2**64 - 1, 0], [2**64, 1], dtype=xp.uint64), [2**64 - 1, 0], np.uint64)
    check(rng.integers(2**63 - 1, np.array([2**63], np.uint64)), [2**63 - 1])
    check(rng.integers(-129, np.array([-128], np.int8)), [-129])
    check(rng.integers(255, xp.asarray([256]), dtype=xp.uint8), [255], np.uint8)
    check(rng.integers(True, 2, 2, bool), [True, True])
    check(rng.integers(1e6, 1e6, endpoint=True), 10**6)
    check(rng.integers(2.7, [3.9, 3.1]), [2, 2])
    check(rng.integers(2.7, xp.asarray([3.9, 3.1])), [2, 2])


@pytest.mark.parametrize(
    ("method", "arguments", "keywords"),
    [
        ("random", (), {}),
        ("standard_normal", ((2, 0),), {}),
        ("uniform", (1, 1), {"size": ()}),
        ("normal", ([], 0), {}),
        ("exponential", (), {"size": np.array([2, 3])}),
        ("integers", (5,), {}),
        ("integers", (0,), {"size": (0, 2), "dtype": "int8"}),
        ("permutation", (0,), {}),
        ("permutation", (TABLE[:, :0],), {"axis": 1}),
        ("permutation", (range(3),), {}),
        ("choice", (5,), {}),
        ("choice", (5,), {"replace": False}),
        ("choice", (0, 0), {}),
        ("choice", ([], 0), {"replace": False}),
        ("choice", (2, 0), {"p": [0, 1]}),
        ("choice", (2, 0), {"p": [0, 1], "replace": False}),
        ("choice", (10**15, (2, 3)), {"replace": False}),
        ("choice", (TABLE,), {}),
        ("choice", (TABLE, (2, 2)), {"axis": -2, "replace": False, "shuffle": False}),
    ],
)
def test_shapes_and_dtypes_are_numpys(method, arguments, keywords, rng):
    want = np.asarray(getattr(rng, method)(*arguments, **keywords))
    got = xp.asnumpy(getattr(default_rng(0), method)(*arguments, **keywords))
    assert (got.shape, got.dtype) == (want.shape, FLOAT if want.dtype.kind == "f" else want.dtype)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_slices_move_whole(axis):
    order = default_rng(1).permutation(TABLE.shape[axis]).tolist()
    host, x, host_base, base = laid_out_with_bases(TABLE, "strided")
    check(default_rng(1).permutation(x, axis), np.take(TABLE, order, axis))
    picks = default_rng(1).choice(TABLE.shape[axis], (2, 6)).tolist()
    check(default_rng(1).choice(x, (2, 6), axis=axis), np.take(TABLE, picks, axis))
    check(base, host_base)
    assert default_rng(1).shuffle(x, axis) is None
    host[...] = np.take(TABLE, order, axis)
    check(base, host_base)


def test_the_least_probability_counts_and_zero_does_not():
    check(default_rng(0).choice(4, 2, False, [0, 1e-300, 0, 1]), [3, 1])


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "negative", lambda g: default_rng([1, -1])),
        (TypeError, "seed must be", lambda g: default_rng(1.5)),
        (TypeError, "got numpy.random", lambda g: default_rng(np.random.default_rng())),
        (ValueError, "'philox' or 'threefry'", lambda g: default_rng(0, "pcg64")),
        (ValueError, "philox generator", lambda g: default_rng(g, "threefry")),
        (ValueError, "negative", lambda g: g.spawn(-1)),
        (ValueError, "negative dimensions", lambda g: g.random(-1)),
        (ValueError, r"2\*\*56", lambda g: g.random(2**57)),
        (ValueError, r"2\*\*56", lambda g: g.permutation(2**57)),
        (TypeError, "integer", lambda g: g.random(2.5)),
        (TypeError, "float32 or float64", lambda g: g.random(2, xp.int32)),
        (TypeError, "float32 or float64", lambda g: g.normal(dtype=xp.float16)),
        (TypeError, "clxp array", lambda g: g.random(out=np.zeros(2))),
        (TypeError, "out must be float32", lambda g: g.random(2, xp.float32, xp.arange(2))),
        (ValueError, "shape of out", lambda g: g.random(3, out=xp.zeros(2))),
        (ValueError, "read-only", lambda g: g.random(out=xp.broadcast_to(xp.zeros(1), (2,)))),
        (ValueError, "method", lambda g: g.standard_exponential(method="other")),
        (ValueError, "scale", lambda g: g.normal(0, -1)),
        (ValueError, "scale", lambda g: g.exponential(xp.asarray([1.0, -1.0]))),
        (TypeError, "real numbers", lambda g: g.normal(1j)),
        (ValueError, "do not fit", lambda g: g.normal([1, 2], size=1)),
        (ValueError, "less than low", lambda g: g.uniform(1, [2, 0])),
        (OverflowError, "not finite", lambda g: g.uniform(0, [INF])),
        (OverflowError, "not finite", lambda g: g.uniform(-3e38, 3e38, dtype=xp.float32)),
        (ValueError, "less than high", lambda g: g.integers(3, [4, 3])),
        (ValueError, "not exceed", lambda g: g.integers(3, 2, endpoint=True)),
        (ValueError, "high = 257", lambda g: g.integers(257, dtype=xp.uint8)),
        (ValueError, "low = -1", lambda g: g.integers(xp.asarray([-1]), 2, dtype=xp.uint64)),
        (TypeError, "real numbers", lambda g: g.integers(2j)),
        (TypeError, "integer dtype", lambda g: g.integers(2, dtype=xp.float32)),
        (ValueError, "count", lambda g: g.permutation(-1)),
        (IndexError, "axis", lambda g: g.permutation(TABLE, 3)),
        (TypeError, "array or a list", lambda g: g.shuffle((1, 2))),
        (TypeError, "0-d", lambda g: g.shuffle(xp.asarray(3))),
        (ValueError, "empty", lambda g: g.choice(0)),
        (ValueError, "4 of 3", lambda g: g.choice(3, 4, False)),
        (ValueError, "are zero", lambda g: g.choice(2, 2, False, [0, 1])),
        (ValueError, "shape", lambda g: g.choice(3, p=[0.5, 0.5])),
        (ValueError, "sum to 1", lambda g: g.choice(2, p=xp.ones(2))),
        (ValueError, "negative", lambda g: g.choice(2, p=[2, -1])),
        (ValueError, "NaN", lambda g: g.choice(2, p=xp.asarray([NAN, 1.0]))),
    ],
)
def test_a_bad_call_names_its_cause_and_takes_no_draw(error, message, call):
    rng = default_rng(0)
    with pytest.raises(error, match=message):
        call(rng)
    check_next(rng, 0)


def test_arrays_must_be_on_the_generators_device(device_with):
    rng, x = default_rng(0, device=device_with(CLXP_FUSION="never")), xp.ones(1, dtype=xp.int64)
    for method in (rng.normal, rng.integers, rng.shuffle, rng.choice):
        with pytest.raises(xp.ExecutionPlacementError):
            method(x)
    with pytest.raises(ValueError, match="generator on"):
        default_rng(rng, device=x.device)


def test_a_device_without_float64_draws_float32(device_with):
    rng = default_rng(0, device=device_with(CLXP_DISABLE_FLOAT64="1"))
    assert rng.uniform(size=3).dtype == rng.normal(np.zeros(3)).dtype == xp.float32
    with pytest.raises(ValueError, match="does not support float64"):
        rng.random(3, xp.float64)
