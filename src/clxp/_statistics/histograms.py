"""Histograms: a fused pass finds each value's bin, and `totals_by_bin` does the rest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray_in
from clxp._conversion.operands import (
    Values,
    cast,
    require_numeric,
    require_ordered,
    together,
    widened,
)
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._dtypes import float64, int32, int64
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._elementwise.selection import minimum, where
from clxp._indexing.gather_scatter import gather, search, start_of
from clxp._manipulation.differences import diff
from clxp._manipulation.views import reshape
from clxp._searching import ascends
from clxp._statistics import reductions
from clxp._statistics.bin_edges import equal_edges
from clxp._statistics.counting import totals_by_bin

__all__ = ["histogram", "histogram_bin_edges"]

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
    x = widened(cast(x, _dtypes.promote((x.dtype, edges.dtype))))
    inside = (x >= low) & (x <= high)
    # The nearest edge is one of the two around the value, and a comparison tells which.
    nearest = cast(where(inside, (x - low) * (bins / (high - low)) + 0.5, 0), int32)
    below = x < gather(start_of(edges, x.shape), minimum(nearest, bins))
    return where(inside, minimum(nearest - cast(below, int32), bins - 1), -1)


class Bins(NamedTuple):
    """The edges along one axis and, if they are evenly spaced, a copy of them on the host."""

    edges: Array
    even: NDArray[Any] | None = None

    @classmethod
    def spaced(cls, x: Array, edges: NDArray[Any]) -> Bins:
        return cls(asarray_in(pool_of(x), edges), edges)

    @classmethod
    def listed(cls, edges: Array, given: object) -> Bins:
        if require_ordered("histogram", edges).ndim != 1:
            raise ValueError(f"histogram: edges must be one-dimensional, got shape {edges.shape}")
        if not ascends(edges, given):
            raise ValueError("histogram: edges must increase monotonically")
        return cls(edges)

    @property
    def size(self) -> int:
        return max(self.edges.size - 1, 0)

    def places(self, x: Array) -> Array:
        """Return the bin of each value. Outside the bins that is -1 or their number."""
        if self.even is not None:
            return _equal_places(x, self.edges, self.even)
        return _searched_places(x, self.edges) if self.edges.size else cast(x, int32)

    def widths(self) -> Array:
        return diff(cast(self.edges, float64))


def are_edges(bins: object) -> bool:
    """Tell whether `bins` lists edges, and is not a number or the name of an estimator."""
    return not isinstance(bins, str) and (
        isinstance(bins, Sequence) or getattr(bins, "ndim", 0) > 0
    )


def _binned(
    a: Values, bins: Any, limits: Sequence[Any] | None, weights: Values | None
) -> tuple[Array, Bins, Array | None]:
    """Return the values as a vector, their bins, and their weights as a vector."""
    listed = are_edges(bins)
    x, *others = together(a, *[bins] * listed, *([] if weights is None else [weights]))
    masses = None
    if weights is not None:
        if others[-1].shape != x.shape:
            raise ValueError(f"histogram: weights have shape {others[-1].shape}, and a {x.shape}")
        masses = reshape(require_numeric("histogram", others[-1]), (-1,))
    x = reshape(require_ordered("histogram", x), (-1,))
    if x.dtype == _dtypes.bool_:
        x = cast(x, _dtypes.uint8)
    if listed:
        return x, Bins.listed(others[0], bins), masses
    return x, Bins.spaced(x, equal_edges(x, bins, limits, weighted=masses is not None)), masses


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
    integrates to one. This waits for the device, unless a number and a range are given, or
    edges on the host.
    """
    x, axis, masses = _binned(a, bins, range, weights)
    if masses is None:
        totals = totals_by_bin(axis.places(x), None, axis.size)
    else:
        totals = _weighted_totals(axis.places(x), masses, axis.size)
    if density:
        totals = totals / axis.widths() / reductions.sum(widened(totals))
    return totals, axis.edges


def histogram_bin_edges(
    a: Values, bins: Values = 10, range: Sequence[Any] | None = None, weights: Values | None = None
) -> Array:
    """Return the edges that `histogram` would use, without counting."""
    return _binned(a, bins, range, weights)[1].edges
