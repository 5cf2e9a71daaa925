"""Sums, extremes, moments and truth over axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from typing import Any, SupportsIndex, TypeAlias

from clxp import _dtypes
from clxp._codegen.operations import ReductionOp
from clxp._conversion.operands import (
    Values,
    array_of,
    beside,
    cast,
    floating,
    initial_extremum,
    initial_value,
    mask_beside,
    or_its_method,
    widened,
    working_dtype,
)
from clxp._core.arguments import chosen_dtype, pool_of
from clxp._core.array import Array, as_scalar
from clxp._core.replay import replayed
from clxp._core.results import castable, constant, copy_of, deliver, require_out
from clxp._dtypes import DType, DTypeLike
from clxp._elementwise import selection
from clxp._elementwise.arithmetic import add, multiply, sqrt
from clxp._layout import Axes, as_axes, as_axis, as_indices, dense, reduced_shape
from clxp._manipulation.views import broadcast_to
from clxp._statistics.folds import ARGMAX, ARGMIN, MAX, MIN, PROD, SUM, Reduction

__all__ = [
    "all",
    "amax",
    "amin",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "max",
    "mean",
    "min",
    "prod",
    "ptp",
    "std",
    "sum",
    "var",
]

#: A reduction's name, the method of `Reduction` that computes it, and that method's arguments.
_Method: TypeAlias = tuple[str, Callable[..., Array], *tuple[Hashable, ...]]


def _run(x: Array, axis: Any, keepdims: bool, method: _Method) -> Array:
    name, compute, *options = method
    return compute(Reduction(name, x, axis, keepdims, None), *options)


def lenient(x: Array, axis: Any) -> Any:
    """Return None for axis 0 or -1 of a 0-d array, which NumPy lets pass for a vector."""
    return None if not x._layout.shape and axis in (0, -1) else axis


def _reduce(a: Values, axis: Any, keepdims: bool, out: Array | None, method: _Method) -> Array:
    x = a if type(a) is Array else array_of(a)
    if axis is not None:
        axis = lenient(x, axis if type(axis) is int else as_indices(axis, "axis"))
    result = as_scalar(replayed(_run, (x,), axis, bool(keepdims), method))
    return result if out is None else deliver(method[0], result, out, unsafe=True)


def selected(x: Array, where: Values, neutral: Array | float) -> Array:
    """Return `x` with `neutral` in the places that `where` leaves out."""
    if where is True:
        return x
    if not isinstance(neutral, Array):
        neutral = constant(neutral, x.dtype, dense(()), pool_of(x))
    return selection.where(broadcast_to(mask_beside(x, where), x.shape), x, neutral)


def _count(x: Array, axis: Any, keepdims: bool, where: Values) -> Array | int:
    if where is True:
        return math.prod([x.shape[k] for k in as_axes(lenient(x, axis), x.ndim)])
    return count_nonzero(broadcast_to(mask_beside(x, where), x.shape), axis, keepdims=keepdims)


def _accumulation(
    op: ReductionOp,
    a: Values,
    axis: Any,
    dtype: DTypeLike | None,
    out: Array | None,
    keepdims: bool,
    initial: Values | None,
    where: Values,
) -> Array:
    combine, neutral = (add, 0) if op is SUM else (multiply, 1)
    x = selected(array_of(a), where, neutral)
    wanted = working_dtype(x, out) if dtype is None else chosen_dtype(dtype, x.dtype, pool_of(x))
    x = x if wanted is None else castable(x, wanted)  # A replay would not warn again.
    method = op.name, Reduction.accumulate, op, wanted, neutral
    if initial is None:
        return _reduce(x, axis, keepdims, out, method)
    total = _reduce(x, axis, keepdims, None, method)
    total = combine(total, initial_value(op.name, x, initial, total.dtype))
    return deliver(op.name, total, out, unsafe=True)


@or_its_method
def sum(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Values | None = None,
    where: Values = True,
) -> Array:
    """Return the sum. Integers are added in 64 bits unless `dtype` is given."""
    return _accumulation(SUM, a, axis, dtype, out, keepdims, initial, where)


@or_its_method
def prod(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Values | None = None,
    where: Values = True,
) -> Array:
    """Return the product. Integers are multiplied in 64 bits unless `dtype` is given."""
    return _accumulation(PROD, a, axis, dtype, out, keepdims, initial, where)


def _extremum(
    op: ReductionOp,
    a: Values,
    axis: Any,
    out: Array | None,
    keepdims: bool,
    initial: Values | None,
    where: Values,
) -> Array:
    name, method = op.name, (op.name, Reduction.extremum, op)
    if initial is None:
        if where is not True:
            raise ValueError(f"{name} has no identity, so where= needs initial=")
        return _reduce(a, axis, keepdims, out, method)
    x = array_of(a)
    start = initial_extremum(name, x, initial, out)
    if x.size:
        found = _reduce(selected(cast(x, start.dtype), where, start), axis, keepdims, None, method)
        found = (selection.maximum if op is MAX else selection.minimum)(found, start)
    else:
        shape = reduced_shape(x.shape, as_axes(axis, x.ndim), keepdims)
        found = copy_of(start, layout=dense(shape))
    return deliver(name, found, out, unsafe=True)


@or_its_method
def min(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Values | None = None,
    where: Values = True,
) -> Array:
    """Return the least element, or NaN if there is one."""
    return _extremum(MIN, a, axis, out, keepdims, initial, where)


@or_its_method
def max(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Values | None = None,
    where: Values = True,
) -> Array:
    """Return the greatest element, or NaN if there is one."""
    return _extremum(MAX, a, axis, out, keepdims, initial, where)


amin = min
amax = max


def ptp(
    a: Values, axis: Axes | None = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """Return the greatest element less the least."""
    x = array_of(a)
    x = cast(x, working_dtype(x, out) or x.dtype)
    return deliver("ptp", max(x, axis, keepdims=keepdims) - min(x, axis, keepdims=keepdims), out)


def _position(op: ReductionOp, a: Values, axis: Any, out: Array | None, keepdims: bool) -> Array:
    x = array_of(a)
    axis = None if lenient(x, axis) is None else as_axis(axis, x.ndim)
    found = _reduce(x, axis, keepdims, None, (op.name, Reduction.extremum, op))
    return deliver(op.name, found, out)


@or_its_method
def argmin(
    a: Values,
    axis: SupportsIndex | None = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """Return the index of the first NaN, or else of the first least element."""
    return _position(ARGMIN, a, axis, out, keepdims)


@or_its_method
def argmax(
    a: Values,
    axis: SupportsIndex | None = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """Return the index of the first NaN, or else of the first greatest element."""
    return _position(ARGMAX, a, axis, out, keepdims)


def _terms(a: Values, dtype: DTypeLike | None) -> Array:
    """Return `a` in the dtype in which its moments are taken."""
    x = array_of(a)
    return cast(x, chosen_dtype(dtype, floating(x.dtype), pool_of(x)))


def _rounded(function: str, result: Array, dtype: DType, out: Array | None) -> Array:
    """Deliver `result` in `dtype`, but round it only once on the way to a floating `out`."""
    is_wider = out is not None and require_out(function, out).dtype.kind in _dtypes.FLOATING
    rounded = result if is_wider and dtype == _dtypes.float16 else cast(result, dtype)
    return deliver(function, rounded, out, unsafe=True)


@or_its_method
def mean(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Values = True,
) -> Array:
    """Return the arithmetic mean. Integers give the default floating dtype."""
    if dtype is None and out is None and where is True:
        return _reduce(a, axis, keepdims, None, ("mean", Reduction.mean))
    terms = _terms(a, dtype)
    total = sum(terms, axis, _dtypes.computed_in(terms.dtype), keepdims=keepdims, where=where)
    return _rounded("mean", total / _count(terms, axis, keepdims, where), terms.dtype, out)


def _correction(ddof: float, correction: float) -> float:
    if ddof and correction:
        raise ValueError("give ddof or correction, not both")
    given = ddof or correction
    number = _dtypes.python_scalar(given.item() if isinstance(given, Array) else given)
    if number is None or isinstance(number, complex):
        raise TypeError(f"ddof and correction must be real numbers, got {type(given).__name__}")
    return number


def _spread(
    name: str,
    a: Values,
    axis: Any,
    dtype: DTypeLike | None,
    out: Array | None,
    ddof: float,
    keepdims: bool,
    where: Values,
    centre: Values | None,
) -> Array:
    method = name, Reduction.spread, ddof, name == "std"
    if dtype is None and out is None and where is True and centre is None:
        return _reduce(a, axis, keepdims, None, method)
    given = array_of(a)
    wanted = chosen_dtype(dtype, floating(given.dtype), pool_of(given))
    is_narrowing = wanted.kind != "c" and (given.dtype.kind == "c" or wanted.kind != "f")
    terms = given if is_narrowing else widened(cast(given, wanted))
    if where is True and centre is None and not is_narrowing:
        found = _reduce(terms, axis, keepdims, None, method)
    else:
        if centre is None:
            own = None if terms.dtype.kind == "c" else _dtypes.computed_in(wanted)
            centre = mean(terms, axis, own, keepdims=True, where=where)
        count = beside(terms, _count(terms, axis, keepdims, where))
        squares = abs(terms - beside(terms, centre)) ** 2
        held = _dtypes.computed_in(_dtypes.real_of(wanted))
        total = sum(squares, axis, held, keepdims=keepdims, where=where)
        freedom = selection.where((count > ddof) & (count > 0), count - ddof, math.nan)
        found = total / cast(freedom, _dtypes.real_of(floating(total.dtype)))
        found = sqrt(found) if name == "std" else found
    return _rounded(name, found, _dtypes.real_of(wanted) if dtype is None else wanted, out)


@or_its_method
def var(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Values = True,
    mean: Values | None = None,
    correction: float = 0.0,
) -> Array:
    """Return the squared deviations over `n - ddof`, or NaN if that is not positive.

    `correction` is the standard's name for `ddof`.
    """
    ddof = _correction(ddof, correction)
    return _spread("var", a, axis, dtype, out, ddof, keepdims, where, mean)


@or_its_method
def std(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Values = True,
    mean: Values | None = None,
    correction: float = 0.0,
) -> Array:
    """Return the standard deviation: the square root of `var`."""
    ddof = _correction(ddof, correction)
    return _spread("std", a, axis, dtype, out, ddof, keepdims, where, mean)


@or_its_method
def all(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Values = True,
) -> Array:
    """Tell whether every element is true."""
    terms = selected(array_of(a), where, True)
    return _reduce(terms, axis, keepdims, out, ("all", Reduction.truth, MIN, True))


@or_its_method
def any(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Values = True,
) -> Array:
    """Tell whether some element is true."""
    terms = selected(array_of(a), where, False)
    return _reduce(terms, axis, keepdims, out, ("any", Reduction.truth, MAX, False))


def count_nonzero(
    a: Values, axis: Axes | None = None, *, keepdims: bool = False, out: Array | None = None
) -> Array:
    """Count the elements that are not zero."""
    return _reduce(a, axis, keepdims, out, ("count_nonzero", Reduction.count))
