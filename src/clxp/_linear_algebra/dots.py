"""NumPy's products beside the standard's, and the trace."""

from __future__ import annotations

from math import prod
from typing import SupportsIndex

from clxp._conversion.operands import Values, array_of, on_scalars, require_numeric, together
from clxp._core.array import Array, as_scalar
from clxp._core.results import deliver
from clxp._dtypes import DTypeLike
from clxp._elementwise import arithmetic
from clxp._indexing.diagonals import diagonal
from clxp._linear_algebra.products import matmul, tensordot
from clxp._linear_algebra.vectors import vecdot
from clxp._manipulation.views import permute_dims, reshape
from clxp._statistics import reductions

__all__ = ["dot", "inner", "kron", "outer", "trace", "vdot"]


def _numbers(function: str, a: Values, b: Values) -> list[Array]:
    return [require_numeric(function, operand) for operand in together(a, b)]


def _summed(function: str, x: Array, y: Array, axis: int) -> Array:
    """Sum products over the last axis of `x` and `axis` of `y`, or multiply by a 0-d array."""
    if not (x.ndim and y.ndim):
        return x * y
    if x.shape[-1] != y.shape[axis]:
        raise ValueError(
            f"{function}: shapes {x.shape} and {y.shape} are not aligned: "
            f"the lengths {x.shape[-1]} and {y.shape[axis]} differ"
        )
    if y.ndim <= 2:
        return matmul(x, y.mT if axis else y)
    return as_scalar(tensordot(x, y, axes=(-1, axis)))


@on_scalars
def dot(a: Values, b: Values, out: Array | None = None) -> Array:
    """Sum products over the last axis of `a` and the last but one, or the only, axis of `b`.

    If either has no axis, this multiplies. Nothing is conjugated.
    """
    x, y = _numbers("dot", a, b)
    return deliver("dot", _summed("dot", x, y, max(y.ndim - 2, 0)), out)


@on_scalars
def inner(a: Values, b: Values, /) -> Array:
    """Sum products over the last axis of both arrays. Nothing is conjugated."""
    x, y = _numbers("inner", a, b)
    return _summed("inner", x, y, y.ndim - 1)


@on_scalars
def vdot(a: Values, b: Values, /) -> Array:
    """Return the sum of `conj(a) * b`, with both arrays flattened."""
    x, y = _numbers("vdot", a, b)
    if x.size != y.size:
        raise ValueError(f"vdot needs arrays of one size, got shapes {x.shape} and {y.shape}")
    # Arrays of one shape pair up in any order of axes, and that of memory needs no copy.
    if x.shape == y.shape:
        x, y = (permute_dims(x, x._layout.order()), permute_dims(y, x._layout.order()))
    return vecdot(reshape(x, (-1,)), reshape(y, (-1,)))


def outer(a: Values, b: Values, out: Array | None = None) -> Array:
    """Return the matrix of all products of an element of `a` and one of `b`, both flattened."""
    x, y = _numbers("outer", a, b)
    return arithmetic.multiply(reshape(x, (x.size, 1)), reshape(y, (1, y.size)), out=out)


@on_scalars
def kron(a: Values, b: Values) -> Array:
    """Return the Kronecker product: a block `a[index] * b` for each element of `a`."""
    x, y = _numbers("kron", a, b)
    if not (x.ndim and y.ndim):
        return x * y
    left, right = (1,) * (y.ndim - x.ndim) + x.shape, (1,) * (x.ndim - y.ndim) + y.shape
    pairs = list(zip(left, right, strict=True))
    blocks = reshape(x, [n for length in left for n in (length, 1)])
    within = reshape(y, [n for length in right for n in (1, length)])
    return reshape(blocks * within, list(map(prod, pairs)))


def trace(
    a: Values,
    offset: SupportsIndex = 0,
    axis1: SupportsIndex = 0,
    axis2: SupportsIndex = 1,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Return the sum along a diagonal of two axes, by default the first two."""
    x = array_of(a)
    if x.ndim < 2:
        raise ValueError(f"trace needs at least 2 dimensions, got shape {x.shape}")
    return reductions.sum(diagonal(x, offset, axis1, axis2), axis=-1, dtype=dtype, out=out)
