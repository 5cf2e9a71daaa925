"""Running the steps that were planned for a structure. Called with the lock held."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, Final

from clxp._core.graph import Node, mark_stored
from clxp._planner.plan import Plan, Step
from clxp._planner.schedule import Scheduler
from clxp._planner.structure import COMPUTED, SHARED
from clxp._runtime import counters
from clxp._runtime.backend import Receipt
from clxp._runtime.kernel import Kernel

_profiles: Final = counters.active.get


def _picker(places: Sequence[int]) -> Callable[[Sequence[Any]], Any]:
    """Return C code that takes the items at `places` from a tuple or a list, as a sequence."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1 or None) if places else slice(0))


class _Launch:
    """A plan, with the place of each of its buffers and arguments among the schedule's."""

    __slots__ = (
        *("arguments", "buffers", "group_size", "kernel", "launch", "own_buffer", "pack", "passes"),
        "traffic",
    )

    def __init__(self, plan: Plan, buffers: list[int], arguments: list[int]) -> None:
        self.launch, self.traffic = plan.launch, plan.traffic
        self.buffers, self.arguments = buffers, _picker(arguments)
        self.kernel: Kernel | None = None
        self.passes = plan.launch.passes

    def run(self, buffers: list[Any], values: list[Any], receipt: Receipt | None) -> None:
        kernel = self.kernel
        if kernel is None:
            launch, kernel = self.launch, self.launch.built()
            self.passes, self.group_size = launch.passes, launch.group_size
            self.pack, self.own_buffer = launch.pack, launch.own_buffer
            self.kernel = kernel
        varying, own = self.pack(*self.arguments(values)), [buffers[n] for n in self.buffers]
        if self.own_buffer is not None:
            own.append(self.own_buffer())
        for groups, fixed in self.passes:
            kernel.launch(groups, self.group_size, own, fixed + varying, receipt)
        if _profiles():
            counters.note_traffic(len(self.passes), self.traffic)


class _Step:
    """Like the planner's, with each node's place among those of the schedule for its slot."""

    __slots__ = (
        *("call", "computed", "freed", "fresh", "launches", "scalars", "stored", "taken", "views"),
    )

    def __init__(
        self, step: Step, freed: set[int], places: dict[int, int], extra: dict[tuple[int, int], int]
    ) -> None:
        def place(slot: int) -> int:
            return places.setdefault(slot, len(places))

        edges, outputs = step.call.edges if step.call else [], step.outputs.items()
        self.call: Any = step.call.operation if step.call else None
        #: The call's operands: each view's node, layout and added value, and the other values.
        self.views = [(place(s), own, value) for s, own, value in edges if s is not None and own]
        self.scalars = [value for _, own, value in edges if own is None]
        self.launches = [
            _Launch(plan, [*map(place, plan.buffers)], [extra.get(a, a[0]) for a in plan.arguments])
            for plan in step.plans
        ]
        self.fresh = [place(slot) for slot, donor in outputs if donor is None and not step.call]
        #: Each output that takes a buffer, the node that has it, and whether that is spent then.
        self.taken = [
            (place(s), place(d), s not in step.effects) for s, d in outputs if d is not None
        ]
        #: Each node that is stored afterwards, and whether it outlives the schedule.
        self.stored = [(place(s), s not in freed) for s in step.outputs if s not in step.effects]
        self.computed, self.freed = [*map(place, step.computed)], [*map(place, step.freed)]

    def run(self, nodes: list[Any], buffers: list[Any], values: list[Any], outer: Any) -> None:
        for place in self.fresh:
            node = nodes[place]
            buffers[place] = node.pool.allocate(node.type.nbytes)
        for place, donor, is_spent in self.taken:
            buffers[place] = buffers[donor]
            if is_spent:
                node = nodes[donor]
                node.note = SHARED
        if self.call is not None:
            place = self.stored[0][0]
            buffers[place] = self.called(nodes[place], nodes, values)
        receipt: Receipt | None = None
        for own in self.launches:
            if self.taken and own is self.launches[-1]:
                _progress.unrecorded = self, (receipt := []), nodes, buffers
            own.run(buffers, values, receipt)
        self.record(nodes, buffers)
        _progress.unrecorded = outer
        for place in self.computed:
            node = nodes[place]
            if node.note is None:
                node.note = COMPUTED
        for place in self.freed:
            nodes[place] = buffers[place] = None

    def record(self, nodes: list[Any], buffers: list[Any]) -> None:
        for place, is_kept in self.stored:
            node = nodes[place]
            # A signal handler or a finaliser may have stored it.
            if node.operation is not None:
                mark_stored(node, buffers[place], is_kept)

    def called(self, result: Node, nodes: list[Node], values: list[Any]) -> Any:
        operands = [
            (nodes[place], layout._replace(offset=values[value]) if value else layout)
            for place, layout, value in self.views
        ]
        operands += [values[value] for value in self.scalars]
        was_calling = _progress.is_calling
        try:
            _progress.is_calling = True
            buffer = self.call.function(result.type, operands, *self.call.options)
            _progress.is_calling = was_calling
        except BaseException:
            _progress.is_calling = was_calling
            raise
        return buffer


class Progress:
    """What evaluation must know if it starts in the middle of another, or after one that broke."""

    __slots__ = ("is_calling", "unrecorded")

    def __init__(self) -> None:
        #: The step that is overwriting its own operand, and so must never run twice.
        self.unrecorded: tuple[_Step, Receipt, list[Any], list[Any]] | None = None
        #: Whether the function of a `Call` is running, and may make nodes of its own.
        self.is_calling = False

    def record(self) -> None:
        """Mark the outputs of that step as stored, if its last launch has been queued."""
        if self.unrecorded is not None:
            step, receipt, nodes, buffers = self.unrecorded
            if len(receipt) == len(step.launches[-1].passes):
                step.record(nodes, buffers)
                self.unrecorded = None


progress: Final = Progress()
_progress: Final = progress


class Schedule:
    """Launches in terms of the slots and values of a snapshot."""

    __slots__ = ("_constants", "_guards", "_shifted", "_slots", "_steps", "plans")

    def __init__(self, planned: Scheduler, values: int) -> None:
        """A snapshot has this many `values`."""
        self._guards = planned.guards
        self.plans = [plan for step in planned.steps for plan in step.plans]
        #: The arguments that are not values follow those: first the constants, then the sums.
        arguments = {own: None for plan in self.plans for own in plan.arguments if own[1]}
        fixed, self._shifted = [a for a in arguments if not a[0]], [a for a in arguments if a[0]]
        self._constants = [constant for _, constant in fixed]
        extra = {own: number for number, own in enumerate(fixed + self._shifted, values)}
        places: dict[int, int] = {}
        freed = {slot for step in planned.steps for slot in step.freed}
        self._steps = [_Step(step, freed, places, extra) for step in planned.steps]
        self._slots = [*places]

    def suits(self, values: list[Any]) -> bool:
        """Tell whether what it assumes of a snapshot's offsets is so."""
        return not self._guards or False not in [guard.holds(values) for guard in self._guards]

    def run(self, everything: list[Node], values: list[Any]) -> None:
        """Queue the launches. This empties `everything`, so that nodes go when they are done."""
        nodes = [everything[slot] for slot in self._slots]
        everything.clear()
        buffers = _buffers_of(nodes)
        values += self._constants
        for value, constant in self._shifted:
            values.append(values[value] + constant)
        outer = _progress.unrecorded
        try:
            for step in self._steps:
                step.run(nodes, buffers, values, outer)
        except BaseException:
            if _progress.unrecorded is not outer:
                _progress.record()
                _progress.unrecorded = outer
            nodes.clear()
            buffers.clear()
            raise


def _buffers_of(nodes: list[Node]) -> list[Any]:
    buffers = []
    for node in nodes:
        buffers.append(node.buffer)
    return buffers
