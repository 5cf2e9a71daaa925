"""The kernels of recursive filters and of resampling, and sums over rows of taps, beside SciPy."""

import pytest
import scipy.signal

from tests.signal.calls import Resident, like_scipy
from tests.support import COMPLEX, FLOAT, sample


@pytest.mark.parametrize(
    ("shape", "axis", "dtype"),
    [((700,), 0, FLOAT), ((150, 9), 0, "float32"), ((2, 140), 1, COMPLEX)],
)
def test_sosfilt(rng, monkeypatch, shape, axis, dtype):
    monkeypatch.setattr("clxp.signal._recursion_kernels._LEAST_CHUNK", {"cpu": 32, "gpu": 32})
    sos, x = scipy.signal.butter(4, 0.2, output="sos").astype(dtype), sample(rng, shape, dtype)
    zi = sample(rng, (2, *shape[:axis], 2, *shape[axis + 1 :]), dtype)
    like_scipy("sosfilt", sos, Resident(x, "reversed"), axis, zi)


def test_long_denominator(rng):
    like_scipy("lfilter", [1.0], [99.0, *[1] * 33], Resident(sample(rng, (2, 9), FLOAT)))


@pytest.mark.parametrize(("shape", "dtype"), [((150,), FLOAT), ((9, 2), COMPLEX)])
def test_resample_poly(rng, shape, dtype):
    like_scipy("resample_poly", Resident(sample(rng, shape, dtype)), 3, 2)


def test_rows_of_taps(rng):
    x, taps = sample(rng, (9, 30), FLOAT), sample(rng, (3, 10), FLOAT)
    like_scipy("convolve2d", Resident(x), taps, "valid")
