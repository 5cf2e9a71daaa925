"""A storage's place among OpenCL events, and the copies that do not block."""

from __future__ import annotations

from clxp._core.aliases import publish
from clxp._core.eager_writes import writable_node
from clxp._core.evaluate import evaluate
from clxp._core.exports import follow_others, store_with_readers
from clxp._core.graph import Storage
from clxp._runtime import ordering
from clxp._runtime.lock import LOCK
from clxp._runtime.ordering import Event
from clxp._runtime.transfer import Bytes


def ready(storage: Storage) -> Event:
    """Queue the work that a storage needs, and return an event that completes after it."""
    with LOCK:
        node = storage.node
        evaluate(node)
        follow_others(node)
        return ordering.marker(node.pool.backend.queue)


def depend_on(storage: Storage, event: Event) -> None:
    """Treat `event` as a write: earlier reads do not wait for it, and later uses do."""
    with LOCK:
        if storage.node.layout.size:
            store_with_readers(storage)
        ordering.submit([event])
        ordering.wait_for(storage.node.pool.backend.queue, [event])
        publish(storage.node)


def start_upload(storage: Storage, position: int, host: Bytes) -> Event:
    """Queue a write of `host` to a storage that is not exported, from element `position` on."""
    with LOCK:
        storage.writes += 1
        node = writable_node(storage)
        assert node.buffer is not None
        offset = position * node.dtype.itemsize
        event = node.pool.backend.transfers.start_copy(node.buffer, offset, host, to_host=False)
        publish(node)
        return event


def start_download(host: Bytes, storage: Storage, position: int) -> Event:
    """Queue a read into `host` of a storage that is not exported, from element `position` on."""
    with LOCK:
        node = storage.node
        evaluate(node)
        assert node.buffer is not None
        offset = position * node.dtype.itemsize
        return node.pool.backend.transfers.start_copy(node.buffer, offset, host, to_host=True)
