"""`asarray`: from anything to an array."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.byte_views import Region
from clxp._conversion.host_data import host_array, packed
from clxp._conversion.nested import Nested, is_sequence, read_nested
from clxp._conversion.sharing import from_pyopencl, shared_with
from clxp._conversion.to_numpy import asnumpy
from clxp._core.arguments import (
    KeptOrder,
    UsmType,
    check_fits,
    chosen_dtype,
    chosen_layout,
    chosen_pool,
    common_pool,
    copy_mode,
    pool_of,
    require_same_device,
)
from clxp._core.array import Array, as_array, wrap
from clxp._core.exports import adopt
from clxp._core.results import assembled, constant, copy_of
from clxp._core.storage import upload
from clxp._dtypes import DType, DTypeLike
from clxp._layout import Layout, check_shape, dense
from clxp._runtime.backend import Pool
from clxp._runtime.device import DeviceLike, Queue
from clxp._runtime.pyopencl_arrays import is_pyopencl_array

__all__ = ["asarray"]


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: KeptOrder | None = "K",
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    like: Array | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return `a` as an array: a scalar, a nested sequence, a buffer, or another array.

    Host memory is copied unless `copy=False`, which needs a CPU device. The array then shares that
    memory, so no operation on it is deferred. A pyopencl array is shared in the same way, on any
    device, unless `copy=True`. A clxp array is shared with another queue on its context and device.
    """
    obj, order, no_copy = a, order or "K", copy_mode(copy) is False
    if isinstance(like, Array) and device is None and queue is None:
        device, usm_type = like.device, usm_type or like.usm_type  # type: ignore[assignment]
    if not isinstance(obj, Array) and is_pyopencl_array(obj):
        place = None if device is None and queue is None else chosen_pool(device, queue)
        obj = from_pyopencl(obj, place, no_copy=no_copy)
    elif hasattr(type(obj), "_on_device"):
        obj = obj._on_device()
    if isinstance(obj, Array):
        # As in NumPy, the array of a scalar is a new one.
        copy, obj = copy or (obj._is_scalar and not no_copy), as_array(obj)
        pool = chosen_pool(device, queue, usm_type, pool_of(obj))
        wanted = chosen_dtype(dtype, obj.dtype, pool)
        if order == "K" and pool is pool_of(obj) and not no_copy:
            return copy_of(obj, wanted) if copy or wanted != obj.dtype else obj
        layout = chosen_layout(obj.shape, order, obj._layout)
        change = _change(obj.dtype, wanted, obj._layout, layout, order)
        if pool is not pool_of(obj):
            shared = shared_with(obj, pool)
            if shared is None:
                change = "another device or usm_type"
            else:
                obj = shared
        if change and no_copy:
            raise ValueError(f"asarray cannot give {change} with copy=False")
        return _moved(obj, wanted, layout, pool) if change or copy else obj

    is_number = not isinstance(obj, np.ndarray) and _dtypes.python_scalar(obj) is not None
    if is_number or is_sequence(type(obj)):
        if no_copy:
            raise ValueError(
                f"asarray cannot share the memory of a {type(obj).__name__}: copy=False"
            )
        nested = read_nested(obj, None if dtype is None else _dtypes.canonical(dtype))
        arrays = [piece for piece in nested.pieces if isinstance(piece, Array)]
        near = common_pool(arrays) if arrays and device is None and queue is None else None
        return _from_nested(nested, dtype, order, chosen_pool(device, queue, usm_type, near))

    host = host_array(obj, None if dtype is None else _dtypes.canonical(dtype))
    pool = chosen_pool(device, queue, usm_type)
    wanted = _target_dtype(dtype, [host.dtype], pool)
    own = Layout(check_shape(host.shape), _element_strides(host))
    layout = chosen_layout(host.shape, order, own)
    if no_copy:
        return _shared(host, own, _change(host.dtype, wanted, own, layout, order), pool)
    return _uploaded(host, wanted, layout, pool)


def asarray_in(
    pool: Pool, obj: Any, dtype: DTypeLike | None = None, copy: bool | None = None
) -> Array:
    """Return `asarray(obj)` on the pool's device, and in its kind of memory."""
    usm_type: Any = pool.usm_type
    return asarray(obj, dtype=dtype, device=pool.backend.device, copy=copy, usm_type=usm_type)


def on_device(value: Any, pool: Pool) -> Array:
    """Return host data as an array from `pool`. A clxp array must be on its device already."""
    if not isinstance(value, Array):
        return asarray_in(pool, value)
    require_same_device(pool, pool_of(value))
    return value


def _element_strides(host: NDArray[Any]) -> tuple[int, ...]:
    return tuple([stride // host.itemsize for stride in host.strides])


def _change(dtype: DType, wanted: DType, own: Layout, layout: Layout, order: str) -> str | None:
    """Name what must change, if anything, for an array to have the dtype and order asked for."""
    if dtype != wanted:
        return f"dtype {wanted} from {dtype}"
    if order.upper() in "CF" and not own.is_contiguous(layout.order()):
        return f"order {order!r}"
    return None


def _target_dtype(dtype: DTypeLike | None, found: list[DType], pool: Pool) -> DType:
    if any(own.kind == _dtypes.RECORD for own in found):
        common = _dtypes.promote(tuple(dict.fromkeys(map(_dtypes.canonical, found))))
    elif found:
        common = np.result_type(*set(found))
    else:
        return chosen_dtype(dtype, _dtypes.float64, pool)
    wanted = chosen_dtype(dtype, common if dtype is not None else _dtypes.canonical(common), pool)
    _dtypes.check_cast(common, wanted)
    return wanted


def _uploaded(host: NDArray[Any], dtype: DType, layout: Layout, pool: Pool) -> Array:
    check_fits(layout, dtype, pool)
    return wrap(upload(packed(host.transpose(layout.order()), dtype), layout, pool), layout)


def _moved(x: Array, dtype: DType, layout: Layout, pool: Pool) -> Array:
    if pool.backend is pool_of(x).backend:
        return copy_of(x, dtype, layout, pool)
    _dtypes.check_cast(x.dtype, dtype)
    return _uploaded(asnumpy(x), dtype, layout, pool)


def _shared(host: NDArray[Any], own: Layout, change: str | None, pool: Pool) -> Array:
    if change:
        raise ValueError(f"asarray cannot give {change} with copy=False")
    if not pool.backend.is_cpu:
        raise ValueError(f"{pool.backend.device} cannot use host memory in place: copy=False")
    dtype = _dtypes.canonical(host.dtype)
    if not host.size:
        return constant(0, dtype, dense(host.shape), pool)
    size = host.itemsize
    if host.ctypes.data % (size & -size) or any(stride % size for stride in host.strides):
        raise ValueError("asarray cannot share misaligned memory: copy=False")
    low, high = own.span()
    lowest = host[(*[slice(-1, None) if s < 0 else slice(1) for s in own.strides], None)]
    memory = as_strided(lowest, (high - low + 1,), (host.itemsize,)).view(np.uint8)
    overlaps = Region(dtype, host.shape, host.strides, 0).may_overlap_itself()
    writable = host.flags.writeable and not overlaps
    return wrap(adopt(pool, dtype, memory), own._replace(offset=-low), writable)


def _from_nested(nested: Nested, dtype: DTypeLike | None, order: str, pool: Pool) -> Array:
    shape, pieces = nested
    wanted = _target_dtype(dtype, [piece.dtype for piece in pieces], pool)
    c_layout = dense(shape)
    layout = chosen_layout(shape, order, c_layout)
    check_fits(layout, wanted, pool)
    hosts = [piece.reshape(-1) for piece in pieces if not isinstance(piece, Array)]
    if not c_layout.size:
        return constant(0, wanted, layout, pool)
    if len(hosts) == len(pieces):
        # NumPy leaves the padding of records as it finds it.
        flat = (np.zeros if wanted.names else np.empty)(layout.size, wanted)
        with np.errstate(all="ignore"):
            np.concatenate(hosts, out=flat, casting="unsafe")
        if flat.size == 1 and wanted.kind != _dtypes.RECORD:
            # As a constant it reaches kernels as an argument, and needs no transfer.
            return constant(flat.item(), wanted, layout, pool)
        return _uploaded(flat.reshape(shape), wanted, layout, pool)
    parts, start = [], 0
    for piece in pieces:
        part = dense(piece.shape)
        if not isinstance(piece, Array):
            piece = _uploaded(piece, wanted, part, pool)
        elif pool_of(piece).backend is not pool.backend:
            piece = _moved(piece, wanted, part, pool)
        parts.append((part._replace(offset=start), piece))
        start += part.size
    joined = assembled(wanted, c_layout, pool, parts)
    return joined if layout == c_layout else copy_of(joined, layout=layout)
