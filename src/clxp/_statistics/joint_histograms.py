"""Histograms of points. One fused pass finds each point's cell, which is then a bin like any."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import (
    Values,
    array_of,
    beside,
    cast,
    cast_whole,
    require_ordered,
    together,
)
from clxp._core.arguments import common_pool
from clxp._core.array import Array
from clxp._dtypes import float64, int32, int64
from clxp._elementwise.selection import where
from clxp._indexing.gather_scatter import with_trailing
from clxp._layout import check_shape
from clxp._manipulation.views import reshape
from clxp._statistics import reductions
from clxp._statistics.bin_edges import limits_of, number_of_bins
from clxp._statistics.counting import totals_by_bin
from clxp._statistics.histograms import Bins, are_edges

__all__ = ["histogram2d", "histogramdd"]


def _coordinates(sample: Any) -> list[Array]:
    """Return a vector for each dimension, all of one dtype."""
    if isinstance(sample, list | tuple) and sample and are_edges(sample[0]):
        columns = together(*sample)
    else:
        points = array_of(sample)
        columns = [*points.mT] if points.ndim == 2 else [points if points.ndim else points[None]]
    shapes = [x.shape for x in columns]
    if len(set(shapes)) != 1 or len(shapes[0]) != 1:
        raise ValueError(f"histogram: coordinates must be vectors of one length, got {shapes}")
    dtypes = tuple([require_ordered("histogram", x).dtype for x in columns])
    dtype = _dtypes.common(dtypes, common_pool(columns).has_float64)
    return [cast(x, _dtypes.uint8 if dtype.kind == "b" else dtype) for x in columns]


def _axes(columns: list[Array], bins: Any, ranges: Sequence[Any] | None) -> list[Bins]:
    x, dimensions = columns[0], len(columns)
    bins = [*bins] if are_edges(bins) else [bins] * dimensions
    ranges = [None] * dimensions if ranges is None else ranges
    for name, given in (("bins", bins), ("range", ranges)):
        if len(given) != dimensions:
            raise ValueError(
                f"histogram: {name} needs an entry for each of {dimensions} dimensions, "
                f"got {len(given)}"
            )
    counts = {n: number_of_bins(x, own) for n, own in enumerate(bins) if not are_edges(own)}
    limits = iter(limits_of([columns[n] for n in counts], [ranges[n] for n in counts]))
    return [
        Bins.spaced(x, np.linspace(*next(limits), counts[n] + 1))
        if n in counts
        else Bins.listed(beside(x, own), own)
        for n, own in enumerate(bins)
    ]


def _cells(columns: list[Array], axes: list[Bins], size: int) -> Array:
    """Return the place in C order of each point's cell, or -1."""
    dtype = int32 if size < 2**31 else int64
    cells: Any = 0
    inside: Any = True
    for x, axis in zip(columns, axes, strict=True):
        places = cast(axis.places(x), dtype)
        cells, inside = cells * axis.size + places, inside & (places >= 0) & (places < axis.size)
    return where(inside, cells, -1)


def histogramdd(
    sample: Values | Sequence[Values],
    bins: Values | Sequence[Values] = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: Values | None = None,
) -> tuple[Array, list[Array]]:
    """Return the count, or total weight, of the points in each cell as floats, and all edges.

    `sample` is a matrix with a row for each point, or a list with a vector for each dimension.
    `bins` and `range` have an entry for each dimension, or `bins` is one number for all.
    """
    columns, masses = _coordinates(sample), None
    if weights is not None:
        masses = cast_whole("histogram", beside(columns[0], weights), float64)
        if masses.shape != columns[0].shape:
            raise ValueError(
                f"histogram: weights have shape {masses.shape}, for {columns[0].size} points"
            )
    axes = _axes(columns, bins, range)
    shape = check_shape(tuple([axis.size for axis in axes]))
    flat = totals_by_bin(_cells(columns, axes, prod(shape)), masses, prod(shape))
    totals = reshape(cast(flat, float64), shape)
    if density:
        for after, axis in enumerate(reversed(axes)):
            totals = totals / with_trailing(axis.widths(), after)
        totals = totals / cast(reductions.sum(flat), float64)
    return totals, [axis.edges for axis in axes]


def histogram2d(
    x: Values,
    y: Values,
    bins: Values | Sequence[Values] = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: Values | None = None,
) -> tuple[Array, Array, Array]:
    """Return the `histogramdd` of points in a plane, and the edges along `x` and along `y`.

    More than two numbers in `bins` are the edges along both.
    """
    given: Any = bins
    if are_edges(given) and len(given) > 2:
        given = [given, given]
    totals, (across, along) = histogramdd(together(x, y), given, range, density, weights)
    return totals, across, along
