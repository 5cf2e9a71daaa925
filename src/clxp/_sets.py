"""Sets. Unique values come sorted, and each NaN is a value of its own."""

from __future__ import annotations

from math import nan
from typing import Final, NamedTuple

from clxp import _dtypes
from clxp._core.arguments import common_pool, pool_of, require_array
from clxp._core.array import Array, Operand, as_array
from clxp._core.results import cast, constant, copy_of, temporary, uninitialised
from clxp._elementwise.comparison import equal
from clxp._elementwise.complex_parts import imag_values, real_values
from clxp._elementwise.floating import isnan
from clxp._elementwise.selection import minimum, where
from clxp._indexing.gather_scatter import scatter, search, start_of
from clxp._indexing.masks import true_positions
from clxp._indexing.take import take_in_bounds
from clxp._layout import dense
from clxp._manipulation.differences import diff
from clxp._manipulation.views import reshape
from clxp._sorting.sorts import sort_last_axis
from clxp._statistics import reductions
from clxp._statistics.counting import extremes, totals_by_bin
from clxp._statistics.cumulative import cumulative_sum

__all__ = ["isin", "unique_all", "unique_counts", "unique_inverse", "unique_values"]

# Fewer integers than this sort in less time than it takes to learn their range.
_FEWEST_TALLIED: Final = 1 << 12
# More counters than this miss the cache so often that sorting is faster.
_MOST_BINS: Final = 1 << 22


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _sorted(flat: Array, *, positions: bool) -> list[Array]:
    """Return a vector in order and, with `positions`, where each element was."""
    if flat.dtype.kind != "c":
        return sort_last_axis(flat, values=True, positions=positions)
    (by_imag,) = sort_last_axis(imag_values(flat), values=False, positions=True)
    reals = take_in_bounds(where(isnan(flat), nan, real_values(flat)), by_imag, 0)
    (by_real,) = sort_last_axis(reals, values=False, positions=True)
    origins = take_in_bounds(by_imag, by_real, 0)
    return [take_in_bounds(flat, origins, 0), origins]


class _Runs:
    """The runs of equal elements in a sorted copy of an array."""

    def __init__(self, function: str, x: Array, *, positions: bool) -> None:
        self._x = require_array(function, x)
        ordered, *self._origins = _sorted(reshape(x, (-1,)), positions=positions)
        layout = dense(ordered.shape)
        self._opens = uninitialised(_dtypes.bool_, layout, pool_of(x))
        self._opens[:1] = True
        self._opens[1:] = ordered[1:] != ordered[:-1]
        self._starts = true_positions(self._opens)
        self.values = take_in_bounds(ordered, self._starts, 0)

    def counts(self) -> Array:
        return diff(self._starts, append=self._x.size)

    def indices(self) -> Array:
        return copy_of(take_in_bounds(self._origins[0], self._starts, 0), _dtypes.int64)

    def inverse_indices(self) -> Array:
        layout = dense(self._x.shape)
        inverse = uninitialised(_dtypes.int64, layout, pool_of(self._x))
        window = start_of(inverse, self._opens.shape)
        scatter(window, self._origins[0], temporary(cumulative_sum(self._opens) - 1))
        return inverse


class _Tally:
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
        return take_in_bounds(ranks, cast(self._x, _dtypes.int64) - self._lowest, 0)


def _grouped(function: str, x: Array, *, positions: bool) -> _Runs | _Tally:
    """Count integers whose range is no greater than their number, and sort all else."""
    kind = require_array(function, x).dtype.kind
    if kind in "biu" and x.size >= _FEWEST_TALLIED:
        most = min(x.size, _MOST_BINS)
        lowest, highest = (0, 1) if kind == "b" else _dtypes.bounds(x.dtype)
        if highest - lowest >= most:
            lowest, highest = extremes(x).tolist()
        if highest - lowest < most:
            return _Tally(x, lowest, highest - lowest + 1)
    return _Runs(function, x, positions=positions)


def unique_all(x: Array, /) -> UniqueAllResult:
    """Return the unique values, their first indices, the inverse indices and the counts."""
    runs = _Runs("unique_all", x, positions=True)
    return UniqueAllResult(runs.values, runs.indices(), runs.inverse_indices(), runs.counts())


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """Return the unique values, and how often each occurs."""
    groups = _grouped("unique_counts", x, positions=False)
    return UniqueCountsResult(groups.values, groups.counts())


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """Return the unique values, and the indices into them that rebuild `x`."""
    groups = _grouped("unique_inverse", x, positions=True)
    return UniqueInverseResult(groups.values, groups.inverse_indices())


def unique_values(x: Array, /) -> Array:
    """Return the unique values in order. Each NaN counts as one of its own."""
    return _grouped("unique_values", x, positions=False).values


def _is_member(x: Array, members: Array) -> Array:
    pool = common_pool([x, members])
    if not members.size:
        return constant(False, _dtypes.bool_, dense(x.shape), pool)
    dtype = _dtypes.common((x.dtype, members.dtype), pool.has_float64)
    if x.dtype.kind in _dtypes.INTEGRAL and members.dtype.kind in _dtypes.INTEGRAL:
        # A value that wraps in this cast finds a candidate, which the exact comparison rejects.
        dtype = members.dtype
    flat = reshape(members, (-1,))
    ordered = _sorted(cast(flat, dtype), positions=False)[0]
    places = search(ordered, copy_of(x, dtype), right=False)
    return equal(take_in_bounds(ordered, minimum(places, ordered.size - 1), 0), x)


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Array:
    """Tell for each element of `x1` whether it equals an element of `x2`."""
    if isinstance(x1, Array) and isinstance(x2, Array):
        found = _is_member(x1, x2)
    else:
        for operand in (x1, x2):
            if _dtypes.python_scalar(operand) is None:
                require_array("isin", operand)
        if not isinstance(x1, Array):
            require_array("isin", x2)
        found = equal(x1, x2) if isinstance(x1, Array) else reductions.any(equal(x1, x2))
    return as_array(~found if invert else found)
