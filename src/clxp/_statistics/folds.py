"""Reductions as nodes of the graph, so that work before and after them joins their kernels."""

from __future__ import annotations

import math
from itertools import takewhile

from clxp import _dtypes
from clxp._cache import remembered
from clxp._codegen.operations import Fold, ReductionOp
from clxp._codegen.tiling import SHORT_LOOP
from clxp._core.arguments import chosen_dtype, pool_of, require_array
from clxp._core.array import Array, as_array, wrap
from clxp._core.graph import View
from clxp._core.results import cast, castable, constant, deliver, positions
from clxp._core.storage import defer
from clxp._dtypes import DType, DTypeLike, Scalar
from clxp._elementwise.arithmetic import sqrt
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._elementwise.selection import where
from clxp._layout import Axes, Layout, Shape, as_axes, dense, reduced_shape
from clxp._manipulation.views import reshape

SUM = ReductionOp("sum", "_statistics/sum.cl", fields=2)
PROD = ReductionOp("prod", "_statistics/product.cl", fields=2)
MIN = ReductionOp("min", "_statistics/extremum.cl", fields=1)
MAX = ReductionOp("max", "_statistics/extremum.cl", fields=1, defines=("GREATEST",))
ARGMIN = ReductionOp(
    "argmin", "_statistics/extremum.cl", fields=3, indexed=True, defines=("INDEXED",)
)
ARGMAX = ReductionOp(
    "argmax", "_statistics/extremum.cl", fields=3, indexed=True, defines=("INDEXED", "GREATEST")
)
_DEVIATION = ReductionOp("squared_deviations", "_statistics/deviation.cl", fields=5)

# Sets of points count as rows if they and their points are many, and one set stays in the cache.
_MANY = 64
_CACHED = 1 << 16


def _are_interleaved(shape: Shape, moving: list[int], reduced: list[int]) -> bool:
    """Tell whether few results share each row, as the coordinates of a set of points do."""
    inner = [*takewhile(lambda axis: axis not in reduced, reversed(moving))]
    results = math.prod([shape[axis] for axis in moving if axis not in reduced])
    run, terms = math.prod([shape[axis] for axis in inner]), math.prod([shape[n] for n in reduced])
    is_cached = _MANY <= terms <= _CACHED // run
    return 1 < run < SHORT_LOOP and results >= _MANY * run and is_cached


@remembered
def _arrange(
    op: ReductionOp, dtype: DType, layout: Layout, axes: tuple[int, ...]
) -> tuple[Fold, tuple[int, ...], Layout]:
    """Return the fold, the order in which it takes the input's axes, and its result's layout."""
    order = layout.order()
    kept = [axis for axis in range(len(order)) if axis not in axes]
    reduced = sorted(axes) if op.indexed else [axis for axis in order if axis in axes]
    moving = [axis for axis in order if layout.shape[axis] > 1 and layout.strides[axis]]
    along_rows = (
        not moving or moving[-1] in reduced or _are_interleaved(layout.shape, moving, reduced)
    )
    fold = Fold(op, dtype, len(reduced), along_rows)
    shape = tuple([layout.shape[axis] for axis in kept])
    return fold, (*kept, *reduced), dense(shape, [kept.index(a) for a in order if a in kept])


@remembered
def prepared_fold(
    op: ReductionOp, dtype: DType, layout: Layout, axes: tuple[int, ...]
) -> tuple[Fold, Layout, Layout]:
    """Return the fold, the layout in which it reads its input, and its result's layout."""
    fold, order, result = _arrange(op, dtype, Layout(layout.shape, layout.strides), axes)
    return fold, layout.permuted(order), result


class Reduction:
    """One call of a reduction: its array, its axes, and where the result goes."""

    def __init__(
        self, name: str, x: Array, axis: Axes | None, keepdims: bool, out: Array | None
    ) -> None:
        self.name = name
        self.x = require_array(name, x)
        _dtypes.require_numbers(name, x._storage.node.dtype)
        shape = x._layout.shape
        self.axes = as_axes(axis, len(shape))
        self.terms = math.prod(shape if axis is None else map(shape.__getitem__, self.axes))
        self.keepdims = keepdims
        self.out = out

    def fold(self, op: ReductionOp, x: Array, dtype: DType, empty: Scalar | None) -> Array:
        """Reduce `x` in `dtype`. No terms give `empty`, or an error if that is None.

        Terms of float16 give a float32 result, which the caller rounds when it is done with it.
        """
        if dtype.char == "e":
            x, dtype = cast(x, dtype), _dtypes.float32
        x = castable(x, dtype)
        node, layout = x._storage.node, x._layout
        fold, read, result = prepared_fold(op, dtype, layout, self.axes)
        if 0 not in layout.shape:
            return wrap(defer(fold, (View(node, read),), result, node.pool), result)
        if not self.terms and empty is None:
            raise ValueError(f"{self.name} of no elements has no value: got shape {x.shape}")
        return constant(empty or 0, fold.output, result, node.pool)

    def deliver(self, result: Array) -> Array:
        if self.keepdims:
            result = reshape(
                as_array(result), reduced_shape(self.x.shape, self.axes, keepdims=True)
            )
        return deliver(self.name, result, self.out, unsafe=True)

    def accumulate(self, op: ReductionOp, dtype: DTypeLike | None, empty: float) -> Array:
        wanted = chosen_dtype(dtype, _dtypes.accumulator(self.x.dtype), pool_of(self.x))
        return self.deliver(cast(self.fold(op, self.x, wanted, empty), wanted))

    def extremum(self, op: ReductionOp) -> Array:
        dtype = self.x.dtype
        if dtype.kind == _dtypes.COMPLEX:
            return self.deliver(self._complex_extremum(op))
        found = self.fold(op, self.x, dtype, None)
        return self.deliver(found if op.indexed else cast(found, dtype))

    def _complex_extremum(self, op: ReductionOp) -> Array:
        """Find the first NaN, or else the first number with the best real and imaginary part."""
        shape, real, axes = self.x.shape, _dtypes.real_of(self.x.dtype), sorted(self.axes)
        best, worst = (MAX, -math.inf) if op in (MAX, ARGMAX) else (MIN, math.inf)
        kept = reduced_shape(shape, self.axes, keepdims=True)

        def best_of(part: Array, among: Array) -> Array:
            return self.fold(best, where(among, part, worst), real, None)

        parts = reals, imaginaries = real_values(self.x), imag_values(self.x)
        wins = reals == reshape(self.fold(best, reals, real, None), kept)
        wins &= imaginaries == reshape(best_of(imaginaries, wins), kept)
        ranks = where(self.x != self.x, 2, cast(wins, _dtypes.int8))
        first = self.fold(ARGMAX, ranks, _dtypes.int8, None)
        if op.indexed:
            return first
        weights = dict(zip(axes, dense(tuple([shape[n] for n in axes])).strides, strict=True))
        steps = tuple([weights.get(axis, 0) for axis in range(len(shape))])
        is_first = positions(steps, dense(shape), pool_of(self.x)) == reshape(first, kept)
        reals, imaginaries = (best_of(part, is_first) for part in parts)
        return from_parts(reals, imaginaries, self.x.dtype)

    def _deliver_moment(self, result: Array) -> Array:
        """Deliver a mean or a measure of spread, in the precision of the input."""
        return self.deliver(
            cast(result, self.x.dtype) if self.x.dtype == _dtypes.float16 else result
        )

    def _floating_dtype(self) -> DType:
        dtype = self.x.dtype if self.x.dtype.kind in _dtypes.FLOATING else _dtypes.float64
        return _dtypes.narrow(dtype, pool_of(self.x).has_float64)

    def mean(self) -> Array:
        return self._deliver_moment(self.fold(SUM, self.x, self._floating_dtype(), 0) / self.terms)

    def spread(self, correction: float, rooted: bool) -> Array:
        x, dtype = self.x, _dtypes.real_of(self._floating_dtype())
        if x.dtype.kind == "c":
            squares = self.fold(_DEVIATION, real_values(x), dtype, 0)
            squares = squares + self.fold(_DEVIATION, imag_values(x), dtype, 0)
        else:
            squares = self.fold(_DEVIATION, x, dtype, 0)
        freedom = self.terms - correction
        variance = squares / (freedom if freedom > 0 and self.terms else math.nan)
        return self._deliver_moment(sqrt(variance) if rooted else variance)

    def truth(self, op: ReductionOp, empty: bool) -> Array:
        return self.deliver(self.fold(op, self.x, _dtypes.bool_, empty))

    def count(self) -> Array:
        return self.deliver(self.fold(SUM, cast(self.x, _dtypes.bool_), _dtypes.int64, 0))
