"""pyopencl's own arrays. Importing their module takes a while, so that waits for the first use."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Final, TypeAlias

import numpy as np
import pyopencl as cl
from typing_extensions import override

from clxp._runtime.backend import Backend, Pool
from clxp._runtime.device import Device, default_device
from clxp._runtime.lock import LOCK
from clxp._runtime.memory import Buffer
from clxp._runtime.ordering import Event
from clxp._runtime.weak_registry import Registry

if TYPE_CHECKING:
    from pyopencl.array import Array

PyOpenCLArray: TypeAlias = "Array"

_by_context: Final[Registry[Device]] = Registry()


class _Token:
    """What a buffer's handle keeps alive, since a handle takes no weak reference itself."""


class Export:
    """One giving of a buffer to other OpenCL code, which may derive further handles from it."""

    def __init__(self, pool: Pool, buffer: Buffer) -> None:
        self._pool = pool
        self._buffer = buffer
        self._is_revealed = False

    def reveal(self) -> int:
        """Return the `cl_mem`, of which only the driver can say from now on who holds it."""
        self._is_revealed = True
        self._pool.guard_sub_buffers(self._buffer)
        return self._buffer.int_ptr

    def new_handle(self) -> tuple[Buffer, object]:
        """Return another handle, and an object that lives as long as it and its sub-buffers."""
        handle: Any = cl.Buffer.from_int_ptr(self._buffer.int_ptr, retain=True)
        handle.__class__ = _Handle  # No constructor of pyopencl's takes an existing buffer.
        handle._export, handle._token = self, _Token()
        return handle, handle._token

    def is_in_use(self) -> bool:
        """Tell whether the driver knows of a mapping or a handle that others may have made."""
        # Asking for the count of every export would take queued commands for handles.
        # It is the only sign of a mapping of pyopencl's, which holds a handle, on some drivers.
        pool, buffer = self._pool, self._buffer
        asks = self._is_revealed or pool.backend.quirks.hides_mappings
        return bool(buffer.map_count) or (asks and pool.is_retained(buffer))


class _Handle(cl.Buffer):
    """A buffer that its sub-buffers keep alive, as they do not on every driver."""

    __slots__ = ()
    _export: Export

    @property
    @override
    def int_ptr(self) -> int:
        return self._export.reveal()

    def _as_parent_of(self, part: Buffer) -> Buffer:
        self._export.reveal()  # The part's `associated_memobject` is a plain handle.
        vars(part)["_clxp_parent"] = self
        return part

    @override
    def get_sub_region(self, origin: int, size: int, flags: int = 0) -> Buffer:
        return self._as_parent_of(super().get_sub_region(origin, size, flags))

    def __getitem__(self, key: slice, /) -> Buffer:
        return self._as_parent_of(super().__getitem__(key))


def origins(buffer: Any) -> list[tuple[int, int]]:
    """Return the `cl_mem` of a buffer and of its parent, each with the buffer's start in it."""
    quiet: Any = super(_Handle, buffer) if isinstance(buffer, _Handle) else buffer
    found = [(quiet.int_ptr, 0)]
    # Intel's runtime gives no handle of a parent whose own handles have all been released.
    with suppress(cl.LogicError):
        if (parent := buffer.associated_memobject) is not None:
            found.append((parent.int_ptr, buffer.offset))
    return found


def is_pyopencl_array(obj: object) -> bool:
    """Tell whether `obj` is a `pyopencl.array.Array`."""
    return isinstance(obj, getattr(sys.modules.get("pyopencl.array"), "Array", ()))


def buffer_of(array: PyOpenCLArray) -> Buffer:
    """Return the buffer of an array that is not empty."""
    buffer: Any = array.base_data
    if not isinstance(buffer, cl.MemoryObjectHolder):
        raise TypeError(
            "clxp shares OpenCL buffers, and this pyopencl array is in shared virtual memory; "
            "copy it with clxp.asarray(array.get())"
        )
    if buffer.flags & cl.mem_flags.WRITE_ONLY:
        raise ValueError(
            "OpenCL does not let kernels read this pyopencl array, whose buffer is WRITE_ONLY; "
            "copy it with clxp.asarray(array.get())"
        )
    return buffer  # type: ignore[return-value]


def is_read_only(buffer: Buffer) -> bool:
    """Tell whether kernels may only read a buffer."""
    return bool(buffer.flags & cl.mem_flags.READ_ONLY)


def host_address(buffer: Buffer) -> int:
    """Return where the host's own memory begins, if the buffer was made on that, and else 0."""
    if not buffer.flags & cl.mem_flags.USE_HOST_PTR:
        return 0
    first: Any = buffer.get_host_array((1,), np.dtype(np.uint8))
    return int(first.ctypes.data)


def can_reach(backend: Backend, array: PyOpenCLArray) -> bool:
    """Tell whether a backend's kernels can use an array's memory where it is."""
    same_hardware = array.queue is None or array.queue.device == backend.queue.device
    return backend.context == array.context and same_hardware


def _device_in(context: cl.Context, hardware: cl.Device) -> Device:
    """Return a device on a queue of clxp's own, which the user's context keeps alive."""
    key = context.int_ptr, hardware.int_ptr
    with LOCK:
        device = _by_context.get(key) or Device(cl.CommandQueue(context, hardware))
        _by_context.add(key, device)
    vars(context).setdefault("_clxp_devices", set()).add(device)
    return device


def device_of(array: PyOpenCLArray) -> Device:
    """Return the array's queue as a device or, if it has none that is in order, one like it."""
    queue, context = array.queue, array.context
    assert context is not None
    out_of_order = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    if queue is not None and not queue.properties & out_of_order:
        return Device(queue)
    if can_reach(default_device()._backend, array):
        return default_device()
    return _device_in(context, context.devices[0] if queue is None else queue.device)


def new_array(backend: Backend, **arguments: Any) -> PyOpenCLArray:
    """Return a pyopencl array on a backend's queue."""
    from pyopencl.array import Array

    return Array(backend.device.queue, **arguments)


def check_event(backend: Backend, event: object) -> Event:
    """Return `event` if the backend's queue can wait for it."""
    if not isinstance(event, cl.Event):
        raise TypeError(f"add_event needs a pyopencl event, got {type(event).__name__}")
    if event.get_info(cl.event_info.CONTEXT) != backend.context:
        raise ValueError(f"the event belongs to another context than that of {backend.device}")
    return event
