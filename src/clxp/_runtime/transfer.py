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
from typing import Any, Final, TypeAlias

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from clxp._runtime import counters, ordering
from clxp._runtime.lock import LOCK
from clxp._runtime.retry import Retry, retried

Bytes: TypeAlias = NDArray[np.uint8]

_READ_AND_WRITE: Final = cl.map_flags.READ | cl.map_flags.WRITE

# Up to this size an upload is copied aside and queued, so that it does not wait for the device.
_QUEUED_BYTES: Final = 1 << 16
_QUEUED_COPIES: Final = 256
# A discrete device is reached through pinned memory, one chunk at a time.
_CHUNK_BYTES: Final = 1 << 22
# A CPU's driver is slow to fill new pages, so from this size the host copies, in pieces as large.
_MAPPED_BYTES: Final = 1 << 25
# One thread cannot copy as fast as a bus or memory moves the bytes.
_MOST_THREADS: Final = 8
_THREADED_BYTES: Final = 1 << 24

# Through the public `enqueue_copy`, `float(x[i])` takes a third longer.
_read = cl._cl._enqueue_read_buffer


class Transfers:
    """Moves bytes on one queue. The host's memory is free for reuse when a call returns."""

    def __init__(self, queue: cl.CommandQueue, retry: Retry, *, staged: bool) -> None:
        self.retry = retry
        self._queue = queue
        self._staged = staged
        self._idle_areas: deque[Bytes] = deque()
        #: Pinned memory for single elements, by size. A discrete device answers a third sooner.
        self._idle_slots: defaultdict[int, list[memoryview]] = defaultdict(list)
        #: Each event keeps its host copy alive, and waits for it when dropped.
        self.queued: deque[cl.Event] = deque(maxlen=_QUEUED_COPIES)

    @retried(lambda _, source, *__: f"upload {source.size:,} bytes")
    def upload(self, buffer: cl.Buffer, source: Bytes, offset: int = 0) -> None:
        def start(at: int, host: Bytes) -> cl.Event:
            return cl.enqueue_copy(
                self._queue, buffer, host, dst_offset=offset + at, is_blocking=False
            )

        counters.count("bytes_to_device", source.size)
        if source.size <= _QUEUED_BYTES:
            with LOCK:
                self.queued.append(start(0, source.copy()))
        elif self._staged:
            self._through_pinned(source, start, to_host=False)
        else:
            cl.enqueue_copy(self._queue, buffer, source, dst_offset=offset)

    def download(self, target: Bytes, buffer: cl.Buffer, offset: int = 0) -> None:
        counters.count("bytes_to_host", target.size)
        if self._staged or target.size < _MAPPED_BYTES:
            self._copy_to_host(target, buffer, offset)
            return
        with self.mapped([buffer], [offset + target.size], last_written=False) as maps:
            source = maps[0][offset:]
            _in_pieces(target.size, _MAPPED_BYTES, lambda p: np.copyto(target[p], source[p]))

    @retried(lambda target, *_: f"download {target.size:,} bytes")
    def _copy_to_host(self, target: Bytes, buffer: cl.Buffer, offset: int) -> None:
        def start(at: int, host: Bytes) -> cl.Event:
            return cl.enqueue_copy(
                self._queue, host, buffer, src_offset=offset + at, is_blocking=False
            )

        if self._staged:
            self._through_pinned(target, start, to_host=True)
        else:
            cl.enqueue_copy(self._queue, target, buffer, src_offset=offset)

    @retried(lambda _, __, size: f"download {size} bytes")
    def start_read(
        self, buffer: cl.Buffer, position: int, size: int
    ) -> tuple[cl.Event, memoryview]:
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

    @retried(lambda _, __, host: f"copy {host.size:,} bytes")
    def start_copy(self, buffer: cl.Buffer, offset: int, host: Bytes, *, to_host: bool) -> cl.Event:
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

    @retried(lambda _, nbytes, *__: f"map {nbytes:,} bytes")
    def map(
        self, buffer: cl.Buffer, nbytes: int, access: int = _READ_AND_WRITE, *, wait: bool = True
    ) -> Bytes:
        """Call `map_bytes` on this queue."""
        return map_bytes(self._queue, buffer, nbytes, access, wait=wait)

    @contextmanager
    def mapped(
        self, buffers: Sequence[cl.Buffer], sizes: Sequence[int], *, last_written: bool
    ) -> Iterator[list[Bytes]]:
        """Map buffers for reading, or the last for writing, with one wait for all of them."""
        memory: list[Bytes] = []
        try:
            for number, (buffer, size) in enumerate(zip(buffers, sizes, strict=True), 1):
                last = number == len(buffers)
                access = _READ_AND_WRITE if last and last_written else cl.map_flags.READ
                memory.append(self.map(buffer, size, access, wait=last))
                if not (last and last_written):
                    memory[-1].flags.writeable = False
            yield memory
        finally:
            for own in memory:
                unmap(self._queue, own)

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

    def _through_pinned(
        self, host: Bytes, start: Callable[[int, Bytes], cl.Event], *, to_host: bool
    ) -> None:
        """Move `host` chunk by chunk. `start` queues the copy of pinned memory at a position.

        NVIDIA's driver crashes, or hangs at exit, if one thread makes a blocking copy of ordinary
        memory while another queues commands. So a copy is queued under the lock, and waited for
        without it.
        """
        # The threads of a caller that holds the lock need only keep out of each other's way.
        lock: Any = threading.Lock() if LOCK.is_owned() else LOCK

        def move(piece: slice) -> None:
            part = host[piece]
            with lock:
                area = self._idle_areas.pop() if self._idle_areas else self.pinned(_CHUNK_BYTES)
            used = area[: part.size]
            if not to_host:
                used[:] = part
            with lock:
                event = start(piece.start, used)
            event.wait()
            if to_host:
                part[:] = used
            # After an error the area is dropped instead, since its copy may still be queued.
            self._idle_areas.append(area)

        _in_pieces(host.size, _CHUNK_BYTES, move)


def _in_pieces(size: int, piece: int, work: Callable[[slice], None]) -> None:
    pieces = [slice(start, start + piece) for start in range(0, size, piece)]
    if size < _THREADED_BYTES:
        list(map(work, pieces))
        return
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as threads:
        try:
            done = threads.map(work, pieces)
        except RuntimeError:  # No thread starts once the interpreter is exiting.
            done = map(work, pieces)
        list(done)


def map_bytes(
    queue: cl.CommandQueue,
    buffer: cl.Buffer,
    nbytes: int,
    access: int = _READ_AND_WRITE,
    *,
    wait: bool = True,
) -> Bytes:
    """Map a buffer. The mapping ends with `unmap`, or when the array dies."""
    map_buffer: Any = cl.enqueue_map_buffer
    memory: Bytes = map_buffer(queue, buffer, access, 0, (nbytes,), np.uint8, is_blocking=wait)[0]
    return memory


def unmap(queue: cl.CommandQueue, memory: Bytes) -> None:
    mapping: Any = memory.base
    mapping.release(queue)
