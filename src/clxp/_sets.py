"""Sets. Unique values always come sorted."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, SupportsIndex

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of, together, with_scalars
from clxp._core.arguments import common_pool
from clxp._core.array import Array, as_array
from clxp._core.results import cast, constant, copy_of
from clxp._elementwise.comparison import equal
from clxp._elementwise.selection import minimum
from clxp._indexing.gather_scatter import search
from clxp._indexing.masks import compress, true_positions
from clxp._indexing.take import take_in_bounds
from clxp._layout import as_axis, dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import reshape
from clxp._sorting.groups import Runs, Tally, grouped, runs_along, runs_of
from clxp._sorting.lexical import in_order
from clxp._statistics import reductions

__all__ = [
    "intersect1d",
    "isin",
    "setdiff1d",
    "setxor1d",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]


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


def unique_all(x: Values) -> UniqueAllResult:
    """Return the unique values, their first indices, the inverse indices and the counts."""
    runs = runs_of(array_of(x), positions=True)
    return UniqueAllResult(runs.values, runs.indices(), runs.inverse_indices(), runs.counts())


def unique_counts(x: Values) -> UniqueCountsResult:
    """Return the unique values, and how often each occurs."""
    groups = grouped(array_of(x), positions=False)
    return UniqueCountsResult(groups.values, groups.counts())


def unique_inverse(x: Values) -> UniqueInverseResult:
    """Return the unique values, and the indices into them that rebuild `x`."""
    groups = grouped(array_of(x), positions=True)
    return UniqueInverseResult(groups.values, groups.inverse_indices())


def unique_values(x: Values) -> Array:
    """Return the unique values in order. Each NaN counts as one of its own."""
    return grouped(array_of(x), positions=False).values


def unique(
    ar: Values,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: SupportsIndex | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """Return the distinct elements, or slices along `axis`, in order whatever `sorted` says.

    Each `return_` option adds an array, as `unique_all` gives it, and makes the result a tuple.
    """
    x = array_of(ar)
    groups: Runs | Tally
    along = None if axis is None else as_axis(axis, x.ndim)
    if along is not None and x.ndim > 1:
        groups = runs_along(x, along)
    elif return_index:
        groups = runs_of(x, positions=True, equal_nan=equal_nan)
    else:
        groups = grouped(x, positions=bool(return_inverse), equal_nan=equal_nan)
    found = [groups.values]
    if return_index and isinstance(groups, Runs):
        found.append(groups.indices())
    if return_inverse:
        found.append(groups.inverse_indices())
    if return_counts:
        found.append(groups.counts())
    return tuple(found) if len(found) > 1 else groups.values


def _is_member(x: Array, members: Array) -> Array:
    pool = common_pool([x, members])
    if not members.size:
        return constant(False, _dtypes.bool_, dense(x.shape), pool)
    dtype = _dtypes.common((x.dtype, members.dtype), pool.has_float64)
    if x.dtype.kind in _dtypes.INTEGRAL and members.dtype.kind in _dtypes.INTEGRAL:
        # A value that wraps in this cast finds a candidate, which the exact comparison rejects.
        dtype = members.dtype
    flat = reshape(members, (-1,))
    (ordered,) = in_order(cast(flat, dtype), values=True, positions=False)
    places = search(ordered, copy_of(x, dtype), right=False)
    return equal(take_in_bounds(ordered, minimum(places, ordered.size - 1), 0), x)


def isin(
    element: Values,
    test_elements: Values,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Literal["sort", "table"] | None = None,
) -> Array:
    """Tell which elements equal one of `test_elements`. Either `kind` sorts those, and searches."""
    x, members = with_scalars(element, test_elements)
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be 'sort', 'table' or None, got {kind!r}")
    if not isinstance(x, Array):
        found = reductions.any(equal(x, members))
    else:
        found = _is_member(x, members) if isinstance(members, Array) else equal(x, members)
    return as_array(~found if invert else found)


def _as_set(x: Array, assume_unique: bool) -> Array:
    if assume_unique:
        return reshape(x, (-1,))
    return grouped(x, positions=False, equal_nan=True).values


def intersect1d(
    ar1: Values, ar2: Values, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """Return the values that both arrays have, in order, and if asked their first index in each."""
    arrays = together(ar1, ar2)
    runs = []
    if return_indices and not assume_unique:
        runs = [runs_of(x, positions=True) for x in arrays]
    sets = [own.values for own in runs] or [_as_set(x, assume_unique) for x in arrays]
    ordered, *origins = in_order(concat(sets), values=True, positions=bool(return_indices))
    twins = true_positions(ordered[:-1] == ordered[1:])
    values = take_in_bounds(ordered, twins, 0)
    if not return_indices:
        return values
    # The sort is stable, so the first of two equal values is from the first array.
    first, second = (cast(take_in_bounds(origins[0], twins + n, 0), _dtypes.int64) for n in (0, 1))
    places = [first, second - sets[0].size]
    if runs:
        # Indexing checks them, since values that differ can meet in the common dtype.
        places = [own.indices()[place] for own, place in zip(runs, places, strict=True)]
    return values, *places


def union1d(ar1: Values, ar2: Values) -> Array:
    """Return the values that either array has, in order."""
    return _as_set(concat([ar1, ar2], axis=None), assume_unique=False)


def setdiff1d(ar1: Values, ar2: Values, assume_unique: bool = False) -> Array:
    """Return the values of `ar1` that `ar2` lacks, in order unless `assume_unique` is set."""
    x, others = together(ar1, ar2)
    x = _as_set(x, assume_unique)
    return compress(~_is_member(x, others), x)


def setxor1d(ar1: Values, ar2: Values, assume_unique: bool = False) -> Array:
    """Return the values that only one of the arrays has, in order."""
    runs = runs_of(concat([_as_set(x, assume_unique) for x in together(ar1, ar2)]), positions=False)
    return compress(runs.counts() == 1, runs.values)
