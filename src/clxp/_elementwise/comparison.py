"""Comparisons. Complex numbers are ordered by their real parts first."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from numbers import Number
from typing import Any

from clxp import _dtypes
from clxp._codegen.operations import COPY, ElementwiseOp, Result
from clxp._conversion.operands import with_scalars
from clxp._core.arguments import pool_of
from clxp._core.array import PLAIN, Array, Operand, as_scalar
from clxp._core.results import constant, copy_of
from clxp._dtypes import COMPLEX, INTEGRAL, SIGNED
from clxp._elementwise.dispatch import binary, unary
from clxp._elementwise.selection import complex_order, where
from clxp._elementwise.ufuncs import ufunc
from clxp._layout import dense
from clxp._runtime.pyopencl_arrays import is_pyopencl_array

__all__ = ["equal", "greater", "greater_equal", "less", "less_equal", "not_equal"]


def _compare(
    op: ElementwiseOp,
    holds: Callable[[int, int], bool],
    x1: Operand,
    x2: Operand,
    out: Array | None,
) -> Array:
    """Compare exactly, even integers that have no dtype in common."""
    if type(x1) is not Array or x1._storage.node.dtype.kind != "f":
        if type(x1) not in PLAIN or type(x2) not in PLAIN:
            x1, x2 = with_scalars(x1, x2)
        for sign, x, other in ((1, x1, x2), (-1, x2, x1)):
            if not isinstance(x, Array) or x.dtype.kind not in INTEGRAL:
                continue
            if isinstance(other, Array):
                if x.dtype.kind == SIGNED and other.dtype == _dtypes.uint64:
                    unsigned = copy_of(x, _dtypes.uint64)
                    pair = (unsigned, other) if sign == 1 else (other, unsigned)
                    exact = where(x < 0, holds(0, sign), binary(op, *pair, None), out=out)
                    return as_scalar(exact) if out is None else exact
            elif type(number := _dtypes.python_scalar(other)) is int:
                low, high = _dtypes.bounds(x.dtype)
                if not low <= number <= high:
                    always = holds(0, sign * number if number > high else -sign)
                    return binary(_EQUAL if always else _NOT_EQUAL, x, x, out)
                return binary(op, x, number, out) if sign == 1 else binary(op, number, x, out)
    return binary(op, x1, x2, out)


def _is_foreign(value: object) -> bool:
    """Tell whether `value` is no number and holds none, as None and strings."""
    if isinstance(value, str | bytes):
        return True
    return not (
        isinstance(value, Number | Sequence)
        or hasattr(value, "__array__")
        or hasattr(value, "shape")
        or is_pyopencl_array(value)
    )


def _equality(
    op: ElementwiseOp, holds: Callable[[int, int], bool], x1: Any, x2: Any, out: Array | None
) -> Array:
    x, other = (x1, x2) if type(x1) is Array else (x2, x1)
    if type(x) is Array and type(other) not in PLAIN and _is_foreign(other):
        _dtypes.require_numbers(op.name, x.dtype)
        answers = constant(
            holds(0, 1), _dtypes.bool_, dense(x.shape, x._layout.order()), pool_of(x)
        )
        return unary(COPY, answers, out)
    return _compare(op, holds, x1, x2, out)


_EQUAL = ElementwiseOp(
    "equal",
    2,
    {_dtypes.REAL: "TRUTH(a == b)", COMPLEX: "TRUTH((a.x == b.x) & (a.y == b.y))"},
    result=Result.BOOL,
)


@ufunc
def equal(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 == x2`."""
    return _equality(_EQUAL, operator.eq, x1, x2, out)


_NOT_EQUAL = ElementwiseOp(
    "not_equal",
    2,
    {_dtypes.REAL: "TRUTH(a != b)", COMPLEX: "TRUTH((a.x != b.x) | (a.y != b.y))"},
    result=Result.BOOL,
)


@ufunc
def not_equal(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 != x2`."""
    return _equality(_NOT_EQUAL, operator.ne, x1, x2, out)


def _ordering(name: str, sign: str) -> ElementwiseOp:
    expressions = {_dtypes.REAL: f"TRUTH(a {sign} b)", COMPLEX: f"TRUTH({complex_order(sign)})"}
    return ElementwiseOp(name, 2, expressions, result=Result.BOOL)


_LESS = _ordering("less", "<")


@ufunc
def less(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 < x2`."""
    return _compare(_LESS, operator.lt, x1, x2, out)


_LESS_EQUAL = _ordering("less_equal", "<=")


@ufunc
def less_equal(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 <= x2`."""
    return _compare(_LESS_EQUAL, operator.le, x1, x2, out)


_GREATER = _ordering("greater", ">")


@ufunc
def greater(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 > x2`."""
    return _compare(_GREATER, operator.gt, x1, x2, out)


_GREATER_EQUAL = _ordering("greater_equal", ">=")


@ufunc
def greater_equal(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 >= x2`."""
    return _compare(_GREATER_EQUAL, operator.ge, x1, x2, out)
