"""Which nodes of an expression join one kernel, and how that kernel reaches each."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

from clxp._codegen.operations import Fold
from clxp._codegen.program import most_buffers
from clxp._layout import Layout, Shape, compose
from clxp._planner import policy
from clxp._planner.subgraph import Edge, Subgraph
from clxp._runtime.backend import Backend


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


class Fusion:
    """Follows an expression from its root, for a kernel with at most one reduction or scan.

    The reductions in `nests`, by slot, do not count.
    """

    def __init__(
        self, backend: Backend, subgraph: Subgraph, cut: bool, nests: Mapping[int, Nest] = {}
    ) -> None:
        self.subgraph, self.nests = subgraph, nests
        self.costs, self.side_outputs = policy.costs_and_side_outputs(
            subgraph, cut, backend.limits.memory_bytes
        )
        self.folds: list[Fold] = []
        self.shape = subgraph.pending[0].layout.shape
        #: The operands of each visit, with their layouts in the kernel's index space.
        self.visits: dict[Visit, list[Edge]] = {}
        #: The nodes that cannot join the kernel, and must be stored before it runs.
        self.first: list[int] = []
        self.reached: dict[int, dict[Visit, None]] = {slot: {} for slot in subgraph.order}
        self.reached[0][self.start()] = None
        for slot in subgraph.order:
            visits = list(self.reached[slot])
            followed = [self.follow(visit) for visit in visits]
            if visits and (None in followed or not self.can_join(slot, visits)):
                self.first.append(slot)
                continue
            for visit, edges in zip(visits, followed, strict=True):
                assert edges is not None
                self._join(visit, edges)
        if not self.first and len(subgraph.stored) + len(self.side_outputs) >= most_buffers(
            backend
        ):
            self.first.append(subgraph.order[len(subgraph.order) // 2])

    def _join(self, visit: Visit, edges: list[Edge]) -> None:
        self.visits[visit] = edges
        operation = self.subgraph.pending[visit.slot].operation
        if isinstance(operation, Fold) and self.reduces(visit):
            assert edges[0].layout is not None
            self.folds.append(operation)
            self.shape = edges[0].layout.shape
        for source in self.sources(visit):
            self.reached[source.slot][source] = None

    def reduces(self, visit: Visit) -> bool:
        """Tell whether the kernel's own loops are those of this node's reduction."""
        operation = self.subgraph.pending[visit.slot].operation
        return isinstance(operation, Fold) and visit.slot not in self.nests

    def start(self) -> Visit:
        return Visit(0, self.subgraph.pending[0].layout, False)

    def sources(self, visit: Visit) -> list[Visit]:
        """Return the visits to the pending operands of a visit."""
        per_term = visit.per_term or self.reduces(visit)
        within = visit.slot if visit.slot in self.nests else visit.within
        return [
            Visit(slot, layout, per_term, within)
            for slot, layout, _ in self.visits[visit]
            if slot is not None and slot in self.reached and layout is not None
        ]

    def can_join(self, slot: int, visits: list[Visit]) -> bool:
        node = self.subgraph.pending[slot]
        layout = visits[0].layout
        once = len(visits) == 1 and not layout.repeats()
        whole = slot == 0 or (once and layout.size == node.layout.size and layout.has_no_gaps())
        is_fold = isinstance(node.operation, Fold)
        if (is_fold or slot in self.side_outputs) and visits[0].within is not None:
            return False
        if isinstance(node.operation, Fold) and slot not in self.nests:
            return whole and self.takes(node.operation, visits[0])
        if slot in self.side_outputs:
            return whole
        return whole or once or self.costs[slot] <= policy.TRIVIAL_COST

    def takes(self, fold: Fold, visit: Visit) -> bool:
        in_step = not fold.running or visit.layout == self.subgraph.pending[visit.slot].layout
        return in_step and not self.folds

    def follow(self, visit: Visit) -> list[Edge] | None:
        node = self.subgraph.pending[visit.slot]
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

    @property
    def elements(self) -> int:
        """The most elements that one operation has."""
        return max(prod(self.shape), *(n.layout.size for n in self.subgraph.pending.values()))
