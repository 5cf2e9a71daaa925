"""The planner's input: the structure of an expression as a flat tuple, and read back as a graph.

Nodes are numbered as they are met, the root first, and the number is called a slot. A stored node's
record is its dtype. That of a pending node is:

    HELD, COMPUTED     each if it applies
    (place, offset)    for each view whose offset is not zero. For a stored node it is None, and is
                       left to the values. A kernel loads equal views without an offset only once.
    its signature
    slot               for each of its sources

The slots that pending nodes outside the expression read come last.
"""

from __future__ import annotations

from itertools import islice
from typing import Any, Final, NamedTuple, TypeAlias

from clxp._codegen.operations import Fold, Loop
from clxp._codegen.user_ops import UserLoop, UserReduction
from clxp._dtypes import DType
from clxp._layout import Layout
from clxp._planner.signature import Signature

Structure: TypeAlias = tuple[Any, ...]

HELD: Final = "held"
COMPUTED: Final = "computed"

_Offsets = dict[int, int | None]


class Edge(NamedTuple):
    """An operand: a node if it has a slot, else positions if it has a layout, else a scalar."""

    slot: int | None
    layout: Layout | None
    #: Which of the snapshot's values is the scalar, or is added to the layout's offset.
    value: int


class Pending(NamedTuple):
    operation: Loop | Fold
    layout: Layout
    edges: list[Edge]
    #: Whether an array has this value, and whether a pending node elsewhere reads it.
    held: bool
    wanted: bool
    computed: bool

    @property
    def nbytes(self) -> int:
        return self.layout.size * self.operation.output.itemsize


class Subgraph:
    """The nodes of one expression by slot. Slot 0 is the root."""

    def __init__(self, structure: Structure) -> None:
        self.stored: dict[int, DType] = {}
        self.pending: dict[int, Pending] = {}
        nodes: list[tuple[int, Signature, list[int], list[str], _Offsets]] = []
        wanted, marks, offsets = set(), list[str](), _Offsets()
        records = iter(structure)
        for record in records:
            slot = len(nodes) + len(self.stored)
            if isinstance(record, Signature):
                nodes.append((slot, record, [*islice(records, len(record.places))], marks, offsets))
                marks, offsets = [], {}
            elif isinstance(record, str):
                marks.append(record)
            elif isinstance(record, tuple):
                offsets[record[0]] = record[1]
            elif isinstance(record, int):
                wanted.add(record)
            else:
                self.stored[slot] = record
        values = 1
        for slot, signature, sources, marks, offsets in nodes:
            edges = self._edges(signature, sources, offsets, values)
            self.pending[slot] = Pending(
                signature.operation,
                signature.layout,
                edges,
                HELD in marks,
                slot in wanted,
                COMPUTED in marks,
            )
            values += len(edges)
        #: The pending slots, each before those that it reads.
        self.order = self._readers_first()

    def _edges(
        self, signature: Signature, sources: list[int], offsets: _Offsets, first_value: int
    ) -> list[Edge]:
        edges, slots = [], dict(zip(signature.places, sources, strict=True))
        for place, (_, walk) in enumerate(signature.readings):
            slot, value = slots.get(place), first_value + place
            if walk is None:
                edges.append(
                    Edge(None, None, value) if slot is None else Edge(slot, signature.layout, 0)
                )
            elif slot is None or (offset := offsets.get(place, 0)) is None:
                edges.append(Edge(slot, Layout(*walk), value))
            else:
                edges.append(Edge(slot, Layout(*walk, offset), 0))
        return edges

    def pending_sources(self, slot: int) -> list[int]:
        slots = dict.fromkeys(edge.slot for edge in self.pending[slot].edges)
        return [source for source in slots if source is not None and source in self.pending]

    def _readers_first(self) -> list[int]:
        unseen_readers = dict.fromkeys(self.pending, 0)
        for slot in self.pending:
            for source in self.pending_sources(slot):
                unseen_readers[source] += 1
        order, ready = [], [0]
        while ready:
            order.append(ready.pop())
            for source in self.pending_sources(order[-1]):
                unseen_readers[source] -= 1
                if not unseen_readers[source]:
                    ready.append(source)
        return order

    def below(self, slot: int) -> set[int]:
        """Return `slot` and every slot, pending or stored, that its value depends on."""
        found = {slot}
        for reader in self.order:
            if reader in found:
                found.update([e.slot for e in self.pending[reader].edges if e.slot is not None])
        return found

    def is_pure(self) -> bool:
        """Tell whether all operations are clxp's own, and none writes through a window."""
        return not any(
            isinstance(operation, UserLoop)
            or isinstance(operation.op, UserReduction)
            or (isinstance(operation, Loop) and operation.op.writes)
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
