"""Pinned host memory, and copies that do not block."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._core import events
from clxp._core.arguments import chosen_dtype, chosen_pool, pool_of, require_writable
from clxp._core.array import Array
from clxp._core.exports import end_expired_leases
from clxp._core.results import assign, copy_of, uninitialised
from clxp._dtypes import DTypeLike
from clxp._layout import Layout, ShapeLike, as_shape, dense
from clxp._runtime.device import DeviceLike
from clxp._runtime.lock import LOCK
from clxp._runtime.ordering import Event

__all__ = ["copy_async", "empty_pinned"]


def empty_pinned(
    shape: ShapeLike, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> NDArray[Any]:
    """Return an uninitialised NumPy array in pinned memory, which `device` copies fastest."""
    lengths, pool = as_shape(shape), chosen_pool(device)
    wanted = chosen_dtype(dtype, _dtypes.float64, pool)
    with LOCK:
        memory = pool.backend.transfers.pinned(prod(lengths) * wanted.itemsize)
    return memory.view(wanted).reshape(lengths)


def _sides(target: object, source: object) -> tuple[Array, NDArray[Any]]:
    x, host = (target, source) if isinstance(target, Array) else (source, target)
    if not (isinstance(x, Array) and isinstance(host, np.ndarray)):
        names = [f"{type(side).__module__}.{type(side).__name__}" for side in (target, source)]
        raise TypeError(
            f"copy_async needs one clxp array and one NumPy array, got {' and '.join(names)}"
        )
    if x.dtype != host.dtype:
        raise TypeError(f"copy_async does not cast between {x.dtype} and {host.dtype}")
    if x.shape != host.shape:
        raise ValueError(f"copy_async needs equal shapes, got {x.shape} and {host.shape}")
    if x is target:
        require_writable(x)
    elif not host.flags.writeable:
        raise ValueError("copy_async cannot write to a read-only NumPy array")
    return x, np.asarray(host)


def copy_async(target: Array | NDArray[Any], source: Array | NDArray[Any], /) -> Event:
    """Start a copy between a clxp array and a contiguous NumPy array, and return its event.

    Leave the NumPy array alone until that pyopencl event is complete. The clxp array is free to
    use at once, since later operations are ordered after the copy.
    """
    x, host = _sides(target, source)
    order = Layout(host.shape, host.strides).order()
    ordered = host.transpose(order)
    if not ordered.flags.c_contiguous:
        raise ValueError(f"copy_async needs a NumPy array without gaps, got strides {host.strides}")
    if not x.size:
        return events.ready(x._storage)
    memory, packed = ordered.reshape(-1).view(np.uint8), dense(x.shape, order)
    with LOCK:
        end_expired_leases()
        direct = x._layout.is_contiguous(order) and not x._storage.node.exports
        if x is source:
            x = x if direct else copy_of(x, layout=packed)
            return events.start_download(memory, x._storage, x._layout.offset)
        if direct:
            return events.start_upload(x._storage, x._layout.offset, memory)
        staged = uninitialised(x.dtype, packed, pool_of(x))
        events.start_upload(staged._storage, 0, memory)
        assign(x, staged)
        return events.ready(x._storage)
