"""The bits of an elementwise result depend on its operands' values and on nothing else."""

import numpy as np
import pytest

import clxp as xp
from tests.support import COMPLEXES, FLOATS, INF, NAN, check, edge_values, laid_out, sample

UNARY = "acos acosh asin asinh atan atanh cos cosh exp expm1 log log1p log2 log10 sin sinh tan tanh"
BINARY = "atan2 hypot pow logaddexp remainder floor_divide maximum minimum"
CASES = [
    *[(name, dtype) for name in f"{UNARY} {BINARY}".split() for dtype in FLOATS],
    *[(name, dtype) for name in ("multiply", "divide", "abs", "exp", "log") for dtype in COMPLEXES],
]
EXPRESSIONS = {
    "multiply-add": lambda x, y: x * y + x - y * y,
    "constants": lambda x, y: (x + 0.1 + 0.2) / 3 * 7 - y / 10,
    "gaussian": lambda x, y: xp.exp(-((x - y) ** 2) / 2) * xp.sqrt(xp.abs(y)),
    "sine and cosine of one angle": lambda x, y: xp.sin(x) * y + xp.cos(x),
    "powers": lambda x, y: xp.abs(x) ** 0.5 + y**-1 + x**3 + xp.abs(y) ** 1.7,
    "reciprocal root": lambda x, y: y / xp.sqrt(xp.abs(x)) + 1 / xp.sqrt(xp.abs(y)),
    "selection": lambda x, y: xp.where(x > y, xp.log(x), xp.tanh(y) * x),
}


@pytest.fixture
def tiers(device_with):
    return device_with(CLXP_FUSION="never"), device_with(CLXP_FUSION="always")


def mixed(rng, dtype, n=4099):
    """Return ordinary, tiny, huge and special values, each kind next to every other."""
    edges = np.tile(edge_values(dtype), 5)
    scales = rng.choice([0.1, 0.1, 1, 1, 8, 1e-6, 1e4, 1e9, 1e30], n - len(edges))
    values = (sample(rng, len(scales), dtype) * scales).astype(dtype)
    return rng.permutation(np.concatenate([values, edges]))


@pytest.mark.parametrize("name, dtype", CASES, ids=str)
def test_tier_position_and_neighbours(rng, tiers, name, dtype):
    def run(device, pick):
        return getattr(xp, name)(*(xp.asarray(a[pick], device=device) for a in args))

    args = [mixed(rng, dtype) for _ in range(getattr(np, name).nin)]
    want = xp.asnumpy(run(tiers[0], np.s_[:]))
    # Sorting gives a value neighbours of its own size; the short slices are all tail.
    picks = [np.s_[:], np.argsort(np.abs(args[0])), *(np.s_[k : k + 7] for k in range(0, 70, 7))]
    for device in tiers:
        for pick in picks:
            check(run(device, pick), want[pick])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ["sin", "cos", "tan", "exp", "log"])
def test_one_outlier_does_not_change_its_neighbours(rng, tiers, name, dtype):
    """A vector routine may switch algorithm for all its lanes when one of them is hard."""
    function, a = getattr(xp, name), rng.uniform(0.01, 30, 4096).astype(dtype)
    others = np.arange(a.size) % 7 != 0
    for device in tiers:
        want = xp.asnumpy(function(xp.asarray(a, device=device)))
        for outlier in (1e7, 1e30, 1e-40, INF, NAN):
            got = xp.asnumpy(function(xp.asarray(np.where(others, a, outlier), device=device)))
            np.testing.assert_array_equal(got[others], want[others], err_msg=str(outlier))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", EXPRESSIONS)
def test_fusion(rng, tiers, name, dtype):
    a, b = mixed(rng, dtype), mixed(rng, dtype)
    unfused, *fused = (
        EXPRESSIONS[name](xp.asarray(a, device=device), xp.asarray(b, device=device))
        for device in (*tiers, None)
    )
    for result in fused:
        check(result, xp.asnumpy(unfused))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("layout", ["F", "reversed", "strided", "padded", "unaligned"])
def test_layout(rng, tiers, layout, dtype):
    def function(x):
        return xp.sin(x) * xp.exp(x) + x

    a = mixed(rng, dtype, 61 * 67).reshape(61, 67)
    want = xp.asnumpy(function(xp.asarray(a, device=tiers[0])))
    for device in tiers:
        check(function(laid_out(a, layout, device)[1]), want)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ["pow", "atan2", "divide"])
def test_an_operand_as_scalar_broadcast_or_array(rng, tiers, name, dtype):
    function, a = getattr(xp, name), np.abs(mixed(rng, dtype))
    for device in tiers:
        x = xp.asarray(a, device=device)
        for value in (3.0, 0.7):
            want = xp.asnumpy(function(x, xp.asarray(np.full_like(a, value), device=device)))
            check(function(x, value), want)
            check(function(x, xp.asarray(value, dtype=dtype, device=device)), want)


@pytest.mark.parametrize("dtype", ["float16", *FLOATS, *COMPLEXES], ids=str)
def test_an_exponent_as_scalar_or_element(rng, tiers, dtype):
    with np.errstate(all="ignore"):
        a = mixed(rng, np.promote_types(dtype, "float32"), 1500).astype(dtype)
    exponents = np.append(np.arange(-7, 10) / 2, 0.7).astype(dtype)
    x = xp.asarray(a, device=tiers[0])
    want = np.stack([xp.asnumpy(x ** float(exponent.real)) for exponent in exponents])
    for device in tiers:
        x, y = (xp.asarray(own, device=device) for own in (a, exponents))
        check(x ** y[:, None], want)
        check(x[:, None] ** y, want.T)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("exponent", [1.5, 2.5, -0.5, -1.5, -2, -3])
def test_short_cuts_of_pow_are_close_over_the_whole_range(rng, exponent, dtype):
    info = np.finfo(dtype)
    with np.errstate(all="ignore"):
        a = np.exp2(rng.uniform(info.minexp - info.nmant, info.maxexp, 50_000)).astype(dtype)
        a = np.concatenate([edge_values(dtype), a, -a[:5000]])
        want = np.power(a.astype(np.longdouble), np.full(a.shape, exponent)).astype(dtype)
    got = xp.asnumpy(xp.asarray(a) ** exponent)
    is_special = ~np.isfinite(want) | ~np.isfinite(a)
    check(xp.asarray(got[is_special]), want[is_special])
    assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all()
    np.testing.assert_array_max_ulp(got[~is_special], want[~is_special], 2)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_scalar_exponents_with_a_cheaper_counterpart_are_correctly_rounded(rng, tiers, dtype):
    a = rng.uniform(0.01, 100, 1001).astype(dtype)
    for device in tiers:
        x = xp.asarray(a, device=device)
        check(x**2, a * a)
        check(x**0.5, np.sqrt(a))
        check(x**-1, 1 / a)


@pytest.mark.parametrize("target", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_casts_of_floats_that_do_not_fit(rng, tiers, target):
    a = mixed(rng, np.dtype("float32"))
    want = xp.asnumpy(xp.astype(xp.asarray(a, device=tiers[0]), np.dtype(target)))
    for pick in (np.s_[:], np.s_[::-1], np.s_[:7]):
        check(xp.astype(xp.asarray(a[pick], device=tiers[1]), np.dtype(target)), want[pick])


def test_a_repeated_expression_keeps_its_value_as_it_gets_hot(rng):
    x = xp.asarray(mixed(rng, np.dtype("float32"), 301))
    values = [xp.asnumpy(xp.cos(x) * 1.3 + xp.atan(x)) for _ in range(300)]
    np.testing.assert_array_equal(values, [values[0]] * 300)


def _from_parts(z, real, imag):
    result = xp.asarray(z, copy=True)
    result.real, result.imag = real, imag
    return result


#: Complex factors with a part that a compiler can prove to be zero, from a complex array.
KNOWN_FACTORS = {
    "real": lambda w: xp.abs(w),
    "imag of a real": lambda w: xp.imag(xp.abs(w)),
    "zeros_like": lambda w: xp.zeros_like(w),
    "bool": lambda w: (i := xp.astype(w == 0, "int8")) != i,
    "integer": lambda w: (i := xp.astype(w == 0, "int8")) - i,
    "sign": lambda w: xp.sign((i := xp.astype(w == 0, "int8")) ^ i),
    "positions": lambda w: xp.arange(w.size, dtype="int16", device=w.device),
    "conjugate": lambda w: xp.conj(xp.astype(xp.abs(w), w.dtype)),
    "negative": lambda w: -xp.astype(xp.abs(w), w.dtype),
    "real part": lambda w: _from_parts(w, xp.imag(xp.abs(w)), xp.abs(w)),
}
_by_hand = xp.ElementwiseKernel(
    "T a, T b",
    "T c",
    "c.real = a.real * b.real - a.imag * b.imag; c.imag = a.real * b.imag + a.imag * b.real",
)
_of_reals = xp.ElementwiseKernel(
    "complex64 a, float32 x, float32 y", "complex64 c", "c = cmul(a, (cfloat_t){x, y})"
)


def _by_parts(z, f):
    a, b, c, d = xp.real(z), xp.imag(z), xp.real(f), xp.imag(f)
    return a * c - b * d, a * d + b * c


PRODUCTS = {
    "square": lambda z, f: xp.square(f),
    "divide": lambda z, f: z / f,
    "exponent": lambda z, f: z**f,
    "base": lambda z, f: f**z,
    "xlogy": lambda z, f: xp.special.xlogy(f, z),
    "prod": lambda z, f: xp.prod(xp.reshape(f, (-1, 3)), axis=1),
    "vecdot": lambda z, f: xp.vecdot(z[:, None], f[:, None]),
    "a user's product": _by_hand,
    "a user's reals": lambda z, f: _of_reals(z, xp.real(f), xp.imag(f)),
    "real arithmetic": lambda z, f: _from_parts(z, *_by_parts(z, f)),
}


def special_pairs(device, dtype):
    """Return two arrays in which each mix of zeros, infinities and NaNs meets every other."""
    parts = [0.0, -0.0, 1.5, -2.0, INF, -INF, NAN]
    values = np.array([complex(x, y) for x in parts for y in parts] + [1j, 3], dtype)
    return [xp.asarray(f(values, values.size), device=device) for f in (np.repeat, np.tile)]


@pytest.mark.parametrize("style, dtype", [("cpu", "complex64"), ("gpu", COMPLEXES[-1])], ids=str)
@pytest.mark.parametrize("factor", KNOWN_FACTORS)
def test_a_factor_that_the_compiler_knows(device_with, factor, style, dtype):
    z, w = special_pairs(device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE=style), dtype)
    with np.errstate(invalid="ignore"):
        want = xp.asnumpy(z) * xp.asnumpy(KNOWN_FACTORS[factor](w)).astype(dtype)
    check(z * KNOWN_FACTORS[factor](w), want)


@pytest.mark.parametrize("factor", ["imag of a real", "real part"])
@pytest.mark.parametrize("product", PRODUCTS)
def test_fusion_with_a_known_factor(device_with, product, factor):
    def run(fusion):
        device = device_with(CLXP_FUSION=fusion, CLXP_KERNEL_STYLE="gpu")
        z, w = special_pairs(device, "complex64")
        return PRODUCTS[product](z, xp.astype(KNOWN_FACTORS[factor](w), z.dtype))

    check(run("always"), xp.asnumpy(run("never")))
