"""Lending an array to pyopencl. `asarray` goes the other way."""

from __future__ import annotations

from clxp._core import exports
from clxp._core.arguments import pool_of, require_array
from clxp._core.array import Array
from clxp._runtime import pyopencl_arrays
from clxp._runtime.lock import LOCK
from clxp._runtime.pyopencl_arrays import PyOpenCLArray


def to_pyopencl(x: Array, /) -> PyOpenCLArray:
    """Return a `pyopencl.array.Array` that shares the memory and the queue of `x`.

    While it, one of its views or a sub-buffer lives, no operation on `x` is deferred. pyopencl has
    no read-only arrays, so it gets a copy of one.
    """
    backend = pool_of(require_array("to_pyopencl", x)).backend
    if not x.size:
        return pyopencl_arrays.new_array(backend, shape=x.shape, dtype=x.dtype)
    if not x._writable:
        x = x.copy()
    with LOCK:
        export = exports.export_buffer(x._storage)
        handle, token = export.new_handle()
        exports.end_export_after(token, x._storage, on_host=False, is_in_use=export.is_in_use)
        events = exports.shared_events(x._storage.node)
    offset = x._layout.offset * x.itemsize
    place = {"data": handle, "offset": offset, "strides": x.strides, "events": events}
    return pyopencl_arrays.new_array(backend, shape=x.shape, dtype=x.dtype, **place)
