"""Calling a function for each vector of an array, or for each axis."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, SupportsIndex

from clxp._conversion.asarray import on_device
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import uninitialised
from clxp._layout import Axes, as_axis, as_indices, check_shape, dense
from clxp._manipulation.views import expand_dims, moveaxis

__all__ = ["apply_along_axis", "apply_over_axes"]


def vectors_of(x: Array, axis: int) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Yield a view of each vector along `axis`, after its index in the other axes."""
    rows = moveaxis(x, axis, -1)
    for index in product(*map(range, rows.shape[:-1])):
        yield index, rows[(*index, ...)]


def apply_along_axis(
    func1d: Callable[..., Any], axis: SupportsIndex, arr: Values, *args: Any, **kwargs: Any
) -> Array:
    """Call `func1d` on each vector along `axis`. The axes of its results take that one's place.

    This is a loop in Python, so a function that takes `axis=` itself is much faster.
    """
    x = array_of(arr)
    axis = as_axis(axis, x.ndim)
    others, vectors = x.shape[:axis] + x.shape[axis + 1 :], vectors_of(x, axis)
    if 0 in others:
        raise ValueError(f"shape {x.shape} has no vector along axis {axis} to call a function on")
    index, vector = next(vectors)
    first = on_device(func1d(vector, *args, **kwargs), pool_of(x))
    results = uninitialised(first.dtype, dense(check_shape(others + first.shape)), pool_of(x))
    results[(*index, ...)] = first
    for index, vector in vectors:
        results[(*index, ...)] = func1d(vector, *args, **kwargs)
    return moveaxis(results, range(len(others), results.ndim), range(axis, axis + first.ndim))


def apply_over_axes(func: Callable[[Array, int], Any], a: Values, axes: Axes) -> Array:
    """Apply `func(x, axis)` for each axis in turn. One that it drops is put back, of length 1."""
    x = array_of(a)
    for given in as_indices(axes, "axes"):
        axis = as_axis(given, x.ndim)
        result = on_device(func(x, axis), pool_of(x))
        if x.ndim - result.ndim not in (0, 1):
            raise ValueError(f"func may drop one axis of shape {x.shape}, got {result.shape}")
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x
