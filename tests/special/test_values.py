"""The values of the special functions, over their whole domains."""

import itertools

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose

import clxp as xp
from tests.special.bessel import bessel_oracle, scipy_error
from tests.special.domains import (
    ARITY,
    BESSEL,
    INCOMPLETE,
    TAKE_COMPLEX,
    arguments,
    special_values,
    unit_of_error,
)
from tests.support import COMPLEXES, FLOATS, INF, NAN, smallest, unflushed

#: What clxp may be off by, in the units of `unit_of_error`.
UNITS = 24
#: What SciPy itself is off by in float64, beside mpmath: relative, and absolute. It rounds the
#: exponent of a tail, flushes small tails to zero, and has an absolute error at gammaln's zeros.
SCIPY_ERRORS = {
    **dict.fromkeys(["erfc", "ndtr", "log_ndtr"], (4e-13, 1e-307)),
    **dict.fromkeys(["gammainc", "gammaincc", "chdtrc"], (2e-11, 1e-305)),
    **dict.fromkeys(["betainc", "stdtr"], (2e-9, 1e-240)),
    "gamma": (0, 1e-290),
    "gammaln": (0, 5e-16),
    "expit": (0, 1e-308),
    "j1": (0, 1e-320),
}


def run(name, *args, device=None):
    return xp.asnumpy(getattr(xp.special, name)(*(xp.asarray(a, device=device) for a in args)))


@np.errstate(all="ignore")
def oracle(name, *args):
    args = [a.astype(np.promote_types(a.dtype, np.float64)) for a in args]
    if name in BESSEL:
        return bessel_oracle(name, *args)
    want = getattr(scipy.special, name)(*args)
    if name == "psi" and want.dtype.kind == "f":
        # SciPy loses digits next to the poles, where it reduces the angle inexactly.
        (x,) = args
        reflected = scipy.special.psi(1 - x) - np.pi / np.tan(np.pi * (x - np.rint(x)))
        return np.where((x < 0) & np.isfinite(want), reflected, want)
    return want


@np.errstate(all="ignore")
def check_values(name, args, got):
    dtype, want = args[0].dtype, oracle(name, *args)
    relative, absolute = SCIPY_ERRORS.get(name, (0, 0))
    allowed = UNITS * unit_of_error(name, args, want, dtype) + relative * np.abs(want) + absolute
    if name in ("jn", "yn"):
        allowed += scipy_error(name, args, want)
    close = np.isfinite(want) & (np.abs(unflushed(got, want) - want) <= allowed)
    wrong = ~(close | (got == want.astype(dtype)) | (np.isnan(got) & np.isnan(want)))
    assert got.dtype == dtype
    assert not wrong.any(), np.column_stack([*args, got, want])[wrong][:8].tolist()


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ARITY)
def test_whole_domain(rng, auto, name, dtype):
    args = arguments(name, dtype, rng, 400)
    check_values(name, args, run(name, *args, device=auto))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ARITY)
def test_limits_poles_and_domain_errors(auto, name, dtype):
    args = special_values(name, dtype)
    got = run(name, *args, device=auto)
    check_values(name, args, got)
    assert not got[oracle(name, *args) == 0].any()


@pytest.mark.parametrize("name", ["gamma", "gammaln", "psi", *INCOMPLETE, *BESSEL])
def test_gpu_style_without_float64(rng, device_with, name):
    device = device_with(CLXP_DISABLE_FLOAT64="1", CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto")
    args = arguments(name, np.float32, rng, 400)
    check_values(name, args, run(name, *args, device=device))


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
@pytest.mark.parametrize("name", TAKE_COMPLEX)
def test_complex(rng, auto, name, dtype):
    def points():
        around = 10 ** rng.uniform(-3, 0.9, 2000) * np.exp(1j * rng.uniform(-4, 4, 2000))
        axes = np.outer([1, 1j], np.arange(-6, 6, 0.5)).ravel()
        return np.concatenate([around, axes, [NAN]]).astype(dtype)

    args = [points() for _ in range(ARITY[name])]
    got, want = run(name, *args, device=auto), oracle(name, *args)
    # A phase of up to 64 radians magnifies the rounding of its argument. SciPy takes the logarithm
    # of an ndtr that has rounded to 1, and psi has zeros.
    tolerance = 500 * np.finfo(dtype).eps + 2e-13
    assert got.dtype == dtype
    assert_allclose(got, want, tolerance, tolerance * (name in ("log_ndtr", "psi")))


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex_far_from_the_origin(auto, dtype):
    z = np.array([INF, -INF, 1e15, -1e15, 50 + 2j, -50 + 2j], dtype)
    for name in ("erf", "erfc", "ndtr"):
        assert_allclose(run(name, z, device=auto), oracle(name, z), atol=1e-30)
    z = np.array([-50 + 2j, -300 + 0.01j, 8 + 25j, -1e15], dtype)
    for name in ("log_ndtr", "psi"):
        assert_allclose(run(name, z, device=auto), oracle(name, z), 1e3 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_exact_values(auto, dtype):
    n = np.arange(1, 14, dtype=dtype)
    assert run("gamma", n + 1, device=auto).tolist() == np.cumprod(n.astype(int)).tolist()
    assert run("gammaln", n[:2], device=auto).tolist() == [0, 0]
    for name, x, y in [("erfc", 0, 1), ("ndtr", 0, 0.5), ("ndtri", 0.5, 0), ("logit", 0.5, 0)]:
        assert run(name, np.array(x, dtype), device=auto) == y


# SciPy is no oracle for the parameters below, so closed forms and limits stand in for it.


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_closed_forms_in_deep_tails(auto, dtype):
    info = np.finfo(dtype)
    large = np.geomspace(1e-3, float(info.max) / 100, 200).astype(dtype)
    t, one, tolerance = large.astype(float), np.ones_like(large), UNITS * info.eps
    cauchy = np.arctan(1 / t) / np.pi
    errors = np.abs(run("stdtr", one, -large, device=auto) - cauchy)
    assert (errors <= UNITS * unit_of_error("stdtr", [one, -large], cauchy, dtype)).all()
    for mean in (1e-3, 1, 30):
        x = np.clip(mean / t, smallest(dtype), 0.9).astype(dtype)
        want = -np.expm1(t * np.log1p(-x.astype(float)))
        assert_allclose(run("betainc", one, large, x, device=auto), want, 8 * tolerance)
    step = np.geomspace(info.eps, 1e-5 * info.eps**0.25, 9).astype(dtype)
    step = (1 + step) - 1
    want = step * (-np.euler_gamma + step * (np.pi**2 / 12 - step * 1.2020569 / 3))
    assert_allclose(run("gammaln", 1 + step, device=auto), want, tolerance)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_huge_parameters_approach_the_normal_distribution(auto, dtype):
    bits = np.finfo(dtype).nmant
    z, root = np.arange(-8, 8.25, 0.25), 2.0 ** (bits - 4)
    want, tolerance = scipy.special.ndtr(z), 2000 * np.finfo(dtype).eps
    a = np.full(z.shape, root**2, dtype)
    x = (root**2 + z * root).astype(dtype)
    # The first correction is for skewness.
    skewed = want - (z**2 - 1) / (3 * root) * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    assert_allclose(run("gammainc", a, x, device=auto), skewed, tolerance)
    x = (0.5 + z / (4 * root)).astype(dtype)
    assert_allclose(run("betainc", 2 * a, 2 * a, x, device=auto), want, tolerance)
    assert_allclose(run("stdtr", a, z.astype(dtype), device=auto), want, tolerance)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_extreme_parameters_give_rising_probabilities(auto, dtype):
    info = np.finfo(dtype)
    sizes = [info.tiny, info.tiny**0.5, 1e-9, 0.3, 1, 7, 150, 1e9, 1e17, info.max / 9, info.max]
    places = [0, *sizes[:4], 0.5, 0.9, 1 - info.epsneg, 1]
    cases = {
        "gammainc": (sizes, [0, *sizes, INF]),
        "betainc": (sizes, sizes, places),
        "stdtr": (sizes, [-INF, *(-s for s in sizes[::-1]), *sizes, INF]),
    }
    for name, axes in cases.items():
        args = np.array(list(itertools.product(*axes)), dtype).T
        rows = run(name, *args, device=auto).reshape(-1, len(axes[-1]))
        assert (rows[:, 0] == 0).all() and (rows[:, -1] == 1).all()
        assert ((rows >= 0) & (rows <= 1)).all() and (np.diff(rows) >= -UNITS * info.eps).all()


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_bessel_functions_of_huge_order_approach_airy_functions(auto, dtype):
    v = 2.0 ** (np.finfo(dtype).nmant * 5 // 4)
    width = np.cbrt(v / 2)
    x = (v + width * np.arange(-20, 20, 0.25)).astype(dtype)
    z = (v - x.astype(float)) / width
    ai, _, bi, _ = scipy.special.airy(z)
    tolerance = 2000 * np.finfo(dtype).eps + 300 / width**2
    for name, want in [("jn", ai), ("yn", -bi)]:
        got = run(name, np.array(v, dtype), x, device=auto) * width
        assert (abs(got - want) <= tolerance * np.where(z < 0, 1, abs(want))).all()


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_bessel_functions_of_extreme_arguments(auto, dtype):
    info = np.finfo(dtype)
    sizes = np.array(
        [info.tiny, 1e-9, 1, 3, 256, 257, 1e9, 1e17, 1e30, info.max / 9, info.max], dtype
    )
    v, x = np.meshgrid(sizes, sizes)
    j, y = run("jn", v, x, device=auto), run("yn", v, x, device=auto)
    assert (abs(j) <= 1 + 4 * info.eps).all() and (y < 1).all()
    assert not np.isnan(run("jn", -v, x, device=auto)).any()
    faded = (v >= 1e9) & (x < v)
    assert not j[faded].any() and np.isneginf(y[faded]).all()
    large = sizes[6:].astype(float)
    at_turn = scipy.special.airy(0)[0] / np.cbrt(large / 2)
    assert_allclose(np.diag(j)[6:], at_turn, 1000 * info.eps + 1e-13)


def test_jn_is_finite_where_only_its_reflection_overflows(device_with):
    args = list(np.array([[-42.000004, 3.49], [-57.3, 8.6613], [-300.0001, 175]], "float32").T)
    device = device_with(CLXP_DISABLE_FLOAT64="1", CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto")
    got = run("jn", *args, device=device)
    assert np.isfinite(got).all()
    check_values("jn", args, got)
