"""The expression graph. Everything here is called with the runtime's lock held.

Ctrl-C can end a change between any two lines, and its traceback keeps the half-made nodes alive.
So each change takes effect in one assignment, and is harmless until then.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Sequence
from math import inf
from typing import Any, Final, NamedTuple, TypeAlias
from weakref import ref

from clxp._codegen.operations import Operation
from clxp._core import weak
from clxp._dtypes import DType, Scalar
from clxp._layout import Layout
from clxp._planner.signature import (
    IN_STEP,
    SCALAR,
    NodeType,
    Part,
    Reading,
    Signature,
    part_of,
    reading_of,
    signature_of,
)
from clxp._planner.structure import TEMPORARY
from clxp._planner.subgraph import has_no_value
from clxp._runtime.backend import Pool
from clxp._runtime.device import Queue
from clxp._runtime.host_view import HostView
from clxp._runtime.memory import Buffer
from clxp._runtime.ordering import Event

# A buffer this small takes less memory than its node, so it is never reported as retained.
_NEGLIGIBLE_BYTES: Final = 32

_serial = 0
_NO_SOURCES: Final[list[Node]] = []


class Node:
    """A value: either stored in a buffer, or pending as an operation on other values.

    A node's value never changes while a pending node reads it; `writes` sees to that.
    """

    __slots__ = (
        *("__weakref__", "alias_set", "buffer", "dtype", "exports", "layout", "note", "operation"),
        *("owner", "pool", "readers", "serial", "signature", "sources", "type", "values"),
    )
    type: NodeType
    dtype: DType
    #: Where the elements lie, or will lie once stored.
    layout: Layout
    pool: Pool
    #: None once stored.
    operation: Operation | None
    #: While pending: its signature, the nodes that it reads, and each operand's scalar or offset.
    signature: Signature
    sources: list[Node]
    values: tuple[Any, ...]
    #: None while pending, and for a value without elements.
    buffer: Buffer | None
    #: The storage that has this value, if any array can still ask for it.
    owner: Callable[[], Storage | None]
    #: Nodes that were made with this one as an operand, oldest first. Some are dead or stored by
    #: now: a walk drops those that it passes, so that no later walk pays for them.
    readers: list[ref[Node]]
    #: Orders pending nodes by when they were made.
    serial: int
    #: One of the marks of `_planner/structure.py` that no other field tells.
    note: str | None
    #: Set while the host can see the buffer.
    exports: Exports | None
    #: Set if other nodes have, or had, the same buffer.
    alias_set: AliasSet | None

    @property
    def nbytes(self) -> int:
        return self.type.nbytes


class View(NamedTuple):
    """An operand read through a layout. A bare `Node` is read in its reader's own layout."""

    node: Node
    layout: Layout


class Positions(NamedTuple):
    """An operand whose values are the positions of a layout, as int64."""

    layout: Layout


class Exports:
    """The host's view of a buffer, and how many exports share it."""

    def __init__(self, view: HostView) -> None:
        self.view = view
        self.count = 0
        #: Those of the exports that use `view.memory`. The others have the OpenCL buffer.
        self.host_count = 0
        #: The queues of pyopencl's arrays on the buffer, and their lists of events, by address.
        self.queues: set[Queue] = set()
        self.events: dict[int, list[Event]] = {}


class AliasSet:
    """The stored nodes that read one buffer, each as its own dtype or on its own queue."""

    def __init__(self, first: Node) -> None:
        self.members = [ref(first)]
        self.nbytes = first.nbytes
        #: The queue whose pool the buffer returns to.
        self.home = first.pool.backend.queue
        #: The queues that may have work on the buffer, and the last reads of those that left.
        self.queues = {self.home}
        self.reads: list[Event] = []


class Storage:
    """What an array and its views share. A write may give it another node."""

    __slots__ = ("__weakref__", "node", "writes")
    node: Node
    #: How often it was written to or shown to the host, so that a host copy can be trusted.
    writes: int

    def aliased(self) -> Storage:
        """Return the storage whose node may be written to or shared. See `complex_views`."""
        return self


def value_of(storage: Storage) -> Node:
    """Return `storage.node`. Compiled code would read the field even where it is a property."""
    if type(storage) is not Storage:
        return storage.node
    plain = storage
    return plain.node


#: An input of an operation, before it is broadcast: part of a storage, or a scalar.
Source: TypeAlias = tuple[Storage, Layout] | Scalar
Operand: TypeAlias = Node | View | Positions | Source


class _Owner(ref[Storage]):
    """A weak reference to the storage of a stored node, which knows that node."""

    __slots__ = ("node",)
    node: ref[Node]


#: Stored nodes that lost their storage, for `retention` to look at.
disowned: Final[deque[_Owner]] = deque()


def _nobody() -> None:
    return None


def _signature_for(operation: Operation, layout: Layout, pool: Pool, *operands: Any) -> Signature:
    """Each operand is a reading, the two fields of one, or a part to broadcast."""
    readings = [
        reading_of(operand, layout) if isinstance(operand, Part) else Reading(*operand)
        for operand in operands
    ]
    return signature_of(operation, layout, pool, *readings)


def taken_apart(
    operation: Operation, operands: Sequence[Operand], layout: Layout, pool: Pool
) -> tuple[Signature, list[Node], tuple[Any, ...]]:
    """Return the signature, the sources and the values of a node with these operands."""
    keys: list[Any] = []
    sources, values = [], []
    operand: Any
    for operand in operands:
        kind = type(operand)
        if kind is tuple:
            node, part = operand[0].node, operand[1]
            keys.append(part_of(node.type, part))
            sources.append(node)
            values.append(part.offset)
        elif kind is View or kind is Positions:
            keys.append((kind is View, operand.layout[:2]))
            sources += operand[:-1]
            values.append(operand.layout.offset)
        elif kind is Node:
            keys.append(IN_STEP)
            sources.append(operand)
            values.append(0)
        else:
            keys.append(SCALAR)
            values.append(operand)
    return (
        pool.cached(_signature_for, operation, layout, pool, *keys),
        sources,
        tuple(values),
    )


def pending_node(
    operation: Operation, operands: Sequence[Operand], layout: Layout, pool: Pool
) -> Node:
    return node_of(*taken_apart(operation, operands, layout, pool))


def node_of(signature: Signature, sources: list[Node], values: tuple[Any, ...]) -> Node:
    """The node gets `sources` for itself, since the references to each are counted."""
    global _serial
    node = Node.__new__(Node)
    node.signature = signature
    node.type = signature.type
    node.dtype = signature.dtype
    node.layout = signature.layout
    node.pool = signature.pool
    node.operation = signature.operation
    node.sources = sources
    node.values = values
    node.buffer = node.exports = node.alias_set = node.note = None
    node.owner = _nobody
    node.readers = []
    node.serial = _serial = _serial + 1
    reader = weak.to(node)
    for source in sources:
        readers = source.readers
        readers.append(reader)
        if not len(readers) & 63:
            _prune(readers)
    signature.window.nodes.append(reader)
    return node


def pending_among(references: list[ref[Node]]) -> list[Node]:
    found = []
    for reference in references:
        node = weak.referent(reference)
        if node is not None and node.operation is not None:
            found.append(node)
    return found


def _prune(readers: list[ref[Node]]) -> None:
    """Drop dead and stored readers, rarely enough to cost O(1) per reader."""
    size = len(readers)
    if size & (size - 1) == 0 and len(kept := pending_among(readers)) <= size // 2:
        readers[:] = map(ref, kept)


def pending_readers(node: Node) -> list[Node]:
    found = pending_among(node.readers)
    if len(found) < len(node.readers):
        node.readers[:] = map(ref, found)
    return found


def stored_node(dtype: DType, layout: Layout, pool: Pool, buffer: Buffer | None) -> Node:
    node = Node.__new__(Node)
    node.type = node_type = pool.cached(NodeType, dtype, layout, pool)
    node.dtype = dtype
    node.layout = node_type.layout
    node.pool = pool
    node.exports = node.alias_set = None
    node.owner = _nobody
    node.readers = []
    mark_stored(node, buffer, is_kept=False)
    return node


def mark_stored(node: Node, buffer: Buffer | None, is_kept: bool) -> None:
    """Record that `buffer` holds the node's value, and let go of its operands."""
    node.buffer = buffer
    node.operation = node.note = None
    node.sources, node.values = _NO_SOURCES, ()
    if not is_kept or node.type.nbytes <= _NEGLIGIBLE_BYTES:
        return
    if (storage := node.owner()) is not None and storage.node is node:
        attach(storage, node)
    elif node.readers:
        new_storage(node)  # That storage dies at once, which reports the node as retained.


def new_storage(node: Node) -> Storage:
    storage = Storage.__new__(Storage)
    storage.writes = 0
    attach(storage, node)
    return storage


def attach(storage: Storage, node: Node) -> None:
    """Make `node` the value of `storage`."""
    if node.operation is None:
        # The callback is C code: a Python finaliser would swallow a KeyboardInterrupt.
        owner = _Owner(storage, disowned.append)
        owner.node = ref(node)
        node.owner = owner
    else:
        node.owner = weak.to(storage)
    storage.node = node


def replace(storage: Storage, node: Node) -> None:
    """Give `storage` a new value. The old one lives on for as long as pending nodes read it."""
    old = storage.node
    if isinstance(old.owner, _Owner):
        disowned.append(old.owner)
    attach(storage, node)
    old.owner = _nobody


def give_up(storage: Storage) -> None:
    """Promise to use a pending storage in only one more operation, so no kernel need store it."""
    node = value_of(storage)
    if node.operation is not None:
        node.owner, node.note = _nobody, TEMPORARY


def dependants(origin: Node, ignored: Container[Node] = (), most: float = inf) -> list[Node]:
    """Return the pending nodes to store so that none but `ignored` reads `origin` any more.

    Returns none if it takes more than the `most` nodes to tell.
    """
    found = []
    nodes, seen = [origin], {origin}
    for node in nodes:
        readers = [n for n in pending_readers(node) if not has_no_value(n.signature.operation)]
        if node is not origin and (node.owner() is not None or not readers):
            found.append(node)
            continue
        for reader in readers:
            if reader not in seen and reader not in ignored:
                seen.add(reader)
                nodes.append(reader)
        if len(nodes) > most:
            return []
    return found
