"""Logical and bitwise operations."""

from __future__ import annotations

from clxp import _dtypes
from clxp._codegen.operations import ElementwiseOp
from clxp._core.array import Array, Operand
from clxp._dtypes import BOOLEAN, INTEGRAL
from clxp._elementwise.dispatch import binary, unary
from clxp._elementwise.ufuncs import ufunc

__all__ = [
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "invert",
    "left_shift",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "right_shift",
]

_LOGICAL_AND = ElementwiseOp("logical_and", 2, {BOOLEAN: "a & b"}, fallback=_dtypes.bool_)


@ufunc
def logical_and(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Tell where both operands are true."""
    return binary(_LOGICAL_AND, x1, x2, out)


_LOGICAL_OR = ElementwiseOp("logical_or", 2, {BOOLEAN: "a | b"}, fallback=_dtypes.bool_)


@ufunc
def logical_or(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Tell where either operand is true."""
    return binary(_LOGICAL_OR, x1, x2, out)


_LOGICAL_XOR = ElementwiseOp("logical_xor", 2, {BOOLEAN: "a ^ b"}, fallback=_dtypes.bool_)


@ufunc
def logical_xor(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Tell where exactly one operand is true."""
    return binary(_LOGICAL_XOR, x1, x2, out)


_LOGICAL_NOT = ElementwiseOp("logical_not", 1, {BOOLEAN: "a ^ N(1)"}, fallback=_dtypes.bool_)


@ufunc
def logical_not(x: Array, /, *, out: Array | None = None) -> Array:
    """Tell where `x` is false."""
    return unary(_LOGICAL_NOT, x, out)


_BITWISE_AND = ElementwiseOp("bitwise_and", 2, {BOOLEAN + INTEGRAL: "a & b"})


@ufunc
def bitwise_and(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 & x2`."""
    return binary(_BITWISE_AND, x1, x2, out)


_BITWISE_OR = ElementwiseOp("bitwise_or", 2, {BOOLEAN + INTEGRAL: "a | b"})


@ufunc
def bitwise_or(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 | x2`."""
    return binary(_BITWISE_OR, x1, x2, out)


_BITWISE_XOR = ElementwiseOp("bitwise_xor", 2, {BOOLEAN + INTEGRAL: "a ^ b"})


@ufunc
def bitwise_xor(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 ^ x2`."""
    return binary(_BITWISE_XOR, x1, x2, out)


_BITWISE_INVERT = ElementwiseOp("bitwise_invert", 1, {BOOLEAN: "a ^ N(1)", INTEGRAL: "~a"})


@ufunc
def bitwise_invert(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `~x`."""
    return unary(_BITWISE_INVERT, x, out)


# OpenCL takes a shift count modulo the width.
_IN_RANGE = "(b >= N(0)) & (b < N(BITS))"
_BITWISE_LEFT_SHIFT = ElementwiseOp(
    "bitwise_left_shift", 2, {INTEGRAL: f"{_IN_RANGE} ? WRAP(UNSIGNED(a) << UNSIGNED(b)) : N(0)"}
)


@ufunc
def bitwise_left_shift(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 << x2`. Shifting by the width or more gives 0."""
    return binary(_BITWISE_LEFT_SHIFT, x1, x2, out)


_BITWISE_RIGHT_SHIFT = ElementwiseOp(
    "bitwise_right_shift", 2, {INTEGRAL: f"{_IN_RANGE} ? N(a >> b) : a < N(0) ? N(-1) : N(0)"}
)


@ufunc
def bitwise_right_shift(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 >> x2`. Shifting by the width or more gives 0 or -1."""
    return binary(_BITWISE_RIGHT_SHIFT, x1, x2, out)


invert = bitwise_not = bitwise_invert
left_shift = bitwise_left_shift
right_shift = bitwise_right_shift
