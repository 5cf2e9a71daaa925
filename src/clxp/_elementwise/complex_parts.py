"""The real and imaginary parts of arrays: as views for users, and as values for other functions."""

from __future__ import annotations

from typing import Final

from clxp import _dtypes
from clxp._codegen.operations import ElementwiseOp, Result
from clxp._conversion.operands import Values, array_of, on_scalars
from clxp._core.arguments import pool_of
from clxp._core.array import Array, wrap
from clxp._core.complex_views import parts_of
from clxp._core.results import REAL_PART, cast, uninitialised
from clxp._dtypes import COMPLEX, REAL
from clxp._elementwise.dispatch import binary, unary
from clxp._layout import Layout

__all__ = ["imag", "real"]

_IMAG: Final = ElementwiseOp("imag", 1, {REAL: "N(0)", COMPLEX: "a.y"}, result=Result.REAL)
_WITH_IMAG: Final = ElementwiseOp("with_imag", 2, {COMPLEX: "Z(a.x, b.x)"})


def real_values(x: Array) -> Array:
    """Return the real parts as a new array, which kernels read faster than a view."""
    return unary(REAL_PART, x, None)


def imag_values(x: Array) -> Array:
    """Like `real_values`, for the imaginary parts."""
    return unary(_IMAG, x, None)


def from_parts(reals: Array, imaginaries: Array, dtype: _dtypes.DType) -> Array:
    """Return complex numbers. Arithmetic would let an infinite part turn the other into NaN."""
    return binary(_WITH_IMAG, cast(reals, dtype), imaginaries, None)


def _view(z: Array, part: int) -> Array:
    shape, strides, offset = z._layout
    layout = Layout(shape, tuple([2 * stride for stride in strides]), 2 * offset + part)
    if z.size:
        return wrap(parts_of(z._storage), layout, z._writable)
    empty = uninitialised(_dtypes.real_of(z.dtype), Layout((0,), (1,)), pool_of(z))
    return wrap(empty._storage, layout, z._writable)


@on_scalars
def real(val: Values, *, out: Array | None = None) -> Array:
    """Return a view of the real part, which for a real array is the array itself."""
    x = array_of(val)
    if out is not None or x._is_scalar:
        return unary(REAL_PART, x, out)
    return _view(x, 0) if x.dtype.kind == COMPLEX else x


@on_scalars
def imag(val: Values, *, out: Array | None = None) -> Array:
    """Return a view of the imaginary part, which for a real array is zeros and read-only."""
    x = array_of(val)
    if out is not None or x._is_scalar:
        return unary(_IMAG, x, out)
    if x.dtype.kind == COMPLEX:
        return _view(x, 1)
    zeros = imag_values(x)
    return wrap(zeros._storage, zeros._layout, writable=False)
