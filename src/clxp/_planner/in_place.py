"""When a result may go into the buffer of an operand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clxp._codegen.operations import Update
from clxp._layout import Layout, may_overlap, same_elements
from clxp._planner import boxes, pieces
from clxp._planner.fusion import Walk
from clxp._planner.subgraph import Edge, Graph, Target, is_window


class Guard(NamedTuple):
    """A read and a write of one buffer whose offsets vary, and which must not meet."""

    read: Edge
    written: Edge

    def holds(self, values: Sequence[int]) -> bool:
        (_, read, first), (_, written, second) = self
        assert read is not None
        assert written is not None
        read = Layout(read.shape, read.strides, read.offset + values[first] - values[second])
        return same_elements(read, written) or not may_overlap(read, written)


def reads_of(walk: Walk, slot: int, targets: Sequence[Target]) -> Iterator[Edge | None]:
    """Yield what the targets of a walk read of a stored node. None stands for anywhere."""
    # Only with one target is it sure that a reduction's last pass makes all of the writes.
    starts = walk.starts()
    in_step = not walk.folds or (len(walk.targets) == 1 and starts[0].per_term)
    edges = [target.source for target in targets]
    visits = [visit for visit in starts if Edge(visit.slot, visit.layout, 0) in edges]
    yield from [edge for edge in edges if edge.slot == slot]
    seen = set(visits)
    for visit in visits:
        operation = walk.subgraph.pending[visit.slot].operation
        is_nested = visit.within is not None or visit.slot in walk.nests
        for place, edge in enumerate(walk.visits[visit]):
            if edge.slot == slot:
                yield edge if in_step and not (is_nested or is_window(operation, place)) else None
        visits += [source for source in dict.fromkeys(walk.sources(visit)) if source not in seen]
        seen.update(visits[len(seen) :])


def changed(piece: Walk, targets: Sequence[Target], output: int, donor: int) -> list[Target]:
    """Return those of a piece's targets that are left to write if `output` has `donor`'s buffer."""

    def is_there(place: Edge, source: Edge) -> bool:
        if place.slot != output or place.layout is None:
            return False
        slot, layout, value = pieces.origin(piece, source, piece.subgraph.graph.types[donor].dtype)
        return (slot, value) == (donor, 0) and bool(layout and same_elements(layout, place.layout))

    return [target for target in targets if not is_there(*target)]


def is_safe(
    walks: Sequence[Walk], targets: Sequence[Sequence[Target]], output: int, donor: int
) -> bool:
    """Tell whether no element of `donor` is read after `output` may have overwritten it."""
    stored = walks[0].subgraph.graph.types[output].layout
    writes = [
        (number, place.layout)
        for number, own in enumerate(targets)
        for place, _ in own
        if place.slot == output and place.layout
    ]
    for number, (walk, own) in enumerate(zip(walks, targets, strict=True)):
        for read in set(reads_of(walk, donor, own)):
            if read is None or read.layout is None or read.value:
                return False
            for piece, written in writes:
                in_step = piece == number and same_elements(read.layout, written)
                if not (in_step or boxes.are_apart(read.layout, written, stored)):
                    return False
    return True


def guards_of(walk: Walk, donor: int) -> list[Guard] | None:
    """Return what must hold for one target to be written into `donor`, or None if it cannot be."""
    ((place, _),), guards = walk.targets, []
    assert place.layout is not None
    if place.layout.size == 1 and not (walk.folds or walk.side_outputs):
        return []  # One work-item reads all, and then writes.
    for read in dict.fromkeys(reads_of(walk, donor, walk.targets)):
        if read is None or read.layout is None:
            return None
        stored = walk.subgraph.graph.types[donor].layout
        if read.value or place.value:
            guards.append(Guard(read, place))
        elif not same_elements(read.layout, place.layout) and not boxes.are_apart(
            read.layout, place.layout, stored
        ):
            return None
    return guards


def stored_base(graph: Graph, slot: int) -> int | None:
    """Return the stored node that a chain of updates starts from, if it does."""
    while slot in graph.pending:
        base = graph.pending[slot].base
        if base is None or base.slot is None:
            return None
        slot = base.slot
    return slot


def small_readers(graph: Graph, base: int, outputs: Sequence[int], waiting: set[int]) -> list[int]:
    """Return nodes to store so that only `outputs` read `base`, if that beats copying it.

    None of them depends on an output, or on one of the nodes that are `waiting` for those.
    """
    dying, most = graph.dying(outputs), graph.types[base].nbytes // 4
    slots, seen, found = [base], {*outputs}, []
    for slot in slots:
        if slot in graph.kept:
            return []
        for reader in graph.readers[slot] - seen:
            seen.add(reader)
            node = graph.pending[reader]
            is_small = node.nbytes <= most and not isinstance(node.operation, Update)
            is_earlier = not graph.depends_on(reader, [*outputs, *waiting])
            if reader not in dying and is_earlier and (is_small or reader in graph.needed):
                found.append(reader)
            else:
                slots.append(reader)
    return found
