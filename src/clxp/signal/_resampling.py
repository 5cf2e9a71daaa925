"""Resampling by a rational factor."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from math import gcd
from typing import Any, Final, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._codegen.tiling import ceil_div
from clxp._conversion.operands import Values, beside, cast
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.replay import replayed
from clxp._core.results import constant, copy_of
from clxp._dtypes import DType
from clxp._layout import as_axis, dense
from clxp._manipulation.padding import pad
from clxp._manipulation.views import reshape
from clxp._statistics import medians, reductions
from clxp.signal._extension import MODES, extended
from clxp.signal._operands import (
    Coefficients,
    coefficients_of,
    common_dtype,
    placed,
    resized,
    signal_of,
)
from clxp.signal._polyphase import polyphase
from clxp.signal._windows import Window, hashable, named_window

#: The padtypes that take a level off the signal, and add it to the result.
_LEVELS: Final[dict[str, Callable[..., Array]]] = {
    "mean": reductions.mean,
    "median": medians.median,
    "minimum": reductions.min,
    "maximum": reductions.max,
}
# The zero crossings of the designed filter on each side of its peak.
_CROSSINGS: Final = 10


@lru_cache(maxsize=16)
def _low_pass(rate: int, window: Any) -> NDArray[np.float64]:
    """Return a windowed sinc that passes `1 / rate` of the band, and a constant unchanged."""
    places = np.arange(-_CROSSINGS * rate, _CROSSINGS * rate + 1)
    taps = np.sinc(places / rate) * named_window(window, places.size, periodic=False)
    return taps / taps.sum()  # type: ignore[no-any-return]


def _taps(window: Window, rate: int, x: Array) -> Coefficients:
    if isinstance(window, list | np.ndarray | Array):
        taps = coefficients_of("resample_poly", window, x)
        if taps.ndim != 1:
            raise ValueError(f"resample_poly: window must be 1-D, got shape {taps.shape}")
        return taps
    designed = _low_pass(rate, hashable(window))
    return designed.astype(x.dtype) if x.dtype.kind in _dtypes.FLOATING else designed


def _fill(cval: complex | Array | None, dtype: DType, x: Array) -> tuple[Array, ...]:
    """Return the value beyond the ends, or nothing if the host knows it to be zero."""
    if isinstance(cval, Array):
        return (reshape(cast(beside(x, cval), dtype), ()),)
    return (placed(np.asarray(dtype.type(cval)), dtype, x),) if cval else ()


def _resampled(x: Array, taps: Array, *others: Any) -> Array:
    *value, axis, up, down, padtype = others
    length, middle = x.shape[axis], (taps.size - 1) // 2
    outputs = ceil_div(length * up, down)
    # Zeros before the taps put their middle on an output. Those after them reach the last output.
    lead = down - middle % down
    skipped = (middle + lead) // down
    last = (skipped + outputs - 1) * down
    per_phase = ceil_div(max(lead + taps.size, last - (length - 1) * up + 1), up)
    padded = pad(taps, (lead, per_phase * up - lead - taps.size))
    weights, start = reshape(padded, (per_phase, up)).T[:, ::-1], 1 - per_phase
    if padtype in _LEVELS:
        level = _LEVELS[padtype](x, axis=axis, keepdims=True)
        x = x - level
    x = cast(x, taps.dtype)
    if value or (padtype != "constant" and padtype not in _LEVELS):
        x, start = extended(x, axis, -start, max(last // up + 1 - length, 0), padtype, *value), 0
    y = polyphase(x, weights, axis, down, start, skipped, outputs)
    return y + cast(level, y.dtype) if padtype in _LEVELS else y


def resample_poly(
    x: Values,
    up: int,
    down: int,
    axis: SupportsIndex = 0,
    window: Window = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: complex | Array | None = None,
) -> Array:
    """Resample `x` along an axis to `up / down` times its rate, through a low-pass filter.

    `window` names the window to design that filter with, or is an array of its taps. `padtype` says
    how `x` goes on beyond its ends: "constant" (as `cval`), "line", "smooth", "edge", "wrap",
    "reflect", "symmetric", "antireflect", "antisymmetric", or its "mean", "median", "minimum" or
    "maximum".
    """
    x = signal_of("resample_poly", x, window)
    if up != int(up) or down != int(down) or up < 1 or down < 1:
        raise ValueError(f"resample_poly: up and down must be integers >= 1, got {up} and {down}")
    if cval is not None and padtype != "constant":
        raise ValueError(f"resample_poly: cval has no effect when padtype is {padtype!r}")
    common = gcd(int(up), int(down))
    up, down = int(up) // common, int(down) // common
    if up == down == 1:
        return copy_of(x)
    axis, taps = as_axis(axis, x.ndim), _taps(window, max(up, down), x)
    if padtype not in (*MODES, *_LEVELS):
        raise ValueError(f"padtype must be one of {', '.join((*MODES, *_LEVELS))}, got {padtype!r}")
    is_averaged = padtype in ("mean", "median") and x.dtype.kind not in _dtypes.FLOATING
    dtype = common_dtype(x, taps.dtype, _dtypes.float64 if is_averaged else _dtypes.float32)
    if not x.size:
        if not x.shape[axis] and padtype in ("minimum", "maximum"):
            raise ValueError(f"resample_poly cannot take the {padtype} of an empty axis")
        shape = resized(x.shape, axis, ceil_div(x.shape[axis] * up, down))
        return constant(0, dtype, dense(shape), pool_of(x))
    value = _fill(cval, dtype, x)
    return replayed(_resampled, (x, placed(taps * up, dtype, x), *value), axis, up, down, padtype)
