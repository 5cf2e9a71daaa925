"""Cumulative sums and products."""

import itertools

import numpy as np
import pytest
from numpy.exceptions import AxisError

import clxp as xp
from tests.conftest import new_device
from tests.support import DTYPES, FLOATS, INF, LAYOUTS, NAN, check, check_ulps, laid_out, sample

both = pytest.mark.parametrize("name", ["cumulative_sum", "cumulative_prod"])
BORDERS = [n + d for n in (16, 256, 4096, 32_768) for d in (-1, 0, 1)]


def exact(rng, shape, dtype):
    """Return data whose sums and products do not depend on their order, and do not reach zero."""
    kind = np.dtype(dtype).kind
    if kind in "fc":
        return rng.choice([1, -1] if kind == "f" else [1, -1, 1j, -1j], shape).astype(dtype)
    return sample(rng, shape, dtype) | (kind != "b")


@np.errstate(all="ignore")
def check_scan(name, a, x, **arguments):
    __tracebackhide__ = True
    got, want = getattr(xp, name)(x, **arguments), getattr(np, name)(a, **arguments)
    check(got, want, zero_signs=want.dtype.kind != "c", note=f"{a.shape} {arguments}")


@both
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_axis(rng, auto, name, layout):
    a, x = laid_out(exact(rng, (3, 17, 1, 5), "int64"), layout, auto)
    for axis, initial in itertools.product(range(-4, 4), (False, True)):
        check_scan(name, a, x, axis=axis, include_initial=initial)


@both
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(rng, auto, name, dtype):
    a, x = laid_out(exact(rng, (19, 259), dtype), "C", auto)
    check_scan(name, a, x, axis=0)
    check_scan(name, a, x, axis=1, include_initial=True)


@both
@pytest.mark.parametrize(
    "source, dtype",
    [
        *[("int64", "int8"), ("int8", "uint64"), ("uint8", "uint8"), ("bool", "int32")],
        *[("float32", "int64"), ("float32", "complex64"), ("int8", "float32")],
    ],
)
def test_the_input_is_cast_to_dtype_first(rng, auto, name, source, dtype):
    a = exact(rng, 300 if dtype != "float32" else 3, source)
    if (source, dtype) == ("float32", "int64"):
        a *= 1.75
    check_scan(name, a, xp.asarray(a, device=auto), dtype=np.dtype(dtype))


@both
def test_ragged_lengths(rng, name):
    for n in [1, 2, *BORDERS, 100_003, 2**20 + 1]:
        a, x = laid_out(exact(rng, n, "int64"), "C")
        check_scan(name, a, x, include_initial=n % 2 == 0)


@pytest.mark.parametrize(
    "shape",
    [(100_003, 2), (33_001, 3), (4097, 16), (4099, 17), (257, 259), (5, 4097, 3), (33, 15, 257)],
    ids=str,
)
def test_few_and_many_columns_and_rows(rng, shape):
    for a in (exact(rng, shape, "int64"), exact(rng, shape[::-1], "int64")):
        for axis in range(a.ndim):
            check_scan("cumulative_sum", a, xp.asarray(a), axis=axis, include_initial=axis == 1)


@pytest.mark.parametrize("layout", ["F", "reversed", "padded"])
def test_large_views(rng, auto, layout):
    a, x = laid_out(exact(rng, (17, 4099), "int64"), layout, auto)
    for axis in (0, 1):
        check_scan("cumulative_sum", a, x, axis=axis)


@both
@pytest.mark.parametrize("shape", [(0,), (0, 3), (2, 0, 3), (1, 1)], ids=str)
def test_empty_and_single(auto, name, shape):
    a, x = laid_out(np.full(shape, 3, "float32"), "C", auto)
    for axis, initial in itertools.product(range(a.ndim), (False, True)):
        check_scan(name, a, x, axis=axis, include_initial=initial)


@both
def test_the_result_is_a_copy(name):
    x = xp.asarray([3])
    getattr(xp, name)(x)[...] = 0
    check(x, [3], "int64")


@pytest.mark.parametrize("n", [5, 259])
def test_deferred_input(rng, n):
    a, b = sample(rng, (n, 1), "int32"), sample(rng, n + 2, "int32")
    x, y = xp.asarray(a), xp.asarray(b)
    shared = x - y
    results = [xp.cumulative_sum(shared, axis=0), xp.cumulative_sum(x > y, axis=1) + 1]
    results.append(xp.cumulative_sum(xp.cumulative_sum(xp.max(x - y, axis=0))[::-1]))
    x[...] = y[...] = 0
    check(results[0], np.cumsum(a - b, 0))
    check(results[1], np.cumsum(a > b, 1) + 1)
    check(results[2], np.cumsum(np.cumsum(np.max(a - b, 0))[::-1]))
    check(shared, a - b)


def test_deferred_input_is_not_stored(rng, auto):
    a = exact(rng, 2**20, "float32")
    x = xp.asarray(a, device=auto).finish()
    with xp.profile() as p:
        result = xp.cumulative_sum(x * 2 + 1).finish()
    assert p.peak_bytes < 1.25 * a.nbytes
    check(result, np.cumsum(a * 2 + 1))


@pytest.mark.parametrize("n", [9, 100_003])
def test_a_scan_assigned_to_its_own_input(rng, n):
    a, x = laid_out(exact(rng, n, "int64"), "C")
    x[::-1] = xp.cumulative_sum(x)
    check(x, np.cumsum(a)[::-1])


@pytest.mark.parametrize("style", ["cpu", "gpu"])
def test_the_bits_do_not_depend_on_fusion(rng, device_with, style):
    for shape, axis in [((300,), 0), ((70_001,), 0), ((4099, 3), 0), ((19, 259), 1)]:
        a, results = sample(rng, shape, "float32"), []
        for fusion in ("never", "auto", "always"):
            x = xp.asarray(a, device=device_with(CLXP_FUSION=fusion, CLXP_KERNEL_STYLE=style))
            results.append(xp.cumulative_sum(x * 2 + 1, axis=axis))
            results.append(xp.cumulative_sum((x * 2 + 1).finish(), axis=axis))
        wide = (a * 2 + 1).astype("float64")
        scale = np.cumsum(np.abs(wide), axis)
        check_ulps(results[0], np.cumsum(wide, axis).astype("float32"), 16, scale=scale)
        for result in results[1:]:
            check(result, xp.asnumpy(results[0]), note=str(shape))


def test_long_rows_on_a_gpu_repeat_their_bits(rng, monkeypatch):
    """Where groups may wait for each other, this is a chained scan of several links."""
    monkeypatch.setattr("clxp._codegen.scan._GPU_GROUPS_PER_UNIT", 1)
    monkeypatch.setattr("clxp._codegen.scan._GPU_LINK", 16)
    a = rng.random(2_000_003, "float32")
    x = xp.asarray(a, device=new_device(CLXP_KERNEL_STYLE="gpu"))
    first = xp.cumulative_sum(x)
    check_ulps(first, np.cumsum(a, dtype="float64").astype("float32"), 1)
    for _ in range(3):
        check(xp.cumulative_sum(x), xp.asnumpy(first))


@pytest.mark.parametrize(
    "shape, axis", [((2_000_003,), 0), ((700_001, 3), 0), ((40_001, 67), 0), ((67, 40_001), 1)]
)
def test_float32_sums_are_accurate(rng, shape, axis):
    for a in (np.full(shape, 0.3, "float32"), rng.random(shape, "float32") + 1000):
        got = xp.asnumpy(xp.cumulative_sum(xp.asarray(a), axis=axis))
        assert np.max(np.abs(got / np.cumsum(a, axis, "float64") - 1)) < 1e-5


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype("complex64")], ids=str)
def test_rounded_products(rng, auto, dtype):
    a = np.exp(sample(rng, 4099, dtype) / 100)
    want = np.cumprod(a.astype(np.result_type(dtype, "float64"))).astype(dtype)
    check_ulps(xp.cumulative_prod(xp.asarray(a, device=auto)), want, 512)


def planted(n, filler, values, dtype):
    """Return rows of `filler` with `values` in order: together, across borders and far apart."""
    k = len(values)
    starts = [s for s in (0, 14, 15, 254, 255, 4094, 4095, 32_767, n - k) if s + k <= n]
    places = [np.arange(s, s + k) for s in starts]
    places += [np.linspace(0, n - 1, k).astype(int), np.append(0, np.arange(n - k + 1, n))]
    places.append(np.append(1, n // 2 + np.arange(k - 1) * max(n // 64 // 16 * 16, 1)))
    rows = np.full((len(places), n), filler, dtype)
    for row, place in zip(rows, places, strict=True):
        row[place] = values
    return rows


def check_rows(name, rows):
    """Scan the rows together, as columns, and one at a time."""
    check_scan(name, rows, xp.asarray(rows), axis=1)
    check_scan(name, rows.T, xp.asarray(rows.T.copy()), axis=0)
    for row in rows:
        check_scan(name, row, xp.asarray(row))


@pytest.mark.parametrize("n", [9, 300, 40_001])
def test_signs_of_zero(n):
    check_rows("cumulative_sum", planted(n, -0.0, [-0.0, 0.0], "float32"))
    check_rows("cumulative_sum", planted(n, -0.0, [1, -1], "float32"))
    check_rows("cumulative_prod", planted(n, -1, [-0.0, 0.0], "float32"))
    a = np.full(n, -0.0, "float32")
    check_scan("cumulative_sum", a, xp.asarray(a), include_initial=True)


@both
@pytest.mark.parametrize("n", [9, 300, 40_001])
def test_infinities_and_nan_reach_only_what_follows(name, n):
    for values in ([INF, 2], [-INF, -INF], [INF, -INF], [INF, 0], [0, INF], [2, NAN]):
        check_rows(name, planted(n, 1, values, "float32"))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("n", [9, 300, 40_001])
def test_a_part_of_a_product_may_leave_the_range_of_the_dtype(dtype, n):
    """Multiplied in order, none of these overflows or underflows."""
    big = 2.0 ** (np.finfo(dtype).maxexp * 3 // 4)
    for values in ([0, big, big], [1 / big, big, big], [big, 1 / big, 1 / big]):
        rows = planted(n, 1, values, dtype)
        check_rows("cumulative_prod", rows)
        want = np.cumprod(rows, axis=1)[:, -1]
        check(xp.prod(xp.asarray(rows), axis=1), want)
        check(xp.prod(xp.asarray(rows.T.copy()), axis=0), want)
        for row, product in zip(rows, want, strict=True):
            check(xp.prod(xp.asarray(row)), product)
    a = np.arange(n, dtype=dtype)
    check(xp.cumulative_prod(xp.asarray(a)), np.zeros_like(a))
    check(xp.prod(xp.asarray(a)), 0, dtype)


@both
def test_bad_arguments(device_with, name):
    scan, x = getattr(xp, name), xp.ones((2, 3))
    with pytest.raises(ValueError):
        scan(x)
    for axis in (2, -3):
        with pytest.raises(AxisError):
            scan(x, axis=axis)
    with pytest.raises(TypeError):
        scan(x, axis=(0, 1))
    with pytest.raises(TypeError, match="needs numbers"):
        scan(np.array(["1"]))
    with pytest.raises(ValueError):
        scan(xp.ones(3, device=device_with(CLXP_DISABLE_FLOAT64="1")), dtype=xp.float64)
