"""Products in which one operand, or both, are stacks of vectors."""

from __future__ import annotations

from typing import SupportsIndex

from typing_extensions import Unpack

from clxp._conversion.operands import Values, require_numeric, together
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._elementwise.floating import conj
from clxp._layout import as_axis, as_index, broadcast_shapes
from clxp._linear_algebra.generalised import Keywords, Out, generalised
from clxp._linear_algebra.products import matmul, promoted
from clxp._manipulation.joining import stack
from clxp._manipulation.views import moveaxis
from clxp._statistics import reductions

__all__ = ["cross", "matvec", "vecdot", "vecmat"]


def conjugate(x: Array) -> Array:
    """Return the conjugate of a complex array, and any other array itself."""
    return conj(x) if x.dtype.kind == "c" else x


def _to_end(x: Array, axis: SupportsIndex) -> Array:
    return x if as_axis(axis, x.ndim) == x.ndim - 1 else moveaxis(x, axis, -1)


def _vecdot(x1: Array, x2: Array) -> Array:
    try:
        if x1.shape[-1] != x2.shape[-1]:
            raise ValueError("the lengths of their vectors differ")
        broadcast_shapes((x1.shape, x2.shape))
    except ValueError as error:
        raise ValueError(f"vecdot cannot pair shapes {x1.shape} and {x2.shape}: {error}") from None
    x1, x2, dtype, _ = promoted("vecdot", x1, x2)
    terms = conjugate(x1) * x2
    return cast(reductions.sum(terms, axis=-1, dtype=terms.dtype), dtype)


def vecdot(
    x1: Values,
    x2: Values,
    /,
    out: Out = None,
    *,
    axis: SupportsIndex = -1,
    **keywords: Unpack[Keywords],
) -> Array:
    """Return the sum of `conj(x1) * x2` along `axis`. The other axes broadcast."""
    a, b = together(x1, x2)
    if out is None and not keywords:
        return _vecdot(_to_end(a, axis), _to_end(b, axis))
    if as_index(axis, "axis") != -1:
        if keywords.get("axes") is not None:
            raise TypeError("vecdot takes axis or axes, not both")
        keywords["axes"] = [axis] * (2 + bool(keywords.get("keepdims")))
    return generalised("vecdot", _vecdot, (1, 1, 0), a, b, out, keywords)


def _matvec(a: Array, v: Array) -> Array:
    # Vectors that share their matrix are the rows of one matrix product.
    return matmul(v, a.mT) if a.ndim == 2 else matmul(a, v[..., None])[..., 0]


def _vecmat(v: Array, a: Array) -> Array:
    return _matvec(a.mT, conjugate(v))


def matvec(x1: Values, x2: Values, /, out: Out = None, **keywords: Unpack[Keywords]) -> Array:
    """Multiply each matrix of `x1` by a vector of `x2`. The stacks broadcast."""
    a, b = together(x1, x2)
    return generalised("matvec", _matvec, (2, 1, 1), a, b, out, keywords)


def vecmat(x1: Values, x2: Values, /, out: Out = None, **keywords: Unpack[Keywords]) -> Array:
    """Multiply the conjugate of each vector of `x1` by a matrix of `x2`. The stacks broadcast."""
    a, b = together(x1, x2)
    return generalised("vecmat", _vecmat, (1, 2, 1), a, b, out, keywords)


def cross(
    a: Values,
    b: Values,
    axisa: SupportsIndex = -1,
    axisb: SupportsIndex = -1,
    axisc: SupportsIndex = -1,
    axis: SupportsIndex | None = None,
) -> Array:
    """Return the cross products of vectors of 3 elements, or of 2 with a third that is zero.

    If both have 2, the result is the third component alone. NumPy deprecates those; clxp is silent.
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    x, y = (require_numeric("cross", operand) for operand in together(a, b))
    shapes = f"got shapes {x.shape} and {y.shape}"
    x, y = _to_end(x, axisa), _to_end(y, axisb)
    m, n = x.shape[-1], y.shape[-1]
    if not {m, n} <= {2, 3}:
        raise ValueError(f"cross needs vectors of 2 or 3 elements, {shapes}")

    def component(i: int, j: int) -> Array:
        if j >= m or i >= n:
            return x[..., i] * y[..., j]
        if i >= m or j >= n:
            return -(x[..., j] * y[..., i])
        return x[..., i] * y[..., j] - x[..., j] * y[..., i]

    if m == n == 2:
        return component(0, 1)
    return moveaxis(stack([component(1, 2), component(2, 0), component(0, 1)], axis=-1), -1, axisc)
