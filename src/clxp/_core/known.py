"""The cache from a graph's structure to its schedules. Called with the lock held."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import prod
from sys import maxsize
from typing import Any, Final

from clxp import _native
from clxp._codegen.operations import Call, Fold, Update
from clxp._codegen.routine import may_build_ahead
from clxp._core.graph import Node
from clxp._core.schedule import Schedule
from clxp._core.snapshot import in_order
from clxp._planner import tiers
from clxp._planner.needs import Needs
from clxp._planner.repeats import ROUNDS, moving_offsets
from clxp._planner.schedule import Scheduler
from clxp._planner.signature import Signature
from clxp._planner.structure import HELD, Record, Structure, records_of
from clxp._planner.subgraph import Facts, Graph
from clxp._runtime.backend import Backend

#: What the count is for an item that only its list refers to.
_IN_A_LIST: Final = _native.references([object()], 0)
# Schedules count on the offsets of views, until a structure has come with this many sets of them.
_MOST_OFFSETS: Final = 3
_MOST_VARIANTS: Final = 64
# Whatever its length, a schedule takes the memory of about this many planned operations.
_SCHEDULE_WEIGHT: Final = 12
# The operations of a write: its value, and the update. A generic kernel does both at once.
_ONE_WRITE: Final = 2
#: Planning anew takes as long as computing about this many elements.
ELEMENTS_PER_PLAN: Final = 1 << 18


def _elements(signature: Signature) -> int:
    """Return how many elements a generic kernel would go through."""
    walks = [prod(walk[0]) for _, walk in signature.readings if walk]
    if isinstance(signature.operation, Fold | Update):
        return max(walks, default=signature.layout.size)
    return 0 if isinstance(signature.operation, Call) else signature.layout.size


class Known:
    """What is known of one structure."""

    def __init__(self, backend: Backend, structure: Structure) -> None:
        self.backend, self.structure = backend, structure
        records, roots = records_of(structure), structure[0]
        #: The references to each node that the structure accounts for. Nothing else can reach a
        #: node that has no more: no array, no other node, and no variable of any thread.
        self._references = [_IN_A_LIST + (HELD in record.marks) for record in records]
        self._pinned: list[int] = []
        for record in records:
            for source in record.sources:
                self._references[source] += 1
            readings = record.signature.readings if record.signature else ()
            self._pinned += [n for n, (_, walk) in enumerate(readings, record.first_value) if walk]
        self._references[:roots] = [maxsize] * roots
        self._variants: dict[tuple[Any, ...], Variant] = {}
        signatures = [record.signature for record in records if record.signature]
        self.operations, self.elements = len(signatures), max(map(_elements, signatures))
        self.is_slow_to_plan = tiers.is_slow_to_plan(signatures, self.elements)
        self.sharers = _sharers(records, roots)
        #: The slots at which it is cut into the steps of a loop. None until that is known.
        self.lines: list[int] | None = None if self.operations >= tiers.LONG else []
        #: If it may never come again: how many launches it has taken in place of its own kernels.
        self.lost_launches: int | None = None
        #: Whether it is known to run as it is.
        self.is_plain = self.lines == []

    def referred(self, nodes: list[Node]) -> tuple[int, ...]:
        """Return the slots of a snapshot's nodes that something else refers to."""
        slots = []
        for slot in range(len(nodes)):
            most = self._references[slot]
            if _native.references(nodes, slot) > most:
                slots.append(slot)
        return tuple(slots)

    def _offsets(self, values: list[Any]) -> tuple[int, ...]:
        return tuple([values[place] for place in self._pinned])

    def variant(self, referred: tuple[int, ...], nodes: list[Node], values: list[Any]) -> Variant:
        variant = self._variants.get((referred, self._offsets(values)))
        if variant is None:
            self._unpin(values)
            offsets = dict(zip(self._pinned, self._offsets(values), strict=True))
            facts = Facts(frozenset(referred), offsets, in_order(nodes))
            variant = Variant(self, facts, len(values))
            self._variants[referred, self._offsets(values)] = variant
            self.backend.remember(self.structure, self, self.operations + _SCHEDULE_WEIGHT)
        return variant

    def _unpin_these(self, moving: set[int]) -> None:
        self._pinned = [place for place in self._pinned if place not in moving]
        self._variants = {}

    def _unpin(self, values: list[Any]) -> None:
        """Make data of the offsets that move, so that one schedule serves them all."""
        if not self._variants and self.operations >= ROUNDS:
            self._unpin_these(moving_offsets(records_of(self.structure), values))
        seen = {offsets for _, offsets in self._variants} | {self._offsets(values)}
        if len(seen) > _MOST_OFFSETS:
            columns = zip(self._pinned, zip(*seen, strict=True), strict=True)
            moving = {place for place, offsets in columns if len(set(offsets)) > 1}
            records, is_endless = records_of(self.structure), len(seen) > 2 * _MOST_OFFSETS
            if moving := moving - _small_slices(records, self.structure[0], is_endless):
                self._unpin_these(moving)
        if len(self._variants) >= _MOST_VARIANTS:
            self._variants = {}


def _small_slices(records: Sequence[Record], roots: int, is_endless: bool) -> set[int]:
    """Return the offsets of views that spare much of a pending node, if they are planned for.

    An array that an endless series of short views reads is better stored. A long view is worth its
    plan.
    """
    readers, found = Counter(slot for record in records for slot in record.sources), set()
    for _, signature, sources, _, first in records:
        if signature is None:
            continue
        for number, place in signature.views:
            slot, walk = sources[number], signature.readings[place].walk
            source = records[slot]
            if not source.signature or isinstance(source.signature.operation, Call) or not walk:
                continue
            is_private = slot >= roots and readers[slot] == 1
            is_spared = source.type.layout.size - prod(walk[0]) >= ELEMENTS_PER_PLAN
            is_short = 2 * prod(walk[0]) < ELEMENTS_PER_PLAN
            if is_private and is_spared and not (is_endless and is_short and HELD in source.marks):
                found.add(first + place)
    return found


def _sharers(records: Sequence[Record], roots: int) -> set[int]:
    """Return the slots whose other readers may be worth evaluating with the roots.

    Those are work of the first root's size, and stored values whose memory a result could take.
    """
    root = records[0]
    assert root.signature is not None
    if not root.signature.has_value:
        return set()
    operations = [(r, r.signature.operation) for r in records if r.signature]
    updated = {r.type.nbytes for r, operation in operations if isinstance(operation, Update)}
    return {
        slot
        for slot, record in enumerate(records[roots:], roots)
        if (
            root.type.layout.size * 2 >= record.type.layout.size > 1
            if record.signature
            else HELD not in record.marks and record.type.nbytes in (root.type.nbytes, *updated)
        )
    }


class Variant:
    """A structure with given facts. Its schedules are planned as they are needed."""

    def __init__(self, known: Known, facts: Facts, values: int) -> None:
        self._known, self._facts, self._values = known, facts, values
        self._schedules: dict[tuple[bool, bool], Schedule] = {}
        self._needs: dict[Schedule, Needs] = {}
        self._was_cold = False
        #: The launches that generic kernels have taken for it, or their worth in time.
        self._lost = 0.0
        #: The schedule that is there to stay.
        self.settled: Schedule | None = None

    def planned(self, generic: bool, cautious: bool) -> tuple[Graph, Scheduler]:
        graph = Graph(self._known.structure, self._facts)
        return graph, Scheduler(self._known.backend, graph, generic, cautious)

    def _schedule(self, generic: bool, cautious: bool = False) -> Schedule:
        schedule = self._schedules.get((generic, cautious))
        if schedule is None:
            graph, planned = self.planned(generic, cautious)
            schedule = Schedule(planned, self._values)
            self._needs[schedule] = Needs(graph, planned.steps)
            self._schedules[generic, cautious] = schedule
        return schedule

    def _guarded(self, generic: bool, values: list[Any]) -> Schedule:
        """Return the schedule of a tier that is right for these values."""
        schedule = self._schedule(generic)
        return schedule if schedule.suits(values) else self._schedule(generic, cautious=True)

    def _started(self, generic: bool, values: list[Any]) -> Schedule:
        """Return the schedule of a tier, with all its builds begun. Its launches wait for them."""
        schedule = self._guarded(generic, values)
        self._needs[schedule].start()
        usual = self._schedule(generic)
        if not all(plan.launch.program.fits for plan in usual.plans if plan.is_rigid):
            schedule = usual = self._schedule(generic, cautious=True)
            self._needs[schedule].start()
        if not generic:
            self.settled = usual
        return schedule

    def _generic(self, values: list[Any]) -> Schedule | None:
        return None if self._known.operations > _ONE_WRITE else self._started(True, values)

    def _quickest(self, values: list[Any]) -> Schedule | None:
        """Choose between the tiers, and start the builds that are due."""
        known, backend = self._known, self._known.backend
        self._lost += tiers.lost_in_a_run(known.operations, known.elements)
        if known.is_slow_to_plan and self._lost < tiers.HOT:
            return None
        usual = self._needs[self._schedule(generic=False)]

        def generic_needs() -> Needs:
            return self._needs[self._guarded(True, values)]

        if not (
            known.is_slow_to_plan or tiers.is_hot(usual.programs, known.operations, known.elements)
        ):
            usual.start_routines()
            if not self._was_cold and tiers.may_lack_generic(backend, known.structure):
                generic_needs().start()
            self._was_cold = True
            return self._generic(values)
        if may_build_ahead(backend):
            own = self._needs[self._guarded(False, values)]
            if not all(job.is_done for job in own.start()):
                if self._was_cold or known.is_slow_to_plan:
                    return self._generic(values)
                if tiers.stands_in(backend, own, generic_needs, known.elements):
                    return self._started(True, values)
        return self._started(False, values)

    def schedule(self, values: list[Any], generic: bool) -> Schedule | None:
        """Return the schedule to run now, or None if the nodes are to run one by one."""
        schedule = self.settled
        if schedule is None:
            fusion = self._known.backend.settings.fusion
            if generic or fusion == "never":
                return self._generic(values)
            return self._quickest(values) if fusion == "auto" else self._started(False, values)
        return schedule if schedule.suits(values) else self._started(False, values)


def known_of(backend: Backend, structure: Structure) -> Known:
    known: Known | None = backend.plans.get(structure)
    if known is None:
        known = Known(backend, structure)
        backend.remember(structure, known, known.operations)
    return known
