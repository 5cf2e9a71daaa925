"""When a result may go into the buffer of an operand."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import gcd
from typing import NamedTuple

from clxp._codegen.operations import Update
from clxp._layout import same_elements
from clxp._planner import boxes, pieces
from clxp._planner.subgraph import Edge, Graph, Target, is_window
from clxp._planner.walk import Walk


class Guard(NamedTuple):
    """A read and a write of one buffer whose offsets vary, and which must not meet."""

    #: The values that are added to the two offsets. The rest is said of their difference.
    read: int
    written: int
    #: Where the two reach the same elements, if anywhere.
    in_step: int | None
    #: They can meet only from `low` to `high`, at `start` plus a multiple of `period`.
    low: int
    high: int
    start: int
    period: int

    @classmethod
    def of(cls, read: Edge, written: Edge) -> Guard:
        a, b = read.layout, written.layout
        assert a is not None
        assert b is not None
        start, (a_low, a_high), (b_low, b_high) = b.offset - a.offset, a.span(), b.span()
        in_step = start if same_elements(a._replace(offset=b.offset), b) else None
        period = gcd(*[s for x in (a, b) for n, s in zip(x.shape, x.strides, strict=True) if n > 1])
        return cls(
            read.value, written.value, in_step, b_low - a_high, b_high - a_low, start, period or 1
        )

    def holds(self, values: Sequence[int]) -> bool:
        read, written, in_step, low, high, start, period = self
        apart = values[read] - values[written]
        return apart == in_step or not low <= apart <= high or (apart - start) % period != 0


def _reads(walk: Walk, slot: int) -> set[Edge | None]:
    """Return what a walk reads of a stored node. None stands for anywhere."""
    # Only with one target is it sure that a reduction's last pass makes all of the writes.
    in_step = not walk.folds or (len(walk.targets) == 1 and walk.starts()[0].per_term)
    found: set[Edge | None] = {source for _, source in walk.targets if source.slot == slot}
    if any(slot in piece.loaded() for piece in walk.with_inlays()[1:]):
        return {None}
    for visit, edges in walk.visits.items():
        operation = walk.subgraph.pending[visit.slot].operation
        is_plain = in_step and visit.within is None and visit.slot not in walk.nests
        for place, edge in enumerate(edges):
            if edge.slot == slot:
                found.add(edge if is_plain and not is_window(operation, place) else None)
    return found


def is_there(piece: Walk, target: Target, donor: int) -> bool:
    """Tell whether a target's values are in their places already, in the buffer of `donor`."""
    place, dtype = target.place.layout, piece.subgraph.graph.types[donor].dtype
    slot, layout, value = pieces.origin(piece, target.source, dtype)
    return (slot, value) == (donor, 0) and bool(place and layout and same_elements(layout, place))


def is_safe(walks: Sequence[Walk], output: int, donor: int) -> bool:
    """Tell whether no element of `donor` is read after `output` may have overwritten it."""
    writes = [
        (walk, own) for walk in walks for (s, own, _), _ in walk.targets if s == output and own
    ]
    for walk in walks:
        stored = walk.subgraph.graph.types[output].layout
        for read in _reads(walk, donor):
            if read is None or read.layout is None or read.value:
                return False
            for piece, written in writes:
                in_step = piece is walk and same_elements(read.layout, written)
                if not (in_step or boxes.are_apart(read.layout, written, stored)):
                    return False
    return True


def _donors(graph: Graph, output: int, free: Iterable[int]) -> list[int]:
    """Return those of the `free` nodes whose buffer would do for an output, its base first."""
    own, base = graph.types[output], stored_base(graph, output)
    # A compiler may assume that pointers to different types never meet.
    found = [
        slot
        for slot in free
        if (other := graph.types[slot]).pool is own.pool
        and (other.dtype, other.nbytes) == (own.dtype, own.nbytes)
    ]
    return sorted(found, key=lambda slot: (slot != base, slot))


def placed(whole: Walk, cut: Sequence[Walk]) -> tuple[dict[int, int | None], list[Walk]] | None:
    """Give a kernel's outputs the buffers of operands that die, where that is safe.

    Returns each output's donor, and the pieces that are left to run. `cut` has the pieces of
    `whole`, if it is in pieces.
    """
    graph = whole.subgraph.graph
    written = [place.slot for place, _ in whole.targets if place.slot is not None]
    outputs: dict[int, int | None] = dict.fromkeys([*written, *whole.side_outputs])
    free, parts = whole.loaded() & graph.dying([*outputs]), [piece.targets for piece in cut]
    walks = pieces.merged(whole.subgraph, parts) if cut else [whole]
    for output in written:
        for donor in _donors(graph, output, free):
            left = [
                [t for t in own if t.place.slot != output or not is_there(piece, t, donor)]
                for piece, own in zip(cut, parts, strict=True)
            ]
            tried = walks if left == parts else pieces.merged(whole.subgraph, left)
            taken = [(s, d) for s, d in (outputs | {output: donor}).items() if d is not None]
            if tried is not None and all(is_safe(tried, *pair) for pair in taken):
                outputs[output], parts, walks = donor, [*left], tried
                free.remove(donor)
                break
    return None if walks is None else (outputs, walks)


def guards_of(walk: Walk, donor: int) -> list[Guard] | None:
    """Return what must hold for one target to be written into `donor`, or None if it cannot be."""
    ((place, _),), guards = walk.targets, []
    assert place.layout is not None
    if place.layout.size == 1 and not (walk.folds or walk.side_outputs):
        return []  # One work-item reads all, and then writes.
    for read in _reads(walk, donor):
        if read is None or read.layout is None:
            return None
        stored = walk.subgraph.graph.types[donor].layout
        if read.value or place.value:
            guards.append(Guard.of(read, place))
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
