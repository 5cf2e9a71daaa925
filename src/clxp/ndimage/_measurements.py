"""Statistics of labelled objects.

Without `labels` they are of the whole image, and without `index` of all positive labels together.
`index` is one label, or an array of labels that gives the result its shape.
"""

from __future__ import annotations

from typing import Any, Final

import numpy as np

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._conversion.operands import Values, beside, cast, cast_whole
from clxp._core.arguments import pool_of
from clxp._core.array import Array, as_scalar, view_of
from clxp._core.results import constant
from clxp._dtypes import float64, int32, int64
from clxp._elementwise.arithmetic import sqrt
from clxp._elementwise.selection import maximum as greater, minimum as lesser, where
from clxp._indexing.combine_kernels import Combination
from clxp._indexing.combining import combine_at
from clxp._indexing.take import take_in_bounds
from clxp._layout import dense
from clxp._manipulation.joining import stack
from clxp._manipulation.views import broadcast_arrays, reshape
from clxp._searching import searchsorted
from clxp._sorting.sorts import sort
from clxp._statistics import reductions
from clxp._statistics.counting import extremes, totals_by_bin
from clxp.ndimage._arguments import as_samples, image_of, table_of
from clxp.ndimage._neighbours import indices
from clxp.ndimage._order import as_keys, from_keys

# Labels are their own bins, unless that would make this many more than twice those asked for.
_SPARE_BINS: Final = 1 << 16


class _Selection:
    """One object: the elements under a mask, or all."""

    def __init__(self, mask: Array | None) -> None:
        self._mask = mask

    def count(self, x: Array) -> Array:
        if self._mask is None:
            return constant(x.size, int64, dense(()), pool_of(x))
        return reductions.sum(self._mask)

    def sum(self, x: Array) -> Array:
        return reductions.sum(x if self._mask is None else where(self._mask, x, False))

    def spread(self, values: Array) -> Array:
        return values

    def picked(self, values: Array) -> Array:
        return as_scalar(values)

    def extreme(self, x: Array, greatest: bool) -> Array:
        if self._mask is not None:
            if not self._mask.any():
                raise ValueError("no element has that label, so there is no least or greatest")
            x = where(self._mask, x, _beyond(x.dtype, greatest))
        return (reductions.max if greatest else reductions.min)(x)


class _Bins:
    """Several objects. Each element has the place of its own, or -1."""

    def __init__(self, labels: Array, index: Any) -> None:
        # With uint64, signed integers would meet as floats. Only those below 2**63 can be equal.
        pair = labels.dtype, index.dtype
        is_mixed = all(own.kind in "iu" for own in pair) and np.result_type(*pair).kind == "f"
        if is_mixed:
            labels, index = cast(labels, int64), index.astype(int64)
        given = on_device(index, pool_of(labels))
        self._bins, self._shape, low, high = 1, labels.shape, 0, -1
        if np.can_cast(np.result_type(labels.dtype, given.dtype), int64) and given.size:
            ends = extremes(given) if isinstance(index, Array) else [index.min(), index.max()]
            low, high = map(int, ends)
        if not given.size:
            places, self._wanted = constant(-1, int32, dense(labels.shape), pool_of(labels)), given
        elif 0 <= high - low <= 2 * given.size + _SPARE_BINS:
            self._bins, self._wanted, own = (
                high - low + 1,
                cast(given, int64) - low,
                cast(labels, int64),
            )
            places = where((own >= low) & (own <= high), own - low, -1)
        else:
            ordered = sort(reshape(given, (-1,)))
            self._bins, self._wanted = given.size, searchsorted(ordered, given)
            places = lesser(searchsorted(ordered, labels), given.size - 1)
            places = where(take_in_bounds(ordered, places, 0) == labels, places, -1)
        places = where(labels >= 0, places, -1) if is_mixed else places
        self._places = reshape(cast(places, int32 if self._bins < 2**31 else int64), (-1,))

    def count(self, x: Array) -> Array:
        return totals_by_bin(self._places, None, self._bins)

    def sum(self, x: Array) -> Array:
        terms = reshape(x, (-1,))
        if x.dtype.kind == "b":
            return cast(totals_by_bin(where(terms, self._places, -1), None, self._bins), float64)
        is_exact = x.dtype.kind in "iu" and x.itemsize <= 4
        terms = cast_whole("ndimage", terms, int64 if is_exact else float64)
        return cast(totals_by_bin(self._places, terms, self._bins), float64)

    def spread(self, values: Array) -> Array:
        """Return the value of each element's object."""
        return reshape(take_in_bounds(values, greater(self._places, 0), 0), self._shape)

    def picked(self, values: Array) -> Array:
        return as_scalar(take_in_bounds(values, cast(self._wanted, int64), 0))

    def extreme(self, x: Array, greatest: bool) -> Array:
        keys, layout = as_keys(as_samples(reshape(x, (-1, 1)))), dense((self._bins,))
        found = constant(_beyond(keys.dtype, greatest), keys.dtype, layout, pool_of(x))
        if x.size:
            how = Combination("maximum" if greatest else "minimum")
            combine_at(how, view_of(found, dense(())), layout, self._places, keys)
        values = cast(from_keys(found, _dtypes.computed_in(x.dtype)), x.dtype)
        return where(self.count(x) > 0, values, False)


def _beyond(dtype: _dtypes.DType, greatest: bool) -> Any:
    """Return the value that never wins."""
    low, high = _dtypes.bounds(dtype) if dtype.kind in "iu" else (-np.inf, np.inf)
    return not greatest if dtype.kind == "b" else low if greatest else high


def _objects(
    input: Values, labels: Values | None, index: Values | None
) -> tuple[Array, _Selection | _Bins]:
    x = image_of(input, labels, index)
    if labels is None:
        return x, _Selection(None)
    x, numbers = broadcast_arrays(x, beside(x, labels))
    if index is None:
        return x, _Selection(numbers > 0)
    if np.isscalar(index) or (isinstance(index, Array) and index._is_scalar):
        return x, _Selection(numbers == index)
    return x, _Bins(numbers, table_of(index, x))


def sum_labels(input: Values, labels: Values | None = None, index: Values | None = None) -> Array:
    """Return the sum of each object's elements. An absent label has 0."""
    x, objects = _objects(input, labels, index)
    return objects.picked(objects.sum(x))


def _means(x: Array, objects: _Selection | _Bins, counts: Array) -> Array:
    return objects.sum(x) / cast(counts, float64)


def mean(input: Values, labels: Values | None = None, index: Values | None = None) -> Array:
    """Return the mean of each object's elements. An absent label has NaN."""
    x, objects = _objects(input, labels, index)
    return objects.picked(_means(x, objects, objects.count(x)))


def variance(input: Values, labels: Values | None = None, index: Values | None = None) -> Array:
    """Return the mean square of the deviations from each object's mean."""
    x, objects = _objects(input, labels, index)
    counts = objects.count(x)
    deviations = x - objects.spread(_means(x, objects, counts))
    return objects.picked(_means(deviations * deviations.conj(), objects, counts))


def standard_deviation(
    input: Values, labels: Values | None = None, index: Values | None = None
) -> Array:
    """Return the root of `variance`."""
    return sqrt(variance(input, labels, index))


def minimum(input: Values, labels: Values | None = None, index: Values | None = None) -> Array:
    """Return each object's least element. Among several objects, an absent one has 0."""
    x, objects = _objects(input, labels, index)
    return objects.picked(objects.extreme(x, greatest=False))


def maximum(input: Values, labels: Values | None = None, index: Values | None = None) -> Array:
    """Return each object's greatest element. Among several objects, an absent one has 0."""
    x, objects = _objects(input, labels, index)
    return objects.picked(objects.extreme(x, greatest=True))


def center_of_mass(
    input: Values, labels: Values | None = None, index: Values | None = None
) -> tuple[Array, ...] | Array:
    """Return the mean index along each axis, weighted by the elements.

    For one object that is a tuple. For several it is an array with a row for each.
    """
    x, objects = _objects(input, labels, index)
    mass, pool = objects.sum(x), pool_of(x)
    moments = [objects.sum(x * cast(indices(x.shape, k, pool), float64)) for k in range(x.ndim)]
    centers = [objects.picked(moment / mass) for moment in moments]
    return stack(centers, axis=-1) if centers and centers[0].ndim else tuple(centers)
