"""Continuing a signal beyond its ends."""

from __future__ import annotations

from typing import Any, Final

from clxp._conversion.operands import cast
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import counting
from clxp._elementwise.selection import where
from clxp._indexing.gather_scatter import with_trailing
from clxp._manipulation.joining import concat
from clxp._manipulation.padding import pad
from clxp._manipulation.views import sliced

MODES: Final = (
    *("constant", "wrap", "edge", "smooth", "symmetric"),
    *("reflect", "antisymmetric", "antireflect", "line"),
)


def _places(x: Array, axis: int, start: int, count: int) -> Array:
    return with_trailing(counting(count, pool_of(x)) + start, x.ndim - 1 - axis)


def _straight(x: Array, axis: int, before: int, after: int, reach: int) -> Array:
    """Continue each end with its slope to the sample that is `reach` further in."""
    first, last, length = sliced(x, axis, 0, 1), sliced(x, axis, -1), x.shape[axis]
    rise = (sliced(x, axis, reach, reach + 1) - first) / max(reach, 1)
    fall = (last - sliced(x, axis, length - 1 - reach, length - reach)) / max(reach, 1)
    left = first + cast(_places(x, axis, -before, before), x.dtype) * rise
    return concat([left, x, last + cast(_places(x, axis, 1, after), x.dtype) * fall], axis)


def extended(x: Array, axis: int, before: int, after: int, mode: str, value: Any = 0) -> Array:
    """Return `x` with more samples along `axis`. Only the mode "constant" uses `value`."""
    length = x.shape[axis]
    widths = [(before, after) if own == axis else (0, 0) for own in range(x.ndim)]
    if mode in ("smooth", "line"):
        return _straight(
            x, axis, before, after, length - 1 if mode == "line" else min(length - 1, 1)
        )
    if mode == "antisymmetric":
        mirrored = pad(x, widths, "symmetric")
        images = _places(x, axis, -before, before + length + after) // length
        return where(images % 2 == 0, mirrored, -mirrored)
    if mode == "antireflect":
        return pad(x, widths, "reflect", reflect_type="odd")
    return pad(x, widths, constant_values=value) if mode == "constant" else pad(x, widths, mode)
