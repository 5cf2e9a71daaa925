"""NumPy's `dot` and `vdot`."""

from __future__ import annotations

from clxp._conversion.operands import Values, require_numeric, together
from clxp._core.array import Array
from clxp._core.results import deliver
from clxp._linear_algebra.products import tensordot, vecdot
from clxp._manipulation.views import permute_dims, reshape

__all__ = ["dot", "vdot"]


def dot(a: Values, b: Values, out: Array | None = None) -> Array:
    """Sum products over the last axis of `a` and the last but one, or the only, axis of `b`.

    If either has no axis, this multiplies. Nothing is conjugated.
    """
    x, y = (require_numeric("dot", operand) for operand in together(a, b))
    if x.ndim and y.ndim:
        axis = max(y.ndim - 2, 0)
        if x.shape[-1] != y.shape[axis]:
            raise ValueError(
                f"dot: shapes {x.shape} and {y.shape} are not aligned: "
                f"the lengths {x.shape[-1]} and {y.shape[axis]} differ"
            )
        product = tensordot(x, y, axes=((x.ndim - 1,), (axis,)))
    else:
        product = x * y
    return deliver("dot", product, out)


def vdot(a: Values, b: Values, /) -> Array:
    """Return the sum of `conj(a) * b`, with both arrays flattened."""
    x, y = (require_numeric("vdot", operand) for operand in together(a, b))
    if x.size != y.size:
        raise ValueError(f"vdot needs arrays of one size, got shapes {x.shape} and {y.shape}")
    # Arrays of one shape pair up in any order of axes, and that of memory needs no copy.
    if x.shape == y.shape:
        x, y = (permute_dims(x, x._layout.order()), permute_dims(y, x._layout.order()))
    return vecdot(reshape(x, (-1,)), reshape(y, (-1,)))
