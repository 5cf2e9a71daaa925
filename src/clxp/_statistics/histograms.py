"""Histograms: a fused pass finds each value's bin, and `totals_by_bin` does the rest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.operands import (
    Values,
    beside,
    cast,
    require_numeric,
    require_ordered,
    together,
    widened,
)
from clxp._core.array import Array
from clxp._dtypes import float64, int32, int64
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._elementwise.selection import minimum, where
from clxp._indexing.gather_scatter import gather, search, start_of
from clxp._manipulation.differences import diff
from clxp._manipulation.views import reshape
from clxp._statistics import reductions
from clxp._statistics.bin_edges import equal_edges
from clxp._statistics.counting import totals_by_bin

__all__ = ["histogram"]

# Arithmetic finds a bin to within one if each is this many times wider than the edges' rounding.
_ROUNDINGS_PER_BIN: Final = 16


def _searched_places(x: Array, edges: Array) -> Array:
    dtype, bins = _dtypes.promote((x.dtype, edges.dtype)), edges.size - 1
    x, edges = cast(x, dtype), cast(edges, dtype)
    places = where(x == edges[-1], bins, search(edges, x, right=True)) - 1
    return cast(places, int32 if bins < 2**31 - 1 else int64)


def _equal_places(x: Array, edges: Array, known: NDArray[Any]) -> Array:
    """Return the bin of each value, or -1, for the edges of equal bins that the host has too."""
    bins, low, high, info = edges.size - 1, float(known[0]), float(known[-1]), np.finfo(edges.dtype)
    rounding = max(float(info.eps) * max(abs(low), abs(high)), float(info.tiny))
    if bins >= 2**30 or not _ROUNDINGS_PER_BIN * bins * rounding < high - low < float(info.max):
        return _searched_places(x, edges)
    x = widened(cast(x, edges.dtype))
    inside = (x >= low) & (x <= high)
    # The nearest edge is one of the two around the value, and a comparison tells which.
    nearest = cast(where(inside, (x - low) * (bins / (high - low)) + 0.5, 0), int32)
    below = x < gather(start_of(edges, x.shape), minimum(nearest, bins))
    return where(inside, minimum(nearest - cast(below, int32), bins - 1), -1)


def _checked_edges(edges: Array) -> Array:
    if require_ordered("histogram", edges).ndim != 1:
        raise ValueError(f"histogram: edges must be one-dimensional, got shape {edges.shape}")
    if reductions.any(edges[:-1] > edges[1:]):
        raise ValueError("histogram: edges must increase monotonically")
    return edges


def _weighted_totals(places: Array, weights: Array, bins: int) -> Array:
    if weights.dtype.kind != "c":
        wide = cast(weights, float64 if weights.dtype.kind == "f" else int64)
        return cast(totals_by_bin(places, wide, bins), weights.dtype)
    reals, imaginaries = (
        _weighted_totals(places, part(weights), bins) for part in (real_values, imag_values)
    )
    return from_parts(reals, imaginaries, weights.dtype)


def histogram(
    a: Values,
    bins: Values = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: Values | None = None,
) -> tuple[Array, Array]:
    """Return the count, or total weight, of the values in each bin, and the edges of the bins.

    `bins` is a number of equal bins over `range`, the name of one of NumPy's estimators of that
    number, or the edges. Only the last bin includes its upper edge. With `density`, the result
    integrates to one. This waits for the device, unless both a number and a range are given.
    """
    listed = isinstance(bins, Sequence) or getattr(bins, "ndim", 0) > 0
    spaced = isinstance(bins, str) or not listed
    x, *others = together(a, *([] if spaced else [bins]), *([] if weights is None else [weights]))
    if weights is not None and others[-1].shape != x.shape:
        raise ValueError(f"histogram: weights have shape {others[-1].shape}, and a {x.shape}")
    x = reshape(require_ordered("histogram", x), (-1,))
    if x.dtype == _dtypes.bool_:
        x = cast(x, _dtypes.uint8)
    if spaced:
        known = equal_edges(x, bins, range, weighted=weights is not None)  # type: ignore[arg-type]
        edges = beside(x, known)
        places = _equal_places(x, edges, known)
    else:
        edges = _checked_edges(others[0])
        places = _searched_places(x, edges) if edges.size else x
    count = max(edges.size - 1, 0)
    if weights is None:
        totals = totals_by_bin(places, None, count)
    else:
        totals = _weighted_totals(
            places, reshape(require_numeric("histogram", others[-1]), (-1,)), count
        )
    if density:
        totals = totals / diff(cast(edges, float64)) / reductions.sum(widened(totals))
    return totals, edges
