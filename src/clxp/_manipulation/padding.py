"""NumPy's `pad`."""

from __future__ import annotations

from typing import Any, Final

import numpy as np

from clxp._conversion.nested import check_nesting
from clxp._core.arguments import check_fits, pool_of, require_array
from clxp._core.array import Array, Operand
from clxp._core.results import assembled, counting
from clxp._elementwise.selection import minimum
from clxp._indexing.items import assigned
from clxp._indexing.take import take_in_bounds
from clxp._layout import Layout, as_indices, check_shape, dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to, moveaxis
from clxp._planner.boxes import restricted, whole

__all__ = ["pad"]

_MODES: Final = ("constant", "edge", "reflect", "symmetric", "wrap")


def _pairs(name: str, given: Any, ndim: int) -> list[list[Any]]:
    """Return a value for each end of each axis."""
    if isinstance(given, dict):
        raise TypeError(f"pad takes no dict as {name}; give a pair for each axis")
    check_nesting(given)
    values = np.array(given, object)
    try:
        pairs: list[list[Any]] = np.broadcast_to(values, (ndim, 2)).tolist()
    except ValueError:
        raise ValueError(
            f"pad: {name} must be one value, a pair, or a pair for each of the {ndim} axes, "
            f"got shape {values.shape}"
        ) from None
    return pairs


def _repeated(x: Array, axis: int, before: int, after: int, mode: str) -> Array:
    """Extend one axis with copies of its own elements."""
    length = x.shape[axis]
    if not length:
        raise ValueError(f"pad cannot extend the empty axis {axis} in mode {mode!r}")
    if mode == "edge" or max(before, after) < length:
        rows = moveaxis(x, axis, 0)
        if mode == "edge":
            first, last = rows[:1], rows[-1:]
            first, last = (
                broadcast_to(e, (n, *e.shape[1:])) for e, n in ((first, before), (last, after))
            )
        elif mode == "wrap":
            first, last = rows[length - before :], rows[:after]
        else:
            skipped = int(mode == "reflect")
            first, last = rows[skipped:][:before][::-1], rows[::-1][skipped:][:after]
        return concat([moveaxis(own, 0, axis) for own in (first, rows, last)], axis=axis)
    places = counting(before + length + after, pool_of(x)) - before
    if mode == "wrap" or length == 1:
        places = places % length
    else:
        repeats_edge = int(mode == "symmetric")
        period = 2 * (length - 1 + repeats_edge)
        places = minimum(places % period, period - repeats_edge - places % period)
    return take_in_bounds(x, places, axis)


# It does not override `np.pad`, whose result SciPy's `welch` goes on to multiply by a NumPy array.
def pad(array: Array, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    """Extend each axis by `pad_width`: a width, a pair (before, after), or a pair for each axis.

    `mode` is `"constant"`, `"edge"`, `"reflect"`, `"symmetric"` or `"wrap"`, as in NumPy.
    """
    x = require_array("pad", array)
    if mode not in _MODES:
        raise TypeError(f"pad does not support mode {mode!r}; it has {', '.join(_MODES)}")
    widths = [as_indices(pair, "pad_width") for pair in _pairs("pad_width", pad_width, x.ndim)]
    if any(width < 0 for pair in widths for width in pair):
        raise ValueError(f"pad_width must not be negative, got {pad_width}")
    if mode != "constant":
        for axis, (before, after) in enumerate(widths):
            x = _repeated(x, axis, before, after, mode) if before or after else x
        return x.copy() if x is array else x
    layout = dense(
        check_shape(tuple([n + sum(pair) for pair, n in zip(widths, x.shape, strict=True)]))
    )
    check_fits(layout, x.dtype, pool_of(x))
    inside = tuple([(pair[0], length) for pair, length in zip(widths, x.shape, strict=True)])
    parts: list[tuple[Layout, Operand]] = [(restricted(layout, inside), x)]
    # A corner takes the value of the later axis.
    for axis, values in enumerate(_pairs("constant_values", constant_values, x.ndim)):
        before, after = widths[axis]
        for end, value in zip([(0, before), (before + x.shape[axis], after)], values, strict=True):
            box = (*whole(layout.shape[:axis]), end, *inside[axis + 1 :])
            parts.append((restricted(layout, box), assigned(x, value)))
    return assembled(x.dtype, layout, pool_of(x), parts)
