"""Views of memory that another queue has, or an array of pyopencl's."""

from __future__ import annotations

from clxp import _dtypes
from clxp._conversion.byte_views import Region, can_view, gathered, native, viewed
from clxp._core import exports
from clxp._core.aliases import alias, buffer_bytes
from clxp._core.arguments import chosen_dtype, pool_of
from clxp._core.array import Array, wrap
from clxp._core.results import uninitialised
from clxp._layout import as_shape, dense
from clxp._runtime import pyopencl_arrays
from clxp._runtime.backend import Pool
from clxp._runtime.lock import LOCK
from clxp._runtime.pyopencl_arrays import PyOpenCLArray


def shared_with(x: Array, pool: Pool) -> Array | None:
    """Return a view of `x` on the pool's queue, if that queue can use its memory and dtype."""
    own, other = pool_of(x), pool.backend
    if (
        own.usm_type != pool.usm_type
        or own.backend.context != other.context
        or own.backend.queue.device != other.queue.device
        or _dtypes.narrow(x.dtype, pool.has_float64) != x.dtype
    ):
        return None
    if not x.size:
        return uninitialised(x.dtype, dense(x.shape), pool)
    with LOCK:
        return wrap(alias(x._storage.aliased().node, x.dtype, pool), x._layout, x._writable)


def from_pyopencl(obj: PyOpenCLArray, pool: Pool | None, *, no_copy: bool = False) -> Array:
    """Return a view of a pyopencl array: on the queue of `pool` if that can be, else on its own.

    Elements that do not lie at multiples of their size are copied, unless `no_copy`.
    """
    if pool is not None and not pyopencl_arrays.can_reach(pool.backend, obj):
        pool = None
    backend = pyopencl_arrays.device_of(obj)._backend if pool is None else pool.backend
    pool = backend.pools["device"]
    dtype = chosen_dtype(native(obj.dtype), obj.dtype, pool)
    region = Region(dtype, as_shape(obj.shape), tuple(map(int, obj.strides)), int(obj.offset))
    if 0 in region.shape:
        return uninitialised(dtype, dense(region.shape), pool)
    buffer = pyopencl_arrays.buffer_of(obj)
    with LOCK:
        node, start = exports.node_on(buffer) or (exports.adopt_buffer(pool, buffer).node, 0)
        (low, high), total = region.span(), min(buffer.size, buffer_bytes(node) - start)
        if low < 0 or high > total:
            raise ValueError(
                f"the pyopencl array reaches bytes {low} to {high} of a buffer that has {total}"
            )
        region = region._replace(offset=region.offset + start)
        exports.watch(node, obj.queue, obj.events)
        pool = backend.pools[node.pool.usm_type]
        if can_view(node, region):
            writable = not (pyopencl_arrays.is_read_only(buffer) or region.may_overlap_itself())
            return viewed(node, region, pool, writable)
        if no_copy:
            raise ValueError("asarray cannot share misaligned memory: copy=False")
        return gathered(node, region, pool)
