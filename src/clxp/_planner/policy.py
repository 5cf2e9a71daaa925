"""What is stored and what is recomputed, and the bounds of a kernel."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import Final, NamedTuple

from clxp._codegen.operations import Fold, Loop, Update
from clxp._planner.subgraph import Pending, Subgraph

#: A value that costs no more than this per element is recomputed wherever it is read.
TRIVIAL_COST: Final = 4
#: Any value is, if that comes to no more than this many times its elements.
RECOMPUTED: Final = 1.25
#: A value that costs more than this is stored if another kernel needs it.
COSTLY: Final = 12

#: The most operations in one kernel, the most results, and the most code in all of its pieces.
MOST_VISITS: Final = 640
MOST_TARGETS: Final = 16
MOST_STEPS: Final = 2400
#: The most large operands that are stored for one kernel, and so take memory together.
MOST_AWAITED: Final = 32
#: The most reads of updates that may cut one kernel, and the most pieces that they may make.
MOST_CUTS: Final = 96
MOST_PIECES: Final = 160
#: In a reduction: what choosing one piece of an update costs, and what all of them may cost.
INLAY_COST: Final = 8
MOST_INLAID: Final = 80
#: A value on those pieces that is stored anyway gets a kernel of its own from this size on.
STORED_APART_BYTES: Final = 1 << 21

#: The most reductions in one kernel, and the most passes over a row that they may take.
MOST_REDUCTIONS: Final = 4
MOST_PASSES: Final = 3
#: What those passes may compute more than once, per element: about one trip to memory.
REPEATED_COST: Final = {"cpu": 24, "gpu": 40}
#: What the terms of a nested reduction may cost together, since each has its own code.
NESTED_COST: Final = 1000
#: The most terms that it may have if they are not broadcast.
NESTED_OWN_TERMS: Final = 16

#: Copying up to this many bytes takes less time than one more launch.
CHEAP_COPY_BYTES: Final = 1 << 18
#: What a launch is worth in bytes moved, when choosing between many small kernels and one copy.
LAUNCH_BYTES: Final = 1 << 12
#: How much memory pending expressions may keep alive after the arrays that had it are gone.
RETAINED_BYTES: Final = 1 << 25


def is_cheaper_than_copy(results: Iterable[int], nbytes: int) -> bool:
    """Tell whether storing results of these sizes, a launch each, costs no more than one copy."""
    return sum([size + LAUNCH_BYTES for size in results]) <= nbytes + LAUNCH_BYTES


class Costs(NamedTuple):
    #: What each pending node costs per element, with all the pending nodes under it.
    per_element: dict[int, float]
    #: The nodes to store on the way to the targets.
    side_outputs: set[int]
    #: The nodes built on a write or a join, all of whose pieces a reduction computes everywhere.
    inlaid: set[int]


def _cost(node: Pending, operands: dict[int | None, float]) -> float:
    if isinstance(node.operation, Loop):
        loads = {edge for edge in node.edges if edge.layout and edge.slot not in operands}
        return node.operation.cost + len(loads) + sum(operands.values())
    if not isinstance(node.operation, Update) or node.is_opaque:
        return inf
    shares = [(value, place.layout.size) for place, value in node.regions if place.layout]
    if node.base and (rest := node.layout.size - sum(size for _, size in shares)) > 0:
        shares.append((node.base, rest))
    return sum(operands.get(edge.slot, 1) * size for edge, size in shares) / node.layout.size


def costs_of(subgraph: Subgraph, memory_bytes: int) -> Costs:
    graph, costs, side_outputs = subgraph.graph, dict[int, float](), set[int]()
    written = {
        source.slot if place.slot is None else place.slot for place, source in subgraph.targets
    }
    # Nodes built on a value that was computed once and has since been replaced: a loop's state.
    advanced: set[int] = set()
    # Some of the buffers that recomputing a node reads through, and that are as large as it is.
    inputs: dict[int, set[int]] = {}
    inlaid: set[int] = set()
    reduces = any(isinstance(node.operation, Fold) for node in subgraph.pending.values())
    for slot in reversed(subgraph.order):
        node, sources = subgraph.pending[slot], subgraph.pending_sources(slot)
        costs[slot] = _cost(node, {s: 1 if s in side_outputs else costs[s] for s in sources})
        large = [s for s in graph.sources(slot) if graph.types[s].nbytes >= node.nbytes]
        inputs[slot] = set().union(
            *[() if s in side_outputs else inputs.get(s, (s,)) for s in large]
        )
        is_update = isinstance(node.operation, Update)
        unshared = {s for s in sources if len(graph.readers[s]) == 1} - side_outputs
        if reduces and (is_update or inlaid & unshared):
            inlaid.add(slot)
        builds_on_old = any(source in advanced for source in sources)
        wanted = subgraph.is_wanted(slot, besides=written)
        if slot in written:
            continue
        if slot in graph.needed:
            side_outputs.add(slot)
        elif not (node.held or wanted):
            if node.computed or builds_on_old:
                advanced.add(slot)
        else:
            needed_again = wanted or node.computed or costs[slot] == inf
            is_dear = (
                costs[slot] > COSTLY or len(inputs[slot]) > 1 or (slot in inlaid and not is_update)
            )
            fits = node.nbytes <= memory_bytes // 8
            if (builds_on_old and not node.computed) or (needed_again and is_dear and fits):
                side_outputs.add(slot)
    return Costs(costs, side_outputs, inlaid)
