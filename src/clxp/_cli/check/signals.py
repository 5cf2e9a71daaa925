"""Transforms, convolution, interpolation and polynomials."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from clxp._cli.check.trial import SUM_ULPS, Trial


def _transformed(name: str, xp: Any, a: Any) -> Any:
    return getattr(xp.fft, name)(a, axis=1)


def fft(t: Trial) -> None:
    # From 2^19 points on, a transform has kernels of its own. The lengths take every small radix,
    # a prime one, Bluestein's algorithm, and two passes.
    for name, shape, dtype in (
        ("fft", (5, 360), t.complex),
        ("ifft", (35, 7), "complex64"),
        ("fft", (3, 259), "complex64"),
        ("fft", (1, 12_000, 3), "complex64"),
        ("rfft", (3, 74), "float32"),
        ("rfft", (2, 35, 3), "float32"),
        ("irfft", (3, 61), "complex64"),
        ("fft", (1459, 360), "complex64"),
        ("rfft", (1031, 1024), t.real),
    ):
        t.like_numpy(name, partial(_transformed, name), t.normal(shape, dtype), ulps=SUM_ULPS)
    a = t.normal((12, 35), "complex64")
    t.like_numpy("fftn", lambda xp, a: xp.fft.fftn(a), a, layout="F", ulps=SUM_ULPS)


def convolution(t: Trial) -> None:
    for samples, taps, dtype in (
        (20_011, 11, "float32"),
        (259, 3, t.complex),
        (4099, 4001, "int32"),
    ):
        a, v = t.small(samples, dtype), t.small(taps, dtype)
        t.like_numpy("convolve", lambda xp, a, v: xp.convolve(a, v), a, v, layout="reversed")
    a, v = t.normal(300_007, "float32"), t.normal(4001, "float32")
    t.like_numpy("by transforms", lambda xp, a, v: xp.convolve(a, v, "same"), a, v, ulps=SUM_ULPS)
    knots, values = np.cumsum(t.rng.integers(1, 9, 67)).astype(t.real), t.normal(67, t.real)
    for points in (259, 70_001):
        x = t.rng.uniform(-9, knots[-1] + 9, points).astype(t.real)
        t.like_numpy("interp", lambda xp, *a: xp.interp(*a), x, knots, values, ulps=SUM_ULPS)
    u, v = t.small(9, t.real, 3), np.array([1, -2, 1], t.real)
    t.like_numpy("poly", lambda xp, u: xp.poly(u), u)
    t.like_numpy("polydiv", lambda xp, u, v: xp.polydiv(u, v)[0], u, v, ulps=SUM_ULPS)


def _summed_twice(xp: Any, x: Any, axis: int) -> Any:
    if xp is np:
        return x.cumsum(axis).cumsum(axis)
    return xp.signal.sosfilt(np.array([[1, 0, 0, 1, -1, 0]] * 2, x.dtype), x, axis)


def _resampled(xp: Any, x: Any, taps: Any) -> Any:
    if xp is np:
        stuffed = np.kron(x, np.array([3, 0, 0], x.dtype))
        return np.convolve(stuffed, taps, "same")[::2]
    return xp.signal.resample_poly(x, 3, 2, window=taps)


def _correlated(xp: Any, x: Any, taps: Any) -> Any:
    if xp is np:
        return np.tensordot(np.lib.stride_tricks.sliding_window_view(x, taps.shape), taps)
    return xp.signal.correlate2d(x, taps, "valid")


def filters(t: Trial) -> None:
    for shape, axis, dtype in (((70_001,), 0, "float32"), ((259, 67), 0, t.complex)):
        # The sums of second differences stay small integers, so they are exact.
        x = np.diff(t.small(shape, dtype), 2, axis, prepend=np.zeros((2, *shape[1:]), dtype))
        t.like_numpy("sosfilt", partial(_summed_twice, axis=axis), x)
    t.like_numpy("resample_poly", _resampled, t.small(20_011, "float32"), t.small(31, "float32"))
    t.like_numpy("correlate2d", _correlated, t.small((67, 259), "int32"), t.small((5, 11), "int32"))
