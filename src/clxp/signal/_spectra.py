"""Spectra of overlapping segments of a signal."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, Literal, SupportsIndex, TypeAlias

import numpy as np

from clxp import _dtypes, fft
from clxp._cache import remembered
from clxp._caller import warn
from clxp._conversion.operands import Values, beside, cast
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import constant, counting
from clxp._elementwise.polar import angle
from clxp._layout import as_axis, dense
from clxp._manipulation.joining import stack
from clxp._manipulation.views import moveaxis, unstack
from clxp._numerics.calculus import unwrap
from clxp._statistics import medians, reductions
from clxp.signal._operands import (
    Coefficients,
    coefficients_of,
    common_dtype,
    placed,
    signal_of,
    windows_of,
)
from clxp.signal._windows import Window, hashable, named_window

Detrend: TypeAlias = Literal["constant", "linear", False] | Callable[[Array], Values] | None
Scaling: TypeAlias = Literal["density", "spectrum"]

_MODES: Final = ("psd", "complex", "magnitude", "angle", "phase")
# Programs filter this warning by its text, which differs between SciPy's two functions.
_TOO_LONG: Final = {
    "welch": "nperseg={0} is greater than signal length {1}, using nperseg={1}",
    "spectrogram": "nperseg = {0} is greater than input length  = {1}, using nperseg = {1}",
}


def _window(
    function: str, window: Window, nperseg: int | None, x: Array, axis: int
) -> Coefficients:
    length = x.shape[axis]
    if isinstance(window, str | tuple):
        nperseg = 256 if nperseg is None else int(nperseg)
        if nperseg > length:
            warn(_TOO_LONG[function].format(nperseg, length), UserWarning)
        if min(nperseg, length) < 1:
            raise ValueError(f"{function}: nperseg must be positive, got {min(nperseg, length)}")
        return named_window(hashable(window), min(nperseg, length), periodic=True)
    given = coefficients_of(function, window, x)
    if given.ndim != 1 or not 0 < given.size <= length:
        raise ValueError(
            f"{function}: window must be 1-D with 1 to {length} samples, got shape {given.shape}"
        )
    if nperseg not in (None, given.size):
        raise ValueError(f"{function}: nperseg={nperseg} is not the window's length, {given.size}")
    wide = np.result_type(given.dtype, _dtypes.float64)
    return cast(given, wide) if isinstance(given, Array) else given.astype(wide)


def _sizes(function: str, nperseg: int, noverlap: int, nfft: int | None) -> tuple[int, int]:
    """Return the distance between segments, and the points of their transforms."""
    points = nperseg if nfft is None else int(nfft)
    if points < nperseg:
        raise ValueError(f"{function}: nfft={nfft} must be at least nperseg={nperseg}")
    if int(noverlap) >= nperseg:
        raise ValueError(f"{function}: noverlap={noverlap} must be less than nperseg={nperseg}")
    return nperseg - int(noverlap), points


def _energy(function: str, window: Coefficients, fs: float, scaling: Scaling, other: Any) -> Any:
    """Return what powers are divided by. `other` is the window again, or its conjugate."""
    if scaling not in ("density", "spectrum"):
        raise ValueError(f"{function}: scaling must be 'density' or 'spectrum', got {scaling!r}")
    return fs * (window * other).sum() if scaling == "density" else window.sum() * other.sum()


def _trend(function: str, detrend: Any) -> str | None:
    if callable(detrend) or detrend is None or detrend is False:
        return None
    if detrend not in ("constant", "c", "linear", "l"):
        raise ValueError(
            f"{function}: detrend must be 'constant', 'linear', False or callable, got {detrend!r}"
        )
    return str(detrend[0])


def _segments(x: Array, axis: int, length: int, step: int) -> Array:
    """Return a view whose last two axes count the segments, and run along them."""
    return windows_of(moveaxis(x, axis, -1), x.ndim - 1, length, step)


def _transformed(
    segments: Array, window: Array, trend: str | None, points: int, onesided: bool
) -> Array:
    real, length = _dtypes.real_of(window.dtype), window.size
    segments = cast(segments, _dtypes.complex_of(real) if segments.dtype.kind == "c" else real)
    if trend:
        segments = segments - reductions.mean(segments, axis=-1, keepdims=True)
    if trend == "l" and length > 1:
        places = cast(counting(length, pool_of(window)), real) - (length - 1) / 2
        moment = reductions.sum(segments * places, axis=-1, keepdims=True)
        segments = segments - moment * (12 / (length**3 - length)) * places
    return (
        fft.rfft((segments * window).real, points)
        if onesided
        else fft.fft(segments * window, points)
    )


def _power(spectra: Array) -> Array:
    real, imag = spectra.real, spectra.imag
    return real * real + imag * imag


def _with_mirrored(power: Array, points: int, onesided: bool) -> Array:
    """One side also takes the power of the bins that mirror its own."""
    if not onesided:
        return power
    bins = counting(power.shape[-1], pool_of(power))
    return power * (cast(2 * bins % points != 0, power.dtype) + 1)


@remembered
def _median_bias(count: int) -> float:
    """Return the expected median of `count` exponential draws, over their mean."""
    terms = np.arange(1, count + count % 2)
    return float((np.where(terms % 2, 1, -1) / terms).sum())


def _placed_window(window: Coefficients, x: Array) -> Array:
    real = _dtypes.real_of(common_dtype(x, _dtypes.float32))
    return placed(window, _dtypes.complex_of(real) if window.dtype.kind == "c" else real, x)


def _scaled(x: Array, factor: Any) -> Array:
    """Multiply by a scalar from the host or the device, and keep the dtype."""
    return x * (cast(factor, x.dtype) if isinstance(factor, Array) else factor.item())


def _frequencies(x: Array, points: int, fs: float, onesided: bool) -> Array:
    return (fft.rfftfreq if onesided else fft.fftfreq)(points, 1 / fs, x.device)


def _empty(x: Array) -> Array:
    pool = pool_of(x)
    return constant(0, _dtypes.narrow(_dtypes.float64, pool.has_float64), dense(x.shape), pool)


def welch(
    x: Values,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: SupportsIndex = -1,
    average: Literal["mean", "median"] = "mean",
) -> tuple[Array, Array]:
    """Return frequencies, and the power at each, averaged over segments that overlap by half.

    A function as `detrend` is called for each segment, which is slow.
    """
    x = signal_of("welch", x, window)
    if not x.size:
        return _empty(x), _empty(x)
    axis = as_axis(int(axis), x.ndim)
    taper = _window("welch", window, nperseg, x, axis)
    noverlap = taper.size // 2 if noverlap is None else noverlap
    step, points = _sizes("welch", taper.size, noverlap, nfft)
    onesided = bool(return_onesided) and x.dtype.kind != "c"
    if onesided and taper.dtype.kind == "c":
        raise ValueError("welch: a complex window needs return_onesided=False")
    if not isinstance(taper, Array) and not np.isfinite(taper).all():
        raise ValueError("welch: the window must be finite")
    if not (fs := float(fs) if isinstance(fs, Array) else fs) > 0:
        raise ValueError(f"welch: the sampling rate fs must be positive, got {fs}")
    conjugate = taper.conj()
    energy, trend = _energy("welch", taper, fs, scaling, conjugate), _trend("welch", detrend)
    segments = _segments(x, axis, taper.size, step)
    if average not in ("mean", "median") and segments.shape[-2] > 1:
        raise ValueError(f"welch: average must be 'mean' or 'median', got {average!r}")
    if callable(detrend):
        segments = stack([beside(x, detrend(own)) for own in unstack(segments, axis=-2)], axis=-2)
    # With the scale in the window, a square overflows only where a segment's power does.
    scaled = _placed_window(conjugate / energy.real**0.5, x)
    power = _power(_transformed(segments, scaled, trend, points, onesided))
    if average == "median":
        power = medians.median(power, axis=-2) / _median_bias(segments.shape[-2])
    else:
        power = reductions.mean(power, axis=-2)
    power = _with_mirrored(power, points, onesided)
    return _frequencies(x, points, fs, onesided), moveaxis(power, -1, axis)


def spectrogram(
    x: Values,
    fs: float = 1.0,
    window: Window = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: SupportsIndex = -1,
    mode: Literal["psd", "complex", "magnitude", "angle", "phase"] = "psd",
) -> tuple[Array, Array, Array]:
    """Return frequencies, times, and the spectra of segments that overlap by an eighth.

    The frequencies take the place of `axis`, and the times are a new last axis.
    """
    if mode not in _MODES:
        raise ValueError(f"spectrogram: mode must be one of {', '.join(_MODES)}, got {mode!r}")
    x, given_axis = signal_of("spectrogram", x, window), int(axis)
    axis = as_axis(given_axis, x.ndim)
    taper = _window("spectrogram", window, nperseg, x, axis)
    if not x.size:
        return _empty(x), _empty(x), _empty(x)
    noverlap = taper.size // 8 if noverlap is None else noverlap
    step, points = _sizes("spectrogram", taper.size, noverlap, nfft)
    scale = 1 / _energy("spectrogram", taper, fs, scaling, taper)
    trend, onesided = _trend("spectrogram", detrend or None), bool(return_onesided)
    if onesided and x.dtype.kind == "c":
        warn("Input data is complex, switching to return_onesided=False", UserWarning)
        onesided = False
    frequencies, segments = (
        _frequencies(x, points, fs, onesided),
        _segments(x, axis, taper.size, step),
    )
    if callable(detrend):
        # It finds the samples along the axis that the caller named.
        segments = moveaxis(beside(x, detrend(moveaxis(segments, -1, given_axis))), given_axis, -1)
    out = _transformed(segments, _placed_window(taper, x), trend, points, onesided)
    if mode == "psd":
        out = _scaled(_with_mirrored(_power(out), points, onesided), scale.real)
    else:
        out = _scaled(out, scale**0.5)
        out = out if mode == "complex" else abs(out) if mode == "magnitude" else angle(out)
    places = cast(counting(segments.shape[-2], pool_of(x)), _dtypes.float64)
    times = (places * step + taper.size / 2) / float(fs)
    return frequencies, times, moveaxis(unwrap(out) if mode == "phase" else out, -1, axis)
