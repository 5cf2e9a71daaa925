"""NumPy's short ways to exchange, reverse and add axes. All give views."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex

from numpy.exceptions import AxisError

from clxp._conversion.operands import Values, array_of
from clxp._core.array import Array
from clxp._layout import as_axes, as_axis, as_index
from clxp._manipulation.views import flip, moveaxis, reshape, transpose

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "fliplr",
    "flipud",
    "rollaxis",
    "rot90",
    "swapaxes",
]


def swapaxes(a: Values, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
    """Return a view with two axes exchanged."""
    x = array_of(a)
    order, first, second = list(range(x.ndim)), as_axis(axis1, x.ndim), as_axis(axis2, x.ndim)
    order[first], order[second] = second, first
    return transpose(x, tuple(order))


def rollaxis(a: Values, axis: SupportsIndex, start: SupportsIndex = 0) -> Array:
    """Return a view with `axis` moved to just before the axis that is now at `start`."""
    x, place = array_of(a), as_index(start, "start")
    moved = as_axis(axis, x.ndim)
    if not -x.ndim <= place <= x.ndim:
        raise AxisError(f"start must lie from {-x.ndim} to {x.ndim}, got {place}")
    place += x.ndim * (place < 0)
    return moveaxis(x, moved, place - (moved < place))


def flipud(m: Values) -> Array:
    """Return a view with the first axis reversed."""
    return flip(m, 0)


def fliplr(m: Values) -> Array:
    """Return a view with the second axis reversed."""
    return flip(m, 1)


def rot90(m: Values, k: int = 1, axes: Sequence[SupportsIndex] = (0, 1)) -> Array:
    """Return a view that is turned by `k` right angles, from the first of `axes` to the second."""
    x = array_of(m)
    if len(plane := as_axes(axes, x.ndim)) != 2:
        raise ValueError(f"rot90 needs two axes, got {axes}")
    turns = int(k % 4)
    flipped = flip(x, ((), plane[1:], plane, plane[:1])[turns])
    return swapaxes(flipped, *plane) if turns % 2 else flipped


def at_least(ndim: int, x: Array) -> Array:
    """Return `x`, with leading axes of length one if it has fewer than `ndim`."""
    return x if x.ndim >= ndim else reshape(x, (1,) * (ndim - x.ndim) + x.shape)


def with_depth(x: Array) -> Array:
    """Return `x` with three axes or more. A vector lies along the second."""
    return x if x.ndim >= 3 else at_least(2, x)[..., None]


def _one_or_all(results: list[Array]) -> Array | tuple[Array, ...]:
    return results[0] if len(results) == 1 else tuple(results)


def atleast_1d(*arys: Values) -> Any:
    """Return each argument with at least one axis: one array, or a tuple of several."""
    return _one_or_all([at_least(1, array_of(x)) for x in arys])


def atleast_2d(*arys: Values) -> Any:
    """Return each argument with at least two axes. A vector becomes a row."""
    return _one_or_all([at_least(2, array_of(x)) for x in arys])


def atleast_3d(*arys: Values) -> Any:
    """Return each argument with at least three axes. `(n,)` becomes `(1, n, 1)`."""
    return _one_or_all([with_depth(array_of(x)) for x in arys])
