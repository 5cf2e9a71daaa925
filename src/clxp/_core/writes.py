"""Writes through a view.

A write gives the storage a new node, and the planner decides where that one's elements go. Only
memory that others can see is changed at the call.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from clxp import _dtypes
from clxp._codegen.operations import COPY, Loop, Update
from clxp._core.aliases import claim, has_aliases, may_share_memory
from clxp._core.eager_writes import run_write, writable_node
from clxp._core.evaluate import evaluate
from clxp._core.exports import end_expired_leases, lent_to_device
from clxp._core.graph import (
    Node,
    Source,
    Storage,
    node_of,
    pending_node,
    replace,
    taken_apart,
    value_of,
)
from clxp._core.storage import look_at_window
from clxp._layout import Layout, broadcast, dense
from clxp._planner.signature import (
    IN_STEP,
    SCALAR,
    Part,
    Reading,
    Signature,
    part_of,
    reading_of,
    signature_of,
)
from clxp._runtime.lock import LOCK


class _Writing:
    """What a write's two parts decide. A scalar is its type, or None if it fits."""

    __slots__ = ("aside", "convert", "is_whole", "signature")

    def __init__(self, target: Part, value: Part | type | None, in_place: bool) -> None:
        base, region = target.type, target.layout
        #: A value that replaces all of the old one can take its place without touching it.
        self.is_whole = not in_place and region.size == base.layout.size and region.is_dense()
        #: What converts a scalar, or else what copies a view of the base, so that it can be stored.
        self.convert: Any = None
        self.aside: Any = None
        copy, reading = COPY.loops[base.dtype], SCALAR
        if not isinstance(value, Part):
            self.convert = value and _dtypes.scalar_converter(value, base.dtype)
        elif self.is_whole:
            reading = reading_of(value, region)
        else:
            reading = Reading(True, broadcast(value.layout, region.shape)[:2])
            packed = dense(region.shape, region.order())
            if value.type is base:
                self.aside = signature_of(copy, packed, base.pool, reading_of(value, packed))
        if self.is_whole:
            self.signature = signature_of(copy, region, base.pool, reading)
        else:
            readings = IN_STEP, Reading(False, region[:2]), reading
            self.signature = signature_of(
                Update(base.dtype, in_place), base.layout, base.pool, *readings
            )


def _plain_writing(target: Part, value: Part | type) -> _Writing | None:
    """Return None for a write that is unusual or wrong. The general way has the errors for it."""
    base = target.type
    if not (target.layout.size and base.pool.backend.defers) or base.dtype.kind == _dtypes.RECORD:
        return None
    try:
        if isinstance(value, Part):
            _dtypes.check_number_cast(value.type.dtype, base.dtype)
            if value.type.pool.backend is not base.pool.backend:
                return None
        return _Writing(target, value, False)
    except (TypeError, ValueError):
        return None


def _written(writing: _Writing, old: Node, offset: int, source: Node | None, value: Any) -> Node:
    """Return the value after a write. `value` is the scalar, or the offset in `source`."""
    if writing.is_whole:
        return node_of(writing.signature, () if source is None else (source,), (value,))
    sources = (old,) if source is None else (old, source)
    return node_of(writing.signature, sources, (0, offset, value))


def _is_private(storage: Storage, old: Node) -> bool:
    return type(storage) is Storage and old.exports is None and old.alias_set is None


def put(
    storage: Storage, part: Part, offset: int, given: Storage | None, key: Any, value: Any
) -> bool:
    """Make a plain write, or return False.

    It writes the part `key` of `given` from the offset `value`, or a scalar of the type `key`.
    """
    writing = part.cached.result((_plain_writing, part, key))
    if writing is None:
        return False
    window = writing.signature.window
    if len(window.nodes) >= window.limit:
        look_at_window(writing.signature.backend)  # If this fails, the write has not happened.
    if given is None:
        value = writing.convert(value)
    with LOCK:
        old, source = value_of(storage), None if given is None else value_of(given)
        if old.type is not part.type or not _is_private(storage, old):
            return False
        if source is not None and (source.exports is not None or source.type is not key.type):
            return False
        if source is old:
            # Python ends `x[key] += y` by assigning the view to itself.
            if key is part and value == offset:
                return True
            if not writing.is_whole:
                source, value = node_of(writing.aside, (old,), (value,)), 0
                writing = part.cached.result((_Writing, part, source.type, False))
        new = _written(writing, old, offset, source, value)
        storage.writes += 1
        replace(storage, new)
    return True


def put_result(
    storage: Storage,
    part: Part,
    offset: int,
    signature: Signature,
    sources: tuple[Node, ...],
    values: tuple[Any, ...],
) -> bool:
    """Like `put`, for the result of an operation whose first source is the storage's value."""
    writing = part.cached.result((_plain_writing, part, signature.type))
    if writing is None or signature.dtype is not part.type.dtype:
        return False
    window = signature.window
    if len(window.nodes) >= window.limit:
        look_at_window(signature.backend)
    with LOCK:
        old = value_of(storage)
        # Another thread may have written since the caller looked.
        if sources[0] is not old or not _is_private(storage, old):
            return False
        for source in sources:
            if source.exports is not None:
                return False
        new = node_of(signature, sources, values)
        if not writing.is_whole or signature.type is not writing.signature.type:
            new = _written(writing, old, offset, new, 0)
        storage.writes += 1
        replace(storage, new)
    return True


def _updated(
    old: Node, layout: Layout, loop: Loop, inputs: Sequence[Source], in_place: bool
) -> Node:
    """Return `old` with `loop` of `inputs` written through `layout`, by way of another node."""
    given: Any = inputs[0]
    key: Part | None = None
    source, value = None, given
    if loop.op is not COPY or (type(given) is tuple and may_share_memory(given[0].node, old)):
        source = pending_node(loop, inputs, dense(layout.shape, layout.order()), old.pool)
        key, value = source.type, 0
    elif type(given) is tuple:
        source = given[0].node
        key, value = part_of(given[0].node.type, given[1]), given[1].offset
    writing = old.type.cached(_Writing, part_of(old.type, layout), key, in_place)
    return _written(writing, old, layout.offset, source, value)


def write(storage: Storage, layout: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    """Set part of a storage to `loop` of `inputs`, as if they were read in full beforehand."""
    storage, size = storage.aliased(), layout.size
    backend = storage.node.pool.backend
    if len(backend.window.nodes) >= backend.window.limit:
        look_at_window(backend)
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
                new = _updated(old, layout, loop, inputs, False)
            storage.writes += 1
            replace(storage, new)


def _write_now(storage: Storage, layout: Layout, loop: Loop, inputs: Sequence[Source]) -> None:
    end_expired_leases()
    read = [source[0].node for source in inputs if isinstance(source, tuple)]
    with lent_to_device([storage.node, *read], written=[storage.node]):
        old = writable_node(storage)
        new = _updated(old, layout, loop, inputs, True)
        # To the planner, two nodes are two buffers.
        if True in [node is not old and may_share_memory(node, old) for node in read]:
            evaluate(new.sources[1])
        storage.writes += 1
        run_write(new, (old,))
