"""Short reductions, each made by one work-item in the kernel that needs it.

In `argmin(sum((a[:, None] - b) ** 2, axis=2), axis=1)` the sums then never reach memory. One that
loads a new element for each term must be very short, or its loads would be scattered.
"""

from __future__ import annotations

from math import prod

from clxp._codegen.operations import Fold, Loop
from clxp._codegen.reduce import nested_lanes
from clxp._planner import policy
from clxp._planner.fusion import Fusion
from clxp._planner.subgraph import Subgraph
from clxp._planner.walk import Nest
from clxp._runtime.backend import Backend


def _nest(backend: Backend, plain: Fusion, slot: int, fold: Fold) -> Nest | None:
    pending = plain.subgraph.pending
    node = pending[slot]
    assert node.edges[0].layout is not None
    folded = node.edges[0].layout.shape[len(node.layout.shape) :]
    terms = prod(folded)
    lanes = nested_lanes(backend, fold, node.layout.size, terms)
    if not lanes or terms == 1 or terms not in folded:
        return None
    slots, readers, cost = set[int](), [node], 0
    for reader in readers:
        for source, layout, _ in reader.edges:
            if source is None or source in slots or layout is None or layout.repeats():
                continue
            if source not in pending:
                if terms > policy.NESTED_OWN_TERMS:
                    return None
                continue
            operation = pending[source].operation
            if not isinstance(operation, Loop) or source in plain.costs.side_outputs:
                return None
            slots.add(source)
            readers.append(pending[source])
            cost += operation.cost
    return Nest(terms, lanes, slots) if cost * terms <= policy.NESTED_COST else None


def _walks_memory(fusion: Fusion) -> bool:
    """Tell whether each nested reduction reads the same element, or the next, for its next term."""
    return all(
        edge.slot in fusion.subgraph.pending or fusion.term_stride(nest, edge) in (0, 1)
        for nest in fusion.nests
        for visit, edges in fusion.visits.items()
        if nest in (visit.slot, visit.within)
        for edge in edges
        if edge.layout is not None
    )


def nested_fusion(backend: Backend, plain: Fusion) -> Fusion | None:
    """Return a fusion that nests reductions which `plain` does not, if there are any that gain."""
    subgraph: Subgraph = plain.subgraph
    folds = {s: n.operation for s, n in subgraph.pending.items() if isinstance(n.operation, Fold)}
    if plain.cutters or any(fold.running for fold in folds.values()) or not subgraph.is_pure():
        return None
    found = {slot: _nest(backend, plain, slot, fold) for slot, fold in folds.items()}
    nests = {slot: nest for slot, nest in found.items() if nest}
    if not 0 < len(nests) <= policy.MOST_REDUCTIONS:
        return None
    fusion = Fusion(subgraph, plain.costs, nests)
    stores_terms = any(nest.slots.intersection(fusion.first) for nest in nests.values())
    return None if stores_terms or not _walks_memory(fusion) else fusion
