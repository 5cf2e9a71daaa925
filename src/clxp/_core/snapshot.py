"""A pending expression split into its structure, which can key a cache, and its data.

This runs at every evaluation, so it is one pass into one flat tuple. `_planner/subgraph.py` has
its format.
"""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from clxp._core.graph import Node
from clxp._planner.subgraph import COMPUTED, HELD, Structure


def snapshot(root: Node, done: Container[Node] = ()) -> tuple[Structure, list[Node], list[Any]]:
    """Return the structure of `root`, its nodes by slot, and a zero and the pending ones' values.

    Pending nodes in `done` count as stored.
    """
    nodes = [root]
    slots = {root: 0}
    records: list[Any] = []
    values: list[Any] = [0]
    shared = []
    for node in nodes:
        if node.operation is None or (done and node in done):
            records.append(node.dtype)
            continue
        if len(node.readers) > 1 and node is not root:
            shared.append(node)
        if node.owner() is not None:
            records.append(HELD)
        if node.computed:
            records.append(COMPUTED)
        signature = node.signature
        if signature.views:
            for number, place in signature.views:
                if offset := node.values[place]:
                    source = node.sources[number]
                    is_stored = source.operation is None or source in done
                    records.append((place, None if is_stored else offset))
        records.append(signature)
        values += node.values
        for source in node.sources:
            if source in slots:
                records.append(slots[source])
            else:
                slots[source] = slot = len(nodes)
                records.append(slot)
                nodes.append(source)
    for node in shared:
        # The walk starts at the end of the list, where dropping a reader moves few others.
        readers = node.readers
        place = len(readers)
        while place:
            place -= 1
            reader = readers[place]()
            if reader is None or reader.operation is None:
                del readers[place]
            elif reader not in slots and reader not in done:
                records.append(slots[node])
                break
    return tuple(records), nodes, values
