"""How elementwise functions are called: shapes, layouts, scalars, promotion, out= and operators."""

import itertools
import operator

import numpy as np
import pytest

import clxp as xp
from tests.support import (
    DTYPES,
    FLOAT,
    INTEGERS,
    LAYOUTS,
    check,
    check_ulps,
    edge_values,
    laid_out,
    laid_out_with_bases,
    narrow,
    nextafter,
    sample,
)

ARITHMETIC = ["add", "sub", "mul", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]


# Shapes and layouts


@pytest.mark.parametrize(
    "first, second",
    [
        ((), ()),
        ((), (3, 4)),
        ((5, 1), (7,)),
        ((2, 1, 4), (3, 1)),
        ((1, 1), (1,)),
        ((0, 3), (1, 3)),
        ((4, 1), (0,)),
        ((2, 1) * 4, (1, 3) * 4),
        ((2, 1) * 6 + (1,) * 20, (2,) + (1,) * 19 + (3,)),
        ((700, 1), (301,)),
        ((70_001, 3), (3,)),
        ((3, 70_001), (3, 1)),
    ],
    ids=str,
)
def test_broadcasting(rng, first, second):
    a, b = sample(rng, first, "float32"), sample(rng, second, "float32")
    check(xp.asarray(a) - xp.asarray(b), a - b)


def test_three_operands_broadcast(rng):
    c, a, b = sample(rng, (4, 1, 1), bool), sample(rng, (5, 1), "int8"), sample(rng, 6, "uint8")
    check(xp.where(xp.asarray(c), xp.asarray(a), xp.asarray(b)), np.where(c, a, b))
    a, low, high = sample(rng, 6, "float32"), -np.ones((5, 1), "f4"), np.ones((4, 1, 1), "f4")
    check(xp.clip(xp.asarray(a), xp.asarray(low), xp.asarray(high)), np.clip(a, low, high))


@pytest.mark.parametrize("shape", [(5, 6, 7), (261, 259)], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_operands_in_any_layout(rng, layout, shape):
    a, x = laid_out(sample(rng, shape, "float32"), layout)
    for other in ("C", layout):
        b, y = laid_out(sample(rng, shape, "float32"), other)
        check(x - y, a - b)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float32", "int64", "complex64"])
def test_sizes_from_zero_to_millions(rng, dtype):
    for n in [0, 1, 2, 15, 16, 17, 255, 4097, 65_535, 65_536, 65_537, 2**21 + 5]:
        a, b = sample(rng, n, dtype), sample(rng, n, dtype)
        check(xp.asarray(a) + xp.asarray(b), a + b)


@pytest.mark.parametrize("n", [33, 100_003])
def test_a_chain_of_mixed_widths(rng, n):
    a, b, c = (sample(rng, n, dtype) for dtype in ("int8", "float32", "int64"))
    x, y, z = map(xp.asarray, (a, b, c))
    check(xp.where((z > x) & (y < 3), x * y, -y), np.where((c > a) & (b < 3), a * b, -b))


@pytest.mark.parametrize("layout", ["C", "F", "permuted"])
def test_results_keep_the_memory_order_of_their_operands(rng, auto, layout):
    a, x = laid_out(sample(rng, (3, 4, 5), "float32"), layout, auto)
    results = [-x, x * x, x + 1, x[::-1, ...] * 2, xp.where(x > 0, x, 0), xp.astype(x, xp.int32)]
    for result in results:
        assert result.strides == a.strides
        result.finish()
        assert result.strides == a.strides


# Scalars and promotion


@pytest.mark.parametrize("first", DTYPES, ids=str)
def test_promotion_of_two_arrays(rng, auto, first):
    for second in DTYPES:
        a, b = sample(rng, 19, first), sample(rng, 19, second)
        x, y = xp.asarray(a, device=auto), xp.asarray(b, device=auto)
        dtype = narrow(np.result_type(a, b))
        check(x + y, a.astype(dtype) + b.astype(dtype), note=str(second))
        assert (x + y[0]).dtype == dtype


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_python_scalars_are_weak_and_numpys_keep_their_dtype(rng, auto, dtype):
    a = sample(rng, 19, dtype)
    x = xp.asarray(a, device=auto)
    numpy_scalars = [np.True_, np.int64(3), np.uint8(3), np.float64(0.1), np.complex128(2j)]
    for scalar in [True, 3, 0.1, 1.5 - 2j, *numpy_scalars, *map(np.array, numpy_scalars)]:
        dtype = narrow(np.result_type(a, scalar))
        want = a.astype(dtype) + dtype.type(scalar)
        for result in (x + scalar, scalar + x, xp.add(scalar, x)):
            check(result, want, note=repr(scalar))


def test_scalars_on_either_side_of_a_function():
    a = np.array([-2.5, 0.0, 1.0, 7.0], "float32")
    x = xp.asarray(a)
    for name in ("subtract", "maximum", "copysign", "less", "nextafter"):
        oracle = nextafter if name == "nextafter" else getattr(np, name)
        check(getattr(xp, name)(x, -2), oracle(a, -2))
        check(getattr(xp, name)(1.5, x), oracle(1.5, a))
    check(xp.where(x > 0, x, 0), np.where(a > 0, a, 0))
    check(xp.where(x > 0, -0.0, x), np.where(a > 0, -0.0, a))


def test_a_float_scalar_is_rounded_to_the_dtype_of_the_array():
    x = xp.asarray([0.1, 1.0], dtype=xp.float32)
    check(x == 0.1, [True, False])
    check(x * 2**70, np.array([0.1, 1.0], "float32") * 2**70)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_python_integers_out_of_range(auto, dtype):
    a, info = edge_values(dtype), np.iinfo(dtype)
    x = xp.asarray(a, device=auto)
    for value in (info.min - 1, info.max + 1, 2**80, -(2**80)):
        for compare in (getattr(operator, name) for name in COMPARISONS):
            check(compare(x, value), [compare(v, value) for v in a.tolist()])
        for function in (xp.add, xp.bitwise_and, xp.maximum):
            with pytest.raises(OverflowError):
                function(x, value)
    check(x + info.max, a + info.max)


@pytest.mark.parametrize("name", COMPARISONS)
def test_int64_compares_exactly_with_uint64(name):
    compare = getattr(operator, name)
    a, b = np.meshgrid(edge_values("int64"), np.append(edge_values("uint64"), np.uint64(2**63 - 1)))
    x, y = xp.asarray(a), xp.asarray(b)
    check(compare(x, y), compare(a.astype(object), b.astype(object)), bool)
    check(compare(y, x), compare(b.astype(object), a.astype(object)), bool)


# Operators


@pytest.mark.parametrize("name", ARITHMETIC + COMPARISONS)
def test_binary_operators(rng, auto, name):
    function = getattr(operator, f"__{name}__")
    a, b = rng.integers(-9, 9, (4, 5), "int32"), rng.integers(1, 6, 5, "int32")
    x, y = xp.asarray(a, device=auto), xp.asarray(b, device=auto)
    check(function(x, y), function(a, b))
    check(function(x, 3), function(a, 3))
    check(function(3, y), function(3, b))
    check(function(np.int32(3), y), function(np.int32(3), b))


@pytest.mark.parametrize("name", ARITHMETIC)
def test_in_place_operators_write_through_views(rng, auto, name):
    function = getattr(operator, f"__i{name}__")
    a, b = rng.integers(-9, 9, (4, 5), "int32"), rng.integers(1, 6, 5, "int32")
    x = xp.asarray(a, device=auto)
    view = x[::-2, :]
    assert function(view, xp.asarray(b, device=auto)) is view
    assert function(x, 2) is x
    function(a[::-2, :], b)
    check(x, function(a, 2))


def test_division_and_power_operators_on_floats():
    a = np.array([0.3, 1.0, 7.0], "float32")
    x = xp.asarray(a)
    check(x / 3, a / 3)
    check(3 / x, 3 / a)
    check_ulps(2**x, 2**a, 17)
    check(xp.asarray([1, 2]) / 4, [0.25, 0.5], FLOAT)
    check(xp.asarray([4, 9]) ** 0.5, [2, 3], FLOAT)
    x /= 3
    check(x, a / 3)


@pytest.mark.parametrize("function", [operator.neg, operator.pos, operator.abs, operator.invert])
def test_unary_operators_return_new_arrays(function):
    a = edge_values("int16")
    x = xp.asarray(a)
    result = function(x)
    x[...] = 0
    check(result, function(a))


def test_in_place_operators_cast_within_a_kind():
    x = xp.asarray([100, -100], dtype=xp.int8)
    x += xp.asarray([100, 1000])
    check(x, [-56, -124], "int8")
    for function, other in [(operator.iadd, 0.5), (operator.itruediv, 2), (operator.imul, 1j)]:
        with pytest.raises(TypeError):
            function(x, other)
    with pytest.raises(ValueError):
        x += xp.ones((3, 2), dtype=xp.int8)
    check(x, [-56, -124], "int8")


def test_operators_defer_to_types_they_do_not_know():
    class Other:
        def __radd__(self, other):
            return "reflected"

    assert xp.ones(2) + Other() == "reflected"


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"])
def test_an_operator_in_place_writes_or_raises_and_never_defers(name):
    other = type("Other", (), {"__array_ufunc__": None, f"__r{name}__": lambda *_: "reflected"})()
    for x in np.ones(2), xp.ones(2):
        with pytest.raises(TypeError):
            getattr(x, f"__i{name}__")(other)


# out=


@pytest.mark.parametrize("shape", [(4, 5), (261, 259)], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_out_in_any_layout_leaves_its_surroundings_alone(rng, layout, shape):
    a, b = sample(rng, shape, "float32"), sample(rng, shape, "float32")
    host, out, host_base, base = laid_out_with_bases(np.zeros_like(a), layout)
    assert xp.subtract(xp.asarray(a), xp.asarray(b), out=out) is out
    host[...] = a - b
    check(base, host_base)


def test_out_casts_after_computing_and_broadcasts():
    x, out = xp.asarray([100, 3], dtype=xp.int8), xp.empty((3, 2), dtype=xp.float32)
    xp.add(x, x, out=out)
    check(out, [[-56, 6]] * 3, "float32")
    xp.greater(x, 5, out=out)
    check(out, [[1, 0]] * 3, "float32")
    xp.clip(x, 5, 50, out=out)
    check(out, [[50, 5]] * 3, "float32")


@pytest.mark.parametrize("n", [9, 100_003])
def test_out_may_overlap_the_operands(rng, n):
    a = sample(rng, n, "int32")
    x = xp.asarray(a)
    for target, source in itertools.permutations([np.s_[1:], np.s_[:-1], np.s_[:0:-1]], 2):
        xp.subtract(x[source], x[target], out=x[target])
        a[target] = a[source] - a[target]
    check(x, a)


def test_bad_out():
    x = xp.ones(3, dtype=xp.float32)
    for out, error in [
        (xp.empty(4, dtype=xp.float32), ValueError),
        (xp.empty(1, dtype=xp.float32), ValueError),
        (xp.broadcast_to(xp.empty(1, dtype=xp.float32), (3,)), ValueError),
        (xp.empty(3, dtype=xp.int32), TypeError),
        (np.empty(3, "float32"), TypeError),
    ]:
        with pytest.raises(error):
            xp.add(x, x, out=out)


# Errors, all raised at the call


@pytest.mark.parametrize(
    "dtype, names",
    [
        ("bool", "subtract negative"),
        ("float32", "bitwise_and bitwise_or bitwise_xor bitwise_invert"),
        ("float32", "bitwise_left_shift bitwise_right_shift"),
        ("complex64", "floor ceil trunc floor_divide remainder signbit"),
        ("complex64", "atan2 hypot copysign nextafter logaddexp"),
    ],
)
def test_unsupported_dtypes(dtype, names):
    x = xp.ones(3, dtype=dtype)
    for name in names.split():
        with pytest.raises(TypeError):
            getattr(xp, name)(*[x] * getattr(np, name).nin)


@pytest.mark.parametrize("first, second", [((3,), (4,)), ((2, 3), (2,)), ((0,), (2,))], ids=str)
def test_shapes_that_do_not_broadcast(first, second):
    with pytest.raises(ValueError):
        xp.ones(first) + xp.ones(second)


def test_a_numpy_operand_is_refused_where_implicit_transfers_are(device_with):
    with xp.use_device(device_with(CLXP_IMPLICIT_TRANSFER="raise")):
        x, a = xp.ones(3), np.ones(3)
        for function, args in [(xp.add, (x, a)), (xp.sin, (a,)), (operator.mul, (x, a))]:
            with pytest.raises(TypeError, match="CLXP_IMPLICIT_TRANSFER"):
                function(*args)
        with pytest.raises(TypeError, match="CLXP_IMPLICIT_TRANSFER"):
            a * x


@pytest.mark.parametrize("other", ["1", None, [1, 2, None]], ids=repr)
def test_operands_that_are_not_numbers(other):
    with pytest.raises(TypeError):
        xp.add(xp.ones(3), other)


def test_compute_follows_data(device_with):
    device = device_with()
    x, y = xp.ones(3), xp.ones(3, device=device)
    assert (y + 1).device == device
    assert issubclass(xp.ExecutionPlacementError, ValueError)
    for attempt in (lambda: x + y, lambda: xp.where(x > 0, x, y), lambda: xp.sin(x, out=y)):
        with pytest.raises(xp.ExecutionPlacementError, match="to_device"):
            attempt()


def test_the_bounds_of_clip_take_part_in_promotion():
    a = np.array([1, 100], "i1")
    for bounds in [(np.array([1000]), None), (np.int16(2), 300), (0, 300), (-1.5, np.float32(2))]:
        given = [xp.asarray(b) if isinstance(b, np.ndarray) else b for b in bounds]
        check(xp.clip(xp.asarray(a), *given), np.clip(a, *bounds))
