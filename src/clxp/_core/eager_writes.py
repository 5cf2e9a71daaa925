"""Writes that change memory at the call: at computed places, or where others can see it."""

from __future__ import annotations

from collections.abc import Container, Sequence

from clxp._codegen.operations import COPY, Loop
from clxp._core.aliases import claim, has_aliases, may_share_memory, publish
from clxp._core.evaluate import evaluate
from clxp._core.exports import lent_to_device, release_retained
from clxp._core.graph import (
    Node,
    Source,
    Storage,
    View,
    dependants,
    pending_node,
    replace,
)
from clxp._core.storage import defer
from clxp._layout import Layout, broadcast, dense, may_overlap, same_elements
from clxp._planner import policy
from clxp._runtime.lock import locked


def writable_node(storage: Storage) -> Node:
    """Return the storage's node, stored, and read by no pending node.

    Once the write is queued, the caller must `publish` it.
    """
    node = storage.node
    evaluate(node)
    readers = dependants(node)
    may_move = readers and not node.exports and not has_aliases(node)
    if may_move and not policy.is_cheaper_than_copy([r.nbytes for r in readers], node.nbytes):
        copy = pending_node(COPY.loops[node.dtype], (node,), node.layout, node.pool)
        evaluate(copy)
        replace(storage, copy)
        return copy
    evaluate(*readers)
    if node.alias_set:
        claim(node)
    return node


def run_write(node: Node, targets: Sequence[Node]) -> None:
    try:
        evaluate(node)
        for target in targets:
            publish(target)
    except BaseException:
        for target in targets:
            publish(target)  # An interrupt may have come after the launch.
        raise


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
        run_write(node, targets)


def write_windowed(storage: Storage, window: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    """Run an operation that writes anywhere through one window, its first operand."""
    write_windows([(storage, window)], loop, inputs)
