"""A graph split into its structure, which can key a cache, and its data.

This runs at every evaluation, so it is one pass into one flat tuple. `_planner/structure.py` has
its format.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from clxp import _native
from clxp._core.graph import Node
from clxp._planner.structure import HELD, SHARED, Structure

_snapshots = 0


def snapshot(roots: Sequence[Node]) -> tuple[Structure, list[Node], list[Any]]:
    """Return the structure under distinct pending `roots`, its nodes by slot, and its values."""
    global _snapshots
    mine = _snapshots = _snapshots + 1
    nodes = [*roots]
    for slot, node in enumerate(nodes):
        node.slot = slot
    records: list[Any] = [len(nodes)]
    values: list[Any] = [0]
    for node in nodes:
        if _native.referent(node.owner) is not None:
            records.append(HELD)
        if node.note is not None:
            records.append(node.note)
        if node.operation is None:
            if node.exports is not None or node.alias_set is not None:
                records.append(SHARED)
            records.append(node.type)
            continue
        records.append(node.signature)
        for value in node.values:
            values.append(value)
        for source in node.sources:
            if source.slot >= len(nodes) or nodes[source.slot] is not source:
                source.slot = len(nodes)
                nodes.append(source)
            records.append(source.slot)
    # A signal handler or a finaliser may have taken another, and numbered the nodes anew.
    return (tuple(records), nodes, values) if mine == _snapshots else snapshot(roots)


def in_order(nodes: Sequence[Node]) -> list[int]:
    """Return the slots of the pending nodes, in the order in which they were made."""
    serials = {node.serial: slot for slot, node in enumerate(nodes) if node.operation is not None}
    return [serials[serial] for serial in sorted(serials)]
