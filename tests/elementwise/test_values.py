"""Every elementwise function against NumPy, over all its dtypes and at their edge values."""

import itertools
from contextlib import nullcontext

import numpy as np
import pytest

import clxp as xp
from tests.support import (
    DTYPES,
    FLOAT,
    INF,
    NAN,
    check,
    check_ulps,
    edge_values,
    narrow,
    nextafter,
    of_kind,
    sample,
)

# The dtype kinds on which each function is exact.
EXACT = {
    "biufc": "add equal not_equal isfinite isinf isnan real",
    "biuf": "abs multiply greater greater_equal less less_equal maximum minimum",
    "iufc": "subtract negative positive conj round",
    "iuf": "ceil floor trunc sign square floor_divide remainder",
    "biu": "bitwise_and bitwise_or bitwise_xor bitwise_invert",
    "iu": "bitwise_left_shift bitwise_right_shift pow",
    "b": "logical_and logical_or logical_xor logical_not",
    "f": "divide reciprocal sqrt copysign nextafter signbit",
    "c": "imag",
}
# The OpenCL specification's bounds for its built-in functions.
ULPS = {
    **dict.fromkeys(["acos", "acosh", "asin", "asinh", "cos", "cosh", "sin", "sinh", "hypot"], 4),
    **dict.fromkeys(["atan", "atanh", "tan", "tanh"], 5),
    **dict.fromkeys(["exp", "expm1", "log", "log2", "log10"], 3),
    **{"atan2": 6, "log1p": 2, "pow": 16},
}
COMPLEX_ARITHMETIC = ["abs", "multiply", "divide", "square", "reciprocal", "sign"]
FLOAT_ONLY = [*sorted(set(ULPS) - {"pow"}), "sqrt", "reciprocal", "copysign", "logaddexp"]


def cases(names, kinds):
    return [pytest.param(n, d, id=f"{n}-{d}") for n in names for d in of_kind(kinds)]


def arity(name):
    return getattr(getattr(np, name), "nin", 1)


def operands(rng, dtype, count):
    """Return every combination of edge values, followed by random values."""
    columns = []
    for grid in np.meshgrid(*[edge_values(dtype)] * count):
        parts = [grid.ravel(), sample(rng, 500, dtype)]
        if dtype.kind == "f":
            wide = rng.choice([-1, 1], 500) * 2 ** rng.uniform(-30, 30, 500)
            parts += [rng.uniform(-1, 1, 500).astype(dtype), wide.astype(dtype)]
        elif dtype.kind in "iu":
            parts.append(rng.integers(-20, 20, 500).astype(dtype))
        columns.append(np.concatenate(parts))
    return columns


def call(name, *arrays, device=None):
    return getattr(xp, name)(*(xp.asarray(a, device=device) for a in arrays))


@np.errstate(all="ignore")
def exact(name, *args):
    if name == "pow":
        a, b = args
        return np.where((b < 0) & (a != 1) & (a + 1 != 0), 0, a ** np.where(b < 0, b & 1, b))
    want = (nextafter if name == "nextafter" else getattr(np, name))(*args)
    if name == "floor_divide" and want.dtype.kind == "f":
        a, b = args
        return np.where(np.isinf(a) | np.isinf(b), a / b, want)
    return want


@np.errstate(all="ignore")
def rounded(name, *args):
    """Compute in extended precision, so that the oracle's own error is half an ulp."""
    dtype = args[0].dtype
    want = getattr(np, name)(*(a.astype(np.result_type(a, np.longdouble)) for a in args))
    return want.astype(dtype if want.dtype.kind == "c" else np.finfo(dtype).dtype)


def test_the_tables_name_all_67_functions():
    names = {*" ".join(EXACT.values()).split(), *ULPS, "logaddexp", "clip"}
    assert len(names) == 67
    assert names <= set(xp.__all__)


@pytest.mark.parametrize(
    "name, dtype", [case for kinds, names in EXACT.items() for case in cases(names.split(), kinds)]
)
def test_exact_functions(rng, name, dtype):
    args = operands(rng, dtype, arity(name))
    either_zero = name in ("maximum", "minimum", "sign")
    check(call(name, *args), exact(name, *args), zero_signs=not either_zero)


@pytest.mark.parametrize("name, dtype", cases(ULPS, "f"))
def test_transcendental_functions(rng, name, dtype):
    args = operands(rng, dtype, arity(name))
    check_ulps(call(name, *args), rounded(name, *args), ULPS[name] + 1)


@pytest.mark.parametrize("dtype", of_kind("f"), ids=str)
def test_logaddexp(rng, dtype):
    a, b = operands(rng, dtype, 2)
    scale = np.abs(np.maximum(a, b))
    check_ulps(call("logaddexp", a, b), rounded("logaddexp", a, b), 8, scale=np.fmax(scale, 0.5))


@pytest.mark.parametrize("name, dtype", cases(COMPLEX_ARITHMETIC, "c"))
def test_complex_arithmetic(rng, name, dtype):
    args = [sample(rng, 1001, dtype) for _ in range(arity(name))]
    check_ulps(call(name, *args), rounded(name, *args), 8)


@pytest.mark.parametrize("name, dtype", cases(["abs", "divide", "sign", "reciprocal"], "c"))
def test_complex_arithmetic_does_not_overflow_in_between(rng, name, dtype):
    scales = np.repeat(np.finfo(dtype).max ** np.array([0.75, -0.75]), 100).astype(dtype)
    args = [sample(rng, 200, dtype) * scales for _ in range(arity(name))]
    check_ulps(call(name, *args), rounded(name, *args), 8)


@pytest.mark.parametrize("name, dtype", cases([*sorted({*ULPS} - {"atan2", "hypot"}), "sqrt"], "c"))
def test_complex_functions_at_ordinary_values(rng, name, dtype):
    args = [sample(rng, 301, dtype) / 4 for _ in range(arity(name))]
    check_ulps(call(name, *args), rounded(name, *args), 256, scale=1)


def test_the_reciprocal_of_integers_is_rounded_toward_zero(auto):
    for dtype in of_kind("biu"):
        a = np.array([1, -1, 2, -3, 100]).astype(dtype)
        check(xp.reciprocal(xp.asarray(a, device=auto)), np.reciprocal(a))


@pytest.mark.parametrize("name", [name for name in FLOAT_ONLY if name != "reciprocal"])
def test_float_functions_of_integers(rng, device_with, name):
    device = device_with(CLXP_FUSION="auto")
    for dtype in of_kind("biu"):
        args = [rng.integers(0, 12, 50).astype(dtype) for _ in range(arity(name))]
        result = np.float32 if dtype.itemsize <= 2 else FLOAT
        want = rounded(name, *(a.astype(result) for a in args))
        check_ulps(call(name, *args, device=device), want, ULPS.get(name, 7) + 1, note=str(dtype))


@pytest.mark.parametrize("dtype", of_kind("biu"), ids=str)
def test_true_division_of_integers(rng, dtype):
    a, b = operands(rng, dtype, 2)
    check(call("divide", a, b), exact("divide", a.astype(FLOAT), b.astype(FLOAT)))


@pytest.mark.parametrize("name", ["floor_divide", "remainder", "pow", "square"])
def test_arithmetic_on_bool_gives_int8(rng, name):
    args = operands(rng, np.dtype(bool), arity(name))
    check(call(name, *args), exact(name, *(a.astype("int8") for a in args)))


@pytest.mark.parametrize("name", EXACT["b"].split())
def test_logical_functions_of_numbers(rng, device_with, name):
    device = device_with(CLXP_FUSION="auto")
    for dtype in of_kind("iufc"):
        args = operands(rng, dtype, arity(name))
        check(call(name, *args, device=device), exact(name, *args), note=str(dtype))


@pytest.mark.parametrize("dtype", of_kind("iuf"), ids=str)
def test_clip(rng, dtype):
    a, low, high = (sample(rng, 301, dtype) for _ in range(3))
    low, high = np.minimum(low, high), np.maximum(low, high)
    edges = edge_values(dtype)
    a[: len(edges)] = edges
    check(call("clip", a, low, high), np.clip(a, low, high))


@pytest.mark.parametrize("dtype", ["int16", "float32"])
@pytest.mark.parametrize("low, high", [(None, None), (-2, None), (None, 3), (-2, 3)])
def test_clip_with_scalar_and_absent_bounds(dtype, low, high):
    a = edge_values(dtype)
    x = xp.asarray(a)
    result = xp.clip(x, min=low, max=high)
    x[...] = 0
    want = a if low is None else np.maximum(a, low)
    check(result, want if high is None else np.minimum(want, high))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_where(rng, dtype):
    a, b = operands(rng, dtype, 2)
    condition = sample(rng, a.shape, bool)
    check(call("where", condition, a, b), np.where(condition, a, b))


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_astype_between_all_dtypes(rng, device_with, source):
    device = device_with(CLXP_FUSION="auto")
    for target in DTYPES:
        (a,) = operands(rng, source, 1)
        drops = source.kind == "c" and target.kind in "iuf"
        if source.kind in "fc" and target.kind in "iu":
            info = np.iinfo(target)
            a = a[[info.min - 1 < v < info.max + 1 for v in a.real.tolist()]]
        with np.errstate(over="ignore"):
            want = (a.real if drops else a).astype(target)
        with pytest.warns(np.exceptions.ComplexWarning) if drops else nullcontext():
            got = xp.astype(xp.asarray(a, device=device), target)
        check(got, want, note=f"to {target}")


@pytest.mark.parametrize(
    "source, target",
    [
        *itertools.product(["int8", "uint64", "float32"], ["bool", "uint8", "int32", "float32"]),
        ("bool", "float32"),
        ("int64", "complex64"),
        ("complex64", "bool"),
    ],
)
def test_astype_in_the_default_tier(source, target):
    a = edge_values(source)
    if source == "float32" and "int" in target:
        a = a[(a >= 0) & (a < 256)]
    check(xp.astype(xp.asarray(a), np.dtype(target)), a.astype(target))


def test_astype_copies_unless_told_not_to():
    x = xp.asarray([1.5, INF, NAN], dtype=xp.float32)
    assert xp.astype(x, xp.float32, copy=False) is x
    same, other = xp.astype(x, xp.float32), xp.astype(x, xp.complex64, copy=False)
    x[...] = 0
    check(same, [1.5, INF, NAN], "float32")
    check(other, [1.5, INF, NAN], "complex64")


def test_astype_moves_to_a_device(device_with):
    device = device_with()
    x = xp.astype(xp.asarray([1, 2]), narrow("float64"), device=device)
    assert x.device == device
    check(x, [1, 2], FLOAT)


@pytest.mark.parametrize("dtype", ["float32", FLOAT])
def test_the_cosine_of_a_tiny_angle_is_one(dtype):
    angles = np.linspace(-6e-9, 6e-9, 101, dtype=dtype)
    check(xp.cos(xp.asarray(angles)), np.cos(angles))


@pytest.mark.parametrize("style", ["cpu", "gpu"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_remainders_are_exact_beside_the_multiples_of_the_divisor(device_with, rng, style, dtype):
    device = device_with(CLXP_KERNEL_STYLE=style)
    dtype = dtype if device.has_float64 else "float32"
    b = (rng.standard_normal(6000) * 2.0 ** rng.integers(-40, 40, 6000)).astype(dtype)
    # Sorted, so that whole vectors have small quotients, and others large ones.
    a = (b * np.rint(np.sort(2.0 ** rng.uniform(-2, 30, 6000))) * rng.choice([-1, 1], 6000)).astype(
        dtype
    )
    for near in (a, np.nextafter(a, np.inf), np.nextafter(a, -np.inf)):
        near = np.where(np.abs(near) < 1e-30, 0, near)
        x, y = (xp.asarray(own, device=device) for own in (near, b))
        assert xp.asnumpy(x % y).tobytes() == (near % b).tobytes()
        assert xp.asnumpy(x // y).tobytes() == (near // b).tobytes()
