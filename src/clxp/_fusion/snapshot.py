"""A pending expression split into its structure, which can key a cache, and its data.

This runs at every evaluation, so it is one pass into one flat tuple. Nodes are numbered as they are
met, the root first, and the number is called a slot. A stored node's record is its dtype. That of a
pending node is:

    HELD, COMPUTED     each if it applies
    (place, offset)    for each view whose offset is not zero. For a stored node it is None, and is
                       left to the values. A kernel loads equal views without an offset only once.
    its form
    slot               for each of its sources

The slots that pending nodes outside the expression read come last.
"""

from __future__ import annotations

from collections.abc import Container
from typing import Any, Final, TypeAlias

from clxp._fusion.graph import Node

Structure: TypeAlias = tuple[Any, ...]

HELD: Final = "held"
COMPUTED: Final = "computed"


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
        form = node.form
        if form.views:
            for number, place in form.views:
                if offset := node.values[place]:
                    source = node.sources[number]
                    is_stored = source.operation is None or source in done
                    records.append((place, None if is_stored else offset))
        records.append(form)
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
