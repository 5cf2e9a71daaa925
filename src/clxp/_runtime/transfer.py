"""Copies between host and device memory."""

from __future__ import annotations

import threading
from collections import deque
from typing import TYPE_CHECKING, Final, TypeAlias

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from clxp._runtime import counters

if TYPE_CHECKING:
    from clxp._runtime.memory import Buffer

Bytes: TypeAlias = NDArray[np.uint8]

# Up to this size an upload is copied aside and queued, so that it does not wait for the device.
_QUEUED_BYTES: Final = 1 << 16
_QUEUED_COPIES: Final = 256
# From this size a discrete device is reached through pinned memory, one chunk at a time.
_STAGED_BYTES: Final = 1 << 20
_CHUNK_BYTES: Final = 1 << 23


class Transfers:
    """Moves bytes on one queue. The host's memory is free for reuse when a call returns."""

    def __init__(self, queue: cl.CommandQueue, *, staged: bool) -> None:
        self._queue = queue
        self._staged = staged
        self._staging: list[Bytes] = []
        self._staging_lock = threading.Lock()
        # Each event keeps its host copy alive, and waits for it when dropped.
        self._queued: deque[cl.Event] = deque(maxlen=_QUEUED_COPIES)

    def upload(self, buffer: Buffer, source: Bytes, offset: int = 0) -> None:
        counters.count("bytes_to_device", source.size)
        if source.size <= _QUEUED_BYTES:
            self._queued.append(self._write(buffer, source.copy(), offset))
        elif self._staged and source.size >= _STAGED_BYTES:
            with self._staging_lock:
                self._upload_staged(buffer, source, offset)
        else:
            self._write(buffer, source, offset).wait()

    def download(self, target: Bytes, buffer: Buffer, offset: int = 0) -> None:
        counters.count("bytes_to_host", target.size)
        if self._staged and target.size >= _STAGED_BYTES:
            with self._staging_lock:
                self._download_staged(target, buffer, offset)
        else:
            cl.enqueue_copy(self._queue, target, buffer, src_offset=offset)

    def _write(self, buffer: Buffer, source: Bytes, offset: int) -> cl.Event:
        return cl.enqueue_copy(self._queue, buffer, source, dst_offset=offset, is_blocking=False)

    def _chunks(self, host: Bytes) -> list[tuple[int, Bytes, Bytes]]:
        """Split `host`, and pair each part with one of two pinned areas in turn."""
        while len(self._staging) < 2:
            flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
            pinned = cl.Buffer(self._queue.context, flags, _CHUNK_BYTES)
            access = cl.map_flags.READ | cl.map_flags.WRITE
            area, _ = cl.enqueue_map_buffer(
                self._queue, pinned, access, 0, (_CHUNK_BYTES,), np.uint8
            )
            self._staging.append(area)
        chunks = []
        for turn, start in enumerate(range(0, host.size, _CHUNK_BYTES)):
            part = host[start : start + _CHUNK_BYTES]
            chunks.append((start, part, self._staging[turn % 2][: part.size]))
        return chunks

    def _upload_staged(self, buffer: Buffer, source: Bytes, offset: int) -> None:
        moving: deque[cl.Event] = deque()
        for start, part, area in self._chunks(source):
            if len(moving) == 2:
                moving.popleft().wait()
            area[:] = part
            moving.append(self._write(buffer, area, offset + start))
            self._queue.flush()
        moving[-1].wait()

    def _download_staged(self, target: Bytes, buffer: Buffer, offset: int) -> None:
        def collect() -> None:
            event, part, area = moving.popleft()
            event.wait()
            part[:] = area

        moving: deque[tuple[cl.Event, Bytes, Bytes]] = deque()
        for start, part, area in self._chunks(target):
            if len(moving) == 2:
                collect()
            event = cl.enqueue_copy(
                self._queue, area, buffer, src_offset=offset + start, is_blocking=False
            )
            self._queue.flush()
            moving.append((event, part, area))
        while moving:
            collect()
