"""From an index for each axis to one into the flattened array, and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of, together
from clxp._core.arguments import chosen_layout
from clxp._core.array import Array
from clxp._core.results import copy_of
from clxp._indexing.bounds import all_between
from clxp._indexing.indices import Mode, confined
from clxp._layout import ShapeLike, as_shape
from clxp._manipulation.joining import members

__all__ = ["ravel_multi_index", "unravel_index"]


def _integers(function: str, x: Array) -> Array:
    if x.dtype.kind not in "biu":
        raise TypeError(f"{function} needs integers, got {x.dtype}")
    return copy_of(x, _dtypes.int64) if x.dtype != _dtypes.int64 else x


def unravel_index(indices: Values, shape: ShapeLike, order: str = "C") -> tuple[Any, ...]:
    """Return, for each axis of `shape`, where the indices of the flattened array lie along it."""
    layout = chosen_layout(as_shape(shape), order)
    if _dtypes.python_scalar(indices) is not None:
        return np.unravel_index(indices, layout.shape, order)  # type: ignore[call-overload,no-any-return]
    places = _integers("unravel_index", array_of(indices))
    if places.ndim and not layout.shape:
        raise ValueError(f"shape () has one index, got indices of shape {places.shape}")
    if not all_between((places, 0, layout.size)):
        raise ValueError(f"an index is out of bounds for shape {layout.shape}")
    return tuple([places // step % (n or 1) for n, step in zip(*layout[:2], strict=True)])


def ravel_multi_index(
    multi_index: Any, dims: ShapeLike, mode: Mode | Sequence[Mode] = "raise", order: str = "C"
) -> Any:
    """Return the indices into the flattened array of shape `dims`, given indices for each axis.

    One out of range is a `ValueError`, unless `mode`, for all axes or each, is "wrap" or "clip".
    """
    lengths, steps, _ = chosen_layout(as_shape(dims), order)
    given = members("ravel_multi_index", multi_index)
    modes = [mode] * len(lengths) if isinstance(mode, str) else mode
    if not len(given) == len(modes) == len(lengths):
        raise ValueError(f"shape {lengths} needs indices and a mode for each of its axes")
    if all(_dtypes.python_scalar(index) is not None for index in given):
        return np.ravel_multi_index(tuple(given), lengths, tuple(modes), order)  # type: ignore[call-overload]
    axes = []
    for x, length, own in zip(together(*given), lengths, modes, strict=True):
        index = _integers("ravel_multi_index", x)
        axes.append(
            (confined("ravel_multi_index", index, length, own) if length else index, 0, length)
        )
    if not all_between(*axes):
        raise ValueError(f"an index is out of bounds for shape {lengths}")
    return sum([index * step for (index, _, _), step in zip(axes, steps, strict=True)])
