"""Device memory as the host sees it, handed back and forth around each kernel."""

from __future__ import annotations

import ctypes
import mmap
from typing import Any, Protocol

import numpy as np
import pyopencl as cl

from clxp._runtime.backend import Backend, Pool
from clxp._runtime.memory import Buffer
from clxp._runtime.transfer import Bytes, map_bytes, unmap


class HostView(Protocol):
    """A buffer's bytes at a fixed host address. The host owns them when the view is made."""

    memory: Bytes
    #: Whose queue does the handing over.
    backend: Backend

    def to_device(self) -> None:
        """Let kernels see what the host wrote."""

    def to_host(self, *, written: bool) -> None:
        """Wait for the queue, and let the host see what kernels wrote."""


class Mapping:
    """The buffer's own memory. OpenCL forbids kernels on a mapped buffer, hence the hand-over."""

    def __init__(self, backend: Backend, buffer: Buffer, nbytes: int) -> None:
        self.backend = backend
        self._queue = backend.queue
        self._buffer = buffer
        self._nbytes = nbytes
        self._mapped = self.backend.transfers.map(self._buffer, self._nbytes)
        self._address = self._mapped.ctypes.data
        window: Any = (ctypes.c_ubyte * nbytes).from_address(self._address)
        # An array that outlives the mapping must still point at allocated memory.
        window.buffer = buffer
        self.memory: Bytes = np.frombuffer(window, np.uint8)

    def to_device(self) -> None:
        unmap(self._queue, self._mapped)

    def to_host(self, *, written: bool) -> None:
        self._mapped = self.backend.transfers.map(self._buffer, self._nbytes)
        if self._mapped.ctypes.data != self._address:
            raise RuntimeError("the driver moved memory that is mapped to the host")


class Mirror:
    """A host copy of memory that the host cannot reach."""

    def __init__(self, backend: Backend, buffer: Buffer, nbytes: int) -> None:
        self.backend = backend
        self._buffer = buffer
        self.memory: Bytes = np.empty(nbytes, np.uint8)
        self.to_host(written=True)

    def to_device(self) -> None:
        self.backend.transfers.upload(self._buffer, self.memory)

    def to_host(self, *, written: bool) -> None:
        if written:
            self.backend.transfers.download(self.memory, self._buffer)
        else:
            self.backend.finish()


class Adopted:
    """The host's own memory, which a CPU device uses in place.

    A driver may still work on a copy, say if the memory is misaligned. Mapping and unmapping makes
    it catch up, and costs nothing otherwise.
    """

    def __init__(self, backend: Backend, memory: Bytes) -> None:
        self.backend = backend
        self._queue = backend.queue
        self.memory = memory
        if memory.size > (most := backend.limits.buffer_bytes):
            raise ValueError(
                f"the memory to share spans {memory.size:,} bytes, and a buffer on "
                f"{backend.name} has at most {most:,}"
            )
        access = cl.mem_flags.READ_WRITE if memory.flags.writeable else cl.mem_flags.READ_ONLY
        self.buffer = cl.Buffer(backend.context, access | cl.mem_flags.USE_HOST_PTR, hostbuf=memory)

    def _touch(self, access: int) -> None:
        unmap(self._queue, self.backend.transfers.map(self.buffer, self.memory.size, access))

    def to_device(self) -> None:
        self._touch(cl.map_flags.WRITE_INVALIDATE_REGION)

    def to_host(self, *, written: bool) -> None:
        if written:
            self._touch(cl.map_flags.READ)
        self._queue.finish()


class Unmapped:
    """A buffer that other OpenCL code uses. The host sees none of its bytes, and only waits."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.memory: Bytes = np.empty(0, np.uint8)

    def to_device(self) -> None:
        pass

    def to_host(self, *, written: bool) -> None:
        self.backend.finish()


def maps_in_place(pool: Pool) -> bool:
    """Tell whether a mapping is the buffer's own memory, at an address that lasts as long."""
    if pool.maps_in_place is None:
        queue, buffer = pool.backend.transfers.mapping_queue, pool.scratch(mmap.PAGESIZE)
        memory = map_bytes(queue, buffer, mmap.PAGESIZE)
        memory[0] = 0
        try:
            cl.enqueue_copy(queue, buffer, np.ones(1, np.uint8))
            queue.finish()
            in_place = bool(memory[0])
        except cl.LogicError:  # A driver may refuse to write to a buffer that is mapped.
            in_place = False
        address = memory.ctypes.data
        unmap(queue, memory)
        queue.finish()
        # A driver may map the buffer's own pages anew each time. If it has given their address
        # back to the system, other memory takes that now, and the next mapping lies elsewhere.
        with mmap.mmap(-1, mmap.PAGESIZE):
            memory = map_bytes(queue, buffer, mmap.PAGESIZE)
        in_place &= memory.ctypes.data == address
        unmap(queue, memory)
        queue.finish()
        pool.maps_in_place = in_place
    return pool.maps_in_place


def view_from_host(pool: Pool, buffer: Buffer, nbytes: int) -> HostView:
    """Return a view whose memory is valid for as long as an array refers to it.

    A driver that maps a copy frees it at each hand-over, so there the copy is made here instead.
    """
    in_place = pool.host_visible and maps_in_place(pool)
    return (Mapping if in_place else Mirror)(pool.backend, buffer, nbytes)
