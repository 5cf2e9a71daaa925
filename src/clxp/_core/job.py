"""One launch of a plan on a snapshot's data. Everything here is called with the lock held."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from operator import itemgetter
from typing import Any

from clxp._core.graph import Node, mark_stored
from clxp._layout import may_overlap, same_elements
from clxp._planner.plan import Plan
from clxp._runtime import counters
from clxp._runtime.memory import Buffer


def picker(places: Sequence[int]) -> Callable[[Sequence[Any]], Any]:
    """Return C code that takes the items at `places` from a tuple or a list, as a sequence."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1 or None) if places else slice(0))


class Task:
    """A plan, and where in a snapshot each argument of its kernel is."""

    __slots__ = ("arguments", "nodes", "plan", "shifts", "side_outputs", "targets")

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.nodes = picker(plan.buffers)
        #: Which of the buffers are the root's, and each side output's slot and buffer.
        self.targets = [place for place, slot in enumerate(plan.buffers) if not slot]
        self.side_outputs = [(slot, plan.buffers.index(slot)) for slot in plan.side_outputs]
        #: The offsets that are a constant plus a value. They and the root's follow the values.
        self.shifts = [(a.layout.offset, a.value) for a in plan.accesses[:-1] if a.layout.offset]
        shifted = iter(range(-1 - len(self.shifts), -1))
        offsets = [next(shifted) if a.layout.offset else a.value for a in plan.accesses[:-1]]
        self.arguments = picker([*offsets, -1, *plan.scalars])


@dataclass(slots=True)
class Job:
    """One launch that yields the value of `nodes[0]`. All that it loads is stored."""

    task: Task
    nodes: Sequence[Node]
    values: Sequence[Any]

    def store(self) -> None:
        root = self.nodes[0]
        buffer = root.pool.allocate(self.task.plan.nbytes)
        self.run_into(buffer, 0)
        mark_stored(root, buffer)

    def run_into(self, target: Buffer | None, offset: int) -> None:
        """Write the root's value into `target`, with its layout moved by `offset`."""
        task, nodes, values = self.task, self.nodes, self.values
        buffers = [node.buffer for node in task.nodes(nodes)]
        for place in task.targets:
            buffers[place] = target
        for slot, place in task.side_outputs:
            buffers[place] = nodes[slot].pool.allocate(nodes[slot].type.nbytes)
        if task.shifts:
            values = [*values, *[shift + values[value] for shift, value in task.shifts]]
        plan = task.plan
        plan.launch.run(buffers, task.arguments([*values, offset]))
        if counters.active.get():
            counters.note_traffic(plan.launch.passes, self._traffic)
        for slot in plan.in_use:
            nodes[slot].computed = True
        for slot, place in task.side_outputs:
            mark_stored(nodes[slot], buffers[place])

    def _traffic(self) -> int:
        """Return the bytes that the launch must move, if it reaches each element once."""
        plan = self.task.plan
        reached: Counter[int] = Counter()
        for slot, (shape, strides, _), _ in plan.accesses:
            if slot is not None:
                elements = prod([n for n, stride in zip(shape, strides, strict=True) if stride])
                reached[slot] += prod(shape) if slot in plan.windows else elements
        return sum(
            min(n * self.nodes[s].dtype.itemsize, self.nodes[s].nbytes) for s, n in reached.items()
        )

    def would_read_own_writes(self, target: Node, offset: int) -> bool:
        """Tell whether running into `target` could overwrite an element before it is read."""
        plan = self.task.plan
        written = plan.accesses[-1].layout._replace(offset=offset)
        for slot, layout, value in plan.accesses[:-1]:
            if slot is None:
                continue
            source = self.nodes[slot]
            if source is target:
                read = layout._replace(offset=layout.offset + self.values[value])
                anywhere = not plan.reads_in_step or slot in plan.windows
                if anywhere or (not same_elements(read, written) and may_overlap(read, written)):
                    return True
            elif target.alias_set is not None and source.alias_set is target.alias_set:
                return True
            elif source.exports and target.exports:
                return True  # Two storages may have adopted the same host memory.
        return False
