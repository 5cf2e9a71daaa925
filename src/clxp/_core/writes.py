"""Every change to a storage's values goes through here.

A write gives the storage a new node, and the planner decides where that one's elements go. Only
memory that others can see, and writes at computed places, are changed at the call.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from clxp._codegen.operations import COPY, Loop, Update
from clxp._core.aliases import claim, has_aliases, may_share_memory, publish
from clxp._core.evaluate import evaluate
from clxp._core.exports import end_expired_leases, lent_to_device
from clxp._core.graph import (
    Node,
    Source,
    Storage,
    View,
    dependants,
    node_of,
    part_of,
    pending_node,
    replace,
    taken_apart,
)
from clxp._core.retention import release_retained
from clxp._core.storage import defer, look_at_window
from clxp._layout import Layout, broadcast, dense, may_overlap, same_elements
from clxp._planner import policy
from clxp._planner.signature import (
    IN_STEP,
    SCALAR,
    NodeType,
    Part,
    Reading,
    Signature,
    Walk,
    signature_of,
    type_and_layout,
)
from clxp._runtime.backend import cached_per_device
from clxp._runtime.lock import LOCK, locked


def _outweigh(readers: list[Node], node: Node) -> bool:
    """Tell whether storing `readers` would move at least as many bytes as copying `node`."""
    if not readers or node.exports or has_aliases(node):
        return False
    return sum(r.nbytes + policy.LAUNCH_BYTES for r in readers) >= node.nbytes + policy.LAUNCH_BYTES


def writable_node(storage: Storage) -> Node:
    """Return the storage's node, stored, and read by no pending node.

    Once the write is queued, the caller must `publish` it.
    """
    node = storage.node
    evaluate(node)
    readers = dependants(node)
    if _outweigh(readers, node):
        copy = pending_node(COPY.loops[node.dtype], (node,), node.layout, node.pool)
        evaluate(copy)
        replace(storage, copy)
        return copy
    evaluate(*readers)
    if node.alias_set:
        claim(node)
    return node


def _run_write(node: Node, targets: Sequence[Node]) -> None:
    try:
        evaluate(node)
        for target in targets:
            publish(target)
    except BaseException:
        for target in targets:
            publish(target)  # An interrupt may have come after the launch.
        raise


@cached_per_device(4096)
def _updating(base: NodeType, region: Walk, value: Part | None, in_place: bool) -> Signature:
    """Return the signature of a write of part of a node, or of a scalar if `value` is None."""
    reading = SCALAR
    if value is not None:
        reading = Reading(True, broadcast(type_and_layout(value)[1], region[0])[:2])
    operation, place = Update(base.dtype, in_place), Reading(False, region)
    return signature_of(operation, base.layout, base.pool, IN_STEP, place, reading)


def _updated(old: Node, layout: Layout, value: Any, in_place: bool) -> Node:
    """Return `old` with a scalar or a `View` written through `layout`."""
    is_view = type(value) is View
    part = part_of(*value) if is_view else None
    signature = old.pool.cached[_updating](old.type, layout[:2], part, in_place)
    if is_view:
        return node_of(signature, (old, value.node), (0, layout.offset, value.layout.offset))
    return node_of(signature, (old,), (0, layout.offset, value))


def _value_of(old: Node, layout: Layout, loop: Loop, inputs: Sequence[Source]) -> Any:
    """Return what is written through `layout`, as a scalar or a view of another node than `old`."""
    if loop.op is COPY:
        if not isinstance(given := inputs[0], tuple):
            return given
        if not may_share_memory(given[0].node, old):
            return View(given[0].node, given[1])
    node = pending_node(loop, inputs, dense(layout.shape, layout.order()), old.pool)
    return View(node, node.layout)


def write(storage: Storage, layout: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    """Set part of a storage to `loop` of `inputs`, as if they were read in full beforehand."""
    storage, size = storage.aliased(), layout.size
    backend = storage.node.pool.backend
    if len(backend.window) >= backend.due or backend.is_ahead:
        look_at_window(backend)  # If this fails, the write has not happened.
    with LOCK:
        old = storage.node
        if old.alias_set and not (old.exports or has_aliases(old)):
            claim(old)  # The storage is an ordinary one again.
        is_seen: object = old.exports or old.alias_set or not backend.defers
        for source in inputs:
            is_seen = is_seen or (type(source) is tuple and source[0].node.exports)
        if not size:
            # Shapes that do not broadcast are an error even without elements.
            taken_apart(loop, inputs, Layout(layout.shape, layout.strides), old.pool)
        elif is_seen:
            del old
            _write_now(storage, layout, loop, inputs)
        else:
            if size == old.layout.size and layout.is_dense():
                new = pending_node(loop, inputs, Layout(layout.shape, layout.strides), old.pool)
            else:
                new = _updated(old, layout, _value_of(old, layout, loop, inputs), in_place=False)
            storage.writes += 1
            replace(storage, new)


def _write_now(storage: Storage, layout: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    end_expired_leases()
    read = [source[0].node for source in inputs if isinstance(source, tuple)]
    with lent_to_device([storage.node, *read], written=[storage.node]):
        old = writable_node(storage)
        value = _value_of(old, layout, loop, inputs)
        new = _updated(old, layout, value, in_place=True)
        # To the planner, two nodes are two buffers.
        if any(node is not old and may_share_memory(node, old) for node in read):
            evaluate(value.node)
        del value
        storage.writes += 1
        _run_write(new, (old,))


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
        _run_write(node, targets)


def write_windowed(storage: Storage, window: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    """Run an operation that writes anywhere through one window, its first operand."""
    write_windows([(storage, window)], loop, inputs)
