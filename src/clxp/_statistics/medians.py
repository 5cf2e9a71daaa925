"""Medians, read from a sorted copy of each slice."""

from __future__ import annotations

from clxp._conversion.operands import (
    Values,
    cast,
    floating,
)
from clxp._core.array import Array
from clxp._elementwise.selection import maximum, where
from clxp._layout import (
    Axes,
)
from clxp._statistics.nan_reductions import nanmean
from clxp._statistics.slices import Slices, pick

__all__ = ["median", "nanmedian"]


def _median(slices: Slices, keepdims: bool, out: Array | None) -> Array:
    x, dtype = slices.x, floating(slices.x.dtype)
    if not x.size:
        return slices.deliver(nanmean(x, slices.axes), (), keepdims, out)
    ordered = slices.sorted()
    if slices.skips_nan:
        count = slices.count(ordered)
        low, high = (pick(ordered, maximum(n, 0) // 2) for n in (count - 1, count))
        middle = where(count % 2 == 1, low, (low + high) / 2)
    else:
        middle = cast(ordered[:, slices.length // 2], floating(ordered.dtype))
        if not slices.length % 2:
            middle = (cast(ordered[:, slices.length // 2 - 1], middle.dtype) + middle) / 2
    return slices.deliver(cast(slices.spoiled(ordered, middle), dtype), (), keepdims, out)


def median(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the middle value, or the mean of the middle two. A slice with NaN gives NaN.

    The input is never changed, whatever `overwrite_input` says.
    """
    return _median(Slices("median", a, axis, skips_nan=False), keepdims, out)


def nanmedian(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the `median` of the elements that are not NaN, or NaN if there are none."""
    return _median(Slices("nanmedian", a, axis, skips_nan=True), keepdims, out)
