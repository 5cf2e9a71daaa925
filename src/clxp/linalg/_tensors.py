"""Linear systems whose unknowns and equations each have several axes."""

from __future__ import annotations

from math import prod
from typing import SupportsIndex

from numpy.linalg import LinAlgError

from clxp._conversion.operands import Values, array_of, together
from clxp._core.array import Array
from clxp._layout import Axes, as_index, as_indices
from clxp._manipulation.views import moveaxis, reshape
from clxp.linalg._solve import inv, solve


def _as_square(function: str, x: Array, split: int) -> Array:
    order = prod(x.shape[split:])
    if prod(x.shape[:split]) != order:
        raise LinAlgError(
            f"{function} needs as many equations as unknowns, "
            f"got the shapes {x.shape[:split]} and {x.shape[split:]} for them"
        )
    return reshape(x, (order, order))


def tensorsolve(a: Values, b: Values, axes: Axes | None = None) -> Array:
    """Return the `x` for which `tensordot(a, x, x.ndim)` is `b`. `axes` of `a` go last first."""
    x, sides = together(a, b)
    if axes is not None:
        moved = as_indices(axes, "axes")
        x = moveaxis(x, moved, range(-len(moved), 0))
    # With as many axes in both, all those of `a` belong to the unknown.
    shape = x.shape[sides.ndim - x.ndim :]
    square = _as_square("tensorsolve", x, x.ndim - len(shape))
    return reshape(solve(square, reshape(sides, (sides.size,))), shape)


def tensorinv(a: Values, ind: SupportsIndex = 2) -> Array:
    """Return the inverse of `a` under `tensordot(inverse, a, ind)`."""
    x, split = array_of(a), as_index(ind, "ind")
    if split < 1:
        raise ValueError(f"tensorinv: ind must be positive, got {split}")
    return reshape(inv(_as_square("tensorinv", x, split)), x.shape[split:] + x.shape[:split])
