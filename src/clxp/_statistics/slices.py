"""The slices of an array as sorted rows, from which medians and quantiles are read."""

from __future__ import annotations

from math import prod

from clxp import _dtypes
from clxp._conversion.operands import (
    Values,
    array_of,
    require_numeric,
    widened,
)
from clxp._core.arguments import pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import constant, deliver
from clxp._dtypes import int64
from clxp._elementwise.floating import isnan
from clxp._elementwise.selection import where
from clxp._indexing.gather_scatter import gather
from clxp._layout import (
    Axes,
    Layout,
    Shape,
    as_axes,
    broadcast,
    broadcast_shapes,
    dense,
    reduced_shape,
)
from clxp._manipulation.views import permute_dims, reshape
from clxp._sorting.lexical import in_order
from clxp._statistics import reductions


def pick(rows: Array, index: Array) -> Array:
    """Return `rows[r, index[k, r]]` for all `k` and `r`. The index broadcasts along `r`."""
    (height, _), (down, across), offset = rows._layout
    starts = Layout((height,), (down,), offset)
    window = broadcast(starts, broadcast_shapes([(height,), index.shape]))
    return gather(view_of(rows, window), index if across == 1 else index * across)


class Slices:
    """The slices of an array along some axes, as the rows of a matrix."""

    def __init__(self, function: str, a: Values, axis: Axes | None, skips_nan: bool) -> None:
        self.function = function
        self.x = x = require_numeric(function, array_of(a))
        self.axes = as_axes(axis, x.ndim)
        self._others = [axis for axis in range(x.ndim) if axis not in self.axes]
        self.height = prod([x.shape[axis] for axis in self._others])
        self.length = prod([x.shape[axis] for axis in self.axes])
        self.skips_nan = skips_nan and x.dtype.kind in _dtypes.FLOATING

    def rows(self, x: Array) -> Array:
        return reshape(permute_dims(x, (*self._others, *self.axes)), (self.height, self.length))

    def sorted(self) -> Array:
        """Return the sorted rows, in the dtype in which they are computed."""
        return in_order(widened(self.rows(self.x)), values=True, positions=False)[0]

    def count(self, ordered: Array) -> Array:
        """Return how many values of each row take part."""
        if self.skips_nan:
            return reductions.count_nonzero(~isnan(ordered), axis=1)
        return constant(self.length, int64, dense(()), pool_of(ordered))

    def spoiled(self, ordered: Array, result: Array) -> Array:
        """Return `result`, with NaN for the rows that hold one, unless those are skipped."""
        if self.skips_nan or ordered.dtype.kind not in _dtypes.FLOATING:
            return result
        return where(isnan(ordered[:, -1]), ordered[:, -1], result)

    def deliver(self, result: Array, leading: Shape, keepdims: bool, out: Array | None) -> Array:
        shape = reduced_shape(self.x.shape, self.axes, keepdims)
        return deliver(self.function, reshape(result, (*leading, *shape)), out, unsafe=True)
