"""The kernels of `interp` and `convolve`, in both styles."""

import numpy as np
import pytest

import clxp as xp
from tests.calls import agree
from tests.support import COMPLEX, FLOAT, sample


@pytest.fixture(autouse=True, params=["cpu", "gpu"])
def style(request, device_with):
    with xp.use_device(device_with(CLXP_KERNEL_STYLE=request.param, CLXP_FUSION="auto")):
        yield


@pytest.fixture
def transforms(monkeypatch):
    """Send short vectors through Fourier transforms."""
    for name, value in (("DIRECT_TAPS", 16), ("DIRECT_WORK", 0)):
        monkeypatch.setattr(f"clxp._numerics.convolution._{name}", {"cpu": value, "gpu": value})
    monkeypatch.setattr("clxp._numerics.convolution._ONE_PASS_REALS", 256)


KNOTS = {
    "even": np.linspace(-8, 8, 513),
    "crowded": np.geomspace(1e-9, 9, 5000),
    "repeated": np.repeat(np.arange(-4.0, 5), 7),
    "all alike": np.ones(20),
    "infinite": np.array([*range(-9, 9), np.inf]),
}


@pytest.mark.parametrize("knots", KNOTS)
def test_many_points_find_their_knots_by_the_directory(rng, knots):
    knots = KNOTS[knots].astype(FLOAT)
    x = np.concatenate([sample(rng, 20000, FLOAT), np.sort(sample(rng, 20000, FLOAT)), knots])
    x[:3] = np.nan, np.inf, -np.inf
    values = sample(rng, knots.size, FLOAT)
    agree(xp.interp(x, knots, values, -20, 20), np.interp(x, knots, values, -20, 20), ulps=8)


def check_all_modes(a, v):
    x, y = xp.asarray(a[::-1].copy())[::-1], xp.asarray(v)
    for mode in ("full", "same", "valid"):
        agree(xp.convolve(xp.asarray(a), y, mode), np.convolve(a, v, mode), ulps=64)
        agree(xp.correlate(y, x, mode), np.correlate(v, a, mode), ulps=64)


@pytest.mark.parametrize(
    ("samples", "taps", "dtype"),
    [
        *[(3500, 4, FLOAT), (2400, 301, FLOAT), (1130, 1100, FLOAT), (1100, 1097, FLOAT)],
        *[(2400, 20, COMPLEX), (1300, 1030, "int8")],
    ],
)
def test_direct_sums(rng, samples, taps, dtype):
    check_all_modes(sample(rng, samples, dtype), sample(rng, taps, dtype))


@pytest.mark.parametrize(
    ("samples", "taps", "dtype"), [(1501, 20, FLOAT), (170, 131, FLOAT), (901, 21, COMPLEX)]
)
@pytest.mark.usefixtures("transforms")
def test_sums_by_transforms(rng, samples, taps, dtype):
    check_all_modes(sample(rng, samples, dtype), sample(rng, taps, dtype))


@pytest.mark.parametrize("taps", [9, 20])
@pytest.mark.usefixtures("transforms")
def test_what_is_not_finite_reaches_only_its_own_outputs(rng, taps):
    a, v = sample(rng, 1501, FLOAT), sample(rng, taps, FLOAT)
    spoilt = a.copy()
    spoilt[[2, 700]] = np.nan, np.inf
    agree(xp.convolve(spoilt, v), np.convolve(spoilt, v))
    v[5] = -np.inf
    agree(xp.convolve(a, v), np.convolve(a, v))


@pytest.mark.usefixtures("transforms")
def test_transforms_leave_no_noise_in_silence_or_in_faint_tails(rng):
    a, v = np.abs(sample(rng, 4000, FLOAT)), np.abs(sample(rng, 30, FLOAT))
    a[100:300], a[1500:1700], a[3000:3030] = 0, a[1500:1700] * 1e-20, 0
    got, want = xp.asnumpy(xp.convolve(a, v)), np.convolve(a, v)
    np.testing.assert_allclose(got, want, rtol=4096 * np.finfo(FLOAT).eps, atol=0)


def test_polynomials_longer_than_a_group(rng):
    roots = (sample(rng, 300, FLOAT) / 100).astype(FLOAT)
    agree(xp.poly(roots), np.poly(roots))
    u, v = sample(rng, 310, FLOAT), np.array([100, *sample(rng, 299, FLOAT)], FLOAT)
    q, r = xp.polydiv(u, v)
    agree(xp.polyadd(xp.polymul(q, v), r), u)
