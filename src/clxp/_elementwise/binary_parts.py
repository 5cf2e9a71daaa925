"""Numbers taken apart into whole and fraction, or mantissa and exponent, and put together."""

from __future__ import annotations

from typing import Any, Final

import numpy as np

from clxp import _dtypes
from clxp._codegen.operations import Calling, Cost, ElementwiseOp, PerLane
from clxp._conversion.operands import with_scalars
from clxp._core.arguments import pool_of
from clxp._core.array import Array, Operand
from clxp._core.results import cast
from clxp._dtypes import INTEGRAL, REAL_FLOATING
from clxp._elementwise.dispatch import binary, unary
from clxp._elementwise.ufuncs import ufunc

__all__ = ["fmod", "frexp", "ldexp", "modf"]

#: An exponent that takes every float beyond the range of every dtype.
_FAR: Final = 4096


def _on_floats(name: str, arity: int, expression: str) -> ElementwiseOp:
    code = Calling(expression, "_elementwise/binary_parts.cl")
    return ElementwiseOp(name, arity, {REAL_FLOATING: code}, cost=Cost.MEDIUM, family="parts")


_FMOD = ElementwiseOp(
    "fmod",
    2,
    {
        INTEGRAL + REAL_FLOATING: PerLane(
            "NAME(truncated_remainder)(a, b)", "_elementwise/binary_parts.cl"
        )
    },
    cost=Cost.HEAVY,
    family="parts",
)
_FRACTION = _on_floats("modf", 1, "copysign(isinf(a) ? N(0) : a - trunc(a), a)")
_WHOLE = _on_floats("modf_whole", 1, "trunc(a)")
_MANTISSA = _on_floats("frexp", 1, "NAME(mantissa_of)(a)")
_EXPONENT = _on_floats("frexp_exponent", 1, "NAME(exponent_of)(a)")
_LDEXP = _on_floats("ldexp", 2, "NAME(times_two_to)(a, b)")


@ufunc
def fmod(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return what a division that rounds toward zero leaves over, which has the sign of `x1`."""
    return binary(_FMOD, x1, x2, out)


@ufunc
def modf(x: Array, /) -> tuple[Array, Array]:
    """Return the fractional and the whole part, both floating and with the sign of `x`."""
    return unary(_FRACTION, x, None), unary(_WHOLE, x, None)


@ufunc
def frexp(x: Array, /) -> tuple[Array, Array]:
    """Return a mantissa, of a magnitude from 0.5 to before 1, and an int32 exponent of two.

    Zeros, infinities and NaN are their own mantissa, with the exponent 0.
    """
    return unary(_MANTISSA, x, None), cast(unary(_EXPONENT, x, None), _dtypes.int32)


@ufunc
def ldexp(x1: Operand, x2: Array | int, /, *, out: Array | None = None) -> Array:
    """Return `x1 * 2**x2` for integers `x2`, rounded once. They do not widen the dtype of `x1`."""
    x1, x2 = with_scalars(x1, x2)
    power: Any = x2 if isinstance(x2, Array) else _dtypes.python_scalar(x2)
    if not (power.dtype.kind in "biu" if isinstance(power, Array) else isinstance(power, int)):
        got = power.dtype if isinstance(power, Array) else type(power).__name__
        raise TypeError(f"ldexp needs integer exponents, got {got}")
    if not isinstance(power, Array):
        # Beside a Python integer, bools would count as int64.
        if isinstance(x1, Array) and x1.dtype.kind == "b":
            x1 = cast(x1, _dtypes.int8)
        return binary(_LDEXP, x1, max(-_FAR, min(power, _FAR)), out)
    dtype = x1.dtype if isinstance(x1, Array | np.generic | np.ndarray) else _dtypes.float64
    if dtype.kind not in _dtypes.REAL:
        raise TypeError(f"ldexp is not defined for {dtype}")
    if dtype.kind != "f":
        dtype = _dtypes.promote((dtype, _dtypes.float32))
    # An exponent that a float cannot hold exactly is out of range either way.
    return binary(_LDEXP, x1, cast(power, _dtypes.narrow(dtype, pool_of(power).has_float64)), out)
