"""Running the steps that were planned for a structure. Called with the lock held."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple

from clxp._codegen.operations import Call
from clxp._codegen.program import Launch
from clxp._core.graph import Node, View, mark_stored
from clxp._core.snapshot import picker
from clxp._layout import Layout
from clxp._planner.schedule import Scheduler, Step
from clxp._planner.structure import COMPUTED, SHARED
from clxp._planner.subgraph import Graph
from clxp._runtime import counters
from clxp._runtime.backend import Receipt
from clxp._runtime.memory import Buffer


class _Launch(NamedTuple):
    launch: Launch
    #: Each takes the launch's own from those of the whole schedule.
    buffers: Callable[[Sequence[Buffer | None]], Sequence[Buffer | None]]
    arguments: Callable[[Sequence[Any]], Sequence[Any]]
    traffic: int


class _Call(NamedTuple):
    operation: Call
    #: The place of each view's node, its layout, and the value that is added to that one's offset.
    views: list[tuple[int, Layout, int]]
    #: The values that are its other operands.
    scalars: list[int]


class _Step(NamedTuple):
    """Like the planner's, with each node's place among those of the schedule for its slot."""

    fresh: list[int]
    #: Each output that takes a buffer, the node that has it, and whether that node is spent then.
    taken: list[tuple[int, int, bool]]
    call: _Call | None
    launches: list[_Launch]
    #: Each node that is stored afterwards, and whether it outlives the schedule.
    stored: list[tuple[int, bool]]
    computed: list[int]
    freed: list[int]


class _Progress:
    """What evaluation must know if it starts in the middle of another, or after one that broke."""

    def __init__(self) -> None:
        #: The step that is overwriting its own operand, and so must never run twice.
        self.unrecorded: tuple[_Step, Receipt, list[Any], list[Any]] | None = None
        #: Whether the function of a `Call` is running, and may make nodes of its own.
        self.is_calling = False

    def record(self) -> None:
        """Mark the outputs of that step as stored, if its last launch has been queued."""
        assert self.unrecorded is not None
        step, receipt, nodes, buffers = self.unrecorded
        if len(receipt) == len(step.launches[-1].launch.passes):
            _record(step, nodes, buffers)
            self.unrecorded = None


progress: Final = _Progress()


def _record(step: _Step, nodes: list[Any], buffers: list[Any]) -> None:
    for place, is_kept in step.stored:
        # A signal handler or a finaliser may have stored it.
        if nodes[place].operation is not None:
            mark_stored(nodes[place], buffers[place], is_kept)


class Schedule:
    """Launches in terms of the slots and values of a snapshot."""

    __slots__ = ("_constants", "_shifted", "_steps", "_take", "guards", "plans")

    def __init__(self, graph: Graph, planned: Scheduler, values: int) -> None:
        """A snapshot has this many `values`."""
        self.guards = planned.guards
        self.plans = [plan for step in planned.steps for plan in step.plans]
        #: The arguments that are not values follow those: first the constants, then the sums.
        arguments = dict.fromkeys(own for plan in self.plans for own in plan.arguments if own[1])
        fixed, self._shifted = [a for a in arguments if not a[0]], [a for a in arguments if a[0]]
        self._constants = [constant for _, constant in fixed]
        extra = {own: number for number, own in enumerate(fixed + self._shifted, values)}
        places: dict[int, int] = {}
        self._steps = [_compiled(step, graph, places, extra) for step in planned.steps]
        self._take = picker([*places])

    def run(self, everything: list[Node], values: list[Any]) -> None:
        """Queue the launches. This empties `everything`, so that nodes go when they are done."""
        nodes: list[Any] = [*self._take(everything)]
        everything.clear()
        buffers = [node.buffer for node in nodes]
        values += self._constants
        for value, constant in self._shifted:
            values.append(values[value] + constant)
        outer = progress.unrecorded
        try:
            for step in self._steps:
                _run(step, nodes, buffers, values, outer)
        except BaseException:
            if progress.unrecorded is not outer:
                progress.record()
                progress.unrecorded = outer
            nodes.clear()
            buffers.clear()
            raise


def _run(step: _Step, nodes: list[Any], buffers: list[Any], values: list[Any], outer: Any) -> None:
    fresh, taken, call, launches, stored, computed, freed = step
    for place in fresh:
        node_type = nodes[place].type
        buffers[place] = node_type.pool.allocate(node_type.nbytes)
    for place, donor, is_spent in taken:
        buffers[place] = buffers[donor]
        if is_spent:
            nodes[donor].note = SHARED
    if call:
        buffers[stored[0][0]] = _called(call, nodes[stored[0][0]], nodes, values)
    for own in launches:
        receipt: Receipt = []
        if taken and own is launches[-1]:
            progress.unrecorded = step, receipt, nodes, buffers
        own.launch.run(own.buffers(buffers), own.arguments(values), receipt)
        if counters.active.get():
            counters.note_traffic(len(receipt), own.traffic)
    _record(step, nodes, buffers)
    progress.unrecorded = outer
    for place in computed:
        nodes[place].note = nodes[place].note or COMPUTED
    for place in freed:
        nodes[place] = buffers[place] = None


def _called(call: _Call, result: Node, nodes: list[Node], values: list[Any]) -> Buffer:
    operands = [
        View(nodes[place], layout._replace(offset=values[value]) if value else layout)
        for place, layout, value in call.views
    ]
    operands += [values[value] for value in call.scalars]
    was_calling, operation = progress.is_calling, call.operation
    try:
        progress.is_calling = True
        buffer: Buffer = operation.function(result.type, operands, *operation.options)
        progress.is_calling = was_calling
    except BaseException:
        progress.is_calling = was_calling
        raise
    return buffer


def _compiled(
    step: Step, graph: Graph, places: dict[int, int], extra: dict[tuple[int, int], int]
) -> _Step:
    def place(slot: int) -> int:
        return places.setdefault(slot, len(places))

    call = None
    if step.call and isinstance(operation := step.call.operation, Call):
        edges = step.call.edges
        views = [(place(s), own, value) for s, own, value in edges if s is not None and own]
        call = _Call(operation, views, [value for _, own, value in edges if own is None])
    launches = [
        _Launch(
            plan.launch,
            picker([*map(place, plan.buffers)]),
            picker([extra.get(argument, argument[0]) for argument in plan.arguments]),
            plan.traffic,
        )
        for plan in step.plans
    ]
    outputs = step.outputs.items()
    return _Step(
        [place(slot) for slot, donor in outputs if donor is None and not call],
        [(place(s), place(d), s not in step.effects) for s, d in outputs if d is not None],
        call,
        launches,
        [(place(slot), slot in graph.kept) for slot in step.outputs if slot not in step.effects],
        [*map(place, step.computed)],
        [*map(place, step.freed)],
    )
