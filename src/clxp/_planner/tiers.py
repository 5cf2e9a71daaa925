"""When generic kernels do the work, and when a graph is worth kernels of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

from clxp._codegen.operations import Fold, Loop, Update
from clxp._codegen.program import Generated
from clxp._codegen.routine import may_build_ahead
from clxp._planner.needs import Needs
from clxp._planner.signature import Signature
from clxp._planner.structure import Structure
from clxp._runtime.backend import Backend
from clxp._runtime.workers import first_done

#: From this many elements on, a graph is compiled at first sight.
LARGE: Final = 1 << 16
# A smaller one is compiled once generic kernels have lost this many launches' worth of time on it,
# about a twentieth of a compile.
HOT: Final = 100
_ELEMENTS_PER_LAUNCH: Final = 2000
# Planning the pieces of more writes and joins than this takes as long as hundreds of launches.
_FEW_UPDATES: Final = 2

# A compile takes about as long as this many launches, or as generic kernels take over this many
# elements on a CPU. A GPU's speed goes with its memory, which also bounds their temporaries.
_LAUNCHES_PER_COMPILE: Final = 8000
_CPU_ELEMENTS_PER_COMPILE: Final = 1 << 27
_MEMORY_BYTES_PER_ELEMENT: Final = 32
# Each time this many operations double that.
_OPERATIONS_PER_COMPILE: Final = 200

# While a build is under way, generic kernels may move this many bytes on a CPU, and this many times
# its memory on a GPU. That takes about as long as a compile.
_CPU_BYTES_PER_COMPILE: Final = 1 << 30
_MEMORIES_PER_COMPILE: Final = 2
# Their temporaries may take one of this many parts of the memory, if half of it stays free. None
# is larger than the graph's operands and results, unless it has no more than this many elements.
_MEMORY_PARTS: Final = 16
_HARMLESS_ELEMENTS: Final = 1 << 22
# Each must also fit in a buffer, whatever its dtype.
_WIDEST_ITEM: Final = 16
# With this many threads for builds, some can be spared for generic kernels that may come in useful.
_MANY_WORKERS: Final = 4
# No more operations than this are planned only to learn their programs, or held back for a build.
_MOST_FORESEEN: Final = 256
_MOST_HELD_BACK: Final = 1024

#: A graph of this many operations may be several steps of a loop.
LONG: Final = 12
#: A loop that branches on data strings the same operations together in ever new orders. Past the
#: first number of them it is cut into its steps. Past the second it runs on generic kernels.
FEW_ORDERS: Final = 2
MANY_ORDERS: Final = 16


def has_earned_compile(backend: Backend, launches: int, elements: int, operations: int) -> bool:
    """Tell whether these launches take as long as a compile of so many operations."""
    most = backend.limits.memory_bytes // _MEMORY_BYTES_PER_ELEMENT
    if backend.is_cpu:
        most = min(most, _CPU_ELEMENTS_PER_COMPILE)
    lost = launches * (1 / _LAUNCHES_PER_COMPILE + elements / most)
    return lost >= 1 + operations / _OPERATIONS_PER_COMPILE


def orders_seen(backend: Backend, signatures: tuple[Signature, ...]) -> int:
    """Note a sequence of operations, and count those that were made of the same ones."""
    key = frozenset(signatures)
    orders: dict[int, int] | None = backend.plans.get(key)
    if orders is None:
        backend.remember(key, orders := {})
    if len(orders) > MANY_ORDERS:
        return orders.get(hash(signatures), MANY_ORDERS + 1)
    return orders.setdefault(hash(signatures), len(orders) + 1)


def is_slow_to_plan(signatures: Sequence[Signature], elements: int) -> bool:
    """Tell whether a graph is to be planned only once it is hot: a small one of many pieces."""
    updates = [own for own in signatures if isinstance(own.operation, Update)]
    return elements < LARGE and len(updates) > _FEW_UPDATES


def not_yet_due(programs: Sequence[Generated], elements: int) -> list[Generated]:
    """Return those of a graph's own kernels that are not worth their compile yet."""
    return [own for own in programs if elements < LARGE and own.heat < HOT and own.needs_compiling]


def lost_in_a_run(operations: int, elements: int) -> float:
    return operations * (1 + elements / _ELEMENTS_PER_LAUNCH)


def is_hot(programs: Sequence[Generated], operations: int, elements: int) -> bool:
    """Tell whether a graph's own kernels are due. If not, note one more run without them."""
    cold = not_yet_due(programs, elements)
    lost = lost_in_a_run(operations, elements) - min(len(programs), operations)
    for program in cold:
        program.heat += lost / len(cold)
    return not cold


def _has_room(backend: Backend, nbytes: int) -> bool:
    memory, used = backend.limits.memory_bytes, sum(p.sizes()[0] for p in backend.pools.values())
    return nbytes <= max(min(memory // _MEMORY_PARTS, memory // 2 - used), 0)


def _awaits_routine(backend: Backend) -> bool:
    awaited = backend.compiler.awaited
    if awaited:
        awaited[:] = [job for job in awaited if not job.is_done]
    return bool(awaited)


def stands_in(backend: Backend, own: Needs, plan: Callable[[], Needs], elements: int) -> bool:
    """Tell whether generic kernels are to run a graph whose `own` are being built.

    `plan` returns what they need. If they have to be built too, this waits for the first tier that
    is ready: the generic one then also serves the graphs that follow, so that their builds overlap.
    """
    if elements > max(own.largest, _HARMLESS_ELEMENTS):
        return False
    if elements * _WIDEST_ITEM > backend.limits.buffer_bytes:
        return False
    generic, most = plan(), _MEMORIES_PER_COMPILE * backend.limits.memory_bytes
    late = [program for program in own.programs if (job := program.start()) and not job.is_done]
    moved = generic.traffic + min([program.stand_in_bytes for program in late], default=0)
    if not late or moved > (_CPU_BYTES_PER_COMPILE if backend.is_cpu else most):
        return False
    if not _has_room(backend, generic.peak - own.peak):
        return False
    # More builds would hold up those of routines, which the program must wait for in any case.
    has_spare = backend.compiler.workers.count >= _MANY_WORKERS and not _awaits_routine(backend)
    if not has_spare and any(program.needs_compiling for program in generic.programs):
        return False
    jobs = generic.start()
    if first_done(own.start(), jobs) is not jobs or any(job.error for job in jobs):
        return False
    for program in late:
        program.stand_in_bytes += generic.traffic
    return True


def may_lack_generic(backend: Backend, structure: Structure) -> bool:
    """Tell whether a graph's generic kernels are worth finding and starting together.

    They are if it has several operations that the device is given for the first time.
    """
    if backend.compiler.workers.count == 1 or not may_build_ahead(backend):
        return False
    operations = [item.operation for item in structure if type(item) is Signature]
    keys = {(may_lack_generic, own) for own in operations if isinstance(own, Loop | Fold)}
    new = [key for key in keys if key not in backend.plans]
    for key in new:
        backend.remember(key, True, 1)
    return len(new) > 1 and len(operations) <= _MOST_FORESEEN


def holds_back(backend: Backend, operations: int) -> bool:
    """Tell whether a loop's steps stay pending for now, since they would wait for a routine.

    The program then goes on, and starts the builds of the routines that it calls later.
    """
    return _awaits_routine(backend) and operations < _MOST_HELD_BACK and may_build_ahead(backend)
