"""Reductions. Each is a node of the graph, so work before and after it joins its kernels."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from itertools import takewhile
from typing import Any, SupportsIndex, TypeAlias

from clxp import _dtypes
from clxp._cache import remembered
from clxp._codegen.operations import Fold, ReductionOp
from clxp._codegen.tiling import SHORT_LOOP
from clxp._core.arguments import chosen_dtype, pool_of, require_array
from clxp._core.array import Array, as_array, as_scalar, wrap
from clxp._core.graph import View
from clxp._core.replay import replayed
from clxp._core.results import cast, constant, deliver
from clxp._core.storage import defer
from clxp._dtypes import DType, DTypeLike, Scalar
from clxp._elementwise.arithmetic import sqrt
from clxp._elementwise.complex_parts import imag_values, real_values
from clxp._layout import Axes, Layout, Shape, as_axes, as_axis, as_indices, dense, reduced_shape
from clxp._manipulation.views import reshape

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "max",
    "mean",
    "min",
    "prod",
    "std",
    "sum",
    "var",
]

_SUM = ReductionOp("sum", "_statistics/sum.cl", fields=2)
_PROD = ReductionOp("prod", "_statistics/product.cl", fields=2)
_MIN = ReductionOp("min", "_statistics/extremum.cl", fields=1)
_MAX = ReductionOp("max", "_statistics/extremum.cl", fields=1, defines=("GREATEST",))
_ARGMIN = ReductionOp(
    "argmin", "_statistics/extremum.cl", fields=3, indexed=True, defines=("INDEXED",)
)
_ARGMAX = ReductionOp(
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
    op: ReductionOp, source: DType, dtype: DType, layout: Layout, axes: tuple[int, ...]
) -> tuple[Fold, Layout, Layout]:
    """Return the fold, the layout in which it reads its input, and its result's layout."""
    _dtypes.check_cast(source, dtype)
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
        node, layout = x._storage.node, x._layout
        fold, read, result = prepared_fold(op, node.dtype, dtype, layout, self.axes)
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
        return deliver(self.name, result, self.out)

    def accumulate(self, op: ReductionOp, dtype: DTypeLike | None, empty: float) -> Array:
        wanted = chosen_dtype(dtype, _dtypes.accumulator(self.x.dtype), pool_of(self.x))
        return self.deliver(cast(self.fold(op, self.x, wanted, empty), wanted))

    def extremum(self, op: ReductionOp) -> Array:
        dtype = _dtypes.require_order(self.name, self.x.dtype)
        found = self.fold(op, self.x, dtype, None)
        return self.deliver(found if op.indexed else cast(found, dtype))

    def _deliver_moment(self, result: Array) -> Array:
        """Deliver a mean or a measure of spread, in the precision of the input."""
        return self.deliver(
            cast(result, self.x.dtype) if self.x.dtype == _dtypes.float16 else result
        )

    def _floating_dtype(self) -> DType:
        dtype = self.x.dtype if self.x.dtype.kind in _dtypes.FLOATING else _dtypes.float64
        return _dtypes.narrow(dtype, pool_of(self.x).has_float64)

    def mean(self) -> Array:
        return self._deliver_moment(self.fold(_SUM, self.x, self._floating_dtype(), 0) / self.terms)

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
        return self.deliver(self.fold(_SUM, cast(self.x, _dtypes.bool_), _dtypes.int64, 0))


#: A reduction's name, the method of `Reduction` that computes it, and that method's arguments.
_Method: TypeAlias = tuple[str, Callable[..., Array], *tuple[Hashable, ...]]


def _run(x: Array, axis: Any, keepdims: bool, method: _Method, out: Array | None = None) -> Array:
    name, compute, *options = method
    return compute(Reduction(name, x, axis, keepdims, out), *options)


def _reduce(x: Array, axis: Any, keepdims: bool, out: Array | None, method: _Method) -> Array:
    if type(x) is not Array or out is not None:
        return _run(x, axis, keepdims, method, out)
    if axis is not None and type(axis) is not int:
        axis = as_indices(axis, "axis")
    return as_scalar(replayed(_run, (x,), axis, bool(keepdims), method))


def _accumulator(function: str, x: Array, dtype: DTypeLike | None) -> DType | None:
    if dtype is None:
        return None
    return chosen_dtype(dtype, require_array(function, x).dtype, pool_of(x))


def _correction(given: float) -> float:
    number = _dtypes.python_scalar(given)
    if number is None or isinstance(number, complex):
        raise TypeError(f"correction must be a real number, got {type(given).__name__}")
    return number


def sum(
    x: Array,
    /,
    *,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """Return the sum. Integers are added in 64 bits unless `dtype` is given."""
    wanted = _accumulator("sum", x, dtype)
    return _reduce(x, axis, keepdims, out, ("sum", Reduction.accumulate, _SUM, wanted, 0))


def prod(
    x: Array,
    /,
    *,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """Return the product. Integers are multiplied in 64 bits unless `dtype` is given."""
    wanted = _accumulator("prod", x, dtype)
    return _reduce(x, axis, keepdims, out, ("prod", Reduction.accumulate, _PROD, wanted, 1))


def min(
    x: Array, /, *, axis: Axes | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """Return the least element, or NaN if there is one."""
    return _reduce(x, axis, keepdims, out, ("min", Reduction.extremum, _MIN))


def max(
    x: Array, /, *, axis: Axes | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """Return the greatest element, or NaN if there is one."""
    return _reduce(x, axis, keepdims, out, ("max", Reduction.extremum, _MAX))


def argmin(
    x: Array,
    /,
    *,
    axis: SupportsIndex | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """Return the index of the first NaN, or else of the first least element."""
    axis = None if axis is None else as_axis(axis, require_array("argmin", x).ndim)
    return _reduce(x, axis, keepdims, out, ("argmin", Reduction.extremum, _ARGMIN))


def argmax(
    x: Array,
    /,
    *,
    axis: SupportsIndex | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """Return the index of the first NaN, or else of the first greatest element."""
    axis = None if axis is None else as_axis(axis, require_array("argmax", x).ndim)
    return _reduce(x, axis, keepdims, out, ("argmax", Reduction.extremum, _ARGMAX))


def mean(
    x: Array, /, *, axis: Axes | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """Return the arithmetic mean. Integers give the default floating dtype."""
    return _reduce(x, axis, keepdims, out, ("mean", Reduction.mean))


def var(
    x: Array,
    /,
    *,
    axis: Axes | None = None,
    correction: float = 0.0,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """Return the variance: the squared deviations over `n - correction`."""
    return _reduce(
        x, axis, keepdims, out, ("var", Reduction.spread, _correction(correction), False)
    )


def std(
    x: Array,
    /,
    *,
    axis: Axes | None = None,
    correction: float = 0.0,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """Return the standard deviation: the square root of `var`."""
    return _reduce(x, axis, keepdims, out, ("std", Reduction.spread, _correction(correction), True))


def all(
    x: Array, /, *, axis: Axes | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """Tell whether every element is true."""
    return _reduce(x, axis, keepdims, out, ("all", Reduction.truth, _MIN, True))


def any(
    x: Array, /, *, axis: Axes | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """Tell whether some element is true."""
    return _reduce(x, axis, keepdims, out, ("any", Reduction.truth, _MAX, False))


def count_nonzero(
    x: Array, /, *, axis: Axes | None = None, keepdims: bool = False, out: Array | None = None
) -> Array:
    """Count the elements that are not zero."""
    return _reduce(x, axis, keepdims, out, ("count_nonzero", Reduction.count))
