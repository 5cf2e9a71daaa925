"""Copies between host and device memory."""

from __future__ import annotations

import os
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, TypeAlias

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from clxp._runtime import counters, ordering

if TYPE_CHECKING:
    from clxp._runtime.memory import Buffer

Bytes: TypeAlias = NDArray[np.uint8]

_READ_AND_WRITE: Final = cl.map_flags.READ | cl.map_flags.WRITE

# Up to this size an upload is copied aside and queued, so that it does not wait for the device.
_QUEUED_BYTES: Final = 1 << 16
_QUEUED_COPIES: Final = 256
# From this size a discrete device is reached through pinned memory, one chunk at a time.
_STAGED_BYTES: Final = 1 << 24
_CHUNK_BYTES: Final = 1 << 22
# A CPU's driver is slow to fill new pages, so from this size the host copies, in pieces as large.
_MAPPED_BYTES: Final = 1 << 25
# One thread cannot copy as fast as a bus or memory moves the bytes.
_MOST_THREADS: Final = 8

# `enqueue_copy` takes a microsecond or two to choose this function.
_read = cl._cl._enqueue_read_buffer


class Transfers:
    """Moves bytes on one queue. The host's memory is free for reuse when a call returns."""

    def __init__(self, queue: cl.CommandQueue, *, staged: bool) -> None:
        self._queue = queue
        self._staged = staged
        # NVIDIA's driver can crash when threads wait side by side for copies of ordinary memory.
        # The queue runs them in turn anyway.
        self._one_at_a_time = threading.RLock()
        self._idle_areas: deque[Bytes] = deque()
        #: Pinned memory for single elements, by size. A discrete device answers a third sooner.
        self._idle_slots: defaultdict[int, list[memoryview]] = defaultdict(list)
        #: Each event keeps its host copy alive, and waits for it when dropped.
        self.queued: deque[cl.Event] = deque(maxlen=_QUEUED_COPIES)

    def upload(self, buffer: Buffer, source: Bytes, offset: int = 0) -> None:
        def send(start: int, part: Bytes, area: Bytes) -> None:
            area[:] = part
            cl.enqueue_copy(self._queue, buffer, area, dst_offset=offset + start)

        counters.count("bytes_to_device", source.size)
        if source.size <= _QUEUED_BYTES:
            self.queued.append(
                cl.enqueue_copy(
                    self._queue, buffer, source.copy(), dst_offset=offset, is_blocking=False
                )
            )
        elif self._staged and source.size >= _STAGED_BYTES:
            self._in_chunks(source, send)
        else:
            with self._one_at_a_time:
                cl.enqueue_copy(self._queue, buffer, source, dst_offset=offset)

    def download(self, target: Bytes, buffer: Buffer, offset: int = 0) -> None:
        def fetch(start: int, part: Bytes, area: Bytes) -> None:
            cl.enqueue_copy(self._queue, area, buffer, src_offset=offset + start)
            part[:] = area

        counters.count("bytes_to_host", target.size)
        if self._staged and target.size >= _STAGED_BYTES:
            self._in_chunks(target, fetch)
        elif not self._staged and target.size >= _MAPPED_BYTES:
            with mapped(self._queue, [buffer], [offset + target.size], last_written=False) as maps:
                source = maps[0][offset:]
                _in_threads(target.size, _MAPPED_BYTES, lambda p: np.copyto(target[p], source[p]))
        else:
            with self._one_at_a_time:
                cl.enqueue_copy(self._queue, target, buffer, src_offset=offset)

    def start_read(self, buffer: Buffer, position: int, size: int) -> tuple[cl.Event, memoryview]:
        """Queue the download of one element of `size` bytes, for `finish_read`."""
        if counters.active.get():
            counters.count("bytes_to_host", size)
        try:
            slot = self._idle_slots[size].pop()
        except IndexError:
            slot = self.pinned(size).data
        return _read(self._queue, buffer, slot, position * size, None, False), slot

    def finish_read(self, read: tuple[cl.Event, memoryview]) -> bytearray:
        event, slot = read
        event.wait()
        element = bytearray(slot)
        self._idle_slots[len(element)].append(slot)
        return element

    def start_copy(self, buffer: Buffer, offset: int, host: Bytes, *, to_host: bool) -> cl.Event:
        """Queue a copy that uses `host` itself, and keep both sides alive until it is done."""
        counters.count("bytes_to_host" if to_host else "bytes_to_device", host.size)
        queue = self._queue
        ordering.release_finished()
        if to_host:
            event = cl.enqueue_copy(queue, host, buffer, src_offset=offset, is_blocking=False)
        else:
            event = cl.enqueue_copy(queue, buffer, host, dst_offset=offset, is_blocking=False)
        queue.flush()
        # The event has `host`, and would wait for the copy if the caller dropped it.
        ordering.hold(queue, event, buffer)
        return event

    def pinned(self, nbytes: int) -> Bytes:
        """Return host memory that the device reaches at full speed, as a CPU does all memory."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
        try:
            if nbytes > sys.maxsize:
                raise MemoryError("no address space is that large")
            if not (self._staged and nbytes):
                return np.empty(nbytes, np.uint8)
            buffer = cl.Buffer(self._queue.context, flags, nbytes)
            return map_bytes(self.mapping_queue, buffer, nbytes)
        except (cl.Error, MemoryError) as error:
            raise MemoryError(f"cannot pin {nbytes:,} bytes of host memory: {error}") from None

    @cached_property
    def mapping_queue(self) -> cl.CommandQueue:
        """A queue without kernels, so that mapping new memory waits for none."""
        return cl.CommandQueue(self._queue.context, self._queue.device)

    def _pinned_area(self) -> Bytes:
        try:
            return self._idle_areas.pop()
        except IndexError:
            return self.pinned(_CHUNK_BYTES)

    def _in_chunks(self, host: Bytes, move: Callable[[int, Bytes, Bytes], None]) -> None:
        """Call `move` with each chunk's start, its part of `host`, and pinned memory as large."""

        def work(piece: slice) -> None:
            part, area = host[piece], self._pinned_area()
            try:
                move(piece.start, part, area[: part.size])
            finally:
                self._idle_areas.append(area)

        _in_threads(host.size, _CHUNK_BYTES, work)


def _in_threads(size: int, piece: int, work: Callable[[slice], None]) -> None:
    pieces = [slice(start, start + piece) for start in range(0, size, piece)]
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as threads:
        try:
            done = threads.map(work, pieces)
        except RuntimeError:  # No thread starts once the interpreter is exiting.
            done = map(work, pieces)
        list(done)


def map_bytes(
    queue: cl.CommandQueue, buffer: Buffer, nbytes: int, access: int = _READ_AND_WRITE
) -> Bytes:
    """Map a buffer and wait for it. The mapping ends with `unmap`, or when the array dies."""
    map_buffer: Any = cl.enqueue_map_buffer
    memory: Bytes = map_buffer(queue, buffer, access, 0, (nbytes,), np.uint8)[0]
    return memory


def unmap(queue: cl.CommandQueue, memory: Bytes) -> None:
    mapping: Any = memory.base
    mapping.release(queue)


@contextmanager
def mapped(
    queue: cl.CommandQueue, buffers: Sequence[Buffer], sizes: Sequence[int], *, last_written: bool
) -> Iterator[list[Bytes]]:
    """Map buffers for reading, or the last for writing, with one wait for all of them."""
    map_buffer: Any = cl.enqueue_map_buffer
    memory: list[Bytes] = []
    try:
        for number, (buffer, size) in enumerate(zip(buffers, sizes, strict=True), 1):
            last = number == len(buffers)
            access = _READ_AND_WRITE if last and last_written else cl.map_flags.READ
            own, _ = map_buffer(queue, buffer, access, 0, (size,), np.uint8, is_blocking=last)
            if not (last and last_written):
                own.flags.writeable = False
            memory.append(own)
        yield memory
    finally:
        for own in memory:
            unmap(queue, own)
