"""Lines that are cut into chunks come out as a loop over their samples would have them."""

import numpy as np
import pytest
import scipy.signal

import clxp as xp
from tests.signal.calls import Resident, like_scipy
from tests.support import COMPLEX, FLOAT, sample

LONG = 150_001


@pytest.fixture(params=["cpu", "gpu"], autouse=True)
def style(request, device_with):
    with xp.use_device(device_with(CLXP_KERNEL_STYLE=request.param, CLXP_FUSION="auto")):
        yield


@pytest.mark.parametrize(
    ("shape", "axis", "dtype"),
    [((LONG,), 0, FLOAT), ((2, 20_000, 3), 1, FLOAT), ((17_000, 2), 0, COMPLEX)],
)
def test_states_are_carried(rng, shape, axis, dtype):
    sos = scipy.signal.butter(4, 0.001, output="sos").astype(dtype)
    if dtype == COMPLEX:
        sos *= np.exp(0.3j * np.array([0, 1, 2, 0, 1, 2]))
    zi = sample(rng, (2, *shape[:axis], 2, *shape[axis + 1 :]), dtype) * 1e-9
    x = Resident(sample(rng, shape, dtype), "reversed")
    # The loop's own error is about the square of the filter's time constant, in ulps.
    like_scipy("sosfilt", sos, x, axis, zi.astype(dtype), ulps=1e5)


FILTERS = {
    "narrow band": (scipy.signal.butter(8, 0.01), FLOAT),
    "resonant": (scipy.signal.ellip(4, 1, 60, [0.1, 0.102], "band"), FLOAT),
    "single precision": (scipy.signal.butter(3, 0.005), "float32"),
    "integrator": (([1], [1, -1]), "float32"),
    "double integrator": (([1], [1, -2, 1]), FLOAT),
    "oscillator": (([1], [1, -1.9999, 1]), FLOAT),
    "slowly unstable": (([1], [1, -1.00005]), FLOAT),
    "unstable": (([1], [1, -1.0004]), FLOAT),
}


@pytest.mark.parametrize("name", FILTERS)
def test_errors_are_those_of_a_loop(rng, name):
    (b, a), dtype = FILTERS[name]
    b, a, x = (np.asarray(own, dtype) for own in (b, a, rng.normal(1, 1, LONG)))
    exact = scipy.signal.lfilter(*[own.astype(np.longdouble) for own in (b, a, x)])
    loop, ours = scipy.signal.lfilter(b, a, x), xp.asnumpy(xp.signal.lfilter(b, a, xp.asarray(x)))
    is_stable = np.isfinite(loop).all()
    # Rounded to float32, a polynomial of high order has roots outside the unit circle.
    kept = slice(None if is_stable else 200)
    assert is_stable or FLOAT == "float32"
    assert np.abs(ours - exact)[kept].max() <= 4 * np.abs(loop - exact)[kept].max()


def test_an_unstable_filter_that_is_exact_in_a_loop_stays_so(rng):
    quotient = rng.integers(-9, 9, LONG).astype(FLOAT)
    x = xp.asarray(np.convolve(quotient, [1, -2]).astype(FLOAT)[:LONG])
    np.testing.assert_array_equal(xp.asnumpy(xp.signal.lfilter([1], [1, -2], x)), quotient)


@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_what_is_not_finite_spreads_forwards_only(rng, value):
    x = sample(rng, (2, LONG), FLOAT)
    x[1, 70_001] = value
    b, a = np.array([1, 1], FLOAT), np.array([1, -0.5], FLOAT)
    got, want = xp.asnumpy(xp.signal.lfilter(b, a, xp.asarray(x))), scipy.signal.lfilter(b, a, x)
    np.testing.assert_allclose(got, want, rtol=0, atol=256 * np.finfo(FLOAT).eps)
    like_scipy("sosfilt", scipy.signal.butter(4, 0.3, output="sos"), Resident(x))


def test_the_same_call_gives_the_same_bits(rng):
    sos, x = scipy.signal.butter(4, 0.01, output="sos"), xp.asarray(sample(rng, LONG, FLOAT))
    first, second = (xp.asnumpy(xp.signal.sosfiltfilt(sos, x)) for _ in range(2))
    assert first.tobytes() == second.tobytes()
