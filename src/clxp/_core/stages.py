"""Cutting the pending nodes of a loop into stages, each evaluated by itself.

A stage is a step of the loop, or a bundle of short ones, so that stages find the same schedule.
Everything here is called with the lock held.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp import _native
from clxp._core.graph import Node, last_reader
from clxp._core.known import Known
from clxp._core.snapshot import in_order, snapshot
from clxp._native import Link
from clxp._planner import tiers
from clxp._planner.repeats import ROUNDS, Lines
from clxp._planner.signature import Signature
from clxp._planner.structure import records_of

#: The window is looked at when it has this many nodes, and again each time that they double.
FIRST_LOOK: Final = 32
#: From this many on, its elementwise steps are cut too. At the last look it is cut in any case.
_LONG_WINDOW: Final = 1024
MOST_NODES: Final = 4096
# Up to this many operations that are read together get one kernel, although they repeat.
_ONE_KERNEL: Final = 448


def _lines(nodes: Sequence[Node]) -> Lines:
    structure, _, values = snapshot(nodes)
    return Lines(records_of(structure), range(len(nodes)), values)


def _signatures(nodes: list[Node]) -> tuple[Signature, ...]:
    signatures = []
    for node in nodes:
        signatures.append(node.signature)
    return tuple(signatures)


def _are_elementwise(signatures: tuple[Signature, ...]) -> bool:
    for signature in signatures:  # noqa: SIM110 (Cython has no generators in C functions)
        if not signature.is_elementwise:
            return False
    return True


def lines_of_window(nodes: list[Node]) -> list[int]:
    """Return where to cut the latest nodes, while the program makes more."""
    backend, signatures = nodes[0].pool.backend, _signatures(nodes)
    is_long = len(nodes) >= _LONG_WINDOW
    if not is_long and _are_elementwise(signatures):
        return []
    # Any line is a valid one, so a key may be as rough as this.
    key = _native.mixed(signatures), len(nodes)
    found: list[int] | None = backend.plans.get(key)
    if found is None:
        lines, is_full = _lines(nodes), len(nodes) >= MOST_NODES
        found = lines.of_stored_steps()
        if lines.are_small_writes(found):
            found = found[ROUNDS - 1 :: ROUNDS] if is_long else []
        if not found and is_long:
            found = lines.of_bundles(to_the_end=False)
        if (
            not found
            and is_long
            and (is_full or tiers.orders_seen(backend, signatures) > tiers.FEW_ORDERS)
        ):
            found = lines.of_varying_steps()[:-2] or (lines.cheapest() if is_full else [])
        backend.remember(key, found, 1 + len(found) // 8)
    return found


def _first_lines(known: Known, nodes: list[Node], is_stage: bool) -> list[int]:
    """Return where to cut a graph that has not come before. Note if it may never come again."""
    backend, count, lines = known.backend, len(nodes), None if is_stage else _lines(nodes)
    found = lines.of_stored_steps() if lines else []
    if lines and lines.are_small_writes(found):
        return found[ROUNDS - 1 :: ROUNDS] + found[len(found) - len(found) % ROUNDS :]
    if lines and not found and count > _ONE_KERNEL:
        found = lines.of_bundles(to_the_end=False)
    if found:
        return found
    orders = tiers.orders_seen(backend, _signatures(nodes))
    if backend.settings.fusion == "auto" and (count > _LONG_WINDOW or orders > tiers.FEW_ORDERS):
        found = (lines and (lines.of_varying_steps() or lines.of_bundles(to_the_end=True))) or []
        if found or count > _LONG_WINDOW or orders > tiers.MANY_ORDERS:
            known.lost_launches = 0
    return found


def lines_of_graph(known: Known, nodes: list[Node], is_stage: bool) -> list[int]:
    """Return the slots at which to cut a snapshot whose value is needed now."""
    backend, count = known.backend, known.operations
    if known.lines is None:
        order = in_order(nodes)
        lines = _first_lines(known, [nodes[slot] for slot in order], is_stage)
        known.lines = [order[line] for line in lines]
    if known.lost_launches is not None:
        known.lost_launches += len(known.lines) or count
        if tiers.has_earned_compile(backend, known.lost_launches, known.elements, count):
            known.lines, known.lost_launches = [], None
    known.is_plain = not known.lines and known.lost_launches is None
    return known.lines


def _stays_pending(node: Node, is_read_later: bool) -> bool:
    """Tell whether storing a value would only take memory."""
    if not is_read_later and node.nbytes > node.pool.backend.limits.memory_bytes // 8:
        return True
    for source in node.sources:
        if source.operation is not None or _native.referent(source.owner) is None:
            return False
    return not is_read_later or node.nbytes > 4 * sum([source.nbytes for source in node.sources])


def stages(nodes: Sequence[Node], ends: Sequence[int]) -> list[list[Link[Node]]]:
    """Return for each stage the nodes that later ones read, and those that are results.

    A stage ends before the node with one of the serial numbers `ends`.
    """
    found: list[list[Link[Node]]] = []
    end, later = -1, iter(ends)
    for node in nodes:
        while node.serial >= end:
            if (end := next(later, -1)) < 0:
                return found
            found.append([])
        latest = last_reader(node)
        is_needed = (
            _native.referent(node.owner) is not None if latest is None else latest.serial >= end
        )
        if is_needed and not _stays_pending(node, latest is not None):
            found[-1].append(node.link)
    return found
