"""`ufunc.at` on the device, beside NumPy's."""

import math

import numpy as np
import pytest
from numpy import s_

import clxp as xp
from tests.support import DTYPES, FLOATS, HAS_FLOAT64, check, check_ulps, laid_out, sample

UFUNCS = [np.add, np.subtract, np.minimum, np.maximum]
A = np.array


@pytest.fixture(params=["cpu", "gpu"], autouse=True)
def style(request, device_with):
    settings = {"CLXP_KERNEL_STYLE": request.param, "CLXP_IMPLICIT_TRANSFER": "raise"}
    with xp.use_device(device_with(CLXP_FUSION="auto", **settings)):
        yield request.param


@pytest.fixture(params=["tables", "fixed point", "runs"])
def method(request, monkeypatch):
    if request.param != "tables":
        monkeypatch.setattr("clxp._indexing.combine_kernels.private_tables", lambda *_: None)
    if request.param == "runs":
        monkeypatch.setattr("clxp._indexing.fixed_point_kernels.copies_for", lambda *_: 0)


def uploaded(value):
    if isinstance(value, tuple):
        return tuple(map(uploaded, value))
    return xp.asarray(value) if isinstance(value, np.ndarray) else value


def exact(rng, shape, dtype):
    """Return values whose sums do not depend on their order."""
    values = sample(rng, shape, dtype)
    return np.asarray(values.round() + 0) if values.dtype.kind in "fc" else values


@np.errstate(all="ignore")
def agree(ufunc, a, key, b, layout="C", place=uploaded):
    a, x = laid_out(a, layout)
    before, old = x * 1, a * 1
    key_there, b_there = place(key), place(b)
    with xp.profile() as p:
        assert ufunc.at(x, key_there, b_there) is None
        x.finish()
    assert p.host_calls == 0
    assert p.bytes_to_host <= 16
    ufunc.at(a, key, b)
    check(x, a, zero_signs=False, note=f"{ufunc.__name__} at {key} of {b}")
    check(before, old)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("ufunc", UFUNCS)
def test_every_dtype(rng, method, ufunc, dtype):
    a, key, b = exact(rng, 9, dtype), rng.integers(-7, 7, 300) // 2 * 2, exact(rng, 300, dtype)
    if ufunc is np.subtract and dtype == "bool":
        with pytest.raises(TypeError, match="boolean subtract"):
            ufunc.at(xp.asarray(a), key, b)
    else:
        agree(ufunc, a, key, b)


KEYS = [
    *[1, (1, 2, -1), s_[1:], ..., (), s_[:, None, 2], True, A(2), [], s_[:0]],
    *[A([0, -4, 3, 0]), [1, 1], A([[0, 1], [1, 0]], "uint8"), s_[:, A([4, 4, 0])]],
    *[s_[A([1, 1]), ::-2, A([[0], [0], [5]])], s_[1:, A([2, 2]), A([-1, 5])], s_[..., 1, [0, 0]]],
    *[A([True, False, True, True]), s_[:, np.eye(5, 6, dtype=bool)], np.zeros((4, 5), bool)],
    s_[A([True, False, True, False]), A([[1], [1]])],
]


@pytest.mark.parametrize("layout", ["C", "F", "reversed"])
def test_every_kind_of_key(rng, method, layout):
    a = sample(rng, (4, 5, 6), "int32")
    for key in KEYS:
        shape = a[key].shape
        for b in (sample(rng, shape, "int32"), sample(rng, shape[-1:], "int32"), 3):
            agree(np.add, a, key, b, layout)
        agree(np.maximum, a, key, sample(rng, shape, "int32"), layout, place=lambda host: host)


@pytest.mark.parametrize(
    ("bins", "hit", "size", "width"),
    [
        (3, 3, 200_003, 1),
        (100_000, 100_000, 200_003, 1),
        (3_000_000, 3, 200_003, 1),
        (3_000_000, 900, 70_001, 1),
        (70_000, 2, 4099, 5),
        (20, 20, 999, 300),
    ],
)
def test_spread_and_crowded_places(rng, bins, hit, size, width):
    key = rng.choice(rng.choice(bins, hit, replace=False), size)
    a, b = exact(rng, (bins, width), "float32"), exact(rng, (size, width), "float32")
    agree(np.subtract, a, key, b)
    agree(np.minimum, a, key, b * rng.random(b.shape, "float32"))


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex64"])
@pytest.mark.parametrize("ufunc", UFUNCS)
def test_nan_and_infinity(rng, method, ufunc, dtype):
    values = A([0, 1, -2, 3, np.inf, -np.inf, np.nan])
    a, b = (rng.choice(values, n).astype(dtype) for n in (99, 200))
    if dtype == "complex64":
        a.imag, b.imag = rng.choice(values, 99), rng.choice(values, 200)
    agree(ufunc, a, rng.integers(0, 99, 200), b)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_each_sum_is_accurate_at_its_own_scale(rng, method, dtype):
    info, key = np.finfo(dtype), rng.integers(0, 40, 30_000) // 3 * rng.integers(0, 2, 30_000)
    scales = np.geomspace(float(info.smallest_subnormal) * 9, float(info.max) / 1e5, 14)
    b = (scales[key] * np.where(key % 3, 1, -1) * (rng.random(key.size) - key % 2 / 2)).astype(
        dtype
    )
    x = xp.zeros(14, dtype)
    np.add.at(x, key, b)
    want, size = (A([math.fsum(c[key == n]) for n in range(14)], dtype) for c in (b, abs(b)))
    check_ulps(x, want, 64, scale=size)


def test_elements_that_are_not_picked_keep_their_bits(method):
    x = xp.asarray([-0.0, -0.0, 0.0], dtype=xp.float32)
    np.add.at(x, [1], np.float32(2))
    check(x, [-0.0, 2, 0], "float32")


@pytest.mark.skipif(not HAS_FLOAT64, reason="NumPy computes most of these in float64")
@pytest.mark.parametrize(
    ("own", "given"),
    [
        *[("int8", "int64"), ("uint8", "int8"), ("int32", "float32"), ("uint64", "int8")],
        *[("bool", "int8"), ("float32", "float64"), ("float32", "int16"), ("int64", "bool")],
        ("complex64", "complex128"),
    ],
)
@pytest.mark.parametrize("ufunc", UFUNCS)
def test_casts(rng, ufunc, own, given):
    a, b = exact(rng, 5, own), exact(rng, 99, given)
    if own == "uint64":
        a = a % 999 + 99_999
    b = b / 4 if b.dtype.kind == "f" else b
    key = rng.integers(0, 4, 99)
    agree(ufunc, a, key, b)
    agree(ufunc, a, key, b, place=lambda host: host)


@pytest.mark.parametrize("ufunc", UFUNCS)
def test_python_numbers_count_as_arrays(ufunc):
    for b in (7, 300, -1.5, True, [1, 2, 300]):
        agree(ufunc, A([10, 20, 100], "int8"), [0, 0, 1], b)


def test_operands_that_are_the_target(rng, method):
    a = rng.integers(0, 300, 300)
    x = xp.asarray(a)
    np.add.at(x, x, x[::-1])
    np.add.at(a, a.copy(), a[::-1].copy())
    check(x, a)


def test_views_aliases_and_mappings_see_the_result(method):
    x = xp.zeros(4, dtype=xp.int32)
    alias = x.view(xp.uint32)
    np.subtract.at(x[1:], [0, 0], 1)
    check(alias, [0, 2**32 - 2, 0, 0], "uint32")
    with x.map_to_host() as a:
        a[3] = 5
        np.add.at(x, [3, 3], 1)
        assert a.tolist() == [0, -2, 0, 7]


def test_errors_leave_the_target_alone():
    x = xp.zeros(3, dtype=xp.float32)
    for error, target, key, b in [
        (IndexError, x, xp.asarray([0, 3]), 1),
        (IndexError, x, [0.5], 1),
        (ValueError, x, [0, 1], xp.ones(3)),
        (ValueError, xp.broadcast_to(x, (2, 3)), [0], 1),
    ]:
        with pytest.raises(error):
            np.add.at(target, key, b)
    check(x, [0, 0, 0], "float32")


@pytest.mark.parametrize("bins", [7, 900_000])
def test_the_bits_are_the_same_in_every_mode(rng, device_with, style, bins):
    key, b = rng.integers(0, 7, 70_001), sample(rng, 70_001, "float32")
    found = set()
    for fusion in ("always", "auto", "never", "auto"):
        with xp.use_device(device_with(CLXP_FUSION=fusion, CLXP_KERNEL_STYLE=style)):
            x = xp.ones(bins, dtype=xp.float32)
            np.add.at(x, xp.asarray(key) + 0, xp.asarray(b) * 3)
            found.add(xp.asnumpy(x).tobytes())
    assert len(found) == 1
