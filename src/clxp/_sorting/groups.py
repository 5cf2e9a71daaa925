"""Groups of equal elements, in order. They are found by sorting, or by counting."""

from __future__ import annotations

from math import prod
from typing import Final

from clxp import _dtypes
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast, copy_of, temporary, uninitialised
from clxp._indexing.bounds import note_within
from clxp._indexing.gather_scatter import scatter, start_of
from clxp._indexing.masks import true_positions
from clxp._indexing.take import take_in_bounds
from clxp._layout import Shape, dense
from clxp._manipulation.differences import diff
from clxp._manipulation.views import moveaxis, reshape
from clxp._sorting.lexical import differ, in_order, order_of_rows
from clxp._statistics import reductions
from clxp._statistics.counting import extremes, totals_by_bin
from clxp._statistics.cumulative import cumulative_sum

# Fewer integers than this sort in less time than it takes to learn their range.
_FEWEST_TALLIED: Final = 1 << 12
# More counters than this miss the cache so often that sorting is faster.
_MOST_BINS: Final = 1 << 22


class Runs:
    """The runs of equal items in `ordered`, a sorted copy of those of an array with `shape`.

    `changes` tells which items but the first differ from the one before, and `origins` where each
    was. Without those there are only values and counts.
    """

    def __init__(self, ordered: Array, changes: Array, shape: Shape, *origins: Array) -> None:
        self._shape, self._origins = shape, origins
        self._opens = uninitialised(_dtypes.bool_, dense((len(ordered),)), pool_of(ordered))
        self._opens[:1] = True
        self._opens[1:] = changes
        self._starts = true_positions(self._opens)
        self.values = take_in_bounds(ordered, self._starts, 0)

    def counts(self) -> Array:
        return diff(self._starts, append=self._opens.size)

    def indices(self) -> Array:
        firsts = copy_of(take_in_bounds(self._origins[0], self._starts, 0), _dtypes.int64)
        note_within(firsts, self._opens.size, distinct=True)
        return firsts

    def inverse_indices(self) -> Array:
        inverse = uninitialised(_dtypes.int64, dense(self._shape), pool_of(self._opens))
        window = start_of(inverse, self._opens.shape)
        scatter(window, self._origins[0], temporary(cumulative_sum(self._opens) - 1))
        note_within(inverse, self._starts.size, distinct=False)
        return inverse


class Tally:
    """How often each of `bins` integers from `lowest` on occurs in an array that has no others."""

    def __init__(self, x: Array, lowest: int, bins: int) -> None:
        # A uint64 beyond the range of int64 wraps, here as in the casts.
        self._x, self._lowest = x, lowest - (lowest >= 2**63) * 2**64
        self._totals = totals_by_bin(reshape(x, (-1,)), None, bins, self._lowest)
        self._filled = true_positions(self._totals)
        self.values = cast(self._filled + self._lowest, x.dtype)

    def counts(self) -> Array:
        return take_in_bounds(self._totals, self._filled, 0)

    def inverse_indices(self) -> Array:
        ranks = cumulative_sum(self._totals != 0) - 1
        inverse = take_in_bounds(ranks, cast(self._x, _dtypes.int64) - self._lowest, 0)
        note_within(inverse, self._filled.size, distinct=False)
        return inverse


def runs_of(x: Array, *, positions: bool, equal_nan: bool = False) -> Runs:
    """Return the runs of equal elements."""
    ordered, *origins = in_order(reshape(x, (-1,)), values=True, positions=positions)
    return Runs(ordered, differ(ordered[:-1], ordered[1:], equal_nan=equal_nan), x.shape, *origins)


def runs_along(x: Array, axis: int) -> Runs:
    """Return the runs of equal slices. One that holds NaN equals no other."""
    slices = moveaxis(x, axis, 0)
    origins = order_of_rows(reshape(slices, (len(slices), prod(slices.shape[1:]))))
    ordered = take_in_bounds(slices, origins, 0)
    changes = reductions.any(ordered[:-1] != ordered[1:], axis=tuple(range(1, x.ndim)))
    runs = Runs(ordered, changes, origins.shape, origins)
    runs.values = moveaxis(runs.values, 0, axis)
    return runs


def grouped(x: Array, *, positions: bool, equal_nan: bool = False) -> Runs | Tally:
    """Count integers whose range is no greater than their number, and sort all else."""
    if x.dtype.kind in "biu" and x.size >= _FEWEST_TALLIED:
        most = min(x.size, _MOST_BINS)
        lowest, highest = (0, 1) if x.dtype.kind == "b" else _dtypes.bounds(x.dtype)
        if highest - lowest >= most:
            lowest, highest = extremes(x).tolist()
        if highest - lowest < most:
            return Tally(x, lowest, highest - lowest + 1)
    return runs_of(x, positions=positions, equal_nan=equal_nan)
