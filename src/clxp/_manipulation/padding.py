"""NumPy's `pad`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from clxp import _dtypes
from clxp._conversion.nested import check_nesting
from clxp._conversion.operands import Values, array_of, beside, cast, on_host
from clxp._core.arguments import check_fits, chosen_layout, pool_of
from clxp._core.array import Array, Operand
from clxp._core.replay import replayed
from clxp._core.results import assembled, copy_of, counting
from clxp._elementwise import rounding
from clxp._elementwise.selection import minimum, where
from clxp._indexing.gather_scatter import with_trailing
from clxp._indexing.items import assigned
from clxp._indexing.key import holds_arrays
from clxp._indexing.take import take_in_bounds
from clxp._layout import Layout, as_axis, as_indices, check_shape
from clxp._manipulation.applying import vectors_of
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to, flip, sliced
from clxp._planner.boxes import restricted, whole
from clxp._statistics import medians, reductions

__all__ = ["pad"]

_Widths = tuple[tuple[int, ...], ...]

_STATISTICS: Final[dict[str, Callable[..., Array]]] = {
    "maximum": reductions.max,
    "mean": reductions.mean,
    "median": medians.median,
    "minimum": reductions.min,
}
#: Each mode, and the keyword that it takes.
_MODES: Final = {
    "constant": "constant_values",
    "edge": None,
    "empty": None,
    "linear_ramp": "end_values",
    "reflect": "reflect_type",
    "symmetric": "reflect_type",
    "wrap": None,
    **dict.fromkeys(_STATISTICS, "stat_length"),
}


def _pairs(name: str, given: Any, x: Array) -> list[tuple[Any, Any]]:
    """Return a value for each end of each axis. Those on the device stay there."""
    check_nesting(given)
    values: Any = beside(x, given) if holds_arrays(given) else np.asarray(given)
    try:
        spread = (broadcast_to if type(values) is Array else np.broadcast_to)(values, (x.ndim, 2))
    except ValueError:
        raise ValueError(
            f"pad: {name} must be one value, a pair, or a pair for each of the {x.ndim} axes, "
            f"got shape {values.shape}"
        ) from None
    return [(spread[axis, 0], spread[axis, 1]) for axis in range(x.ndim)]


def _widths(given: Any, x: Array) -> _Widths:
    if type(given) is int and given >= 0:
        return ((given, given),) * x.ndim
    if isinstance(given, dict):
        chosen = {
            as_axis(axis, x.ndim): np.broadcast_to(on_host(n), 2) for axis, n in given.items()
        }
        given = np.reshape([chosen.get(axis, (0, 0)) for axis in range(x.ndim)], (x.ndim, 2))
    check_nesting(given)
    pairs = _pairs("pad_width", on_host(given) if holds_arrays(given) else given, x)
    widths = tuple([as_indices(pair, "pad_width") for pair in pairs])
    if any(width < 0 for pair in widths for width in pair):
        raise ValueError(f"pad_width must not be negative, got {widths}")
    return widths


def _framed(x: Array, widths: _Widths, layout: Layout, constant_values: Any) -> Array:
    inside = tuple([(pair[0], length) for pair, length in zip(widths, x.shape, strict=True)])
    parts: list[tuple[Layout, Operand]] = [(restricted(layout, inside), x)]
    # A corner takes the value of the later axis.
    for axis, values in enumerate(_pairs("constant_values", constant_values, x)):
        before, after = widths[axis]
        for end, value in zip([(0, before), (before + x.shape[axis], after)], values, strict=True):
            box = (*whole(layout.shape[:axis]), end, *inside[axis + 1 :])
            parts.append((restricted(layout, box), assigned(x, value)))
    return assembled(x.dtype, layout, pool_of(x), parts)


def _stretched(x: Array, axis: int, width: int) -> Array:
    return broadcast_to(x, (*x.shape[:axis], width, *x.shape[axis + 1 :]))


def _ramp(x: Array, axis: int, width: int, end: Any) -> Array:
    """Return `width` even steps from `end` towards the first slice of `x`."""
    wide = _dtypes.complex128 if x.dtype.kind == "c" else _dtypes.float64
    rise: Array = cast(sliced(x, axis, 0, 1), wide) - end
    steps = with_trailing(cast(counting(width, pool_of(x)), _dtypes.float64), x.ndim - 1 - axis)
    ramp: Array = steps * (rise / width) + end
    if x.dtype.kind not in _dtypes.INTEGRAL:
        return ramp
    # NumPy divides first if any ramp is level, and the last bit can decide the integer.
    return rounding.floor(where(reductions.any(rise == 0), steps / width * rise + end, ramp))


def _statistic(x: Array, axis: int, mode: str, length: Any) -> Array:
    """Return a statistic of the first `length` slices."""
    length = x.shape[axis] if length is None else round(float(length))
    if length < 0 or (not length and mode in ("maximum", "minimum")):
        raise ValueError(f"pad cannot take the {mode} over a stat_length of {length}")
    value = _STATISTICS[mode](sliced(x, axis, 0, length), axis=axis, keepdims=True)
    is_rounded = x.dtype.kind in _dtypes.INTEGRAL and value.dtype != x.dtype
    return rounding.round(value) if is_rounded else value


def _before(x: Array, axis: int, width: int, mode: str, option: Any) -> Array:
    """Return the slices to put before `x`. A mode that repeats its slices must find enough."""
    edge = sliced(x, axis, 0, 1)
    if mode == "edge" or not width:
        return _stretched(edge, axis, width)
    if mode == "wrap":
        return sliced(x, axis, -width)
    if mode == "linear_ramp":
        return cast(_ramp(x, axis, width, option), x.dtype)
    if mode in _STATISTICS:
        return _stretched(cast(_statistic(x, axis, mode, option), x.dtype), axis, width)
    skipped = int(mode == "reflect")
    mirrored = flip(sliced(x, axis, skipped, skipped + width), axis)
    return cast(2 * edge - mirrored, x.dtype) if option == "odd" else mirrored


def _periodic(x: Array, axis: int, before: int, after: int, mode: str) -> Array:
    """Extend one axis by any number of copies of its slices."""
    length = x.shape[axis]
    places = counting(before + length + after, pool_of(x)) - before
    if mode == "wrap":
        return take_in_bounds(x, places % length, axis)
    repeats_edge = int(mode == "symmetric")
    period = 2 * (length - 1 + repeats_edge)
    return take_in_bounds(
        x, minimum(places % period, period - repeats_edge - places % period), axis
    )


def _extended(x: Array, axis: int, widths: tuple[int, ...], mode: str, options: Any) -> Array:
    (before, after), length = widths, x.shape[axis]
    repeats = mode in ("reflect", "symmetric", "wrap")
    if repeats and length == 1:
        mode, repeats = "edge", False
    if repeats and max(widths) >= length and options[0] != "odd":
        return _periodic(x, axis, before, after, mode)
    skipped = int(mode == "reflect")
    while before or after:
        # A long odd reflection grows by as many whole mirror images as there are so far.
        images = (x.shape[axis] - skipped) // (length - skipped) * (length - skipped)
        left, right = (min(before, images), min(after, images)) if repeats else (before, after)
        first = _before(x, axis, left, mode, options[0])
        last = flip(_before(flip(x, axis), axis, right, mode, options[1]), axis)
        x, before, after = concat([first, x, last], axis), before - left, after - right
    return x


def _options(x: Array, mode: str, given: dict[str, Any]) -> list[tuple[Any, Any]]:
    """Return the value of the mode's keyword for each end of each axis."""
    name = _MODES[mode]
    if name in ("end_values", "stat_length"):
        return _pairs(name, given.get(name, 0 if name == "end_values" else None), x)
    if (kind := given.get("reflect_type", "even")) not in ("even", "odd"):
        raise ValueError(f"reflect_type must be 'even' or 'odd', got {kind!r}")
    return [(kind, kind)] * x.ndim


def _padded(x: Array, widths: _Widths, mode: Any, /, **kwargs: Any) -> Array:
    given = x
    shape = check_shape(tuple([n + sum(pair) for pair, n in zip(widths, x.shape, strict=True)]))
    layout = chosen_layout(shape, "A", x._layout)
    check_fits(layout, x.dtype, pool_of(x))
    if callable(mode):
        padded = _framed(x, widths, layout, 0)
        for axis, pair in enumerate(widths):
            for _, vector in vectors_of(padded, axis):
                mode(vector, pair, axis, kwargs)
        return padded
    if mode not in _MODES:
        raise ValueError(f"pad has no mode {mode!r}; it has {', '.join(_MODES)}")
    if unknown := kwargs.keys() - {_MODES[mode]}:
        raise ValueError(f"pad takes no {', '.join(sorted(unknown))} in mode {mode!r}")
    if mode in ("constant", "empty"):
        return _framed(x, widths, layout, kwargs.get("constant_values", 0))
    for axis, (pair, options) in enumerate(zip(widths, _options(x, mode, kwargs), strict=True)):
        if any(pair) and not x.shape[axis]:
            raise ValueError(f"pad cannot extend the empty axis {axis} in mode {mode!r}")
        x = _extended(x, axis, pair, mode, options) if any(pair) else x
    return copy_of(x, layout=layout) if x is given or x._layout != layout else x


def pad(
    array: Values, pad_width: Any, mode: str | Callable[..., Any] = "constant", **kwargs: Any
) -> Array:
    """Extend each axis by `pad_width`: a width, a pair, a pair for each axis, or a dict by axis.

    The modes are NumPy's, and so are their keywords: `constant_values`, `end_values`,
    `stat_length` and `reflect_type`. A function as `mode` is called for each vector, which is slow.
    """
    x = array_of(array)
    widths = _widths(pad_width, x)
    is_short = all(max(pair) < length for pair, length in zip(widths, x.shape, strict=True))
    if not kwargs and is_short and mode in ("constant", "edge", "reflect", "symmetric", "wrap"):
        return replayed(_padded, (x,), widths, mode)  # It only joins views of `x`.
    return _padded(x, widths, mode, **kwargs)
