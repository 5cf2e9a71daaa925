"""Checks that the public functions share: arrays, devices, memory kinds, dtypes and orders."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np

from clxp import _dtypes
from clxp._core.array import Array
from clxp._dtypes import DType, DTypeLike
from clxp._layout import Layout, Shape, dense
from clxp._runtime.backend import Pool
from clxp._runtime.device import (
    Device,
    DeviceLike,
    ExecutionPlacementError,
    Queue,
    default_device,
)
from clxp._runtime.memory import USM_TYPES
from clxp._runtime.pyopencl_arrays import is_pyopencl_array

Order: TypeAlias = Literal["C", "F"]
KeptOrder: TypeAlias = Literal["C", "F", "A", "K"]
UsmType: TypeAlias = Literal["device", "shared", "host"]


def not_an_array(function: str, value: object, expected: str = "a clxp array") -> TypeError:
    name = "a NumPy array" if isinstance(value, np.ndarray) else type(value).__name__
    name = "a pyopencl array" if is_pyopencl_array(value) else name
    return _dtypes.UnsupportedError(
        f"{function} needs {expected}, got {name}; convert it with clxp.asarray"
    )


def require_array(function: str, value: object) -> Array:
    if not isinstance(value, Array):
        raise not_an_array(function, value)
    return value


def require_writable(x: Array) -> None:
    if not x._writable:
        raise ValueError(
            "the array is read-only, as broadcasts, overlapping views, views of read-only memory, "
            "fields that are not aligned, the imaginary part of a real array, a single record and "
            "an unstacked vector's elements are (x[i, ...] is a view that can be written)"
        )
    if x._is_scalar:
        raise TypeError(
            "a result without axes is a value, as NumPy's scalars are, and a write to it would not "
            "reach the array that it came from; x[i, ...] and zeros(()) can be written"
        )


def copy_mode(copy: object) -> bool | None:
    """Return a `copy=` argument as True, False or None."""
    if copy is not None and not isinstance(copy, bool | np.bool_):
        raise TypeError(f"copy must be True, False or None, got {copy!r}")
    return None if copy is None else bool(copy)


def pool_of(x: Array) -> Pool:
    return x._storage.node.pool


def pool_like(like: Array | None) -> Pool | None:
    """Return where a `like=` argument asks for a new array."""
    return pool_of(like) if isinstance(like, Array) else None


def require_same_device(a: Pool, b: Pool) -> None:
    if a.backend is not b.backend:
        raise ExecutionPlacementError(
            f"the operands are on different devices, {a.backend.device} and {b.backend.device}; "
            "move one with to_device"
        )


def better_pool(a: Pool, b: Pool) -> Pool:
    """Return where the result of an operation on arrays from two pools belongs."""
    require_same_device(a, b)
    return b if b is not a and USM_TYPES.index(b.usm_type) < USM_TYPES.index(a.usm_type) else a


def common_pool(arrays: Iterable[Array]) -> Pool:
    """Return where the result of an operation on `arrays` belongs."""
    return reduce(better_pool, map(pool_of, arrays))


def result_type_of(function: str, operands: Sequence[object]) -> DType:
    """Return the dtype in which scalars and at least one array meet, on the arrays' device."""
    arrays = [x for x in operands if isinstance(x, Array)]
    scalars = [x for x in operands if not isinstance(x, Array)]
    for value in scalars:
        if _dtypes.python_scalar(value) is None:
            raise not_an_array(function, value, "clxp arrays or scalars")
    dtypes, kinds = tuple([x.dtype for x in arrays]), tuple(map(_dtypes.scalar_type, scalars))
    return _dtypes.common(dtypes, common_pool(arrays).has_float64, kinds)


def chosen_pool(
    device: DeviceLike | None,
    queue: Queue | None = None,
    usm_type: str | None = None,
    like: Pool | None = None,
) -> Pool:
    """Return the pool that the arguments ask for. What they leave open follows `like`."""
    chosen = None if device is None else Device(device)
    if queue is not None:
        if not isinstance(queue, Queue):
            raise TypeError(f"queue must be a pyopencl queue, got {type(queue).__name__}")
        if chosen not in (None, Device(queue)):
            raise TypeError(f"device={chosen} and queue={Device(queue)} conflict; give only one")
        chosen = Device(queue)
    if usm_type is None:
        usm_type = like.usm_type if like else "device"
    elif usm_type not in USM_TYPES:
        raise ValueError(f"usm_type must be 'device', 'shared' or 'host', got {usm_type!r}")
    if chosen is None:
        chosen = like.backend.device if like else default_device()
    return chosen._backend.pools[usm_type]


def chosen_dtype(dtype: DTypeLike | None, inferred: DType, pool: Pool) -> DType:
    """Return `dtype`, or else `inferred`, as the pool's device holds it."""
    if dtype is None:
        return _dtypes.narrow(inferred, pool.has_float64)
    parsed = _dtypes.canonical(dtype)
    narrowed = _dtypes.narrow(parsed, pool.has_float64)
    # Python's own types name a kind, and leave the precision open.
    if narrowed != parsed and dtype is not float and dtype is not complex:
        raise ValueError(f"{pool.backend.device} does not support {parsed}; use {narrowed}")
    return narrowed


def check_fits(layout: Layout, dtype: DType, pool: Pool) -> None:
    """Refuse what could never be stored, before it is deferred or made on the host."""
    nbytes, memory = layout.size * dtype.itemsize, pool.backend.limits.memory_bytes
    if nbytes > memory:
        raise MemoryError(
            f"shape {layout.shape} of {dtype} takes {nbytes:,} bytes, "
            f"and {pool.backend.device} has {memory:,}"
        )


def chosen_layout(shape: Shape, order: str, like: Layout | None = None) -> Layout:
    """Return the dense layout that `order` names. "A" and "K" need an array to follow."""
    valid = ("C", "F") if like is None else ("C", "F", "A", "K")
    letter = order.upper() if isinstance(order, str) else order
    if letter not in valid:
        raise ValueError(f"order must be one of {', '.join(map(repr, valid))}, got {order!r}")
    c_order = range(len(shape))
    if like is not None and letter == "K":
        return dense(shape, like.order())
    if like is not None and letter == "A" and not like.is_contiguous(c_order):
        letter = "F" if like.is_contiguous(c_order[::-1]) else "C"
    return dense(shape, c_order[::-1] if letter == "F" else c_order)
