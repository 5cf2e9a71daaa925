"""Which nodes of a graph join one kernel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

from clxp._codegen.operations import Fold, Loop, Update, has_no_value
from clxp._layout import Layout, dense
from clxp._planner import pieces, policy
from clxp._planner.subgraph import Edge, Subgraph, Target, is_plain
from clxp._planner.walk import Nest, Visit, Walk


class Fusion(Walk):
    """Follows a graph as far as it pays, for a kernel with at most one reduction or scan.

    The reductions in `nests`, by slot, do not count.
    """

    def __init__(
        self,
        subgraph: Subgraph,
        costs: policy.Costs,
        nests: Mapping[int, Nest] = {},
        targets: Sequence[Target] = (),
    ) -> None:
        super().__init__(subgraph, targets or subgraph.targets)
        self.costs, self.nests = costs, nests
        self.walk()
        self.side_outputs = costs.side_outputs & {visit.slot for visit in self.visits}
        if self.cutters:
            self.first += self.side_outputs

    def is_done(self) -> bool:
        return False

    def can_join(self, slot: int, visits: list[Visit], followed: list[list[Edge]]) -> bool:
        node, layout = self.subgraph.pending[slot], visits[0].layout
        once = len(visits) == 1 and not layout.repeats()
        whole = once and layout.size == node.layout.size and layout.has_no_gaps()
        is_fold, is_stored = isinstance(node.operation, Fold), slot in self.costs.side_outputs
        if (is_fold or is_stored) and visits[0].within is not None:
            return False
        if is_fold and self.cutters:
            return False
        if isinstance(node.operation, Fold) and slot not in self.nests:
            return whole and self.takes(node.operation, visits[0])
        if is_stored and not whole:
            return False
        is_large = node.nbytes >= policy.STORED_APART_BYTES
        if is_stored and is_large and slot in self.costs.inlaid and not self._is_map():
            return False
        if not isinstance(node.operation, Update):
            return once or self._is_cheap(slot, [visit.layout for visit in visits])
        parts = {edge for edges in followed for edge in edges}
        is_cheap = all(
            self._is_cheap(source, [e.layout for e in parts if e.slot == source and e.layout])
            for source in self.subgraph.pending_sources(slot)
            if not whole
        )
        cut = [(v, edges) for v, edges in zip(visits, followed, strict=True) if len(edges) > 1]
        if not is_cheap or not cut:
            return is_cheap
        if self._is_map():
            return len(self.cutters) + len(cut) <= policy.MOST_CUTS
        return not is_stored and self._inlay(cut)

    def _is_cheap(self, slot: int, layouts: list[Layout]) -> bool:
        """Tell whether computing a node through all these layouts beats storing it."""
        elements = sum([prod(layout.shape) for layout in layouts])
        is_little = elements <= policy.RECOMPUTED * self.subgraph.pending[slot].layout.size
        return is_little or self.costs.per_element[slot] <= policy.TRIVIAL_COST

    def _is_map(self) -> bool:
        """Only a map can be cut. A reduction's order follows from the count of its terms."""
        operations = [self.subgraph.pending[visit.slot].operation for visit in self.visits]
        return not any(isinstance(own, Fold) or has_no_value(own) for own in operations)

    def _inlay(self, cut: list[tuple[Visit, list[Edge]]]) -> bool:
        """Take in visits to an update with all of their pieces, if those cost little together."""
        found, first = dict[Visit, list[Walk]](), list[int]()
        for visit, _ in cut:
            # The offset of a piece's place then tells where in the index space it starts.
            place = Edge(None, dense(visit.layout.shape), 0)
            target = Target(place, Edge(visit.slot, visit.layout, 0))
            inner = Fusion(Subgraph(self.subgraph.graph, [target]), self.costs)
            if visit.within is not None or visit.slot in inner.first:
                return False
            first += inner.first
            parts = [] if inner.first else pieces.cut(inner.subgraph)
            if parts is None:
                return False
            found[visit] = parts
        nodes = [
            self.subgraph.pending[v.slot] for own in found.values() for p in own for v in p.visits
        ]
        loops = [node.operation for node in nodes if isinstance(node.operation, Loop)]
        # Outside its piece, an operation gets values from anywhere, and must not follow them.
        if not all(map(is_plain, loops)):
            return False
        count = sum(map(len, found.values()))
        if policy.INLAY_COST * count + sum(loop.cost for loop in loops) > policy.MOST_INLAID:
            return False
        self.inlays |= found
        self.first += first
        for _, edges in cut:
            edges.clear()
        return True

    def takes(self, fold: Fold, visit: Visit) -> bool:
        in_step = not fold.running or visit.layout == self.subgraph.pending[visit.slot].layout
        return in_step and not self.folds
