"""Storing pending nodes. Everything here is called with the lock held."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from math import inf
from sys import maxsize
from typing import Final

from clxp._core.graph import Node, dependants, links_to, pending_among
from clxp._core.known import Known, known_of
from clxp._core.retention import Retained
from clxp._core.schedule import progress
from clxp._core.snapshot import in_order, snapshot
from clxp._core.stages import FIRST_LOOK, lines_of_graph, lines_of_window, stages
from clxp._planner import policy, tiers
from clxp._runtime.backend import Backend

# A value with more readers than this is not asked who they are, and no more join an evaluation.
_MOST_READERS: Final = 16
_MOST_SEARCHED: Final = 640


_retained: Final = Retained()
_progress: Final = progress


class _Role(Enum):
    """Why nodes are evaluated."""

    #: Their values are needed. They may be cut into stages, and others may join them.
    READ = auto()
    #: They are what is left of those after the stages.
    REST = auto()
    STAGE = auto()
    #: It is one of a graph that runs on generic kernels.
    GENERIC = auto()


_READ, _REST, _STAGE, _GENERIC = _Role


def evaluate(*roots: Node) -> None:
    """Store those of `roots` that are pending, and with them the arrays that share their work.

    The kernels are queued, and not waited for.
    """
    _progress.record()
    pending = []
    for root in roots:
        if root.operation is not None:
            pending.append(root)
    if pending:
        backend = pending[0].pool.backend
        distinct = pending if len(pending) == 1 else [*dict.fromkeys(pending)]
        count = _evaluate(backend, distinct, _STAGE if _progress.is_calling else _READ)
        if FIRST_LOOK // 2 <= len(backend.window.nodes) <= 8 * count:
            _keep_in_window(backend, pending_among(backend.window.nodes))


def _evaluate(backend: Backend, roots: list[Node], role: _Role) -> int:
    """Store pending roots, and return how many operations that took."""
    structure, nodes, values = snapshot(roots)
    known: Known = backend.plans.get(structure) or known_of(backend, structure)
    if not known.is_plain and _evaluate_in_parts(known, roots, nodes, role):
        return known.operations
    referred = known.referred(nodes)
    shared = [s for s in referred if s in known.sharers] if role is _READ or role is _REST else None
    if shared and (others := _sharing(shared, nodes)):
        nodes.clear()
        return _evaluate(backend, roots + others, _STAGE)
    if schedule := known.variant(referred, nodes, values).schedule(values, role is _GENERIC):
        schedule.run(nodes, values)
    else:
        _one_by_one(backend, nodes)
    return known.operations


def _evaluate_in_parts(known: Known, roots: list[Node], nodes: list[Node], role: _Role) -> bool:
    """Evaluate a long graph stage by stage, or node by node, unless it is to run as it is."""
    backend = known.backend
    lines = lines_of_graph(known, nodes, role is not _READ)
    if lines and role is _READ:
        # The steps have more work than this value needs, and it would pile up.
        ends, ordered = sorted([nodes[slot].serial for slot in lines]), _with_window(backend, nodes)
        nodes.clear()
        _evaluate_stages(backend, ordered, ends)
        if left := [root for root in roots if root.operation is not None]:
            _evaluate(backend, left, _REST)
        return True
    if lines or known.lost_launches is None:
        return False
    _one_by_one(backend, nodes)
    return True


def _with_window(backend: Backend, nodes: list[Node]) -> list[Node]:
    """Return the pending ones of `nodes` and of the window, oldest first."""
    latest = pending_among(backend.window.nodes)
    first = latest[0].serial if latest else maxsize
    older = []
    for node in nodes:
        if node.operation is not None and node.serial < first:
            older.append(node)
    return [older[slot] for slot in in_order(older)] + latest


def _one_by_one(backend: Backend, nodes: list[Node]) -> None:
    """Run each of a snapshot's nodes on a generic kernel. This empties `nodes`."""
    references = [nodes[slot].link for slot in in_order(nodes)]
    nodes.clear()
    for reference in references:
        if alone := pending_among([reference]):
            _evaluate(backend, alone, _GENERIC)


def _sharing(slots: Sequence[int], nodes: list[Node]) -> list[Node]:
    """Return arrays' values that would share the root's pass, or that hold on to a dying buffer."""
    found: dict[Node, None] = {}
    shared = [nodes[s] for s in slots if len(nodes[s].earlier or ()) < 4 * _MOST_READERS]
    inside = set(nodes) if shared else ()
    for node in shared:
        readers = [r for r in dependants(node, inside, _MOST_SEARCHED) if r.owner() is not None]
        if node.operation is not None:
            found |= dict.fromkeys([r for r in readers if r.layout == nodes[0].layout])
        elif policy.is_cheaper_than_copy([r.nbytes for r in readers], node.nbytes):
            found |= dict.fromkeys(readers)
    return [*found][:_MOST_READERS]


def _evaluate_stages(backend: Backend, nodes: list[Node], ends: Sequence[int]) -> None:
    """Evaluate the nodes before the last end. This empties `nodes`, so that they can go."""
    planned = stages(nodes, ends)
    nodes.clear()
    for stage, end in zip(planned, ends, strict=False):
        if roots := pending_among(stage):
            _evaluate(backend, roots, _STAGE)
            roots.clear()
            store_wasteful(end)


def store_wasteful(end: float = inf) -> None:
    """Evaluate what keeps too much memory alive, among the nodes before the serial number `end`."""
    wasteful = [] if _progress.is_calling else _retained.wasteful(end < inf)
    while wasteful:
        # This only saves memory, and the call that it rides on did not ask for it.
        with suppress(MemoryError):
            if wasteful[-1].serial < end:
                evaluate(wasteful[-1])
        wasteful.pop()


def _keep_in_window(backend: Backend, nodes: list[Node]) -> None:
    window = backend.window
    window.nodes = links_to(nodes)
    window.due = max(FIRST_LOOK, 1 << (len(nodes) + len(nodes) // 8).bit_length())
    window.limit = 0 if backend.is_ahead else window.due


def cut_window(backend: Backend) -> bool:
    """Evaluate the steps of a loop that are complete among the latest nodes, if there are any."""
    if _progress.is_calling:
        return False
    _progress.record()
    nodes = pending_among(backend.window.nodes)
    is_due = len(nodes) > backend.window.due // 2 >= FIRST_LOOK // 2
    lines = lines_of_window(nodes) if is_due and not tiers.holds_back(backend, len(nodes)) else []
    _keep_in_window(backend, nodes[lines[-1] :] if lines else nodes)
    if lines:
        _evaluate_stages(backend, nodes, [nodes[line].serial for line in lines])
    return bool(lines)
