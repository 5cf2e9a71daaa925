"""How the special functions are declared and called."""

from __future__ import annotations

from typing import Final

from clxp import _dtypes
from clxp._array import Array, Operand
from clxp._asarray import asarray
from clxp._elementwise.dispatch import apply, binary, unary
from clxp._kernels.operations import Calling, Cost, ElementwiseOp, PerLane

#: The files that every function with a polynomial needs first.
BASE: Final = "special_tables.cl special.cl"


def declare(
    name: str,
    arity: int,
    family: str,
    real: str | Calling,
    complex_: Calling | None = None,
    *,
    keeps_narrow: bool = False,
) -> ElementwiseOp:
    """Declare a special function.

    SciPy computes integers in float64, but in some functions those of up to 16 bits in float32:
    these are marked `keeps_narrow`.
    """
    expressions = {_dtypes.REAL_FLOATING: real}
    if complex_ is not None:
        expressions[_dtypes.COMPLEX] = complex_
    return ElementwiseOp(
        name,
        arity,
        expressions,
        cost=Cost.HEAVY,
        refuses=_dtypes.COMPLEX if complex_ is None else "",
        fallback=None if keeps_narrow else _dtypes.float64,
        family=family,
    )


def complex_twin(name: str) -> PerLane:
    """Return the call of a function in `cl/special_complex.cl`."""
    return PerLane(f"IN_WIDE(complex_{name}, a)", f"{BASE} special_gamma.cl special_complex.cl")


def call(op: ElementwiseOp, out: Array | None, *operands: Operand) -> Array:
    """Apply `op`. If all operands are scalars, it runs on the device of `out`, or the default."""
    first = None if type(operands[0]) is Array else _dtypes.python_scalar(operands[0])
    if first is not None and not any(isinstance(x, Array) for x in operands):
        device = out.device if isinstance(out, Array) else None
        number = first if isinstance(first, complex) else float(first)
        operands = (asarray(number, device=device), *operands[1:])
    if len(operands) == 1 and isinstance(operands[0], Array):
        return unary(op, operands[0], out)
    if len(operands) == 2:
        return binary(op, operands[0], operands[1], out)
    return apply(op, operands, out)
