"""The kernels of interpolation, convolution and polynomials, beside NumPy."""

import numpy as np
import pytest

import clxp as xp
from tests.calls import agree
from tests.support import COMPLEX, FLOAT, sample


@pytest.mark.parametrize(
    ("points", "dtype", "ordered"), [(70, COMPLEX, True), (300, FLOAT, True), (300, FLOAT, False)]
)
def test_interp(rng, monkeypatch, points, dtype, ordered):
    monkeypatch.setattr("clxp._numerics.interpolation._LEAST_POINTS", 100)
    x, knots, values = sample(rng, points, FLOAT), sample(rng, 40, FLOAT), sample(rng, 40, dtype)
    if ordered:
        knots.sort()
        agree(xp.interp(x, knots, values, 3), np.interp(x, knots, values, 3))
    else:
        # The values mean nothing, but no read may leave the table.
        knots[[0, -1]] = -9, 9
        assert np.isfinite(xp.asnumpy(xp.interp(x, knots, values))).all()


@pytest.mark.parametrize(
    ("samples", "taps", "dtype", "mode"),
    [(1200, 11, FLOAT, "same"), (30, 3, COMPLEX, "full"), (40, 20, "int16", "valid")],
)
def test_convolve(rng, samples, taps, dtype, mode):
    a, v = sample(rng, samples, dtype), sample(rng, taps, dtype)
    agree(xp.convolve(a, v, mode), np.convolve(a, v, mode))


def test_convolve_in_chunks(rng, monkeypatch):
    monkeypatch.setattr("clxp._numerics.convolution_kernels._GPU_GROUP_SIZE", 8)
    a, v = sample(rng, 90, FLOAT), sample(rng, 41, FLOAT)
    agree(xp.convolve(a, v), np.convolve(a, v))


def test_convolve_in_parts(rng, monkeypatch):
    monkeypatch.setattr("clxp._numerics.convolution_kernels._LEAST_PART", 8)
    a, v = sample(rng, 40, FLOAT), sample(rng, 19, FLOAT)
    v[3] = np.inf
    agree(xp.convolve(a, v), np.convolve(a, v))


@pytest.mark.parametrize(("samples", "odd_one"), [(270, np.nan), (271, 0)])
def test_convolve_by_transforms(rng, monkeypatch, samples, odd_one):
    for name in ("DIRECT_TAPS", "DIRECT_WORK"):
        monkeypatch.setattr(f"clxp._numerics.convolution._{name}", {"gpu": 0})
    monkeypatch.setattr("clxp._numerics.convolution._ONE_PASS_REALS", 32)
    a, v = sample(rng, samples, FLOAT), sample(rng, 7, FLOAT)
    a[100] = odd_one
    agree(xp.convolve(a, v), np.convolve(a, v))


def test_polynomials(rng):
    u, v = sample(rng, 9, FLOAT), sample(rng, 4, FLOAT)
    agree(xp.poly(u), np.poly(u))
    agree(xp.polydiv(u, v), np.polydiv(u, v))
