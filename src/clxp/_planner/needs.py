"""What a schedule needs before it can run, and what running it costs."""

from __future__ import annotations

from clxp._codegen.operations import Call
from clxp._planner.plan import Step
from clxp._planner.subgraph import Graph
from clxp._runtime.workers import Job


class Needs:
    """The programs and the memory of some steps."""

    def __init__(self, graph: Graph, steps: list[Step]) -> None:
        plans, types = [plan for step in steps for plan in step.plans], graph.types
        calls = [step.call.operation for step in steps if step.call]
        self.programs = [*dict.fromkeys([plan.launch.program for plan in plans])]
        self._unbuilt = self.programs
        self._routines = [own for call in calls if isinstance(call, Call) for own in call.programs]
        #: The bytes that its generated kernels move, and the elements of their largest buffer.
        self.traffic = sum([plan.traffic for plan in plans])
        self.largest = max([types[s].layout.size for p in plans for s in p.buffers], default=0)
        #: The most bytes that its new buffers take at once.
        self.peak = 0
        alive, in_use = dict[int, int](), 0
        for step in steps:
            for slot, donor in step.outputs.items():
                alive[slot] = types[slot].nbytes if donor is None else alive.pop(donor, 0)
                in_use += alive[slot] if donor is None else 0
            self.peak = max(self.peak, in_use)
            in_use -= sum([alive.pop(slot, 0) for slot in step.freed])

    def start_routines(self) -> None:
        """Start to build the hand-written kernels, which every tier needs."""
        while self._routines:
            self._routines.pop(0).start()

    def start(self) -> list[Job]:
        """Start all builds. Return those of generated kernels that are under way or have failed."""
        if self._routines:
            self.start_routines()
        if not self._unbuilt:
            return []
        jobs = {program: job for program in self._unbuilt if (job := program.start())}
        self._unbuilt = [*jobs]
        return [job for job in jobs.values() if job.error or not job.is_done]
