"""Sharing memory between queues, and with pyopencl's arrays."""

from __future__ import annotations

from clxp import _dtypes
from clxp._arguments import chosen_dtype, pool_of, require_array
from clxp._array import Array, wrap
from clxp._byte_views import Region, can_view, gathered, native, viewed
from clxp._fusion import exposure
from clxp._fusion.siblings import buffer_bytes, sibling
from clxp._layout import as_shape, dense
from clxp._results import uninitialised
from clxp._runtime import foreign
from clxp._runtime.foreign import PyOpenCLArray
from clxp._runtime.lock import LOCK
from clxp._runtime.memory import Pool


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
        return wrap(sibling(x._storage.aliased().node, x.dtype, pool), x._layout, x._writable)


def from_pyopencl(obj: PyOpenCLArray, pool: Pool | None, *, no_copy: bool = False) -> Array:
    """Return a view of a pyopencl array: on the queue of `pool` if that can be, else on its own.

    Elements that do not lie at multiples of their size are copied, unless `no_copy`.
    """
    if pool is not None and not foreign.can_reach(pool.backend, obj):
        pool = None
    backend = foreign.device_of(obj)._backend if pool is None else pool.backend
    pool = backend.pools["device"]
    dtype = chosen_dtype(native(obj.dtype), obj.dtype, pool)
    region = Region(dtype, as_shape(obj.shape), tuple(map(int, obj.strides)), int(obj.offset))
    if 0 in region.shape:
        return uninitialised(dtype, dense(region.shape), pool)
    buffer = foreign.buffer_of(obj)
    with LOCK:
        node, start = exposure.node_on(buffer) or (exposure.adopt_buffer(pool, buffer).node, 0)
        (low, high), total = region.span(), min(buffer.size, buffer_bytes(node) - start)
        if low < 0 or high > total:
            raise ValueError(
                f"the pyopencl array reaches bytes {low} to {high} of a buffer that has {total}"
            )
        region = region._replace(offset=region.offset + start)
        exposure.watch(node, obj.queue, obj.events)
        pool = backend.pools[node.pool.usm_type]
        if can_view(node, region):
            writable = not (foreign.is_read_only(buffer) or region.may_overlap_itself())
            return viewed(node, region, pool, writable)
        if no_copy:
            raise ValueError("asarray cannot share misaligned memory: copy=False")
        return gathered(node, region, pool)


def to_pyopencl(x: Array, /) -> PyOpenCLArray:
    """Return a `pyopencl.array.Array` that shares the memory and the queue of `x`.

    While it, one of its views or a sub-buffer lives, no operation on `x` is deferred. pyopencl has
    no read-only arrays, so it gets a copy of one.
    """
    backend = pool_of(require_array("to_pyopencl", x)).backend
    if not x.size:
        return foreign.new_array(backend, shape=x.shape, dtype=x.dtype)
    if not x._writable:
        x = x.copy()
    with LOCK:
        export = exposure.expose_buffer(x._storage)
        handle, token = export.new_handle()
        exposure.conceal_after(token, x._storage, on_host=False, is_in_use=export.is_in_use)
        events = exposure.shared_events(x._storage.node)
    offset = x._layout.offset * x.itemsize
    place = {"data": handle, "offset": offset, "strides": x.strides, "events": events}
    return foreign.new_array(backend, shape=x.shape, dtype=x.dtype, **place)
