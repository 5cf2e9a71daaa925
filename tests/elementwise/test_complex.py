"""Complex elementwise functions: accuracy, special values, branch cuts and symmetries."""

import numpy as np
import pytest

import clxp as xp
from tests.support import smallest, unflushed

INF, NAN = np.inf, np.nan

# The oracle needs more digits and more range than complex128, which x86-64 Linux gives it.
WIDE = np.clongdouble

# A result goes through two or three of the driver's real functions, each off by a few units.
ULPS = 8

ODD = ["sin", "tan", "sinh", "tanh", "asin", "atan", "asinh", "atanh", "sign"]
EVEN = ["cos", "cosh"]
UNARY = [*ODD, *EVEN, "exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "acos", "acosh"]

each_dtype = pytest.mark.parametrize(
    "dtype",
    [
        name
        for name in ("complex64", "complex128")
        if name in xp.__array_namespace_info__().dtypes()
    ],
)


@pytest.fixture(autouse=True)
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def evaluate(name, *operands):
    result = xp.asnumpy(getattr(xp, name)(*map(xp.asarray, operands)))
    assert result.dtype == operands[0].dtype
    return result


def join(real, imag, dtype):
    """Build complex numbers without arithmetic, which would spoil infinities and signed zeros."""
    real, imag = np.broadcast_arrays(real, imag)
    z = np.empty(real.shape, dtype)
    z.real, z.imag = real, imag
    return z.ravel()


def parts(z):
    return np.stack([z.real, z.imag], axis=-1)


def grid(magnitudes, dtype):
    values = np.concatenate([magnitudes, np.negative(magnitudes)])
    return join(values[:, None], values, dtype)


def special_points(dtype):
    return grid([0, 0.5, 1, 2, 30, INF, NAN], dtype)


def scattered(rng, count, low, high, dtype):
    """Draw components of either sign whose binary exponents are uniform in [low, high)."""
    values = rng.choice([-1, 1], (2, count)) * np.exp2(rng.uniform(low, high, (2, count)))
    return join(*values, dtype)


def whole_range(rng, count, dtype):
    info = np.finfo(dtype)
    return scattered(rng, count, float(np.log2(smallest(dtype))), info.maxexp - 0.01, dtype)


def finite_points(dtype):
    """Cover the whole range, the axes, the branch points, the unit circle and exp's overflow."""
    rng = np.random.default_rng(0)
    info = np.finfo(dtype)
    tiny = [0, smallest(dtype), info.tiny, np.sqrt(info.tiny), info.eps]
    middle = [0.5, 1 - info.eps, 1, 1 + info.eps, np.pi / 2, 2, np.pi, 19.9, 20.1]
    huge = [
        *(np.log(info.max) * np.array([1.001, 1.5, 2.04])),
        1 / info.eps,
        np.sqrt(info.max),
        info.max,
    ]
    return np.concatenate(
        [
            grid(tiny + middle + huge, dtype),
            whole_range(rng, 500, dtype),
            scattered(rng, 1000, -6, 6, dtype),
            scattered(rng, 500, -30, 0, dtype) + rng.choice([1, -1, 1j, -1j], 500),
            np.exp(1j * rng.uniform(-np.pi, np.pi, 300)),
        ]
    ).astype(dtype)


def oracle(name, z):
    """Return NumPy's result in extended precision, mended where NumPy falls short."""
    z = z.astype(WIDE)
    x, y = z.real, z.imag
    if name == "log1p":
        # NumPy rounds 1 + z first, which loses a small z.
        w = np.log(join(1 + x, y, WIDE))
        return join(np.where(abs(z) < 0.5, np.log1p(x * (2 + x) + y * y) / 2, w.real), w.imag, WIDE)
    if name == "expm1":
        # NumPy multiplies an overflowed exp(x) by the sine, even by a zero one.
        w = np.exp(z)
        return join(np.where(abs(x) < 1, np.expm1(z).real + 0, w.real - 1), w.imag, WIDE)
    if name == "sign":
        # NumPy drops the sign of the zero beside an infinity, which breaks the symmetries.
        w = np.sign(z)
        return join(np.copysign(w.real, x), np.copysign(w.imag, y), WIDE)
    return getattr(np, name)(z)


def ulp_errors(actual, expected, *, normwise=False):
    """Return each component's error, in units of epsilon times its own size or the larger one."""
    info, actual = np.finfo(actual.dtype), unflushed(actual, expected)
    actual, expected, rounded = parts(actual), parts(expected), parts(expected.astype(actual.dtype))
    size = np.clip(abs(expected), info.tiny, info.max)
    if normwise:
        size = size.max(axis=-1, keepdims=True)
    same = (actual == rounded) | (np.isnan(actual) & np.isnan(rounded))
    return np.where(same, 0, abs(actual - expected) / size / info.eps)


def assert_everywhere(good, actual, expected, *operands):
    bad = np.flatnonzero(~good.all(axis=-1))
    lines = [f"{[z[i] for z in operands]}: {actual[i]}, not {expected[i]}" for i in bad[:8]]
    assert not lines, f"{bad.size} wrong results:\n" + "\n".join(lines)


def assert_close(actual, expected, *operands, ulps=ULPS, normwise=False):
    good = ulp_errors(actual, expected, normwise=normwise) <= ulps
    assert_everywhere(good, actual, expected, *operands)


def assert_same_signs(actual, expected, *operands):
    good = (np.signbit(parts(actual)) == np.signbit(parts(expected))) | np.isnan(parts(expected))
    assert_everywhere(good, actual, expected, *operands)


def assert_identical(actual, expected, *operands):
    assert_close(actual, expected, *operands, ulps=0)
    assert_same_signs(actual, expected, *operands)


@each_dtype
@pytest.mark.parametrize("name", UNARY)
def test_accurate_over_the_whole_range(name, dtype):
    z = finite_points(dtype)
    # expm1's real part cancels along exp(x) cos(y) = 1, so its error is relative to the modulus.
    assert_close(evaluate(name, z), oracle(name, z), z, normwise=name == "expm1")


@each_dtype
@pytest.mark.parametrize("name", UNARY)
def test_signed_zeros_pick_the_side_of_a_branch_cut(name, dtype):
    z = grid([0, 0.5, 1, 2, 30], dtype)
    if name == "sign":
        z = z[z != 0]
    assert_same_signs(evaluate(name, z), oracle(name, z), z)


@each_dtype
@pytest.mark.parametrize("name", UNARY)
def test_infinities_and_nans_match_numpy_up_to_sign(name, dtype):
    z = special_points(dtype)
    # Beside a NaN, a zero or an infinity is where C libraries differ from each other and from
    # the standard; the table below holds those cases.
    z = z[~np.isfinite(z) & (z.real != 0) & (z.imag != 0)]
    if name == "sign":
        z = z[~np.isnan(z)]
    actual, expected = evaluate(name, z), oracle(name, z)
    signed = np.isfinite(z.real) | np.isfinite(z.imag)
    if name not in ("tan", "tanh"):  # The standard and C99 sign their zeros differently.
        assert_same_signs(actual[signed], expected[signed], z[signed])
    actual, expected = (join(abs(w.real), abs(w.imag), w.dtype) for w in (actual, expected))
    assert_close(actual, expected, z)


# From the standard's text: operand and result, each as (real, imaginary).
STANDARD_CASES = {
    "exp": [
        ((INF, 0), (INF, 0)),
        ((NAN, 0), (NAN, 0)),
        ((0, INF), (NAN, NAN)),
        ((-INF, INF), (0, 0)),
        ((-INF, NAN), (0, 0)),
        ((-INF, 2), (-0.0, 0)),
    ],
    "expm1": [
        ((-0.0, 0), (0, 0)),
        ((INF, 0), (INF, 0)),
        ((NAN, 0), (NAN, 0)),
        ((-INF, INF), (-1, 0)),
        ((-INF, NAN), (-1, 0)),
    ],
    "log": [((-0.0, 0), (-INF, np.pi)), ((0, NAN), (NAN, NAN)), ((-INF, INF), (INF, 0.75 * np.pi))],
    "log1p": [((-1, 0), (-INF, 0)), ((NAN, INF), (INF, NAN)), ((0, INF), (INF, np.pi / 2))],
    "sqrt": [((NAN, INF), (INF, INF)), ((-INF, 0), (0, INF)), ((INF, NAN), (INF, NAN))],
    "sinh": [
        ((0, INF), (0, NAN)),
        ((0, NAN), (0, NAN)),
        ((INF, 0), (INF, 0)),
        ((NAN, 0), (NAN, 0)),
    ],
    "cosh": [
        ((0, INF), (NAN, 0)),
        ((0, NAN), (NAN, 0)),
        ((INF, 0), (INF, 0)),
        ((NAN, 0), (NAN, 0)),
    ],
    "tanh": [((0, INF), (0, NAN)), ((0, NAN), (0, NAN)), ((INF, 2), (1, 0)), ((NAN, 0), (NAN, 0))],
    "acos": [((0, NAN), (np.pi / 2, NAN)), ((NAN, INF), (NAN, -INF)), ((INF, 0), (0, -INF))],
    "acosh": [((0, NAN), (NAN, np.pi / 2)), ((NAN, 0), (NAN, NAN)), ((-INF, NAN), (INF, NAN))],
    "asinh": [((NAN, 0), (NAN, 0)), ((0, NAN), (NAN, NAN)), ((INF, INF), (INF, np.pi / 4))],
    "atanh": [((0, NAN), (0, NAN)), ((NAN, 0), (NAN, NAN)), ((INF, NAN), (0, NAN))],
    "sign": [((-0.0, -0.0), (0, 0)), ((INF, NAN), (NAN, NAN)), ((NAN, 0), (NAN, NAN))],
}


@each_dtype
@pytest.mark.parametrize("name", STANDARD_CASES)
def test_special_cases_of_the_standard(name, dtype):
    cases = np.array(STANDARD_CASES[name])
    z, expected = join(*cases[:, 0].T, dtype), join(*cases[:, 1].T, dtype)
    actual = evaluate(name, z)
    assert_close(actual, expected, z, ulps=1)
    assert_same_signs(actual, expected, z)


@each_dtype
@pytest.mark.parametrize(
    ("name", "twin"), [("sin", "sinh"), ("tan", "tanh"), ("asin", "asinh"), ("atan", "atanh")]
)
def test_circular_functions_take_their_special_cases_from_the_hyperbolic(name, twin, dtype):
    z = special_points(dtype)
    w = evaluate(twin, join(-z.imag, z.real, dtype))
    assert_identical(evaluate(name, z), join(w.imag, -w.real, dtype), z)


@each_dtype
@pytest.mark.parametrize("name", UNARY)
def test_symmetries_hold_to_the_bit(name, dtype):
    z = np.concatenate([finite_points(dtype), special_points(dtype)])
    z = z[~np.isnan(z)]
    if name == "sign":
        z = z[z != 0]
    w = evaluate(name, z)
    assert_identical(evaluate(name, z.conj()), w.conj(), z)
    if name in ODD + EVEN:
        assert_identical(evaluate(name, -z), -w if name in ODD else w, z)


@each_dtype
@pytest.mark.parametrize("name", UNARY)
def test_the_sign_of_a_nan_reaches_no_number(name, dtype):
    z = special_points(dtype)
    positive = join(*np.where(np.isnan(parts(z)), NAN, parts(z)).T, dtype)
    assert_identical(evaluate(name, z), evaluate(name, positive), z)


def pairs(first, second):
    return np.repeat(first, second.size), np.tile(second, first.size)


@each_dtype
def test_divide_is_accurate_in_each_component(dtype):
    rng = np.random.default_rng(1)
    a, b = (scattered(rng, 2000, -10, 10, dtype) for _ in range(2))
    assert_close(evaluate("divide", a, b), a.astype(WIDE) / b, a, b, ulps=4)


@each_dtype
def test_divide_neither_overflows_nor_underflows_on_the_way(dtype):
    rng = np.random.default_rng(2)
    info = np.finfo(dtype)
    extremes = grid([smallest(dtype), 1, info.max], dtype)
    a, b = (np.concatenate([z, whole_range(rng, 2000, dtype)]) for z in pairs(extremes, extremes))
    expected = a.astype(WIDE) / b
    assert_close(evaluate("divide", a, b), expected, a, b, ulps=4, normwise=True)


@each_dtype
def test_divide_by_itself_is_one(dtype):
    z = whole_range(np.random.default_rng(3), 1000, dtype)
    assert (evaluate("divide", z, z) == 1).all()


@each_dtype
def test_divide_by_a_real_or_imaginary_number_is_real_division(dtype):
    a, c = pairs(special_points(dtype), np.array([3, -7, INF, NAN, 0, -0.0], np.finfo(dtype).dtype))
    assert_identical(evaluate("divide", a, join(c, 0, dtype)), join(a.real / c, a.imag / c, dtype))
    a, d = a[c != 0], c[c != 0]
    assert_identical(evaluate("divide", a, join(0, d, dtype)), join(a.imag / d, -a.real / d, dtype))


@each_dtype
def test_divide_matches_numpy_at_zeros_infinities_and_nans(dtype):
    a, b = pairs(grid([0, 1, INF, NAN], dtype), grid([1, 2, INF, NAN], dtype))
    special = (a == 0) | ~np.isfinite(a) | ~np.isfinite(b)
    a, b = a[special], b[special]
    assert_identical(evaluate("divide", a, b), a / b, a, b)


@each_dtype
def test_pow_of_zero_and_to_zero(dtype):
    z = special_points(dtype)
    zero = np.zeros_like(z)
    assert_identical(evaluate("pow", z, zero), np.ones_like(z), z)
    expected = np.select([z == 0, z.real > 0], [1, 0], complex(NAN, NAN)).astype(dtype)
    assert_identical(evaluate("pow", zero, z), expected, z)


@each_dtype
def test_pow_of_small_gaussian_integers_is_exact(dtype):
    a, b = pairs(grid([0, 1, 2, 3], dtype), np.arange(1, 10).astype(dtype))
    assert_close(evaluate("pow", a, b), a**b, a, b, ulps=0)


@each_dtype
def test_pow_to_a_negative_integer_survives_overflow_of_the_positive_power(dtype):
    a = join(1, [1, -0.5, 0], dtype) * (4 * np.sqrt(np.finfo(dtype).max))
    b = np.full_like(a, -2)
    expected = (1 / a.astype(WIDE)) ** 2
    np.testing.assert_allclose(unflushed(evaluate("pow", a, b), expected), expected, rtol=1e-4)


@each_dtype
def test_pow_is_as_accurate_as_its_condition_allows(dtype):
    rng = np.random.default_rng(4)
    a = scattered(rng, 3000, -1, 0.5, dtype)
    a[:1000] = scattered(rng, 1000, -5, 5, dtype)
    b = np.concatenate([scattered(rng, 2000, -4, 3, dtype), np.arange(1000) % 221 - 110])
    b = b.astype(dtype)
    # exp turns the rounding of its argument into a relative error that grows with the argument.
    ulps = 4 * (1 + abs(b * np.log(a)) + abs(b))[:, None]
    assert_close(evaluate("pow", a, b), a.astype(WIDE) ** b, a, b, ulps=ulps, normwise=True)
