"""Indexing by integers, slices, `None` and `...`."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from clxp import _dtypes
from clxp._array import Array, view_of
from clxp._asarray import asarray
from clxp._layout import Layout, check_shape
from clxp._results import assign, copy_of


def _integer(index: Any) -> int:
    if isinstance(index, Array | np.ndarray):
        if index.dtype.kind == "b" or (index.dtype.kind in "iu" and index.ndim):
            raise NotImplementedError("indexing with arrays is not supported yet")
    elif isinstance(index, bool | np.bool_ | list | tuple):
        raise NotImplementedError(f"indexing with a {type(index).__name__} is not supported yet")
    try:
        return operator.index(index)
    except TypeError:
        kind = getattr(index, "dtype", type(index).__name__)
        raise IndexError(f"an index must be an integer, a slice, None or ..., got {kind}") from None


def _select(layout: Layout, key: Any) -> tuple[Layout, bool]:
    """Return the part that `key` picks, and whether it is just an integer for every axis."""
    given = key if isinstance(key, tuple) else (key,)
    entries = [
        e if e is None or e is ... or type(e) in (int, slice) else _integer(e) for e in given
    ]
    if entries.count(...) > 1:
        raise IndexError("an index can have only one ellipsis")
    spare = len(layout.shape) - (len(entries) - entries.count(None) - entries.count(...))
    if spare < 0:
        raise IndexError(f"too many indices for an array of shape {layout.shape}")
    single = not spare and all(type(entry) is int for entry in entries)
    shape: list[int] = []
    strides: list[int] = []
    offset, axis = layout.offset, 0
    for entry in entries if ... in entries else [*entries, ...]:
        if entry is None:
            shape.append(1)
            strides.append(0)
        elif entry is ...:
            shape += layout.shape[axis : axis + spare]
            strides += layout.strides[axis : axis + spare]
            axis += spare
        else:
            length, stride = layout.shape[axis], layout.strides[axis]
            if isinstance(entry, slice):
                picked = range(length)[entry]
                shape.append(len(picked))
                strides.append(stride * picked.step if len(picked) > 1 else stride)
                offset += stride * picked.start if picked else 0
            elif -length <= entry < length:
                offset += stride * (entry % length)
            else:
                raise IndexError(
                    f"index {entry} is out of bounds for axis {axis} of length {length}"
                )
            axis += 1
    return Layout(check_shape(tuple(shape)), tuple(strides), offset), single


def get_item(x: Array, key: Any) -> Array:
    layout, single = _select(x._layout, key)
    return copy_of(view_of(x, layout)) if single else view_of(x, layout)


def assigned_value(x: Array, value: Any, ndim: int) -> Array | _dtypes.Scalar:
    """Return what is assigned to an `ndim`-dimensional part of `x`, as a scalar or an array."""
    if not isinstance(value, Array):
        scalar = _dtypes.python_scalar(value)
        if scalar is not None:
            return scalar
        value = asarray(value, dtype=x.dtype, device=x.device)
    extra = value.ndim - ndim
    if extra > 0 and set(value.shape[:extra]) == {1}:
        return view_of(value, value._layout.permuted(range(extra, value.ndim)))
    return value  # type: ignore[no-any-return]


def set_item(x: Array, key: Any, value: Any) -> None:
    layout, _ = _select(x._layout, key)
    assign(view_of(x, layout), assigned_value(x, value, len(layout.shape)))
