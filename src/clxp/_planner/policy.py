"""What is stored, what is recomputed, and which expressions get a kernel of their own."""

from __future__ import annotations

from math import inf
from typing import Final

from clxp._codegen.expression import Apply
from clxp._codegen.operations import Fold
from clxp._codegen.program import Program
from clxp._planner.subgraph import Subgraph

#: An expression is looked at when it may have more pending nodes than this...
MOST_NODES: Final = 80
#: ...and cut if it really has more than this. The gap keeps the counting rare.
CUT_ABOVE: Final = 56

#: A value that costs no more than this per element is recomputed wherever it is read.
TRIVIAL_COST: Final = 4
#: A value that costs more than this is stored if another kernel needs it.
COSTLY: Final = 12

#: The most reductions in one kernel, and the most passes over a row that they may take.
MOST_REDUCTIONS: Final = 4
MOST_PASSES: Final = 3
#: What those passes may compute more than once, per element: about one trip to memory.
REPEATED_COST: Final = 24
#: What the terms of a nested reduction may cost together, since each has its own code.
NESTED_COST: Final = 1000
#: The most terms that it may have if they are not broadcast.
NESTED_OWN_TERMS: Final = 16

#: From this many elements on, an expression is compiled at first sight, unless it is a cut.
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
# Touching fresh memory for those temporaries is worth this many more operations, once.
_FRESH_MEMORY_OPERATIONS: Final = 20
# A loop that branches on data strings the same operations together in ever new orders. Past this
# many long kernels of one set of operations, each further one must earn its compile.
_MOST_VARIANTS: Final = 16
_LONG: Final = 8

#: Up to this size, overwriting a whole storage is deferred too, at the price of a new buffer.
DEFERRED_WRITE_BYTES: Final = 1 << 18
#: What a launch is worth in bytes moved, when choosing between many small kernels and one copy.
LAUNCH_BYTES: Final = 1 << 12
#: How much memory pending expressions may keep alive after the arrays that had it are gone.
RETAINED_BYTES: Final = 1 << 25


def costs_and_side_outputs(
    subgraph: Subgraph, cut: bool, memory_bytes: int
) -> tuple[dict[int, float], set[int]]:
    """Return each pending node's cost per element, and the nodes to store on the way to the root.

    With `cut`, the expression is evaluated because it grew too big, so it must not stay behind.
    """
    costs: dict[int, float] = {}
    side_outputs: set[int] = set()
    # Nodes built on a value that was computed once and has since been replaced: a loop's state.
    advanced: set[int] = set()
    for slot in reversed(subgraph.order):
        node = subgraph.pending[slot]
        sources = subgraph.pending_sources(slot)
        loads = len({e for e in node.edges if e.layout is not None and e.slot not in sources})
        own = inf if isinstance(node.operation, Fold) else node.operation.cost
        costs[slot] = own + loads + sum(1 if s in side_outputs else costs[s] for s in sources)
        builds_on_old = any(source in advanced for source in sources)
        if not (node.held or node.wanted):
            if node.computed or builds_on_old:
                advanced.add(slot)
        elif slot:
            needed_again = node.wanted or node.computed or costs[slot] == inf
            fits = node.nbytes <= memory_bytes // 8
            if (
                (cut and costs[slot] > TRIVIAL_COST)
                or (builds_on_old and not node.computed)
                or (needed_again and costs[slot] > COSTLY and fits)
            ):
                side_outputs.add(slot)
    return costs, side_outputs


def _has_earned_compile(program: Program, operations: int, elements: int) -> bool:
    """Tell whether one more run on generic kernels would bring their cost to that of a compile."""
    most = program.backend.limits.memory_bytes // _MEMORY_BYTES_PER_ELEMENT
    if program.backend.is_cpu:
        most = min(most, _CPU_ELEMENTS_PER_COMPILE)
    launches = (program.generic_runs + 1) * operations
    passed = (launches + _FRESH_MEMORY_OPERATIONS) * elements
    return launches / _LAUNCHES_PER_COMPILE + passed / most >= 1


def _variants(program: Program) -> set[Program]:
    """Return the long kernels that have run with the same set of operations."""
    key = frozenset(step.loop for step in program.spec.expression if isinstance(step, Apply))
    found: set[Program] | None = program.backend.plans.get(key)
    if found is None:
        program.backend.remember(key, found := set())
    return found


def runs_fused(program: Program, operations: int, elements: int, cut: bool) -> bool:
    """Tell whether an expression gets its own kernel now, instead of generic ones.

    Where an expression is `cut` depends on all the steps before, so it may never come again.
    """
    fusion = program.backend.settings.fusion
    if fusion != "auto":
        return fusion == "always"
    if elements < LARGE and program.heat < _HOT:
        return not program.needs_compiling
    is_doubtful = (cut and program.heat < _HOT) or (
        operations >= _LONG and len(_variants(program)) >= _MOST_VARIANTS
    )
    return (
        not is_doubtful
        or _has_earned_compile(program, operations, elements)
        or not program.needs_compiling
    )


def note_fused_run(program: Program, operations: int) -> None:
    if operations >= _LONG:
        _variants(program).add(program)


def note_generic_run(program: Program, operations: int, elements: int) -> None:
    program.generic_runs += 1
    program.heat += operations - 1 + operations * elements / _ELEMENTS_PER_LAUNCH
