"""Derivatives and integrals of samples, and phases without jumps."""

from __future__ import annotations

from math import tau
from typing import Any, SupportsIndex

from clxp import _dtypes
from clxp._conversion.operands import (
    Values,
    array_of,
    cast,
    floating,
    require_numeric,
    together,
    with_scalars,
)
from clxp._core.array import Array, as_scalar
from clxp._elementwise.selection import where
from clxp._layout import Axes, as_axes, as_axis, as_indices
from clxp._manipulation.differences import diff
from clxp._manipulation.joining import concat
from clxp._manipulation.views import reshape
from clxp._statistics import reductions
from clxp._statistics.cumulative import cumulative_sum

__all__ = ["gradient", "trapezoid", "unwrap"]


def _cut(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    return x[(*[slice(None)] * axis, slice(start, stop))]


def _along(vector: Array, axis: int, ndim: int) -> Array:
    """Return a vector in the shape that broadcasts along `axis` of `ndim` axes."""
    return reshape(vector, [vector.size if own == axis else 1 for own in range(ndim)])


def _subtractable(x: Array) -> Array:
    """Return `x` in a dtype whose differences do not wrap."""
    return cast(x, _dtypes.float64) if x.dtype.kind in _dtypes.INTEGRAL else x


def _end_slope(near: Array, middle: Array, far: Array, h: Any, g: Any) -> Array:
    """Return the slope at `near` of the parabola through samples that are `h` and `g` apart."""
    weights = -(2 * h + g) / (h * (h + g)), (h + g) / (h * g), -h / (g * (h + g))
    return near * weights[0] + middle * weights[1] + far * weights[2]  # type: ignore[no-any-return]


def _derivative(f: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    n = f.shape[axis]
    if n <= edge_order:
        raise ValueError(
            f"gradient needs more than edge_order={edge_order} samples, got {n} along axis {axis}"
        )
    before, here, after = (_cut(f, axis, k, n - 2 + k) for k in range(3))
    if type(spacing) is not Array or not spacing.ndim:
        gaps = [spacing] * 4
        inside = (after - before) / (2.0 * spacing)
    elif spacing.shape == (n,):
        steps = _along(diff(_subtractable(spacing)), axis, f.ndim)
        gaps = [_cut(steps, axis, k, k + 1 or None) for k in (0, 1, -2, -1)]
        h, g = _cut(steps, axis, None, -1), _cut(steps, axis, 1, None)
        uneven = before * (-g / (h * (h + g))) + here * ((g - h) / (h * g))
        uneven = uneven + after * (h / (g * (h + g)))
        # Even steps give a sample no part in its own slope, not even if it is NaN.
        inside = where(reductions.all(h == g), (after - before) / (2.0 * h), uneven)
    else:
        raise ValueError(
            f"gradient needs a step or {n} coordinates for axis {axis}, got shape {spacing.shape}"
        )
    low = [_cut(f, axis, k, k + 1) for k in range(edge_order + 1)]
    high = [_cut(f, axis, n - 1 - k, n - k) for k in range(edge_order + 1)]
    if edge_order == 1:
        first, last = (low[1] - low[0]) / gaps[0], (high[0] - high[1]) / gaps[3]
    else:
        first = _end_slope(low[0], low[1], low[2], gaps[0], gaps[1])
        last = _end_slope(high[0], high[1], high[2], -gaps[3], -gaps[2])
    return concat([cast(part, floating(f.dtype)) for part in (first, inside, last)], axis=axis)


def gradient(
    f: Values, *varargs: Values, axis: Axes | None = None, edge_order: int = 1
) -> Array | tuple[Array, ...]:
    """Return the derivative along each axis, by central differences and one-sided ones at the ends.

    Give one step for all axes, or for each a step or a vector of coordinates. One axis gives an
    array, and several a tuple.
    """
    samples, *spacings = with_scalars(f, *varargs)
    samples = _subtractable(require_numeric("gradient", array_of(samples)))
    given = range(samples.ndim) if axis is None else as_indices(axis, "axis")
    as_axes(given, samples.ndim)
    axes = [as_axis(own, samples.ndim) for own in given]
    if len(spacings) < 2 and not any(getattr(spacing, "ndim", 0) for spacing in spacings):
        spacings = (spacings or [1.0]) * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient got {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, got {edge_order!r}")
    slopes = [_derivative(samples, *own, edge_order) for own in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def trapezoid(
    y: Values, x: Values | None = None, dx: Values = 1.0, axis: SupportsIndex = -1
) -> Array:
    """Integrate samples at the places `x`, or `dx` apart, by joining them with straight lines."""
    values, widths = with_scalars(y, dx) if x is None else together(y, x)
    values = require_numeric("trapezoid", array_of(values))
    along = as_axis(axis, values.ndim)
    if x is not None and widths.ndim == 1:
        widths = _along(diff(widths), along, values.ndim)
    elif x is not None:
        widths = diff(widths, axis=axis)
    areas = (_cut(values, along, 1, None) + _cut(values, along, None, -1)) * widths / 2.0
    return as_scalar(reductions.sum(areas, axis=axis))


def unwrap(
    p: Values, discont: Values | None = None, axis: SupportsIndex = -1, *, period: Values = tau
) -> Array:
    """Add whole periods, so that no step is longer than half a period, or than `discont`."""
    phases, turn, *least = with_scalars(p, period, *([] if discont is None else [discont]))
    phases = require_numeric("unwrap", array_of(phases))
    along = as_axis(axis, phases.ndim)
    steps = diff(phases, axis=along)
    is_whole = (steps + turn).dtype.kind in _dtypes.INTEGRAL
    half = turn // 2 if is_whole else turn / 2
    shortest = (steps + half) % turn - half
    # Half a turn is as short either way, and keeps its direction. An odd period has no such step.
    is_tie = (shortest == -half) & (steps > 0) & (turn % 2 == 0 if is_whole else True)
    jumps = where(is_tie, -shortest, shortest) - steps
    jumps = where(abs(steps) < (least[0] if least else turn / 2), 0, jumps)
    later = _cut(phases, along, 1, None) + cumulative_sum(jumps, axis=along, dtype=jumps.dtype)
    return concat([cast(_cut(phases, along, None, 1), later.dtype), later], axis=along)
