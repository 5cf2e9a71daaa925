"""Running the kernels of a pending node. Everything here is called with the lock held."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Final

from clxp._codegen.operations import ElementwiseOp
from clxp._core.graph import Node, pending_node
from clxp._core.job import Job, Task
from clxp._core.schedule import Recording, Schedule
from clxp._core.snapshot import snapshot
from clxp._dtypes import bool_
from clxp._planner import policy
from clxp._planner.plan import Split, fused_plan, generic_plan
from clxp._planner.subgraph import Structure
from clxp._runtime.backend import Backend

# It exists to have its operands computed by one kernel.
_BOTH: Final = ElementwiseOp("together", 2, {"b": "a & b"}, family=None).loops[bool_]


@dataclass(slots=True)
class Known:
    """What is known of one structure."""

    #: Its one launch, or what must be stored before that.
    first: Task | Split
    schedule: Schedule | None = None


def known_of(backend: Backend, structure: Structure, cut: bool) -> Known:
    known: Known | None = backend.plans.get((structure, cut))
    if known is None:
        plan = fused_plan(backend, structure, cut)
        known = Known(plan if isinstance(plan, Split) else Task(plan))
        backend.remember((structure, cut), known)
    return known


def _generic_job(structure: Structure, nodes: list[Node], values: list[Any]) -> Job:
    backend = nodes[0].pool.backend
    task: Task | None = backend.plans.get(structure)
    if task is None:
        task = Task(generic_plan(backend, structure))
        backend.remember(structure, task)
    return Job(task, nodes, values)


def prerequisites(
    split: Split, nodes: list[Node], recording: Recording | None = None
) -> list[Node]:
    """Return the nodes to store, last first. A horizontal group gets one reader for all."""
    needed = [nodes[slot] for slot in split.slots]
    if split.horizontal:
        reader = nodes[split.horizontal[0]]
        for slot in split.horizontal[1:]:
            reader = pending_node(_BOTH, (reader, nodes[slot]), reader.layout, reader.pool)
            if recording:
                recording.add_node(reader)
        needed.append(reader)
    return needed


def _last_job_by_steps(root: Node, cut: bool, recording: Recording) -> Job:
    stack = [root]
    while True:
        node = stack.pop()
        if node.operation is None:
            continue
        structure, nodes, values = snapshot(node)
        task = known_of(root.pool.backend, structure, cut).first
        if isinstance(task, Split):
            stack += [node, *prerequisites(task, nodes, recording)]
            continue
        plan = task.plan
        if policy.runs_fused(plan.launch.program, plan.operations, plan.elements, cut):
            if plan.instead and not plan.launch.program.fits:
                stack += [node, *prerequisites(plan.instead, nodes, recording)]
                continue
            policy.note_fused_run(plan.launch.program, plan.operations)
            job = recording.add_job(Job(task, nodes, values))
        else:
            recording.add_cold(plan)
            # Only the operations that have yet to run may keep memory alive.
            nodes = [nodes[slot] for slot in reversed(plan.interior)]
            while nodes:
                if nodes[-1].operation is not _BOTH:
                    recording.add_job(_generic_job(*snapshot(nodes[-1]))).store()
                nodes.pop()
            if node.operation is _BOTH:
                continue
            job = recording.add_job(_generic_job(*snapshot(node)))
        if node is root:
            return job
        job.store()
        del job  # It would keep the operands' memory from the next kernel.


def last_job(root: Node, cut: bool = False) -> Job:
    """Run every kernel that `root` needs but the last, and return that one."""
    backend = root.pool.backend
    structure, nodes, values = snapshot(root)
    if not backend.defers and not any(n.operation for n in nodes[1:]):
        return _generic_job(structure, nodes, values)
    known = known_of(backend, structure, cut)
    if schedule := known.schedule:
        if schedule.only:
            return Job(schedule.only, nodes, values)
        if not schedule.is_outdated(cut):
            return schedule.last_job(nodes, values)
    recording = Recording(nodes)
    del nodes
    job = _last_job_by_steps(root, cut, recording)
    known.schedule = recording.schedule()
    return job


def evaluate(node: Node, cut: bool = False) -> None:
    """Store `node` if it is pending. Its kernels are queued, and not waited for."""
    if node.operation is not None:
        last_job(node, cut).store()
