"""The write barrier: every change to a storage's values goes through here."""

from __future__ import annotations

from collections.abc import Container, Sequence

from clxp._codegen.operations import COPY, Loop
from clxp._core.aliases import claim, has_aliases, may_share_memory, publish
from clxp._core.evaluate import evaluate, last_job
from clxp._core.exports import lent_to_device
from clxp._core.graph import (
    Node,
    Source,
    Storage,
    View,
    dependants,
    disowned,
    node_of,
    pending_node,
    replace,
    stored_node,
    taken_apart,
)
from clxp._core.job import Job
from clxp._core.retention import release_retained
from clxp._core.storage import cut_to_size, defer, is_constant, settle
from clxp._layout import Layout, broadcast, complement, dense, may_overlap, same_elements
from clxp._planner import policy
from clxp._runtime.lock import LOCK, locked
from clxp._runtime.memory import Buffer


def _outweigh(readers: list[Node], node: Node) -> bool:
    """Tell whether storing `readers` would move at least as many bytes as copying `node`."""
    if not readers or node.exports or has_aliases(node):
        return False
    return sum(r.nbytes + policy.LAUNCH_BYTES for r in readers) >= node.nbytes + policy.LAUNCH_BYTES


def writable_node(storage: Storage, source: Node | None = None) -> Node:
    """Return the storage's node, stored, and read by no pending node but `source`.

    Once the write is queued, the caller must `publish` it.
    """
    node = storage.node
    evaluate(node)
    readers = dependants(node, source)
    if _outweigh(readers, node):
        copy = pending_node(COPY.loops[node.dtype], (node,), node.layout, node.pool)
        evaluate(copy)
        replace(storage, copy)
        return copy
    for reader in readers:
        evaluate(reader)
    if node.alias_set:
        claim(node, source)
    return node


def _set_to_constant(storage: Storage, layout: Layout, loop: Loop, value: Source) -> bool:
    """Write one element without planning a kernel, if its value is known. Loops do this often."""
    dtype = storage.node.dtype
    if loop is not COPY.loops[dtype] or storage.node.exports or dtype.kind == "V":
        return False
    if isinstance(value, tuple):
        node = value[0].node
        if node.operation is not loop or value[1].shape or not is_constant(node):
            return False
        value = node.values[0]
    storage.writes += 1
    target = writable_node(storage)
    assert target.buffer is not None
    element = dtype.type(value).tobytes()
    try:
        is_set = target.pool.backend.set_element(target.buffer, layout.offset, element)
        publish(target)
    except BaseException:
        publish(target)  # An interrupt may have come after the launch.
        raise
    return is_set


def _run_write(job: Job, buffer: Buffer | None, offset: int, targets: Sequence[Node]) -> None:
    try:
        job.run_into(buffer, offset)
        for target in targets:
            target.readers.clear()
            publish(target)
    except BaseException:
        for target in targets:
            publish(target)  # An interrupt may have come after the launch.
        raise


def _write_beside(storage: Storage, layout: Layout, source: Node) -> bool:
    """Write most of a storage into a new buffer and copy the rest, if that spares its readers.

    So `u[1:-1] += f(u)` passes over `u` once, and never stores `f(u)`.
    """
    old = storage.node
    if old.operation is not None or old.nbytes <= policy.DEFERRED_WRITE_BYTES:
        return False
    spared = sum(reader.nbytes for reader in dependants(old, source))
    if not source.nbytes > old.nbytes - source.nbytes < spared - policy.DEFERRED_WRITE_BYTES:
        return False
    if (gaps := complement(layout, old.layout.size)) is None:
        return False
    buffer, copy = old.pool.allocate(old.nbytes), COPY.loops[old.dtype]
    last_job(source).run_into(buffer, layout.offset)
    for gap in gaps:
        rest = pending_node(copy, (View(old, gap),), Layout(gap.shape, gap.strides), old.pool)
        last_job(rest).run_into(buffer, gap.offset)
    replace(storage, stored_node(old.dtype, old.layout, old.pool, buffer))
    return True


def write(storage: Storage, layout: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    """Set part of a storage to `loop` of `inputs`, as if they were read in full beforehand."""
    storage, placed = storage.aliased(), Layout(layout.shape, layout.strides)
    if storage.node.pool.backend.is_ahead:
        storage.node.pool.backend.catch_up()
    with LOCK:
        if disowned:
            release_retained()  # A loop may do nothing but write.
        size = layout.size
        if size == 1 < storage.node.layout.size and _set_to_constant(
            storage, layout, loop, inputs[0]
        ):
            return
        old = storage.node
        # Shapes that do not broadcast are an error even without elements.
        parts = taken_apart(loop, inputs, placed, old.pool)
        if not size:
            return
        storage.writes += 1
        source = node_of(*parts)
        # A value that replaces all of the old one can take its place without touching it.
        private = not (old.exports or has_aliases(old))
        whole = private and size == old.layout.size and layout.is_dense()
        if whole and (
            old.operation is not None
            or old.nbytes <= policy.DEFERRED_WRITE_BYTES
            or _outweigh(dependants(old, source), old)
        ):
            settle(source)
            replace(storage, source)
            return

        with lent_to_device([old, *source.sources], written=[old]):
            cut_to_size(source)
            if private and not whole and _write_beside(storage, layout, source):
                return
            target = writable_node(storage, source)
            job = last_job(source)
            if job.would_read_own_writes(target, layout.offset):
                if whole:
                    job.store()
                    replace(storage, source)
                    return
                packed = dense(layout.shape, layout.order())
                aside = pending_node(loop, inputs, packed, old.pool)
                del source, job
                evaluate(aside)
                copy = pending_node(COPY.loops[old.dtype], (View(aside, packed),), placed, old.pool)
                job = last_job(copy)
            _run_write(job, target.buffer, layout.offset, (target,))


def _value_apart(
    source: Source, windows: Sequence[tuple[Storage, Layout]], in_step: Container[int]
) -> Source:
    """Return `source`, or a copy of it if a write through `windows` could change it too soon."""
    if not isinstance(source, tuple):
        return source
    node, view = source[0].node, source[1]

    def is_safe(number: int, target: Node, window: Layout) -> bool:
        if target is not node or number not in in_step:
            return not may_share_memory(node, target)
        read = broadcast(view, window.shape)
        return same_elements(read, window) or not may_overlap(read, window)

    if all(is_safe(n, storage.node, window) for n, (storage, window) in enumerate(windows)):
        return source
    packed = dense(view.shape)
    return defer(COPY.loops[node.dtype], (View(node, view),), packed, node.pool), packed


def _storage_apart(storage: Storage, windows: Sequence[tuple[Storage, Layout]]) -> Storage:
    """Return `storage`, or a copy of all of it if it may share memory with one of `windows`."""
    node = storage.node
    if any(may_share_memory(node, target.node) for target, _ in windows):
        storage = defer(COPY.loops[node.dtype], (node,), node.layout, node.pool)
    evaluate(storage.node)
    return storage


def write_windows(
    windows: Sequence[tuple[Storage, Layout]],
    loop: Loop,
    inputs: Sequence[Source],
    read_windows: Sequence[tuple[Storage, Layout]] = (),
    in_step: Container[int] = (),
) -> None:
    """Run an operation that writes through `windows`, as if all else were read in full first.

    Its operands are `windows`, then `read_windows`, then `inputs`. All windows have the shape of
    the operation, which is not empty. `in_step` has the numbers of those of `windows` that are
    written only at their own element, so that an input with the same elements needs no copy.
    """
    if (backend := windows[0][0].node.pool.backend).is_ahead:
        backend.catch_up()
    _write_windows(windows, loop, inputs, read_windows, in_step)


@locked
def _write_windows(
    windows: Sequence[tuple[Storage, Layout]],
    loop: Loop,
    inputs: Sequence[Source],
    read_windows: Sequence[tuple[Storage, Layout]],
    in_step: Container[int],
) -> None:
    windows = [(storage.aliased(), window) for storage, window in windows]
    layout = dense(windows[0][1].shape)
    if disowned:
        release_retained()
    read_windows = [(_storage_apart(s, windows), window) for s, window in read_windows]
    inputs = [_value_apart(source, windows, in_step) for source in inputs]
    for storage, _ in windows:
        storage.writes += 1
        writable_node(storage)
    targets = [storage.node for storage, _ in windows]
    views = [View(storage.node, window) for storage, window in (*windows, *read_windows)]
    node = pending_node(loop, (*views, *inputs), layout, targets[0].pool)
    with lent_to_device(node.sources, written=targets):
        cut_to_size(node)
        _run_write(last_job(node), None, 0, targets)


def write_windowed(storage: Storage, window: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    """Run an operation that writes anywhere through one window, its first operand."""
    write_windows([(storage, window)], loop, inputs)
