"""Joining the steps of a loop over elements or short rows, which keep changing the same buffers."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Final

from clxp._codegen.rounds import Round, group_of, in_rounds
from clxp._planner.plan import Plan, Step
from clxp._planner.subgraph import Graph

#: The most kinds of map in one launch, and the most buffers that they use together.
_MOST_CODES: Final = 8
_MOST_BUFFERS: Final = 24
# A launch needs a kernel of its own, and earns that with this many rounds for each kind of map.
_ROUNDS_PER_CODE: Final = 4
_FEWEST_ROUNDS: Final = 8


class _Run:
    """Steps that one work-group can take in turn."""

    def __init__(self, graph: Graph) -> None:
        self._types = graph.types
        self.steps: list[Step] = []
        self._rounds: list[Round] = []
        #: The number of each node's buffer. For each number: the node that had the buffer before
        #: the run, if any, and the last to have it.
        self._numbers: dict[int, int] = {}
        self._firsts: list[int | None] = []
        self._lasts: list[int] = []
        #: The outputs that nothing needs any more, so that later ones may take their buffers.
        self._idle: list[int] = []
        self._codes: set[object] = set()

    def has_room_for(self, step: Step) -> bool:
        buffers = len(self._lasts) + len(step.plans[0].buffers)
        return len(self._codes) < _MOST_CODES and buffers <= _MOST_BUFFERS

    def _number(self, slot: int, first: int | None) -> int:
        if slot not in self._numbers:
            self._numbers[slot] = len(self._lasts)
            self._firsts.append(first)
            self._lasts.append(slot)
        return self._numbers[slot]

    def add(self, step: Step) -> None:
        self.steps.append(step)
        plan = step.plans[0]
        for slot, donor in step.outputs.items():
            if donor is None:
                donor = next((s for s in self._idle if self._types[s] is self._types[slot]), None)
                self._idle = [other for other in self._idle if other != donor]
            if donor is None:
                self._number(slot, None)
            else:
                self._numbers[slot] = number = self._number(donor, donor)
                self._lasts[number] = slot
        own = Round(
            plan.launch,
            tuple([self._number(slot, slot) for slot in plan.buffers]),
            len(plan.arguments),
        )
        self._rounds.append(own)
        self._codes.add(own.code)
        outputs = self._outputs()
        self._idle += [slot for slot in step.freed if slot in outputs]

    def _outputs(self) -> dict[int, int | None]:
        pairs = zip(self._lasts, self._firsts, strict=True)
        return {last: first for last, first in pairs if last != first}

    def joined(self) -> list[Step]:
        steps, outputs = self.steps, self._outputs()
        if len(self._rounds) < max(_ROUNDS_PER_CODE * len(self._codes), _FEWEST_ROUNDS):
            return steps
        plans = [step.plans[0] for step in steps]
        plan = Plan(
            in_rounds(self._rounds),
            self._lasts,
            [argument for own in plans for argument in own.arguments],
            [slot for own in plans for slot in own.computes],
            sum(own.traffic for own in plans),
            is_rigid=True,
        )
        between = {slot for step in steps for slot in step.outputs} - outputs.keys()
        computed = [slot for step in steps for slot in step.computed if slot not in between]
        freed = [slot for step in steps for slot in step.freed if slot not in between]
        return [Step(outputs, [plan], computed=computed, freed=freed)]


def _group(step: Step) -> object:
    return group_of(step.plans[0].launch) if len(step.plans) == 1 and not step.effects else None


def _in_runs(graph: Graph, steps: Sequence[Step]) -> list[Step]:
    runs: list[_Run] = []
    for step in steps:
        if not (runs and runs[-1].has_room_for(step)):
            runs.append(_Run(graph))
        runs[-1].add(step)
    return [step for run in runs for step in run.joined()]


def batched(graph: Graph, steps: Sequence[Step]) -> list[Step]:
    if len(steps) < _FEWEST_ROUNDS:
        return [*steps]
    groups = [(group, [*alike]) for group, alike in groupby(steps, _group)]
    parts = [alike if group is None else _in_runs(graph, alike) for group, alike in groups]
    return [step for part in parts for step in part]
