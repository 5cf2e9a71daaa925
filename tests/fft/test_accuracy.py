"""The kernels' error is within four times NumPy's, where NumPy works in the same precision."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import clxp as xp
from tests.fft.oracle import signal
from tests.support import COMPLEXES, FLOATS

# Errors are measured against a wider dtype, which float64 lacks on some platforms.
MEASURABLE = [dtype for dtype in FLOATS if np.finfo(np.longdouble).eps < np.finfo(dtype).eps]


def check_error(rng, device, name, rows, n, dtype):
    __tracebackhide__ = True
    a = signal(rng, name, (rows, n // 2 + 1 if name == "irfft" else n), dtype)
    wide = a.astype(np.result_type(a, np.float64 if dtype == np.float32 else np.longdouble))
    # With a scale of one, NumPy computes a float32 transform in float64.
    options = {"n": n, "norm": "ortho"}
    exact = getattr(np.fft, name)(wide, **options)
    theirs = getattr(np.fft, name)(a, **options)
    ours = xp.asnumpy(getattr(xp.fft, name)(xp.asarray(a, device=device), **options))
    assert np.linalg.norm(ours - exact) <= 4 * np.linalg.norm(theirs - exact), f"n={n}"


@pytest.mark.parametrize("dtype", MEASURABLE, ids=str)
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_every_length_to_300(rng, kernels, name, dtype):
    for n in range(1, 301):
        check_error(rng, kernels, name, 1 + 300 // n, n, dtype)


@pytest.mark.parametrize("dtype", MEASURABLE, ids=str)
@pytest.mark.parametrize(
    "name, n",
    [("fft", 1009), ("ifft", 65537), ("rfft", 10007), ("rfft", 2 * 10007), ("irfft", 2 * 10007)],
)
def test_large_primes(rng, kernels, name, n, dtype):
    check_error(rng, kernels, name, 1, n, dtype)


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_fft_of_large_prime_length(rng, device, dtype):
    n, tolerance = 100_003, 2e-5 if dtype == np.complex64 else 1e-12
    a = (rng.normal(size=n) + 1j * rng.normal(size=n)).astype(dtype)
    bins = [0, 1, 777, 46_341, n // 2, 65_537, 92_683, n - 1]
    want = [np.sum(a * np.exp(-2j * np.pi * (k * np.arange(n) % n) / n)) for k in bins]
    spectrum = xp.fft.fft(xp.asarray(a, device=device))
    assert spectrum.dtype == dtype
    assert_allclose(np.asarray(spectrum)[bins], want, rtol=0, atol=tolerance * math.sqrt(n))
    assert_allclose(np.asarray(xp.fft.ifft(spectrum)), a, rtol=0, atol=tolerance)


def test_two_to_the_24(rng, kernels):
    n, side = 2**24, 2**12
    a = signal(rng, "fft", (n,), np.float32)
    bins, steps = rng.integers(n, size=32), np.arange(side)
    fine = np.exp(-2j * np.pi / n * (np.outer(steps, bins) % n))
    coarse = np.exp(-2j * np.pi / n * (np.outer(steps * side, bins) % n))
    sums = np.concatenate([rows @ fine for rows in a.reshape(16, -1, side)])
    exact = (sums * coarse).sum(axis=0) / side
    ours = xp.asnumpy(xp.fft.fft(xp.asarray(a, device=kernels), norm="ortho"))[bins]
    theirs = np.fft.fft(a, norm="ortho", out=a)[bins]
    assert np.linalg.norm(ours - exact) <= 4 * np.linalg.norm(theirs - exact)


def test_a_specialised_kernel(rng, kernels, specialised):
    check_error(rng, kernels, "irfft", 7, 720, MEASURABLE[-1])
