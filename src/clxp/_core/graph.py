"""The expression graph. Everything here is called with the runtime's lock held.

Ctrl-C can end a change between any two lines, and its traceback keeps the half-made nodes alive.
So each change takes effect in one assignment, and is harmless until then.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Sequence
from math import inf
from typing import Any, Final, NamedTuple, TypeAlias
from weakref import ref

from clxp import _native
from clxp._codegen.operations import Operation
from clxp._dtypes import DType, Scalar
from clxp._layout import Layout
from clxp._native import Link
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
from clxp._runtime.backend import Pool
from clxp._runtime.device import Queue
from clxp._runtime.host_view import HostView
from clxp._runtime.memory import Buffer
from clxp._runtime.ordering import Event

# A buffer this small takes less memory than its node, so it is never reported as retained.
_NEGLIGIBLE_BYTES: Final = 32

_serial = 0


class Node:
    """A value: either stored in a buffer, or pending as an operation on other values.

    A node's value never changes while a pending node reads it; `writes` sees to that.
    """

    __slots__ = (
        *("__weakref__", "alias_set", "buffer", "dtype", "earlier", "exports", "layout", "link"),
        *("note", "operation", "owner", "pool", "reader", "serial", "signature", "slot", "sources"),
        *("type", "values"),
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
    sources: tuple[Node, ...]
    values: tuple[Any, ...]
    #: None while pending, and for a value without elements.
    buffer: Buffer | None
    #: The storage that has this value, if any array can still ask for it.
    owner: Callable[[], Storage | None]
    link: Link[Node]
    #: The latest node that was made with this one as an operand, and the others, oldest first.
    #: Some are dead or stored by now: a walk drops those, so that no later walk pays for them.
    reader: Link[Node] | None
    earlier: list[Link[Node]] | None
    #: Its number in the latest snapshot that had it.
    slot: int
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

    def __dealloc__(self) -> None:
        _native.cut(self.link)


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

    __slots__ = ("__weakref__", "link", "node", "writes")
    link: Link[Storage]
    node: Node
    #: How often it was written to or shown to the host, so that a host copy can be trusted.
    writes: int

    def aliased(self) -> Storage:
        """Return the storage whose node may be written to or shared. See `complex_views`."""
        return self

    def __dealloc__(self) -> None:
        _native.cut(self.link)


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
    node: Link[Node]


#: Stored nodes that lost their storage, for `retention` to look at.
disowned: Final[deque[_Owner]] = deque()
_disown: Final = disowned.append


def _empty_storage() -> Storage:
    storage = Storage.__new__(Storage)
    storage.link, storage.writes = _native.link_to(storage), 0
    return storage


#: A link to a storage that is gone.
_nobody: Final = _empty_storage().link


def _signature_for(operation: Operation, layout: Layout, pool: Pool, *operands: Any) -> Signature:
    """Each operand is a reading, the two fields of one, or a part to broadcast."""
    readings = [
        reading_of(operand, layout) if isinstance(operand, Part) else Reading(*operand)
        for operand in operands
    ]
    return signature_of(operation, layout, pool, *readings)


def taken_apart(
    operation: Operation, operands: Sequence[Operand], layout: Layout, pool: Pool
) -> tuple[Signature, tuple[Node, ...], tuple[Any, ...]]:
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
        tuple(sources),
        tuple(values),
    )


def pending_node(
    operation: Operation, operands: Sequence[Operand], layout: Layout, pool: Pool
) -> Node:
    return node_of(*taken_apart(operation, operands, layout, pool))


def _new_node(node_type: NodeType) -> Node:
    node = Node.__new__(Node)
    node.type = node_type
    node.dtype = node_type.dtype
    node.layout = node_type.layout
    node.pool = node_type.pool
    node.buffer = node.exports = node.alias_set = node.note = node.reader = node.earlier = None
    node.owner = _nobody
    node.link = _native.link_to(node)
    node.slot = 0
    return node


def node_of(signature: Signature, sources: tuple[Node, ...], values: tuple[Any, ...]) -> Node:
    """No other node may have the very tuple `sources`, since the references to each are counted."""
    global _serial
    node = _new_node(signature.type)
    node.signature = signature
    node.operation = signature.operation
    node.sources = sources
    node.values = values
    node.serial = _serial = _serial + 1
    for source in sources:
        latest = source.reader
        if latest is not None and latest is not node.link and _pending(latest) is not None:
            if source.earlier is None:
                source.earlier = [latest]
            else:
                source.earlier.append(latest)
                if not len(source.earlier) & 63:
                    _prune(source.earlier)
        source.reader = node.link
    signature.window.nodes.append(node.link)
    return node


def _pending(link: Link[Node]) -> Node | None:
    node = _native.referent(link)
    return None if node is None or node.operation is None else node


def pending_among(links: list[Link[Node]]) -> list[Node]:
    found = []
    for link in links:
        node = _pending(link)
        if node is not None:
            found.append(node)
    return found


def links_to(nodes: list[Node]) -> list[Link[Node]]:
    links = []
    for node in nodes:
        links.append(node.link)
    return links


def _prune(readers: list[Link[Node]]) -> None:
    """Drop dead and stored readers, rarely enough to cost O(1) per reader."""
    size = len(readers)
    if size & (size - 1) == 0 and len(kept := pending_among(readers)) <= size // 2:
        readers[:] = links_to(kept)


def pending_readers(node: Node) -> list[Node]:
    found = [] if node.earlier is None else pending_among(node.earlier)
    if node.earlier is not None and len(found) < len(node.earlier):
        node.earlier = links_to(found)
    latest = None if node.reader is None else _pending(node.reader)
    if latest is not None:
        found.append(latest)
    return found


def last_reader(node: Node) -> Node | None:
    """Return the latest of the pending nodes that read this one."""
    latest = None if node.reader is None else _pending(node.reader)
    while latest is None and node.earlier:
        node.reader = node.earlier[-1]
        node.earlier.pop()
        latest = _pending(node.reader)
    return latest


def stored_node(dtype: DType, layout: Layout, pool: Pool, buffer: Buffer | None) -> Node:
    node = _new_node(pool.cached(NodeType, dtype, layout, pool))
    mark_stored(node, buffer, False)
    return node


def mark_stored(node: Node, buffer: Buffer | None, is_kept: bool) -> None:
    """Record that `buffer` holds the node's value, and let go of its operands."""
    node.buffer = buffer
    node.operation = node.note = None
    node.sources, node.values = (), ()
    if not is_kept or node.type.nbytes <= _NEGLIGIBLE_BYTES:
        return
    storage = _native.referent(node.owner)
    if storage is not None and storage.node is node:
        attach(storage, node)
    elif node.reader is not None:
        new_storage(node)  # That storage dies at once, which reports the node as retained.


def new_storage(node: Node) -> Storage:
    storage = _empty_storage()
    storage.node = node  # It is whole before the node leads to it.
    attach(storage, node)
    return storage


def attach(storage: Storage, node: Node) -> None:
    """Make `node` the value of `storage`."""
    if node.operation is None:
        # The callback is C code: a Python finaliser would swallow a KeyboardInterrupt.
        owner = _Owner(storage, _disown)
        owner.node = node.link
        node.owner = owner
    else:
        node.owner = storage.link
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


def dependants(origin: Node, ignored: Collection[Node] = (), most: float = inf) -> list[Node]:
    """Return the pending nodes to store so that none but `ignored` reads `origin` any more.

    Returns none if it takes more than the `most` nodes to tell.
    """
    found = []
    nodes, seen = [origin], {origin}
    for node in nodes:
        readers = []
        for reader in pending_readers(node):
            if reader.signature.has_value:
                readers.append(reader)
        if node is not origin and (not readers or _native.referent(node.owner) is not None):
            found.append(node)
            continue
        for reader in readers:
            if reader not in seen and not (ignored and reader in ignored):
                seen.add(reader)
                nodes.append(reader)
        if len(nodes) > most:
            return []
    return found
