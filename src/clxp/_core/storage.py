"""Making storages, and reading them from the host."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from struct import Struct
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from clxp._codegen.c_types import struct_code
from clxp._codegen.operations import COPY, Loop, Operation, Update
from clxp._core.evaluate import cut_window, evaluate
from clxp._core.exports import (
    LockedLoan,
    end_expired_leases,
    follow_others,
    lent_to_device,
    release_retained,
)
from clxp._core.graph import (
    Node,
    Operand,
    Storage,
    View,
    mark_stored,
    new_storage,
    node_of,
    stored_node,
    taken_apart,
    value_of,
)
from clxp._core.known import ELEMENTS_PER_PLAN
from clxp._dtypes import NUMBERS, REAL, DType
from clxp._layout import Layout, dense
from clxp._planner.signature import SCALAR, Signature
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.lock import LOCK, locked
from clxp._runtime.memory import Buffer

# NumPy takes five times as long to make a Python number of bytes.
_UNPACK: Final = {d: Struct(f"={struct_code(d)}").unpack for d in NUMBERS if d.kind in REAL}
_lock: Final = LOCK


def defer(operation: Operation, operands: Sequence[Operand], layout: Layout, pool: Pool) -> Storage:
    """Return the result of an operation."""
    return defer_signature(*taken_apart(operation, operands, layout, pool))


def defer_signature(
    signature: Signature, sources: tuple[Node, ...], values: tuple[Any, ...]
) -> Storage:
    """Like `defer`, for a caller that has kept the signature. The node keeps `sources`."""
    if _lock.take():
        try:
            storage = _deferred(signature, sources, values)
        finally:
            _lock.release()
    else:
        with _lock:
            storage = _deferred(signature, sources, values)
    window = signature.window
    if len(window.nodes) >= window.limit:
        look_at_window(signature.backend)
    return storage


def _deferred(signature: Signature, sources: tuple[Node, ...], values: tuple[Any, ...]) -> Storage:
    storage = new_storage(node_of(signature, sources, values))
    can_wait = signature.can_wait
    for source in sources:
        can_wait = can_wait and source.exports is None
    if not can_wait:
        _settle(storage.node)
    return storage


def look_at_window(backend: Backend) -> None:
    """Start the device on what is complete, and wait if the host is far ahead of it."""
    window = backend.window
    if backend.is_ahead:
        backend.catch_up()
    with LOCK:
        window.limit = window.due
        if len(window.nodes) >= window.due and not cut_window(backend):
            release_retained()


def _settle(node: Node) -> None:
    """Do a new node's work now, since it may not be deferred."""
    end_expired_leases()
    direct = node.sources
    if node.signature.is_empty:
        mark_stored(node, None, is_kept=False)
    elif not direct and node.layout.size == 1:
        pass  # One constant is no work for a device: the host can read it without a kernel.
    elif not node.pool.backend.defers or True in [bool(source.exports) for source in direct]:
        with lent_to_device(direct):
            evaluate(node)
    release_retained()


@locked
def make_repeatable(storage: Storage) -> None:
    """Store a value now if two kernels that computed it might disagree."""
    nodes, seen = [storage.node], set[Node]()
    for node in nodes:
        if isinstance(node.operation, Loop) and node.operation.op.shows_nan_sign:
            evaluate(storage.node)
            return
        nodes += [source for source in node.sources if source.operation and source not in seen]
        seen.update(node.sources)


def allocate(dtype: DType, layout: Layout, pool: Pool) -> Storage:
    """Return a storage whose values are whatever its memory held."""
    nbytes = layout.size * dtype.itemsize
    if pool.backend.is_ahead:
        pool.backend.catch_up()
    with LOCK:
        release_retained()
        buffer = pool.allocate(nbytes) if nbytes else None
        return new_storage(stored_node(dtype, layout, pool, buffer))


def buffers_of(*storages: Storage) -> AbstractContextManager[list[Buffer]]:
    """Lend the buffers of storages that are not empty, to launch kernels on.

    Those may write only to storages that nothing has read yet.
    """
    return LockedLoan(storages)


def _as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def upload(host: NDArray[Any], layout: Layout, pool: Pool) -> Storage:
    """Return a copy of `host`, whose elements are contiguous and in the order of `layout`."""
    storage = allocate(host.dtype, layout, pool)
    if (buffer := storage.node.buffer) is not None:
        pool.backend.transfers.upload(buffer, _as_bytes(host))
    return storage


def store(storage: Storage) -> None:
    """Evaluate a storage, and do not wait for it."""
    with LOCK:
        evaluate(value_of(storage))


def finish(storage: Storage) -> None:
    """Evaluate a storage and wait for it."""
    with LOCK:
        node = storage.aliased().node
        evaluate(node)
        release_retained()
        follow_others(node)
    node.pool.backend.finish()


def is_constant(node: Node) -> bool:
    """Tell whether a node is one pending element, which is `node.values[0]`."""
    return (
        node.operation is not None
        and node.signature.copies_one
        and node.signature.readings[0] == SCALAR
    )


def _is_read_whole(node: Node, size: int = 1) -> bool:
    """Tell whether the host reads `size` elements from the node's own buffer.

    Otherwise it reads a copy, for which only those elements are computed.
    """
    operation = node.operation
    if operation is None or not (
        isinstance(operation, Loop) or (isinstance(operation, Update) and not len(node.values) % 2)
    ):
        return True
    spared = node.layout.size - size
    return spared <= size or (node.note is not None and spared < ELEMENTS_PER_PLAN)


def _element(storage: Storage, position: int) -> bytearray:
    """Return the bytes of one element. Loops that test a value wait on this."""
    with LOCK:
        node = value_of(storage)
        dtype = node.dtype
        # A pending copy of a scalar or of a stored element needs no kernel.
        if node.operation is not None and node.signature.copies_one:
            if is_constant(node):
                flat = np.zeros(1, dtype)  # NumPy sets a record's fields, and leaves the padding.
                flat[0] = node.values[0]
                return bytearray(flat.tobytes())
            if node.sources and node.sources[0].dtype == dtype and _is_read_whole(node.sources[0]):
                node, position = node.sources[0], node.values[0]
        if node.exports or not _is_read_whole(node):
            view, position = View(node, Layout((), (), position)), 0
            node = defer(COPY.loops[dtype], (view,), dense(()), node.pool).node
        evaluate(node)
        # The element may be read from its origin, which another thread is free to overwrite next.
        transfers = node.pool.backend.transfers
        assert node.buffer is not None
        read = transfers.start_read(node.buffer, position, dtype.itemsize)
        release_retained()
    return transfers.finish_read(read)


def item(storage: Storage, position: int) -> Any:
    """Return one element of a storage as a Python scalar."""
    dtype = storage.node.dtype
    unpack, element = _UNPACK.get(dtype), _element(storage, position)
    return unpack(element)[0] if unpack else np.frombuffer(element, dtype).item()


def download(storage: Storage, layout: Layout) -> NDArray[Any]:
    """Return a host copy of part of a storage, in that part's order of axes."""
    dtype, shape, size = storage.node.dtype, layout.shape, layout.size
    if not size:
        return np.empty(0, dtype).reshape(shape)
    if size == 1:
        return np.ndarray(shape, dtype, _element(storage, layout.offset))
    flat, packed = np.empty(size, dtype), dense(shape, layout.order())
    with LOCK:
        node = value_of(storage)
        if node.exports or not layout.is_dense() or not _is_read_whole(node, size):
            copy = defer(COPY.loops[dtype], (View(node, layout),), packed, node.pool)
            node, layout = copy.node, packed
        evaluate(node)
        release_retained()
        buffer, backend, target = node.buffer, node.pool.backend, _as_bytes(flat)
        assert buffer is not None
    offset = layout.offset * dtype.itemsize
    backend.transfers.download(target, buffer, offset)
    return np.ndarray(shape, dtype, flat, 0, [s * dtype.itemsize for s in packed.strides])
