"""Storing pending nodes. Everything here is called with the lock held."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import Final
from weakref import ref

from clxp._core.graph import Node, dependants
from clxp._core.known import known_of
from clxp._core.schedule import progress
from clxp._core.snapshot import in_order, snapshot
from clxp._core.stages import FIRST_LOOK, lines_of_graph, lines_of_window, stages
from clxp._planner import policy
from clxp._runtime.backend import Backend

# A value with more readers than this is not asked who they are, and no more join an evaluation.
_MOST_READERS: Final = 16
_MOST_SEARCHED: Final = 640


def evaluate(*roots: Node) -> None:
    """Store those of `roots` that are pending, and with them the arrays that share their work.

    The kernels are queued, and not waited for.
    """
    if progress.unrecorded:
        progress.record()
    pending = [root for root in roots if root.operation is not None]
    if pending:
        backend = pending[0].pool.backend
        distinct = pending if len(pending) == 1 else [*dict.fromkeys(pending)]
        count = _evaluate(backend, distinct, is_stage=progress.is_calling)
        if FIRST_LOOK // 2 <= len(backend.window) <= 8 * count:
            _keep_in_window(backend, _pending_in(backend.window))


def _evaluate(backend: Backend, roots: list[Node], is_stage: bool = False) -> int:
    """Store pending roots, and return how many operations that took. A stage takes no others."""
    structure, nodes, values = snapshot(roots)
    known = backend.plans.get(structure) or known_of(backend, structure)
    count: int = known.operations
    if known.lines != [] or known.lost_launches is not None:
        ordered = [*map(nodes.__getitem__, in_order(nodes))]
        if (lines := lines_of_graph(known, ordered, is_stage)) and not is_stage:
            # The steps have more work than this value needs, and it would pile up.
            ends = [ordered[line].serial for line in lines]
            ordered = sorted({*ordered, *_pending_in(backend.window)}, key=attrgetter("serial"))
            del nodes
            _evaluate_stages(backend, ordered, ends)
            if left := [root for root in roots if root.operation is not None]:
                _evaluate_with_sharers(backend, left)
            return count
        del ordered
    referred = known.referred(nodes)
    if not is_stage and True in referred and (others := _sharing(known.sharers, referred, nodes)):
        del nodes
        return _evaluate(backend, roots + others, is_stage=True)
    known.variant(referred, nodes, values).schedule(values).run(nodes, values)
    return count


def _evaluate_with_sharers(backend: Backend, roots: list[Node]) -> None:
    structure, nodes, _ = snapshot(roots)
    known = known_of(backend, structure)
    others = _sharing(known.sharers, known.referred(nodes), nodes)
    del nodes
    _evaluate(backend, roots + others, is_stage=True)


def _sharing(slots: Sequence[int], referred: Sequence[bool], nodes: list[Node]) -> list[Node]:
    """Return arrays' values that would share the root's pass, or that hold on to a dying buffer."""
    found: dict[Node, None] = {}
    shared = [nodes[s] for s in slots if referred[s] and len(nodes[s].readers) <= 4 * _MOST_READERS]
    inside = set(nodes) if shared else ()
    for node in shared:
        readers = [r for r in dependants(node, inside, _MOST_SEARCHED) if r.owner() is not None]
        if node.operation is not None:
            found |= dict.fromkeys([r for r in readers if r.layout == nodes[0].layout])
        elif (
            sum([r.nbytes + policy.LAUNCH_BYTES for r in readers])
            <= node.nbytes + policy.LAUNCH_BYTES
        ):
            found |= dict.fromkeys(readers)
    return [*found][:_MOST_READERS]


def _evaluate_stages(backend: Backend, nodes: list[Node], ends: Sequence[int]) -> None:
    """Evaluate the nodes before the last end. This empties `nodes`, so that they can go."""
    planned = stages(nodes, ends)
    nodes.clear()
    for stage in planned:
        if roots := _pending_in(stage):
            _evaluate(backend, roots, is_stage=True)


def _pending_in(references: Sequence[ref[Node]]) -> list[Node]:
    return [node for own in references if (node := own()) and node.operation is not None]


def _keep_in_window(backend: Backend, nodes: Sequence[Node]) -> None:
    backend.window = [*map(ref, nodes)]
    backend.due = max(FIRST_LOOK, 1 << (len(nodes) + len(nodes) // 8).bit_length())


def cut_window(backend: Backend) -> None:
    """Look at the latest nodes, and evaluate the steps of a loop that are complete among them."""
    if progress.is_calling:
        return
    if progress.unrecorded:
        progress.record()
    nodes = _pending_in(backend.window)
    lines = lines_of_window(nodes) if len(nodes) > backend.due // 2 >= FIRST_LOOK // 2 else []
    _keep_in_window(backend, nodes[lines[-1] :] if lines else nodes)
    if lines:
        _evaluate_stages(backend, nodes, [nodes[line].serial for line in lines])
