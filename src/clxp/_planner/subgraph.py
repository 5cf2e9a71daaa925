"""A structure read back as a graph, and the part of it that one kernel may compute."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeGuard

from clxp._codegen.operations import Call, Fold, Loop, Operation, Update, has_no_value
from clxp._codegen.user_ops import UserLoop, UserReduction
from clxp._layout import Layout
from clxp._planner.structure import COMPUTED, HELD, SHARED, TEMPORARY, Record, Structure, records_of


class Edge(NamedTuple):
    """An operand: a node if it has a slot, else positions if it has a layout, else a scalar."""

    slot: int | None
    layout: Layout | None
    #: Which of the values is the scalar, or is added to the layout's offset. The first is zero.
    value: int


class Target(NamedTuple):
    """What a kernel writes: `source`, through a layout of the same shape."""

    #: The slot is None for an operation that makes its own writes.
    place: Edge
    source: Edge


class Pending(NamedTuple):
    operation: Operation
    layout: Layout
    edges: list[Edge]
    held: bool
    computed: bool
    #: Whether no kernel but its own can compute it.
    is_opaque: bool = False

    @property
    def nbytes(self) -> int:
        return self.layout.size * self.operation.output.itemsize

    @property
    def base(self) -> Edge | None:
        """The operand that an `Update` has outside its regions."""
        has_base = isinstance(self.operation, Update) and len(self.edges) % 2
        return self.edges[0] if has_base else None

    @property
    def regions(self) -> list[tuple[Edge, Edge]]:
        """The positions and the values of each region of an `Update`."""
        edges = self.edges[len(self.edges) % 2 :]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def needs_stored(self, place: int) -> bool:
        """Tell whether an operand must be in memory: a window, or a view that moves."""
        edge, operation = self.edges[place], self.operation
        return bool(edge.value) or isinstance(operation, Call) or is_window(operation, place)


def is_window(operation: Operation, place: int) -> bool:
    if isinstance(operation, UserLoop):
        return operation.roles[place].is_pointer
    return isinstance(operation, Loop) and place < operation.op.windows


def is_plain(operation: Operation | None) -> TypeGuard[Loop]:
    """Tell whether an operation is a loop that any operands are safe for: it follows none."""
    if isinstance(operation, UserLoop):
        return False
    return isinstance(operation, Loop) and not operation.op.windows


class Facts(NamedTuple):
    """What a schedule depends on besides the structure."""

    #: The slots that something other than the graph's nodes and the node's own array refers to.
    referred: frozenset[int]
    #: The offsets that the schedule may count on, by their place among the values.
    offsets: Mapping[int, int]
    #: The pending slots in the order in which the program made them.
    order: Sequence[int]


class Graph:
    """The nodes of a structure by slot. It shrinks as the planner stores them."""

    def __init__(self, structure: Structure, facts: Facts) -> None:
        records = records_of(structure)
        self.roots = range(structure[0])
        self.types = [record.type for record in records]
        self.pending = {slot: _pending(records[slot], facts.offsets) for slot in facts.order}
        self.rank = {slot: number for number, slot in enumerate(facts.order)}
        #: The nodes that outlive the schedule, and those of them that other pending nodes read.
        self.kept, self.wanted = set(self.roots), set[int]()
        #: The pending nodes that read each node, and may yet be computed.
        self.readers: list[set[int]] = [set() for _ in records]
        #: For each node, a bit for itself and for each node that it depends on.
        self.below = [1 << slot for slot in range(len(records))]
        #: The nodes that will be stored in any case.
        self.needed = set(self.roots)
        for slot, record in enumerate(records):
            referred = slot in facts.referred
            if referred or not {HELD, SHARED, TEMPORARY}.isdisjoint(record.marks):
                self.kept.add(slot)
            if referred and TEMPORARY not in record.marks:
                self.wanted.add(slot)
        changes_memory = set[int]()
        for slot, node in self.pending.items():
            for place, (source, _, _) in enumerate(node.edges):
                if source is not None:
                    self.readers[source].add(slot)
                    self.below[slot] |= self.below[source]
                    if node.needs_stored(place):
                        self.needed.add(source)
            if node.base and (
                node.base.slot not in self.pending or node.base.slot in changes_memory
            ):
                changes_memory.add(slot)
            # An array that is written to again and again must not gather its writes.
            if node.base and node.held and (node.computed or slot in changes_memory):
                self.needed.add(slot)

    def sources(self, slot: int) -> list[int]:
        return [*{edge.slot: None for edge in self.pending[slot].edges if edge.slot is not None}]

    def depends_on(self, slot: int, others: Iterable[int]) -> bool:
        """Tell whether `slot` is one of `others`, or was made from one."""
        return any(self.below[slot] >> other & 1 for other in others)

    def dying(self, stored: Sequence[int]) -> set[int]:
        """Return the nodes that nothing needs any more once those of `stored` are."""
        left: dict[int, int] = {}
        gone, found = list(stored), set[int]()
        for reader in gone:
            for source in self.sources(reader):
                left[source] = left.get(source, len(self.readers[source])) - 1
                if not left[source] and source not in self.kept:
                    found.add(source)
                    if source in self.pending and source not in stored:
                        gone.append(source)
        return found

    def store(self, stored: Sequence[int]) -> list[int]:
        """Note that nodes are stored, and return the nodes whose memory is free after that."""
        dying = self.dying(stored)
        freed = [slot for slot in dying if slot in stored or slot not in self.pending]
        for slot in {*stored, *dying} & self.pending.keys():
            for source in self.sources(slot):
                self.readers[source].discard(slot)
            del self.pending[slot]
        return freed

    def whole(self, slot: int, layout: Layout | None = None) -> Target:
        """Return the target that stores a node."""
        node = self.pending[slot]
        source = Edge(slot, layout or node.layout, 0)
        return Target(
            source._replace(slot=None) if has_no_value(node.operation) else source, source
        )


def _pending(record: Record, offsets: Mapping[int, int]) -> Pending:
    signature, edges = record.signature, []
    assert signature is not None
    slots = dict(zip(signature.places, record.sources, strict=True))
    for place, (_, walk) in enumerate(signature.readings):
        slot, value = slots.get(place), record.first_value + place
        if walk is None:
            edges.append(
                Edge(None, None, value) if slot is None else Edge(slot, signature.layout, 0)
            )
        elif value in offsets:
            edges.append(Edge(slot, Layout(*walk, offsets[value]), 0))
        else:
            edges.append(Edge(slot, Layout(*walk), value))
    marks, operation = record.marks, signature.operation
    node = Pending(operation, signature.layout, edges, HELD in marks, COMPUTED in marks)
    if isinstance(operation, Update):
        is_opaque = operation.in_place or any(place.value for place, _ in node.regions)
    else:
        is_opaque = isinstance(operation, Call)
    return node._replace(is_opaque=True) if is_opaque else node


class Subgraph:
    """The pending nodes that some targets depend on, as far down as an opaque one."""

    def __init__(self, graph: Graph, targets: Sequence[Target]) -> None:
        self.graph, self.targets = graph, targets
        self.pending: dict[int, Pending] = {}
        slots = [target.source.slot for target in targets]
        for slot in slots:
            if slot is not None and slot not in self.pending and slot in graph.pending:
                self.pending[slot] = node = graph.pending[slot]
                if not node.is_opaque:
                    slots += [edge.slot for edge in node.edges]
        #: The pending slots, each before those that it reads.
        self.order = sorted(self.pending, key=graph.rank.__getitem__, reverse=True)

    def pending_sources(self, slot: int) -> list[int]:
        if self.pending[slot].is_opaque:
            return []
        return [source for source in self.graph.sources(slot) if source in self.pending]

    def is_wanted(self, slot: int, besides: Container[int | None]) -> bool:
        """Tell whether a pending node elsewhere reads this one."""
        readers = self.graph.readers[slot]
        outside = any(reader not in self.pending and reader not in besides for reader in readers)
        return outside or slot in self.graph.wanted

    def is_pure(self) -> bool:
        """Tell whether all operations are clxp's own, and none writes through a window."""
        return not any(
            isinstance(operation, UserLoop)
            or (isinstance(operation, Fold) and isinstance(operation.op, UserReduction))
            or has_no_value(operation)
            for operation, *_ in self.pending.values()
        )

    def after_reductions(self) -> set[int]:
        """Return the slots of the pending reductions, and of all that depends on one."""
        found: set[int] = set()
        for slot in reversed(self.order):
            is_fold = isinstance(self.pending[slot].operation, Fold)
            if is_fold or not found.isdisjoint(self.pending_sources(slot)):
                found.add(slot)
        return found
