"""The launches that an expression took, kept so that next time one snapshot serves them all.

Everything here is called with the lock held.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from clxp._core.graph import Node, node_of
from clxp._core.job import Job, Task, picker
from clxp._planner import policy
from clxp._planner.plan import Plan
from clxp._planner.signature import Signature


class _Step(NamedTuple):
    task: Task
    #: Each takes the launch's own from those of the whole expression.
    nodes: Callable[[Sequence[Node]], Sequence[Node]]
    values: Callable[[Sequence[Any]], Sequence[Any]]


def _note_generic_run(plan: Plan) -> None:
    policy.note_generic_run(plan.launch.program, plan.operations, plan.elements)


class Schedule:
    """Launches in terms of the slots and values of a whole expression."""

    __slots__ = ("_added", "_cold", "_steps", "only")

    def __init__(self, steps: list[_Step], added: list[Signature], cold: list[Plan]) -> None:
        self._steps = steps[::-1]
        #: The signatures of the nodes that evaluating adds. They follow the snapshot's.
        self._added = added
        #: The fused kernels in whose place generic ones run.
        self._cold = cold
        #: The task, if it is the only one and is there to stay. It takes the snapshot as it is.
        self.only = steps[0].task if len(steps) == 1 and not cold else None

    def is_outdated(self, cut: bool) -> bool:
        """Tell whether a fused kernel is now due to replace generic ones."""
        for plan in self._cold:  # A generator would take longer than the loop.
            if policy.runs_fused(plan.launch.program, plan.operations, plan.elements, cut):
                return True
        return False

    def last_job(self, nodes: list[Node], values: list[Any]) -> Job:
        """Run every launch but the last, and return that one. This empties `nodes`."""
        for plan in self._cold:
            _note_generic_run(plan)
        for signature in self._added:
            nodes.append(node_of(signature, (), ()))
        jobs = [Job(task, own(nodes), given(values)) for task, own, given in self._steps]
        # Only the jobs that have yet to run may keep memory alive.
        nodes.clear()
        while len(jobs) > 1:
            jobs.pop().store()
        return jobs[0]


class Recording:
    """Notes the launches of one evaluation in terms of its first snapshot. It holds no node."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._slots = {id(node): slot for slot, node in enumerate(nodes)}
        self._stored: set[int] = set()
        self._places: list[Sequence[int]] = []
        self._steps: list[_Step] = []
        self._added: list[Signature] = []
        self._cold: list[Plan] = []
        self._is_whole = True
        end = 1
        for slot, node in enumerate(nodes):
            if node.operation is None:
                self._stored.add(slot)
            start, end = end, end + (0 if node.operation is None else len(node.values))
            self._places.append(range(start, end))

    def add_node(self, node: Node) -> None:
        """Note a node that the snapshot lacks, and whose values are all zero."""
        self._slots[id(node)] = len(self._places)
        self._places.append([0] * len(node.values))
        self._added.append(node.signature)

    def add_job(self, job: Job) -> Job:
        """Note a job that is about to run, and return it."""
        slots, places = [self._slots[id(node)] for node in job.nodes], [0]
        for slot, node in zip(slots, job.nodes, strict=True):
            if node.operation is not None:
                places += self._places[slot]
            elif slot not in self._stored:
                self._is_whole = False  # A signal handler or a finaliser has stored it.
        self._stored.update([slots[own] for own in (0, *job.task.plan.side_outputs)])
        self._steps.append(_Step(job.task, picker(slots), picker(places)))
        return job

    def add_cold(self, plan: Plan) -> None:
        """Note a fused kernel in whose place generic ones are about to run."""
        _note_generic_run(plan)
        self._cold.append(plan)

    def schedule(self) -> Schedule | None:
        return Schedule(self._steps, self._added, self._cold) if self._is_whole else None
