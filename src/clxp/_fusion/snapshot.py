"""A pending expression split into its structure, which can key a cache, and its data.

This runs at every evaluation, so it is one pass into one flat tuple. Nodes are numbered as they are
met, the root first, and the number is called a slot. A stored node's record is its dtype. A
pending node's is `operation, layout, held, computed` and then each operand, which is one of:

    None                     a scalar, the next of the values
    slot                     a node read in the reader's own layout
    (slot, layout)           a view of a pending node, or one from the start of a stored node,
                             which a kernel then reads once however many operations have it
    (slot, shape, strides)   another view of a stored node, or positions if the slot is None;
                             its offset is the next of the values
"""

from __future__ import annotations

from collections.abc import Container
from typing import Any, NamedTuple

from clxp._fusion.graph import Node, Positions, View

# A named tuple's own constructor is Python code.
_new_tuple = tuple.__new__


class Structure(NamedTuple):
    records: tuple[Any, ...]
    #: The slots that pending nodes outside this expression read.
    wanted: tuple[int, ...]


def snapshot(root: Node, done: Container[Node] = ()) -> tuple[Structure, list[Node], list[Any]]:
    """Return the structure of `root`, its nodes by slot, and its values, which start with a zero.

    Pending nodes in `done` count as stored.
    """
    nodes = [root]
    slots = {root: 0}
    records: list[Any] = []
    values: list[Any] = [0]
    shared = []
    operand: Any
    for node in nodes:
        if node.operation is None or (done and node in done):
            records.append(node.dtype)
            continue
        if len(node.readers) > 1 and node is not root:
            shared.append(node)
        records += (node.operation, node.layout, node.owner() is not None, node.computed)
        for operand in node.operands:
            kind = type(operand)
            if kind is Node:
                slot = slots.get(operand)
                if slot is None:
                    slot = slots[operand] = len(nodes)
                    nodes.append(operand)
                records.append(slot)
            elif kind is View:
                source, layout = operand
                slot = slots.get(source)
                if slot is None:
                    slot = slots[source] = len(nodes)
                    nodes.append(source)
                if layout[2] and (source.operation is None or source in done):
                    records.append((slot, layout[0], layout[1]))
                    values.append(layout[2])
                else:
                    records.append((slot, layout))
            elif kind is Positions:
                records.append((None, *operand[0][:2]))
                values.append(operand[0][2])
            else:
                records.append(None)
                values.append(operand)
    wanted = []
    for node in shared:
        for reference in node.readers:
            reader = reference()
            if reader in slots or reader is None or reader.operation is None or reader in done:
                continue
            wanted.append(slots[node])
            break
    return _new_tuple(Structure, (tuple(records), tuple(wanted))), nodes, values
