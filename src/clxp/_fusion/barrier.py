"""The write barrier: every change to a storage's values goes through here."""

from __future__ import annotations

from collections.abc import Sequence

from clxp._fusion import policy
from clxp._fusion.evaluate import evaluate, last_job
from clxp._fusion.exposure import lent_to_device
from clxp._fusion.graph import (
    Node,
    Operand,
    Storage,
    View,
    dependants,
    pending_node,
    replace,
    sources,
)
from clxp._fusion.storage import Source, cut_to_size, defer, operands_for, settle
from clxp._kernels.operations import COPY, Loop
from clxp._layout import Layout, dense
from clxp._runtime.backend import LOCK


def _outweigh(readers: list[Node], node: Node) -> bool:
    """Tell whether storing `readers` would move at least as many bytes as copying `node`."""
    if not readers or node.exposure:
        return False
    return sum(r.nbytes + policy.LAUNCH_BYTES for r in readers) >= node.nbytes + policy.LAUNCH_BYTES


def writable_node(storage: Storage, source: Node | None = None) -> Node:
    """Return the storage's node, stored, and read by no pending node but `source`."""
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
    return node


def _set_to_constant(storage: Storage, layout: Layout, loop: Loop, value: Source) -> bool:
    """Write one element without planning a kernel, if its value is known. Loops do this often."""
    dtype = storage.node.dtype
    if loop is not COPY.loops[dtype] or storage.node.exposure:
        return False
    known: Operand | Source = value
    if isinstance(value, tuple):
        node = value[0].node
        if node.operation is not loop or value[1].shape:
            return False
        known = node.operands[0]
    if isinstance(known, Node | tuple):
        return False
    storage.writes += 1
    target = writable_node(storage)
    assert target.buffer is not None
    target.pool.backend.set_element(target.buffer, layout.offset, dtype.type(known).tobytes())
    return True


def write(storage: Storage, layout: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    """Set part of a storage to `loop` of `inputs`, as if they were read in full beforehand."""
    placed = Layout(layout.shape, layout.strides)
    with LOCK:
        old = storage.node
        if layout.size == 1 < old.layout.size and _set_to_constant(
            storage, layout, loop, inputs[0]
        ):
            return
        operands = operands_for(inputs, placed)
        if not layout.size:
            return
        storage.writes += 1
        source = pending_node(loop, operands, placed, old.pool)
        # A value that replaces all of the old one can take its place without touching it.
        whole = layout.size == old.layout.size and not old.exposure and layout.is_dense()
        if whole and (
            old.operation is not None
            or old.nbytes <= policy.DEFERRED_WRITE_BYTES
            or _outweigh(dependants(old, source), old)
        ):
            settle(source)
            replace(storage, source)
            return

        with lent_to_device([old, *sources(source)], written=old):
            cut_to_size(source)
            target = writable_node(storage, source)
            job = last_job(source)
            if job.would_read_own_writes(target, layout):
                if whole:
                    job.store()
                    replace(storage, source)
                    return
                packed = dense(layout.shape, layout.order())
                views = [View(o, placed) if isinstance(o, Node) else o for o in operands]
                aside = pending_node(loop, tuple(views), packed, old.pool)
                del source, job
                evaluate(aside)
                copy = pending_node(COPY.loops[old.dtype], (View(aside, packed),), placed, old.pool)
                job = last_job(copy)
            job.run_into(target.buffer, layout.offset)
            target.readers.clear()


def _apart_from(target: Storage, source: Source) -> Source:
    """Return `source`, or a copy of it if it may share memory with `target`."""
    if not isinstance(source, tuple) or not (source[0] is target or source[0].node.exposure):
        return source
    node, view = source[0].node, source[1]
    packed = dense(view.shape)
    return defer(COPY.loops[node.dtype], (View(node, view),), packed, node.pool), packed


def write_windowed(storage: Storage, window: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    """Run an operation that writes through `window`, as if `inputs` were read in full first."""
    layout = dense(window.shape)
    with LOCK:
        storage.writes += 1
        inputs = [_apart_from(storage, source) for source in inputs]
        target = writable_node(storage)
        operands = (View(target, window), *operands_for(inputs, layout))
        node = pending_node(loop, operands, layout, target.pool)
        with lent_to_device([target], written=target):
            cut_to_size(node)
            last_job(node).run_into(None, 0)
        target.readers.clear()
