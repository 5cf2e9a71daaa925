"""Launches of hand-written kernels that are worked out once, and then repeated on any buffers.

A *plan* is a function `plan(pool, *operands, *options)` that allocates, launches routines and
returns buffers. It is called with stand-ins for the pool, its backend, the buffers and the offsets,
which note what it does. So it cannot read or transfer anything, and must cache none of them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import methodcaller
from struct import Struct
from typing import Any, NamedTuple, TypeAlias, cast

from clxp._layout import Layout
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.kernel import Kernel
from clxp._runtime.memory import Buffer
from clxp._runtime.programs import ReleasableProgram

Plan: TypeAlias = Callable[..., Sequence[Buffer]]

#: A plan may know an offset's remainder by this, and no more of it.
_PERIOD = 4


class Stored(NamedTuple):
    """An operand of a plan."""

    buffer: Buffer
    layout: Layout


class _Offset:
    """Stands for `base // divisor + start`, where `base` is an operand's offset in whole periods.

    It is no integer, so arithmetic that would lose the base raises an error.
    """

    __slots__ = ("divisor", "operand", "start")
    __bool__ = None

    def __init__(self, operand: int, divisor: int, start: int) -> None:
        self.operand, self.divisor, self.start = operand, divisor, start

    def __add__(self, step: int) -> _Offset:
        return _Offset(self.operand, self.divisor, self.start + step.__index__())

    def __mod__(self, n: int) -> int:
        assert _PERIOD % (self.divisor * n) == 0
        return self.start % n

    def __floordiv__(self, n: int) -> _Offset:
        return _Offset(self.operand, self.divisor * n, (self.start - self % n) // n)


class Slot(NamedTuple):
    """Stands for a buffer."""

    recorder: Recorder
    number: int


class _Launch:
    __slots__ = ("freed", "group_size", "groups", "kernel", "made", "moving", "packed", "slots")

    def __init__(
        self,
        kernel: Kernel,
        sizes: tuple[int, int],
        slots: list[int],
        made: list[Any],
        struct: Struct,
        fields: Any,
    ) -> None:
        self.kernel, self.slots = kernel, slots
        self.groups, self.group_size = sizes
        #: The slots that are filled before it, each with a function and its argument.
        self.made = made
        self.freed: list[int] = []
        #: Its struct if all bases are zero, and the place and the offset of each field that moves.
        self.packed = struct.pack(*[own.start if type(own) is _Offset else own for own in fields])
        self.moving = [(place, own) for place, own in enumerate(fields) if type(own) is _Offset]

    def run(self, buffers: list[Any], operands: Sequence[tuple[Any, Layout]], moves: bool) -> None:
        for slot, make, argument in self.made:
            buffers[slot] = make(argument)
        packed = self.packed
        if moves and self.moving:
            fields = memoryview(bytearray(packed)).cast("q")
            for place, own in self.moving:
                offset = operands[own.operand][1].offset
                fields[place] += (offset - offset % _PERIOD) // own.divisor
            packed = fields.tobytes()
        self.kernel.launch(self.groups, self.group_size, [buffers[n] for n in self.slots], packed)
        for slot in self.freed:
            buffers[slot] = None


class _PoolStandIn(NamedTuple):
    backend: Recorder
    real: Pool

    def allocate(self, nbytes: int) -> Buffer:
        return self.backend.slot(methodcaller("allocate", nbytes), self.real)


class Recorder:
    """Stands for a backend. Slot 0 is the null pointer, and the operands follow it."""

    def __init__(self, real: Backend, operands: int, waits: bool) -> None:
        self.real, self.slots = real, 1 + operands
        self.pools = {name: _PoolStandIn(self, pool) for name, pool in real.pools.items()}
        #: Whether routines are built at once, to learn whether their work-groups fit.
        self.waits = waits
        self.programs: dict[ReleasableProgram, None] = {}
        self.launches: list[_Launch] = []
        self._unmade: dict[int, tuple[int, Callable[[Any], Buffer], Any]] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)

    def slot(self, make: Callable[[Any], Buffer], argument: Any) -> Buffer:
        number, self.slots = self.slots, self.slots + 1
        self._unmade[number] = number, make, argument
        return cast("Buffer", Slot(self, number))

    def add(
        self, kernel: Kernel, sizes: tuple[int, int], buffers: Any, struct: Struct, fields: Any
    ) -> None:
        slots = [0 if buffer is None else buffer.number for buffer in buffers]
        made = [self._unmade.pop(slot) for slot in slots if slot in self._unmade]
        self.launches.append(_Launch(kernel, sizes, slots, made, struct, fields))


def recorder_of(backend: object) -> Recorder | None:
    return backend if isinstance(backend, Recorder) else None


def fetched(backend: Backend, fetch: Callable[..., Buffer], *arguments: Any) -> Buffer:
    """Return a buffer for a plan, which each run gets from `fetch(*arguments, backend)`."""
    recorder = cast("Recorder", backend)
    return recorder.slot(partial(fetch, *arguments), recorder.real)


class Planned:
    """A plan, with its options and its operands' shapes and strides. Get it from `planned`."""

    __slots__ = ("_options", "_plan", "_pool", "_walks")

    def __init__(self, pool: Pool, plan: Plan, walks: tuple[Any, ...], *options: Hashable) -> None:
        self._pool, self._plan, self._walks, self._options = pool, plan, walks, options

    def _record(self, starts: Sequence[int], waits: bool) -> tuple[Recorder, Any]:
        recorder = Recorder(self._pool.backend, len(starts), waits)
        operands: list[Any] = [
            (Slot(recorder, 1 + n), Layout._make((*walk, _Offset(n, 1, start))))
            for n, (walk, start) in enumerate(zip(self._walks, starts, strict=True))
        ]
        pool = recorder.pools[self._pool.usm_type]
        results = self._plan(pool, *map(Stored._make, operands), *self._options)
        recorder.pools.clear()
        return recorder, results

    def programs(self, starts: Sequence[int]) -> tuple[ReleasableProgram, ...]:
        """Return the programs that it will launch, given the `starts_of` its operands."""
        return tuple(self._record(starts, waits=False)[0].programs)

    def _recording(self, key: tuple[Any, ...]) -> tuple[list[_Launch], list[None], list[int]]:
        """Return the launches, a place for each buffer that they make, and the results' slots."""
        recorder, results = self._record(key[1:], waits=True)
        launches, kept = recorder.launches, [result.number for result in results]
        last_uses = {slot: launch for launch in launches for slot in launch.slots}
        assert last_uses.keys() >= set(kept)
        for slot, launch in last_uses.items():
            if slot >= len(key) and slot not in kept:
                launch.freed.append(slot)
        recording = launches, [None] * (recorder.slots - len(key)), kept
        self._pool.backend.remember(key, recording, 16 + len(launches))
        return recording

    def run(self, operands: Sequence[tuple[Any, Layout]]) -> list[Buffer]:
        """Queue the launches, with the lock held. Each operand has a `buffer`, and a layout."""
        key: list[Any] = [self]
        buffers: list[Any] = [None]
        moves = False
        for holder, layout in operands:
            offset = layout[2]
            buffers.append(holder.buffer)
            key.append(offset % _PERIOD)
            moves = moves or not 0 <= offset < _PERIOD
        plans = self._pool.backend.plans
        launches, places, results = plans.get(tuple(key)) or self._recording(tuple(key))
        buffers += places
        for launch in launches:
            launch.run(buffers, operands, moves)
        return [buffers[slot] for slot in results]


def starts_of(layouts: Sequence[Layout]) -> tuple[int, ...]:
    """Return what a plan may know of its operands' offsets."""
    return tuple([layout.offset % _PERIOD for layout in layouts])


def planned(pool: Pool, plan: Plan, layouts: Sequence[Layout], *options: Hashable) -> Planned:
    walks = tuple([layout[:2] for layout in layouts])
    found: Planned = pool.cached(Planned, pool, plan, walks, *options)
    return found
