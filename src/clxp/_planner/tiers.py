"""When generic kernels do the work, and when a graph is worth kernels of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp._codegen.program import Generated
from clxp._planner.signature import Signature
from clxp._runtime.backend import Backend

#: From this many elements on, a graph is compiled at first sight.
LARGE: Final = 1 << 16
# A smaller one is compiled once generic kernels have lost this many launches' worth of time on it,
# about a twentieth of a compile.
_HOT: Final = 100
_ELEMENTS_PER_LAUNCH: Final = 2000

# A compile takes about as long as this many launches, or as generic kernels take over this many
# elements on a CPU. A GPU's speed goes with its memory, which also bounds their temporaries.
_LAUNCHES_PER_COMPILE: Final = 8000
_CPU_ELEMENTS_PER_COMPILE: Final = 1 << 27
_MEMORY_BYTES_PER_ELEMENT: Final = 32
# Each time this many operations double that.
_OPERATIONS_PER_COMPILE: Final = 200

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


def not_yet_due(programs: Sequence[Generated], elements: int) -> list[Generated]:
    """Return those of a graph's own kernels that are not worth their compile yet."""
    return [own for own in programs if elements < LARGE and own.heat < _HOT and own.needs_compiling]


def is_hot(programs: Sequence[Generated], operations: int, elements: int) -> bool:
    """Tell whether a graph's own kernels are due. If not, note one more run without them."""
    cold = not_yet_due(programs, elements)
    lost = max(operations - len(programs), 0) + operations * elements / _ELEMENTS_PER_LAUNCH
    for program in cold:
        program.heat += lost / len(cold)
    return not cold
