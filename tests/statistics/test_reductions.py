"""The twelve reductions: dtypes, axes, layouts, sizes, accuracy and out=."""

import itertools

import numpy as np
import pytest
from numpy.exceptions import AxisError

import clxp as xp
from tests.support import (
    FLOAT,
    FLOATS,
    INF,
    LAYOUTS,
    NAN,
    check,
    check_ulps,
    laid_out,
    laid_out_with_bases,
    of_kind,
    sample,
)

ORDERING = ["min", "max", "argmin", "argmax"]
MOMENTS = ["mean", "var", "std"]
REDUCTIONS = ["sum", "prod", *ORDERING, *MOMENTS, "all", "any", "count_nonzero"]
KINDS = dict.fromkeys(REDUCTIONS, "biufc") | dict.fromkeys([*ORDERING, "var", "std"], "biuf")


def data(rng, name, shape, dtype):
    """Return input on which the reduction `name` has a telling result."""
    dtype = np.dtype(dtype)
    a = sample(rng, shape, dtype)
    if name in ("all", "any", "count_nonzero"):
        a[rng.random(shape) < {"all": 0.1, "any": 0.9, "count_nonzero": 0.5}[name]] = 0
    elif name == "prod" and dtype.kind in "fc":
        a = (1 + a / 100).astype(dtype)
    elif name == "prod" and dtype.kind in "iu":
        a |= 1
    elif name in MOMENTS and dtype.kind in "iu":
        a >>= max(8 * dtype.itemsize - 40, 0)
    return a


def compare(name, x, a, **options):
    """Check a reduction exactly, or against extended precision if it rounds."""
    got, note = getattr(xp, name)(x, **options), f"{name} {a.shape} {options}"
    if name not in MOMENTS and not (name in ("sum", "prod") and a.dtype.kind in "fc"):
        check(got, getattr(np, name)(a, **options), note=note)
        return
    wide = a.astype(np.result_type(a, np.longdouble))
    want = np.asarray(getattr(np, name)(wide, **options))
    scale = getattr(np, name)(np.abs(wide), **options) if name in ("sum", "mean") else 0
    ulps = 32 + (2 * a.size // want.size if name == "prod" else 0)
    dtype = a.dtype if a.dtype.kind in "fc" else FLOAT
    check_ulps(got, want.astype(dtype), ulps, scale=scale, note=note)


@pytest.mark.parametrize(
    "name, dtype", [(name, d) for name in REDUCTIONS for d in of_kind(KINDS[name])], ids=str
)
def test_every_dtype(rng, name, dtype):
    a = data(rng, name, (37, 11), dtype)
    compare(name, xp.asarray(a), a, axis=1)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_every_set_of_axes(rng, auto, name):
    a = data(rng, name, (5, 6, 1, 7), "float32")
    x = xp.asarray(a, device=auto)
    choices = [None, 0, 1, 2, 3, -1, -4]
    if not name.startswith("arg"):
        choices += [axes for n in (0, 2, 3, 4) for axes in itertools.combinations(range(4), n)]
        choices.append((-1, 0))
    for axis, keepdims in itertools.product(choices, (False, True)):
        compare(name, x, a, axis=axis, keepdims=keepdims)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_zero_dimensional_input(auto, name):
    a = np.array(2.5, "float32")
    compare(name, xp.asarray(a, device=auto), a)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["sum", "argmax", "var"])
def test_small_arrays_in_any_layout(rng, auto, name, layout):
    a, x = laid_out(data(rng, name, (5, 18, 7), "float32"), layout, auto)
    for axis in (None, 0, 1, 2):
        compare(name, x, a, axis=axis)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["sum", "argmin"])
def test_large_arrays_in_any_layout(rng, name, layout):
    """The values repeat, so the first tie in C order has to win whatever the memory order."""
    a, x = laid_out(rng.integers(-50, 50, (263, 301), "int32"), layout)
    for axis in (None, 0, 1):
        compare(name, x, a, axis=axis)


def test_broadcast_input(rng):
    a = sample(rng, (1, 301), "int32")
    x = xp.broadcast_to(xp.asarray(a), (263, 301))
    for axis in (None, 0, 1):
        compare("sum", x, np.broadcast_to(a, x.shape), axis=axis)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_all_axes_long_rows_short_rows_and_columns(rng, name):
    dtype = "int32" if name == "prod" else "float32"
    for shape, axis in [
        ((2**21 + 3,), None),
        ((3, 100_003), 1),
        ((100_003, 3), 1),
        ((100_003, 3), 0),
        ((3, 100_003), 0),
    ]:
        a = data(rng, name, shape, dtype)
        if name in ("var", "std") and shape[axis or 0] == 3:
            a += np.expand_dims(np.float32([-30, 0, 30]), 1 - axis)
        compare(name, xp.asarray(a), a, axis=axis)


def test_ragged_sizes(rng):
    for n in [1, 2, 3, 15, 17, 63, 65, 255, 257, 1023, 1025, 4097, 65_535, 65_537]:
        a = sample(rng, (n, 2), "int32")
        for axis in (None, 0):
            compare("sum", xp.asarray(a), a, axis=axis)
            compare("argmin", xp.asarray(a), a, axis=axis)


@pytest.mark.parametrize("n", [5, 300_007])
def test_one_element_decides_all_and_any(n):
    for position in (0, n // 2, n - 1):
        a = np.zeros(n, bool)
        a[position] = True
        check(xp.any(xp.asarray(a)), True)
        check(xp.all(xp.asarray(~a)), False)
    check(xp.any(xp.asarray(np.zeros(n, bool))), False)
    check(xp.all(xp.asarray(np.ones(n, bool))), True)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_empty_input(auto, name):
    function, x = getattr(xp, name), xp.zeros((0, 3), dtype=xp.float32, device=auto)
    dtype = getattr(np, name)(np.ones((1, 1), "float32"), axis=0).dtype
    check(function(x, axis=1), [], dtype)
    if name in ORDERING:
        for axis in (None, 0):
            with pytest.raises(ValueError):
                function(x, axis=axis)
    else:
        identity = NAN if name in MOMENTS else int(name in ("prod", "all"))
        check(function(x), identity, dtype)
        check(function(x, axis=0, keepdims=True), [[identity] * 3], dtype)


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_nan_and_infinity(name, dtype):
    a = np.ones((7, 37), dtype)
    a[0, 0] = a[1, [20, 36]] = NAN
    a[2, 5] = a[3, 5] = a[1, 3] = INF
    a[3, 30] = a[4, :] = -INF
    a[5, :] = -0.0
    with np.errstate(invalid="ignore"):
        want = getattr(np, name)(a, axis=1)
    check(getattr(xp, name)(xp.asarray(a), axis=1), want, zero_signs=False)


@pytest.mark.parametrize("name", ORDERING)
@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64"])
def test_extremes_of_the_dtype_are_data(name, dtype):
    a = np.repeat(np.array([[np.iinfo(dtype).min], [np.iinfo(dtype).max]], dtype), 37, axis=1)
    compare(name, xp.asarray(a), a, axis=1)


@pytest.mark.parametrize("name", ["sum", "prod"])
@pytest.mark.parametrize(
    "source, dtype", [("int8", "int8"), ("int16", "float32"), ("float32", "int32")]
)
def test_dtype_casts_before_reducing(name, source, dtype):
    a = np.array([100.75, 100.75, -3.5]).astype(source)
    check(getattr(xp, name)(xp.asarray(a), dtype=dtype), getattr(np, name)(a, dtype=dtype))


@pytest.mark.parametrize("name", ["var", "std"])
def test_correction(rng, name):
    a = sample(rng, (4, 9), "float32")
    x = xp.asarray(a)
    for correction in (1, 2.5):
        compare(name, x, a, axis=1, correction=correction)
    for correction in (9, 10):
        check(getattr(xp, name)(x, axis=1, correction=correction), [NAN] * 4, "float32")


@pytest.mark.parametrize(
    "shape, axis", [((4_000_001,), None), ((2, 2_000_003), 1), ((2_000_003, 2), 0)], ids=str
)
def test_float32_stays_accurate_far_from_zero(rng, shape, axis):
    """The mean is a thousand deviations, which the sum of squares would cancel away."""
    a = rng.normal(1000, 1, shape).astype("float32")
    x, wide = xp.asarray(a), a.astype("float64")
    for name, tolerance in [("sum", 2e-6), ("mean", 2e-6), ("var", 1e-4), ("std", 1e-4)]:
        got = xp.asnumpy(getattr(xp, name)(x, axis=axis))
        np.testing.assert_allclose(got, getattr(np, name)(wide, axis=axis), rtol=tolerance)


def test_the_mean_of_large_integers_does_not_overflow():
    check(xp.mean(xp.asarray([2**62] * 8)), 2.0**62, FLOAT)


@pytest.mark.parametrize("name", ["sum", "var"])
@pytest.mark.parametrize(
    "shape, axis, layout",
    [
        ((1001,), None, "C"),
        ((200_003,), None, "C"),
        ((7, 10_007), 1, "C"),
        ((10_007, 7), 1, "C"),
        ((1009, 71), 0, "C"),
        ((1009, 71), None, "F"),
    ],
    ids=str,
)
def test_bits_do_not_depend_on_fusion_or_tier(rng, device_with, name, shape, axis, layout):
    a, function, results = sample(rng, shape, "float32"), getattr(xp, name), []
    for mode in ("never", "always", "auto"):
        x = laid_out(a, layout, device_with(CLXP_FUSION=mode))[1]
        stored = x * x - 30
        stored.finish()
        results += [function(stored, axis=axis), function(x * x - 30, axis=axis)]
    for result in results[1:]:
        check(result, xp.asnumpy(results[0]))


@pytest.mark.parametrize("n", [7, 300])
def test_deferred_input_and_output(rng, n):
    a, b = rng.integers(-99, 99, (n, 3)), rng.integers(-99, 99, (n + 1, 3))

    def nearest(ns, a, b):
        distance = ns.sum((a[:, None, :] - b) ** 2, axis=2)
        centred = distance - ns.max(distance, axis=1, keepdims=True)
        return ns.argmin(distance, axis=1) * 2 + ns.sum(centred, axis=1) - ns.min(a)

    check(nearest(xp, xp.asarray(a), xp.asarray(b)), nearest(np, a, b))


@pytest.mark.parametrize("name", REDUCTIONS)
def test_out(rng, auto, name):
    function = getattr(xp, name)
    x = xp.asarray(data(rng, name, (6, 5), "float32"), device=auto)
    want = xp.asnumpy(function(x, axis=1))
    host, out, host_base, base = laid_out_with_bases(np.zeros_like(want), "strided", auto)
    assert function(x, axis=1, out=out) is out
    host[...] = want
    check(base, host_base)
    with pytest.raises(ValueError):
        function(x, axis=0, out=out)


def test_out_may_overlap_the_input_and_takes_any_cast(rng):
    a = rng.integers(-99, 99, (5, 5), "int32")
    x = xp.asarray(a)
    xp.sum(x, axis=1, out=x[0, :])
    a[0, :] = a.sum(axis=1)
    check(x, a)
    xp.mean(x, axis=1, out=x[0, :])
    a[0, :] = a.mean(axis=1)
    check(x, a)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_bad_arguments(name):
    function, x = getattr(xp, name), xp.ones((2, 3))
    repeated = TypeError if name.startswith("arg") else ValueError
    for axis, error in [(2, AxisError), (-3, AxisError), (0.5, TypeError), ((0, -2), repeated)]:
        with pytest.raises(error):
            function(x, axis=axis)
    with pytest.raises(TypeError, match="needs numbers"):
        function(np.array(["1"]))


@pytest.mark.parametrize("style", ["cpu", "gpu"])
@pytest.mark.parametrize("name", ["sum", "argmax", "min"])
def test_many_sets_of_points_reduce_by_coordinate(device_with, rng, style, name):
    a = rng.integers(-999, 999, (70, 301, 3), "int32")
    x = xp.asarray(a, device=device_with(CLXP_KERNEL_STYLE=style))
    check(getattr(xp, name)(x * 2, axis=1), getattr(np, name)(a * 2, axis=1))
