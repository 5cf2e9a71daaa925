"""How the special functions are declared and called."""

from __future__ import annotations

from typing import Final

import numpy as np

from clxp import _dtypes
from clxp._codegen.operations import Calling, Cost, ElementwiseOp, PerLane
from clxp._conversion.asarray import asarray
from clxp._conversion.operands import Values, with_scalars
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast_once
from clxp._dtypes import DType
from clxp._elementwise.dispatch import apply, binary, unary

#: The files that every function with a polynomial needs first.
BASE: Final = "special/tables.cl special/common.cl"

#: The dtype of each function's result for float16. As in SciPy, none gives float16.
_HALF_IN: Final[dict[ElementwiseOp, DType]] = {}


def declare(
    name: str,
    arity: int,
    family: str,
    real: str | Calling,
    complex_: Calling | None = None,
    *,
    cost: Cost = Cost.HEAVY,
    keeps_narrow: bool = False,
    keeps_half_narrow: bool = False,
) -> ElementwiseOp:
    """Declare a special function.

    SciPy computes integers in float64, but in some functions those of up to 16 bits in float32:
    these are marked `keeps_narrow`. Those compute float16 in float32 too, as does one that is
    marked `keeps_half_narrow`, and the others in float64.
    """
    expressions = {_dtypes.REAL_FLOATING: real}
    if complex_ is not None:
        expressions[_dtypes.COMPLEX] = complex_
    op = ElementwiseOp(
        name,
        arity,
        expressions,
        cost=cost,
        refuses=_dtypes.COMPLEX if complex_ is None else "",
        fallback=None if keeps_narrow else _dtypes.float64,
        family=family,
    )
    _HALF_IN[op] = _dtypes.float32 if keeps_narrow or keeps_half_narrow else _dtypes.float64
    return op


def complex_counterpart(name: str) -> PerLane:
    """Return the call of a function in `complex.cl`."""
    return PerLane(f"IN_WIDE(complex_{name}, a)", f"{BASE} special/gamma.cl special/complex.cl")


def _widened(op: ElementwiseOp, operands: tuple[Values, ...]) -> tuple[Values, ...]:
    """Cast the arrays among `operands` to a wider dtype, if they would meet in float16."""
    arrays = [x for x in operands if isinstance(x, Array)]
    if np.result_type(*[x.dtype for x in operands if hasattr(x, "dtype")]) != _dtypes.float16:
        return operands
    dtype = _dtypes.narrow(_HALF_IN[op], pool_of(arrays[0]).has_float64)
    return tuple([cast_once(x, dtype) if isinstance(x, Array) else x for x in operands])


def call(op: ElementwiseOp, out: Array | None, *operands: Values) -> Array:
    """Apply `op`. If all operands are scalars, it runs on the device of `out`, or the default."""
    if not all(type(x) is Array or _dtypes.python_scalar(x) is not None for x in operands):
        operands = tuple(with_scalars(*operands, beside=[out] if type(out) is Array else []))
    first = None if type(operands[0]) is Array else _dtypes.python_scalar(operands[0])
    if first is not None and not any(isinstance(x, Array) for x in operands):
        device = out.device if isinstance(out, Array) else None
        is_real = _dtypes.scalar_type(operands[0]) in (bool, int, float)
        number = float(first.real) if is_real else operands[0]
        operands = (asarray(number, device=device), *operands[1:])
    dtypes = [_dtypes.require_numbers(op.name, x.dtype) for x in operands if isinstance(x, Array)]
    if _dtypes.float16 in dtypes:
        operands = _widened(op, operands)
    if len(operands) == 1 and isinstance(operands[0], Array):
        return unary(op, operands[0], out)
    if len(operands) == 2:
        return binary(op, operands[0], operands[1], out)
    return apply(op, operands, out)
