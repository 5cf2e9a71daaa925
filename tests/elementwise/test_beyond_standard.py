"""The elementwise functions that NumPy or dpctl has, and the standard does not."""

import numpy as np
import pytest

import clxp as xp
from tests.support import COMPLEXES, FLOATS, INF, NAN, check, check_ulps, edge_values, narrowed

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
HALF = np.dtype("float16")


def floats(dtype):
    """Return the edge values, and numbers of every magnitude."""
    if dtype == HALF:
        return np.arange(0, 2**16, 64, dtype="uint16").view(HALF) + HALF.type(2**-24)
    bits = np.random.default_rng(0).bytes(200 * dtype.itemsize)
    return np.concatenate([edge_values(dtype), np.frombuffer(bits, dtype)])


@pytest.fixture(params=["auto", "gpu"])
def device(request, device_with):
    return device_with(CLXP_FUSION="auto", CLXP_KERNEL_STYLE=request.param)


@pytest.mark.parametrize("dtype", [HALF, *FLOATS], ids=str)
def test_parts_are_exact(device, dtype):
    a = floats(dtype)
    x = xp.asarray(a, device=device)
    for name in ("modf", "frexp"):
        for got, want in zip(getattr(xp, name)(x), getattr(np, name)(a), strict=True):
            check(got, want, note=name)
    check(xp.fmod(x[:, None], x[:60]), np.fmod(a[:, None], a[:60]))
    powers = np.int32([*range(-2200, 2200, 7), *range(-30, 30), -(2**31), 2**31 - 1])
    check(xp.ldexp(x[:, None], xp.asarray(powers, device=device)), np.ldexp(a[:, None], powers))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_powers(device, dtype):
    a = np.concatenate([floats(dtype), np.arange(-1100, 1100, 0.25, dtype)])
    x, wide = xp.asarray(a, device=device), a.astype(np.longdouble)
    check_ulps(xp.cbrt(x), np.cbrt(wide).astype(dtype), 2)
    check_ulps(xp.exp2(x), np.exp2(wide).astype(dtype), 3)
    check(xp.rsqrt(x), 1 / np.sqrt(a))
    whole = np.arange(np.finfo(dtype).minexp, np.finfo(dtype).maxexp).astype(dtype)
    check(xp.exp2(xp.asarray(whole, device=device)), np.ldexp(dtype.type(1), whole.astype("i4")))
    check(xp.cbrt(xp.asarray([0.0, -0.0], dtype=dtype, device=device)), [0.0, -0.0], dtype)


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex_numbers(auto, dtype):
    a = edge_values(dtype)
    z = xp.asarray(a, device=auto)
    check_ulps(xp.angle(z), np.angle(a), 4)
    check_ulps(xp.angle(z, deg=True), np.angle(a, deg=True), 6)
    infinite = [complex(INF, np.copysign(0, value.imag)) for value in a]
    check(xp.proj(z), np.where(np.isinf(a), infinite, a), dtype)
    b = np.append(a[np.isfinite(a)], np.array([10, 100 + 1j, -INF], dtype))
    check_ulps(
        xp.exp2(xp.asarray(b, device=auto)), np.exp2(b.astype(np.clongdouble)).astype(dtype), 4
    )
    check(xp.exp2(xp.asarray([10, INF], dtype=dtype, device=auto)), [1024, INF], dtype)


def test_real_numbers_have_an_angle_and_a_projection(auto):
    a = np.float32([2, -2, 0, -0.0, -INF, NAN])
    x = xp.asarray(a, device=auto)
    check(xp.angle(x), np.angle(a))
    check(xp.angle(x > 0), narrowed(np.angle(a > 0)))
    check(xp.proj(x[:5]), [2, -2, 0, -0.0, INF], "complex64")


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint32"])
def test_fmod_of_integers(auto, dtype):
    a = edge_values(dtype)
    x = xp.asarray(a, device=auto)
    check(xp.fmod(x[:, None], x), np.fmod(a[:, None], a))


def test_scalars_and_integers_in_ldexp(auto):
    x, n = xp.asarray([3, -1], dtype=xp.float32, device=auto), xp.asarray([1, 4], device=auto)
    check(xp.ldexp(x, n), [6, -16], "float32")
    check(xp.ldexp(x, -(10**400)), [0, -0.0], "float32")
    check(xp.ldexp(0.5, n), narrowed([1.0, 8.0]))
    check(xp.ldexp(n, n), narrowed([2.0, 64.0]))


def test_two_outputs_may_overwrite_the_input(auto):
    x = xp.asarray([2.5, -1.25], dtype=xp.float32, device=auto)
    whole = xp.zeros_like(x)
    assert xp.modf(x, out=(x, whole))[1] is whole
    check(x, [0.5, -0.25], "float32")
    check(whole, [2, -1], "float32")
    check(xp.frexp(x, out=(x, None))[1], [0, -1], "int32")
    with pytest.raises(ValueError, match="cannot broadcast"):
        xp.modf(whole, out=(x, whole[:1]))
    check(x, [0.5, -0.5], "float32")


def test_they_fuse(device_with):
    a = np.linspace(1, 9, 50, dtype="float32")
    x = xp.asarray(a, device=device_with(CLXP_FUSION="always"))
    with xp.profile() as p:
        y = xp.cbrt(xp.ldexp(*xp.frexp(x)) + xp.angle(-x) * xp.modf(x)[0]).finish()
    assert p.kernels == 1
    check_ulps(y, np.cbrt(a + np.float32(np.pi) * np.modf(a)[0]), 4)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda x: xp.ldexp(x, x), "integer exponents"),
        (lambda x: xp.ldexp(x, 1.0), "integer exponents"),
        (lambda x: xp.ldexp(x * 1j, xp.astype(x, "int8")), "ldexp is not defined"),
        (lambda x: xp.frexp(x * 1j), "frexp is not defined"),
        (lambda x: xp.cbrt(x * 1j), "cbrt is not defined"),
        (lambda x: xp.modf(x, out=x), "tuple"),
        (lambda x: xp.angle(["1j"]), "needs numbers"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(TypeError, match=message):
        call(xp.ones(2))
