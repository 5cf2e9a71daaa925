"""From a graph to the steps that store its roots, in the order in which they run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import prod
from typing import Final, TypeAlias

from clxp._codegen.operations import Call, Fold, Loop, Update, has_no_value
from clxp._codegen.program import most_buffers
from clxp._codegen.reduce import UnsuitedError
from clxp._planner import boxes, in_place, pieces, policy
from clxp._planner.batching import batched
from clxp._planner.fusion import Fusion
from clxp._planner.in_place import Guard
from clxp._planner.irregular import ends_of_nests, irregular
from clxp._planner.nesting import nested_fusion
from clxp._planner.plan import Plan, Step, fused_plan, generic_plan, plan_in_pieces
from clxp._planner.row_fusion import row_fusion
from clxp._planner.subgraph import Edge, Graph, Pending, Subgraph, Target
from clxp._planner.walk import Walk
from clxp._runtime.backend import Backend

# How many of the nodes that are due with a root are asked to share its kernel.
_MOST_CANDIDATES: Final = 32

#: The nodes that must be stored before a kernel can be planned.
_First: TypeAlias = list[int]


class Scheduler:
    """Plans from the roots down. Whatever cannot join a kernel is planned before it.

    With `generic` each operation is a launch. With `cautious` nothing is assumed: there are no
    guards, and no kernel that needs work-groups of one size.
    """

    def __init__(self, backend: Backend, graph: Graph, generic: bool, cautious: bool) -> None:
        self.backend, self.graph, self.generic, self.cautious = backend, graph, generic, cautious
        self.steps: list[Step] = []
        self.guards: list[Guard] = []
        #: The nodes whose kernels wait for others to be planned.
        self._waiting: set[int] = set()
        for slot in () if generic else irregular(backend, graph):
            graph.pending[slot] = graph.pending[slot]._replace(is_opaque=True)
        graph.needed.update(ends_of_nests(graph))
        stack: list[tuple[list[int], list[int]]] = [(self._in_order(graph.roots), [])]
        while stack:
            due, waiting = stack[-1]
            while due and due[-1] not in graph.pending:
                due.pop()
            if not due:
                self._waiting.difference_update(waiting)
                stack.pop()
                continue
            group = self._siblings(due)
            step = self._step(group)
            if isinstance(step, Step):
                self._add(step)
            else:
                assert step
                graph.needed.update(step)
                waiting = [slot for slot in group if slot not in step and slot not in self._waiting]
                self._waiting.update(waiting)
                stack.append((self._in_order(step), waiting))
        self.steps = self.steps if cautious else batched(self.steps)

    def _in_order(self, slots: Sequence[int]) -> list[int]:
        return sorted(set(slots), key=self.graph.rank.__getitem__)

    def _add(self, step: Step) -> None:
        graph = self.graph
        computed = {slot for plan in step.plans for slot in plan.computes} - step.outputs.keys()
        step.freed = graph.store([*{*step.outputs, *step.effects}])
        for slot in computed & graph.pending.keys():
            graph.pending[slot] = graph.pending[slot]._replace(computed=True)
        step.computed = [slot for slot in computed & graph.kept if slot in graph.pending]
        self.steps.append(step)

    def _siblings(self, due: list[int]) -> list[int]:
        """Return the last of the nodes that are due, and those that may share its kernel."""
        graph, group = self.graph, due[-1:]
        root, shared = graph.pending[due[-1]], graph.below[due[-1]]
        if self.generic or root.is_opaque:
            return group
        for slot in reversed(due[-_MOST_CANDIDATES:-1]):
            node = graph.pending.get(slot)
            if node is None or node.is_opaque or node.layout != root.layout:
                continue
            if graph.below[slot] & shared and len(group) < policy.MOST_TARGETS:
                group.append(slot)
                shared |= graph.below[slot]
        return group

    def _step(self, group: list[int]) -> Step | _First:
        graph, node = self.graph, self.graph.pending[group[0]]
        if isinstance(node.operation, Call):
            first = [slot for slot in graph.sources(group[0]) if slot in graph.pending]
            return first or Step({group[0]: None}, [], node)
        if isinstance(node.operation, Update) and (self.generic or node.is_opaque):
            return self._region_by_region(group[0])
        regions = []
        link: Pending | None = node
        while link is not None and isinstance(link.operation, Update):
            regions += [place.layout for place, _ in link.regions if place.layout]
            link = graph.pending.get(link.base.slot) if link.base and link.base.slot else None
        layout = boxes.refined(node.layout, regions)
        step = self._one_kernel([graph.whole(slot, layout) for slot in group])
        if isinstance(step, Step) or not isinstance(node.operation, Update):
            return step
        if group[0] in step:
            return group[1:] or self._region_by_region(group[0])
        # A reduction can write into a region, but not in a kernel that is cut into pieces.
        folds = [slot for slot in step if isinstance(graph.pending[slot].operation, Fold)]
        under = node.base and node.base.slot
        if len(group) == 1 and folds and not (under and graph.depends_on(under, folds)):
            direct = self._region_by_region(group[0])
            return direct if isinstance(direct, Step) or direct == [under] else step
        return step

    def _fusion(self, targets: list[Target]) -> tuple[Walk, Plan | None] | _First:
        """Return what joins the kernel of some targets, and its plan unless it is cut."""
        if self.generic:
            return self._one_operation(targets[0])
        backend, subgraph = self.backend, Subgraph(self.graph, targets)
        fusion = Fusion(subgraph, policy.costs_of(subgraph, backend.limits.memory_bytes))
        if fusion.first and not self.cautious and (rows := row_fusion(fusion, backend.style)):
            if rows.first:
                return rows.first
            with suppress(UnsuitedError):
                if not self._excess(rows):
                    return rows, fused_plan(backend, rows)
        fusion = (not self.cautious and nested_fusion(backend, fusion)) or fusion
        first = self._early_readers(fusion) or self._to_wait_less(fusion) or fusion.first
        if first := first or self._excess(fusion):
            return first
        return fusion, None if fusion.cutters else fused_plan(backend, fusion)

    def _one_operation(self, target: Target) -> tuple[Walk, Plan] | _First:
        graph, (place, (slot, layout, value)) = self.graph, target
        if slot is not None and (node := graph.pending.get(slot)):
            # A value that only one region needs is computed into it.
            is_private = len(graph.readers[slot]) == 1 and slot not in graph.kept | graph.needed
            fits = place.slot is not None and graph.types[place.slot].dtype == node.operation.output
            is_direct = is_private and fits and (layout, value) == (node.layout, 0)
            if place.slot not in (slot, None) and not (
                is_direct and isinstance(node.operation, Loop | Fold)
            ):
                return [slot]
            if first := [source for source in graph.sources(slot) if source in graph.pending]:
                return first
        walk = Walk(Subgraph(graph, [target]), [target])
        walk.walk()
        return walk, generic_plan(self.backend, walk)

    def _excess(self, fusion: Fusion) -> _First:
        """Return nodes that halve a kernel which is too large, where few values cross."""
        buffers = len(fusion.loaded()) + len(fusion.side_outputs) + len(fusion.targets)
        if len(fusion.visits) <= policy.MOST_VISITS and buffers < most_buffers(self.backend):
            return []
        return self._first_half(fusion)

    def _early_readers(self, fusion: Fusion) -> _First:
        """Return other nodes to store first, if a kernel would set much memory aside for them.

        So it is for a sample of each step of a loop, when many steps share a kernel.
        """
        graph, few = self.graph, policy.MOST_TARGETS // 2
        aside = self._in_order([*fusion.costs.side_outputs - graph.kept])
        if len(aside) <= policy.MOST_TARGETS or not self._are_large(aside):
            return []
        targets = [edge.slot for own in fusion.targets for edge in own if edge.slot is not None]
        later = [*aside[few:], *graph.pending.keys() & {*targets, *self._waiting}]
        return [
            slot
            for slot in (graph.needed & graph.pending.keys()) - fusion.subgraph.pending.keys()
            if graph.depends_on(slot, aside[:few]) and not graph.depends_on(slot, later)
        ]

    def _are_large(self, slots: Iterable[int]) -> bool:
        return sum([self.graph.types[slot].nbytes for slot in slots]) > policy.RETAINED_BYTES

    def _to_wait_less(self, fusion: Fusion) -> _First:
        """Return nodes that halve a kernel, if its operands would take much memory all at once."""
        first = set(fusion.first)
        is_much = len(first) > policy.MOST_AWAITED and self._are_large(first)
        return self._first_half(fusion) if is_much else []

    def _first_half(self, fusion: Fusion) -> _First:
        graph, slots = self.graph, fusion.joined()
        if len(slots) <= 1:
            return []
        place = {slot: number for number, slot in enumerate(slots)}
        last = [
            max([place.get(reader, 0) for reader in graph.readers[s]], default=0) for s in slots
        ]

        def crossing(line: int) -> _First:
            return [slot for slot, end in zip(slots[:line], last, strict=False) if end >= line]

        middle = len(slots) // 2
        lines = range(max(middle - min(middle // 3, 64), 1), middle + 1)
        return min(map(crossing, reversed(lines)), key=len) or slots[:1]

    def _one_kernel(self, targets: list[Target]) -> Step | _First:
        found = self._fusion(targets)
        if isinstance(found, list):
            return found
        walk, plan = found
        cut = [] if plan else pieces.cut(walk.subgraph)
        if cut is None or (placed := in_place.placed(walk, cut)) is None:
            return self._fewer_cuts(walk)
        outputs, walks = placed
        if plan:
            effects = {source.slot for place, source in targets if place.slot is None}
            return Step(outputs, [plan], effects={slot for slot in effects if slot is not None})
        for slot, donor in outputs.items():
            if donor is None and (first := self._to_spare(cut, slot)):
                return first
        if not walks:
            return Step(outputs, [])
        plan = plan_in_pieces(self.backend, walks)
        return Step(outputs, [plan]) if plan else self._fewer_cuts(walk)

    def _fewer_cuts(self, walk: Walk) -> _First:
        cutters = [*dict.fromkeys(walk.cutters)]
        return [cutters[len(cutters) // 2]]

    def _to_spare(self, walks: list[Walk], slot: int) -> _First:
        """Return nodes to store first, if a small update can then do without a copy of its base."""
        graph, base = self.graph, in_place.stored_base(self.graph, slot)
        if base is None or graph.types[base].nbytes <= policy.CHEAP_COPY_BYTES:
            return []
        own = [(piece, t) for piece in walks for t in piece.targets if t.place.slot == slot]
        changed = [prod(piece.shape) for piece, t in own if not in_place.is_there(piece, t, base)]
        if 2 * sum(changed) >= graph.types[base].layout.size:
            return []
        group = [target.place.slot for target in walks[0].targets]
        if len(group) > 1:
            return [other for other in group[1:] if other is not None]
        if base not in graph.dying([slot]):
            return in_place.small_readers(graph, base, [slot], self._waiting)
        values = []
        while slot != base:
            node = graph.pending[slot]
            values += [edge.slot for _, edge in node.regions if edge.slot is not None]
            assert node.base is not None
            assert node.base.slot is not None
            slot = node.base.slot
        return [
            value for value in values if value in graph.pending and graph.depends_on(value, [base])
        ]

    def _region_by_region(self, slot: int) -> Step | _First:
        """Plan an update as one launch for each region, into its base or a copy of that."""
        graph, node = self.graph, self.graph.pending[slot]
        base, is_effect = node.base and node.base.slot, has_no_value(node.operation)
        if base is not None and base in graph.pending:
            return [base]
        targets = [Target(place._replace(slot=slot), value) for place, value in node.regions]
        kernels: list[tuple[Walk, Plan]] = []
        for target in targets:
            found = self._fusion([target])
            if isinstance(found, list):
                return found
            walk, plan = found
            if plan is None:
                assert target.source.slot is not None
                return [target.source.slot]
            if walk.side_outputs and len(targets) > 1:
                return [*walk.side_outputs]
            kernels.append((walk, plan))
        outputs: dict[int, int | None] = dict.fromkeys([slot, *walk.side_outputs])
        plans = [plan for _, plan in kernels]
        if base is None:
            return Step(outputs, plans)
        if is_effect or base in graph.dying([*outputs]):
            guards = in_place.guards_of(walk, base)
            if guards is None or (guards and self.cautious):
                assert target.source.slot is not None
                return [target.source.slot]
            self.guards += guards
            return Step(outputs | {slot: base}, plans, effects={slot} if is_effect else set())
        if node.nbytes > policy.CHEAP_COPY_BYTES and (
            first := in_place.small_readers(graph, base, [*outputs], self._waiting)
        ):
            return first
        copy = self._fusion([Target(Edge(slot, node.layout, 0), Edge(base, node.layout, 0))])
        assert not isinstance(copy, list)
        assert copy[1] is not None
        return Step(outputs, [copy[1], *plans])
