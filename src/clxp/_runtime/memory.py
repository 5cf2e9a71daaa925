"""Pools of device memory."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Final, Protocol, TypeAlias, cast

import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool, PooledBuffer

from clxp._runtime import counters, forking, huge_pages, ordering
from clxp._runtime.limits import Limits
from clxp._runtime.nvidia import NvidiaHostPool
from clxp._runtime.quirks import Quirks
from clxp._runtime.retry import DriverError, Retry
from clxp._runtime.transfer import Transfers
from clxp._runtime.weak_registry import Registry

# A pooled buffer is no subclass of this, but pyopencl takes one wherever it takes a buffer.
Buffer: TypeAlias = cl.Buffer

# In order of precedence when operands differ.
USM_TYPES: Final = ("device", "shared", "host")

POOLED_BUFFER: Final = PooledBuffer
#: Its item is replaced whenever a pool may have got a buffer from its driver.
driver_allocations: Final = [object()]

_pools: Final[Registry[Allocator]] = Registry()
#: The handles of buffers that may have sub-buffers of which nothing tells.
_unrecyclable: Final[set[int]] = set()


class _Unpooled:
    """The size of a buffer that no pool has. It lives as long as that buffer's handle."""

    def __init__(self, nbytes: int) -> None:
        self.nbytes = nbytes


class Owner(Protocol):
    """What an allocator needs of its backend."""

    queue: cl.CommandQueue
    context: cl.Context
    name: str
    quirks: Quirks
    is_cpu: bool
    limits: Limits
    transfers: Transfers

    def reclaim(self) -> None: ...

    @property
    def retry(self) -> Retry: ...


class Allocator:
    """Recycles one kind of memory on one queue.

    A buffer returns to the pool as soon as Python drops it, even with kernels still queued on it:
    the queue is in order, so its next user runs after them.
    """

    def __init__(self, backend: Owner, usm_type: str) -> None:
        self.backend = backend
        self.usm_type = usm_type
        #: Whether the host can map this memory without a copy.
        self.host_visible = usm_type != "device" or backend.is_cpu
        #: Whether the driver does so, once `host_view` has tried.
        self.maps_in_place: bool | None = None
        flags = int(cl.mem_flags.READ_WRITE)
        if usm_type != "device":
            flags |= cl.mem_flags.ALLOC_HOST_PTR
        self._flags = flags
        self._own_references = 1
        self._pool: MemoryPool | NvidiaHostPool
        if usm_type != "device" and NvidiaHostPool.serves(backend.queue.device):
            self._pool = NvidiaHostPool(backend.queue)
            self._own_references += 1
        else:
            self._pool = MemoryPool(ImmediateAllocator(backend.queue, flags))
        #: The most bytes that may be in use, or None.
        self.limit: int | None = None
        self._peak = 0
        self._huge_from = huge_pages.FEWEST_BYTES if backend.is_cpu else sys.maxsize
        self._idle_floor = min(1 << 30, backend.limits.memory_bytes // 16)
        self._largest = backend.limits.buffer_bytes
        # A pool rounds sizes up by as much as an eighth, which could pass the largest buffer.
        self._largest_pooled = self._largest * 8 // 9
        if backend.quirks.grants_larger_buffers:
            # Only the hopeless are refused.
            most = backend.limits.memory_bytes if usm_type == "device" else sys.maxsize // 2
            self._largest = self._largest_pooled = most
        self._unpooled: list[weakref.ref[_Unpooled]] = []
        _pools.add(id(self), self)

    def allocate(self, nbytes: int) -> Buffer:
        pool = self._pool
        if nbytes > self._largest_pooled:
            return self._allocate_exactly(nbytes)
        if ordering.dropped or ordering.held:
            ordering.release_finished()
        if self.limit is not None:
            self._make_room(nbytes, self.limit)
        # Idle blocks of sizes that never come back must not pile up.
        if (managed := pool.managed_bytes) > 2 * self._peak + self._idle_floor:
            pool.free_held()
            managed = pool.managed_bytes
        latest, driver_allocations[0] = driver_allocations[0], object()
        try:
            buffer: Buffer = pool.allocate(nbytes)  # type: ignore[assignment]
        except (DriverError, MemoryError) as error:
            buffer = self._retry(error, nbytes, partial(pool.allocate, nbytes))
        in_use = pool.active_bytes
        # A pool that runs out frees what is idle, and may then have as many bytes as before.
        if not (is_new := pool.managed_bytes != managed) and in_use < managed:
            driver_allocations[0] = latest
        if _unrecyclable and (handle := buffer.int_ptr) in _unrecyclable:
            # The driver frees a buffer only after its sub-buffers. The pool frees all or nothing.
            del buffer
            self.free_idle()
            _unrecyclable.discard(handle)
            return self.allocate(nbytes)
        if nbytes >= self._huge_from and is_new:
            huge_pages.advise(self.backend.transfers.mapping_queue, buffer)
        if in_use > self._peak:
            self._peak = in_use
        if counters.active.get():
            counters.count_memory(bytes_in_use())
        return buffer

    def scratch(self, nbytes: int) -> Buffer:
        """Return memory of the pool's kind that counts against no limit and is not recycled."""
        if isinstance(self._pool, NvidiaHostPool):
            return NvidiaHostPool(self.backend.queue).allocate(nbytes)
        return cl.Buffer(self.backend.context, self._flags, nbytes)

    def _allocate_exactly(self, nbytes: int) -> Buffer:
        if nbytes > self._largest:
            raise MemoryError(
                f"cannot allocate {nbytes:,} bytes on {self.backend.name}: its largest buffer "
                f"is {self._largest:,} bytes"
            )
        if self.limit is not None:
            self._make_room(nbytes, self.limit)
        self.free_idle()
        attempt = partial(ImmediateAllocator(self.backend.queue, self._flags), nbytes)
        try:
            buffer: Any = attempt()
        except (DriverError, MemoryError) as error:
            buffer = self._retry(error, nbytes, attempt)
        buffer._clxp_size = size = _Unpooled(nbytes)
        self._unpooled = [*(own for own in self._unpooled if own()), weakref.ref(size)]
        counters.count_memory(bytes_in_use())
        return cast("Buffer", buffer)

    def _retry(self, error: Exception, nbytes: int, attempt: Callable[[], Any]) -> Buffer:
        # Drivers differ in the error that they give for a size that they cannot serve.
        def allocate() -> Buffer:
            try:
                return cast("Buffer", attempt())
            except DriverError as again:
                raise MemoryError(str(again)) from None

        return self.backend.retry(MemoryError(error), f"allocate {nbytes:,} bytes", allocate)

    def is_retained(self, buffer: Buffer) -> bool:
        """Tell whether others hold a buffer. Some drivers count a queued command as a holder."""
        return buffer.reference_count > self._own_references

    def guard_sub_buffers(self, buffer: Buffer) -> None:
        """Keep a buffer from being recycled under sub-buffers that `is_retained` would miss."""
        if not self._counts_sub_buffers:
            _unrecyclable.add(buffer.int_ptr)

    @cached_property
    def _counts_sub_buffers(self) -> bool:
        """OpenCL leaves open whether a sub-buffer adds to its parent's count. Intel's does not."""
        parent = cl.Buffer(self.backend.context, cl.mem_flags.READ_WRITE, 2)
        _part = parent.get_sub_region(0, 1)
        return parent.reference_count > 1

    def _unpooled_bytes(self) -> int:
        return sum(size.nbytes for own in self._unpooled if (size := own()))

    def sizes(self) -> tuple[int, int]:
        """Return the bytes in use, and all bytes that the pool has from the driver."""
        ordering.release_finished()
        if isinstance(self._pool, NvidiaHostPool):
            self._pool.collect()
        unpooled = self._unpooled_bytes()
        return self._pool.active_bytes + unpooled, self._pool.managed_bytes + unpooled

    def free_idle(self) -> None:
        """Give the blocks that nothing uses back to the driver."""
        self.sizes()
        self._pool.free_held()

    def disown(self) -> None:
        """Refuse all further use, in a forked child."""
        forking.never_release(self._pool)
        self._pool = forking.Refusal()  # type: ignore[assignment]

    def _make_room(self, nbytes: int, limit: int) -> None:
        if self._pool.managed_bytes + self._unpooled_bytes() + nbytes <= limit:
            return
        if self.sizes()[0] + nbytes > limit:
            self.backend.reclaim()
        self.free_idle()
        if (in_use := self.sizes()[0]) + nbytes > limit:
            raise MemoryError(
                f"cannot allocate {nbytes:,} bytes on {self.backend.name}, with {in_use:,} bytes "
                f"in use: the limit of its pool of {self.usm_type} memory is {limit:,} bytes"
            )


def exact_bytes_in_use() -> int:
    """Like `bytes_in_use`, once the pools know what has been freed. The caller holds the lock."""
    return sum([pool.sizes()[0] for pool in _pools.values()])


def bytes_in_use() -> int:
    return sum(pool._pool.active_bytes + pool._unpooled_bytes() for pool in _pools.values())
