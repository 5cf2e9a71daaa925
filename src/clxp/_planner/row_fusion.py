"""Several reductions in one kernel: side by side, or in passes over a row that stays in the cache.

In softmax, a row's greatest term is known after one pass and its sum after a second, and a third
writes the result. What depends on a reduction is computed once per row, and carried along.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import compress

from typing_extensions import override

from clxp._codegen.operations import Fold, Loop
from clxp._layout import Layout, Shape
from clxp._planner import policy
from clxp._planner.fusion import Fusion
from clxp._planner.subgraph import Edge, Target
from clxp._planner.walk import Visit


def _squeezed(shape: Shape) -> Shape:
    return tuple([length for length in shape if length != 1])


class RowFusion(Fusion):
    """Follows an expression whose reductions all have the same results and the same terms.

    The first `kept` axes of the targets number the rows; any others are the terms.
    """

    def __init__(self, plain: Fusion, targets: Sequence[Target], kept: int, terms: Shape) -> None:
        self._kept, self._terms = kept, terms
        self._reducing = plain.subgraph.after_reductions()
        targets = [Target(place, self._in_rows(source)) for place, source in targets]
        super().__init__(plain.subgraph, plain.costs, targets=targets)

    @override
    def starts(self) -> list[Visit]:
        return [v._replace(per_term=len(v.layout.shape) > self._kept) for v in super().starts()]

    @override
    def sources(self, visit: Visit) -> list[Visit]:
        return [
            Visit(slot, layout, len(layout.shape) > self._kept)
            for slot, layout, *_ in super().sources(visit)
        ]

    @override
    def takes(self, fold: Fold, visit: Visit) -> bool:
        node = self.subgraph.pending[visit.slot]
        operand = node.edges[0].layout
        assert operand is not None
        return (
            not (visit.per_term or fold.running)
            and _squeezed(operand.shape[len(node.layout.shape) :]) == self._terms
            and all(fold.along_rows == other.along_rows for other in self.folds)
        )

    @override
    def follow(self, visit: Visit) -> list[Edge] | None:
        edges = super().follow(visit)
        return edges and [self._in_rows(edge) for edge in edges]

    def _in_rows(self, edge: Edge) -> Edge:
        """Return an edge without the axes of the terms, if it leads to one value per row."""
        if edge.layout is None:
            return edge
        (shape, strides, offset), kept = edge.layout, self._kept
        # An axis of length one may have any stride, yet must not tell two visits apart.
        rows = [(n, s if n > 1 else 0) for n, s in zip(shape[:kept], strides, strict=False)]
        terms = [(n, s) for n, s in zip(shape[kept:], strides[kept:], strict=True) if n > 1]
        if edge.slot in self._reducing and not any(stride for _, stride in terms):
            terms = []
        axes = rows + terms
        layout = Layout(tuple([n for n, _ in axes]), tuple([s for _, s in axes]), offset)
        return Edge(edge.slot, layout, edge.value)

    @override
    def folded_shape(self) -> Shape:
        return self._terms

    @override
    def phases(self) -> list[list[Visit]]:
        # How many passes must end before a visit has its value.
        waits: dict[Visit, int] = {}
        for visit in reversed(self.visits):
            before = [waits[source] for source in self.sources(visit)]
            waits[visit] = max(before, default=0) + self.reduces(visit)
        carried = [visit for visit, wait in waits.items() if wait and not visit.per_term]
        starts, phases, passes = self.starts(), [], max(waits.values())
        for number in range(1, passes + 1):
            ready = [visit for visit in carried if waits[visit] == number]
            folds = [visit for visit in ready if self.reduces(visit)]
            others = [visit for visit in ready if not self.reduces(visit)]
            if number == passes:
                others += [visit for visit in starts if not (visit.per_term or waits[visit])]
            phases += [self._with_operands(folds, carried), self._with_operands(others, carried)]
        if starts[0].per_term:
            phases.append(self._with_operands(starts, carried))
        return phases

    def _with_operands(self, wanted: list[Visit], carried: Iterable[Visit]) -> list[Visit]:
        """Return what a phase computes to have `wanted`, operands first and reductions last."""
        needed, known = set(wanted), set(carried)
        for visit in self.visits:
            if visit in needed:
                needed.update([source for source in self.sources(visit) if source not in known])
        return sorted(
            [visit for visit in reversed(self.visits) if visit in needed], key=self.reduces
        )

    def pays(self, style: str) -> bool:
        """Tell whether the kernel is small enough, and computes little more than once."""
        phases = self.phases()
        again = [visit for phase in phases[::2] for visit in phase]
        for visit in set(again):
            again.remove(visit)
        loops = [self.subgraph.pending[visit.slot].operation for visit in again]
        return (
            len(phases) // 2 <= policy.MOST_PASSES
            and sum(loop.cost for loop in loops if isinstance(loop, Loop))
            <= policy.REPEATED_COST[style]
        )


def _turned(edge: Edge, axes: list[int]) -> Edge:
    return edge._replace(layout=edge.layout and edge.layout.permuted(axes))


def row_fusion(plain: Fusion, style: str) -> RowFusion | None:
    """Return a fusion that takes in the reductions which `plain` leaves out, if one may.

    All that it needs first is what no kernel could take in.
    """
    subgraph, targets = plain.subgraph, plain.targets
    reducing, starts = subgraph.after_reductions(), plain.starts()
    left_out = [slot for slot in plain.first if slot in reducing and slot in plain.reached]
    if not left_out or plain.cutters or not subgraph.is_pure():
        return None
    if len(starts) < len(targets) or any(visit.layout.repeats() for visit in starts):
        return None
    root = starts[0].layout
    if plain.folds:
        kept, terms = len(root.shape), _squeezed(plain.folded_shape())
    else:
        # The axes along which the root reads one and the same result are those of the terms.
        shape, strides, _ = next(iter(plain.reached[left_out[0]])).layout
        folded = [axis for axis in root.order() if shape[axis] > 1 and not strides[axis]]
        axes = [axis for axis in range(len(shape)) if axis not in folded] + folded
        targets = [Target(_turned(place, axes), _turned(source, axes)) for place, source in targets]
        kept, terms = len(shape) - len(folded), tuple([shape[axis] for axis in folded])
    if not terms:
        return None
    fusion = RowFusion(plain, targets, kept, terms)
    if fusion.cutters or not 0 < len(fusion.folds) <= policy.MOST_REDUCTIONS:
        return None
    if fusion.first:
        pending = subgraph.pending
        is_plain = [isinstance(pending[slot].operation, Loop | Fold) for slot in fusion.first]
        return None if set(compress(fusion.first, is_plain)) - fusion.refused else fusion
    return fusion if fusion.pays(style) else None
