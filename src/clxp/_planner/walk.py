"""How a kernel reaches each node that it computes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from clxp._codegen.operations import Fold, Update
from clxp._layout import Layout, Shape, compose
from clxp._planner import boxes
from clxp._planner.subgraph import Edge, Subgraph, Target


class Visit(NamedTuple):
    """A node as a kernel meets it: through a layout, once per result or once per term."""

    slot: int
    layout: Layout
    per_term: bool
    #: The slot of the nested reduction whose terms need it, if any.
    within: int | None = None


class Nest(NamedTuple):
    """A short reduction that joins a kernel as an elementwise operation does."""

    terms: int
    lanes: int
    #: The pending nodes that have a value for each of its terms.
    slots: set[int]


class Walk:
    """Follows a graph from some targets, through every pending node that it meets.

    An `Update` is followed into the parts that a visit reaches. If those are several, the index
    space has to be cut into pieces, and `cut` says where.
    """

    nests: Mapping[int, Nest] = {}

    def __init__(self, subgraph: Subgraph, targets: Sequence[Target]) -> None:
        self.subgraph, self.targets = subgraph, targets
        assert targets[0].place.layout is not None
        self.shape = targets[0].place.layout.shape
        self.folds: list[Fold] = []
        self.side_outputs: set[int] = set()
        #: The operands of each visit, with their layouts in the kernel's index space.
        self.visits: dict[Visit, list[Edge]] = {}
        #: The nodes that cannot join the kernel, and must be stored before it runs.
        self.first: list[int] = []
        #: The updates that cut the index space, and the box at which the first of them does.
        self.cutters: list[int] = []
        self.cut: boxes.Box | None = None
        #: The visits to updates in a kernel that cannot be cut. It computes all of their pieces
        #: everywhere, and chooses.
        self.inlays: dict[Visit, list[Walk]] = {}
        self.reached: dict[int, dict[Visit, None]] = {}
        #: The nodes that an operation must find in memory.
        self.refused: set[int | None] = {t.source.slot for t in targets if t.source.value}
        for visit in self.starts():
            self.reached.setdefault(visit.slot, {})[visit] = None

    def walk(self) -> None:
        for slot in self.subgraph.order:
            if slot not in self.reached:
                continue
            visits = list(self.reached[slot])
            is_free = slot not in self.refused and not self.subgraph.pending[slot].is_opaque
            followed = [edges for v in visits if is_free and (edges := self.follow(v)) is not None]
            if len(followed) < len(visits) or not self.can_join(slot, visits, followed):
                self.first.append(slot)
                continue
            for visit, edges in zip(visits, followed, strict=True):
                self._join(visit, edges)
            if self.is_done():
                return

    def is_done(self) -> bool:
        return self.cut is not None

    def can_join(self, slot: int, visits: list[Visit], followed: list[list[Edge]]) -> bool:
        return True

    def _join(self, visit: Visit, edges: list[Edge]) -> None:
        self.visits[visit] = edges
        node = self.subgraph.pending[visit.slot]
        if isinstance(node.operation, Fold) and self.reduces(visit):
            assert edges[0].layout is not None
            self.folds.append(node.operation)
            self.shape = edges[0].layout.shape
        if isinstance(node.operation, Update) and len(edges) > 1:
            self.cutters.append(visit.slot)
            self.cut = self.cut or self._first_cut(visit)
        self.refused.update([e.slot for n, e in enumerate(node.edges) if node.needs_stored(n)])
        for source in self.sources(visit):
            self.reached.setdefault(source.slot, {})[source] = None

    def reduces(self, visit: Visit) -> bool:
        """Tell whether the kernel's own loops are those of this node's reduction."""
        operation = self.subgraph.pending[visit.slot].operation
        return isinstance(operation, Fold) and visit.slot not in self.nests

    def _visits_to(self, edges: Sequence[Edge], per_term: bool, within: int | None) -> list[Visit]:
        return [
            Visit(slot, layout, per_term, within)
            for slot, layout, _ in edges
            if slot is not None and slot in self.subgraph.pending and layout is not None
        ]

    def starts(self) -> list[Visit]:
        return self._visits_to([target.source for target in self.targets], False, None)

    def sources(self, visit: Visit) -> list[Visit]:
        """Return the visits to the pending operands of a visit."""
        within = visit.slot if visit.slot in self.nests else visit.within
        return self._visits_to(self.visits[visit], visit.per_term or self.reduces(visit), within)

    def follow(self, visit: Visit) -> list[Edge] | None:
        node = self.subgraph.pending[visit.slot]
        if isinstance(node.operation, Update):
            return self._parts(visit)
        rank = len(node.layout.shape)
        edges = []
        for edge in node.edges:
            layout = edge.layout
            if layout == node.layout:
                layout = visit.layout
            elif layout is not None:
                # A reduction's operand has more axes, which the visit gains.
                kept = Layout(layout.shape[:rank], layout.strides[:rank], layout.offset)
                found = compose(visit.layout, node.layout, kept)
                if found is None:
                    return None
                shape, strides = layout.shape[rank:], layout.strides[rank:]
                layout = Layout(found.shape + shape, found.strides + strides, found.offset)
            edges.append(Edge(edge.slot, layout, edge.value))
        return edges

    def _parts(self, visit: Visit) -> list[Edge] | None:
        """Return an operand for each part of an update that a visit reaches, in its shape."""
        node, edges, left = self.subgraph.pending[visit.slot], [], [visit.layout]
        for (_, region, _), operand in reversed(node.regions):
            assert region is not None
            views, left = left, []
            for view in views:
                found = boxes.overlap(view, region, node.layout)
                if found is None:
                    return None
                if found.box is None:
                    left.append(view)
                    continue
                edges.append(
                    operand._replace(layout=operand.layout and found.through(operand.layout))
                )
                left += [boxes.restricted(view, box) for box in boxes.around(found.box, view.shape)]
        return edges + [node.edges[0]._replace(layout=view) for view in left]

    def _first_cut(self, visit: Visit) -> boxes.Box:
        node = self.subgraph.pending[visit.slot]
        regions = [place.layout for place, _ in reversed(node.regions) if place.layout]
        found = [boxes.overlap(visit.layout, region, node.layout) for region in regions]
        return next(own.box for own in found if own and own.box)

    def visits_within(self, nest: int | None) -> list[Visit]:
        """Return the visits for the terms of one nested reduction, or of none, operands first."""
        return [visit for visit in reversed(self.visits) if visit.within == nest]

    def term_stride(self, nest: int, edge: Edge) -> int:
        """Return the stride from term to term of an edge within a nested reduction."""
        assert edge.layout is not None
        return edge.layout.strides[edge.layout.shape.index(self.nests[nest].terms, self.rank(nest))]

    def rank(self, nest: int) -> int:
        """Return how many of the kernel's axes come before those of a nested reduction."""
        return len(next(iter(self.reached[nest])).layout.shape)

    def phases(self) -> list[list[Visit]]:
        """Return the visits, operands first, in phases that alternate: per term, then per result.

        A reduction ends the phase of its terms.
        """
        visits = self.visits_within(None)
        terms = [visit for visit in visits if visit.per_term]
        folds = [visit for visit in visits if self.reduces(visit)]
        return [terms + folds, [v for v in visits if not (v.per_term or self.reduces(v))]]

    def folded_shape(self) -> Shape:
        """Return the lengths of the reduced axes."""
        return self.shape[len(self.shape) - self.folds[0].axes :]

    def with_inlays(self) -> list[Walk]:
        return [self, *[piece for pieces in self.inlays.values() for piece in pieces]]

    def joined(self) -> list[int]:
        """Return the pending nodes that the kernel computes, operands first."""
        slots = {visit.slot for walk in self.with_inlays() for visit in walk.visits}
        return sorted(slots, key=self.subgraph.graph.rank.__getitem__)

    def loaded(self) -> set[int]:
        """Return the nodes that the kernel reads from memory."""
        edges = [
            edge for walk in self.with_inlays() for own in walk.visits.values() for edge in own
        ]
        edges += [target.source for target in self.targets]
        return {edge.slot for edge in edges if edge.slot is not None}.difference(self.joined())
