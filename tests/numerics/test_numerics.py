"""Calculus on samples, windows and polynomials, beside NumPy."""

import numpy as np
import pytest

import clxp as xp
from tests.calls import agree, check_line, lines
from tests.support import narrowed

pytestmark = pytest.mark.usefixtures("few_compiles")

_normal = np.random.default_rng(0).normal
OPERANDS = {
    name: narrowed(values)
    for name, values in {
        "a": _normal(size=(5, 6)),
        "x": np.array([-1, -0.4, 0.1, 0.5, 1.2]),
        "y": _normal(size=5),
        "z": _normal(size=5) + 1j * _normal(size=5),
        "i": np.array([3, -1, 4, 9, 2]),
        "gap": np.array([1, 2, np.nan, 4, 8]),
    }.items()
}

TABLE = """
gradient(y) | gradient(a) | gradient(a, 0.5) | gradient(a, x, 2.0) | gradient(a, x, axis=0)
gradient(a, 2, 3, axis=(1, 0)) | gradient(z, x, edge_order=2) | gradient(y, 0.5, edge_order=2)
gradient(i.astype("u1"), np.arange(5)) | gradient(y.astype("f4"), x) | gradient([1, 4])
gradient(gap, [0, 1, 2, 3, 4]) | gradient(gap, x) | gradient(y, x[1] - x[0])
gradient(y[:2], x[:2])
gradient(y[:1]) raises ValueError | gradient(y[:2], edge_order=2) raises ValueError
gradient(a, x) raises TypeError | gradient(y, x[1:]) raises ValueError
gradient(y, edge_order=3) raises ValueError | gradient(a, axis=(0, 0)) raises ValueError
trapezoid(y) | trapezoid(a, x, axis=0) | trapezoid(a, a[::-1]) | trapezoid([1, 2, 3], dx=2)
trapezoid(z, i) | trapezoid(y[:1]) | trapezoid(y[:0]) | trapezoid(y, x[:3]) raises ValueError
unwrap(a * 5) | unwrap(a * 5, 5, 0) | unwrap(i, period=4) | unwrap(i, period=5) | unwrap(i)
unwrap([0, 2, 0, -2, 4], period=4.0) | unwrap(gap * 9) | unwrap(y[:0]) | unwrap(y.astype("f4") * 9)
unwrap(i > 2) | trapezoid(y, i > 2)
bartlett(6) | blackman(7) | hamming(6) | hanning(7) | hanning(1) | hanning(0) | hamming(4.7)
kaiser(7, 5) | kaiser(1, 5) | kaiser(0, 5) | i0(a) | i0([0, 3]) | i0(z) raises TypeError
sinc(i / 4) | sinc([0, 1]) | sinc(z) | sinc(y.astype("f4"))
vander(x) | vander(i, 3, True) | vander(z, 1) | vander(x, 0) | vander(a) raises ValueError
polyval(i, a) | polyval([3, 0, 1], 5) | polyval([], x) | polyval(a, a[0]) | polyval(z, 2)
polyadd(i, [1, 2]) | polysub(2, z) | polymul([0, 0, 1, 2], y) | polymul([0, 0], [1, 2])
polydiv(y, x[:3]) | polydiv([1, -3, 2, 0], [1, -1]) | polydiv(z, 2) | polydiv([0, 1], i)
polyder(i) | polyder(y, 2) | polyder(y, 7) | polyder(y, -1) raises ValueError
polyint(i) | polyint(y, 2, 3) | polyint(y, 2, [1, 2]) | polyint(y, 3, [1, 2]) raises ValueError
poly(i) | poly(z[::-1]) | poly([1j, 2, -1j]) | poly([1j, 1j, -1j]) | poly(a[:3, :3]) | poly([])
poly(a) raises ValueError | roots([0, 1, -3, 2, 0]) | roots([1, 0, 1]) | roots(z[:2])
roots([0, 0]) | roots([2, 0, 0]) | roots(a) raises ValueError
polyfit(x, y, 2) | polyfit(i, a, 1, w=abs(y)) | polyfit(x, z, 1) | polyfit(x, a, 2, full=True)[:4]
polyfit(x, y, 1, cov=True) | polyfit(x, a, 1, cov=True) | polyfit(x, a, 1, cov="unscaled")
polyfit(x, y, -1) raises ValueError | polyfit(x, y[1:], 1) raises TypeError
polyfit(x, y, 4, cov=True) raises ValueError | polyfit(x, y, 1, w=[1]) raises TypeError
interp(a, x, y) | interp(a.T, x, z, 7, -1j) | interp(0.3, x, y)
interp(i, [0, 4], [1, 2], right=y[0])
interp(a[::2], -x[::-1], y[::-1]) | interp(a * 9, i, y, period=-7) | interp(gap, [2], [5], 0, 9)
interp(gap, x * 5, y) | interp(x, x, gap) | interp([0.5, 1.5], [0, 1, 2], [1, np.inf, np.inf])
interp([1, 2], [0, 1, 1, 2, 2], i) | interp([], x, y) | interp(a > 0, x, y) | interp(a, x[::-1], y)
interp(a, [], []) raises ValueError | interp(a, x, y[1:]) raises ValueError
interp(z, x, y) raises TypeError | interp(a, x, y, period=0) raises ValueError
convolve([1, 2, 3], [0, 1, 0.5]) | convolve(2, i) | convolve(i > 3, i < 3, "same")
convolve(y.astype("f2"), i.astype("i1")) | correlate(y, y) | correlate(z[:2], z, "same")
convolve(y, [np.inf, 1, 2]) | convolve([], y) raises ValueError | correlate(a, y) raises ValueError
convolve(y, y, "wrap") raises ValueError | convolve(y, y, None) raises TypeError
"""


@pytest.mark.parametrize("line", lines(TABLE))
def test_a_call_gives_what_numpy_gives(line):
    check_line(f"np.{line}", OPERANDS)


def test_a_fit_that_is_not_determined_warns():
    with pytest.warns(np.exceptions.RankWarning):
        fit = xp.polyfit([1, 1, 1], [2, 2, 2], 1)
    agree(fit, [1.0, 1.0])


def test_a_polynomial_is_evaluated_in_one_kernel(device_with):
    device = device_with(CLXP_FUSION="always")
    p, x = (xp.asarray(OPERANDS[name], device=device) for name in "ya")
    with xp.profile() as counts:
        xp.polyval(p, x).finish()
    assert counts.kernels == 1
