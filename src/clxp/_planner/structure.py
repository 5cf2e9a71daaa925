"""The planner's input: the structure of a graph as a flat tuple, which can key a cache.

Nodes are numbered as they are met, the roots first, and the number is called a slot. The tuple
starts with the number of roots. Then comes each node's record:

    HELD, and a note     each if it applies
    its type             if it is stored; else
    its signature, and the slot of each of its sources

Scalars and offsets are not in it. They are the *values*: a zero, then those of each pending node.
"""

from __future__ import annotations

from itertools import islice
from typing import Any, Final, NamedTuple, TypeAlias

from clxp._planner.signature import NodeType, Signature

Structure: TypeAlias = tuple[Any, ...]

#: An array has this value.
HELD: Final = "held"
#: A kernel has computed this value, while it was still in use, without storing it.
COMPUTED: Final = "computed"
#: Only this graph will read the value, although an array has it.
TEMPORARY: Final = "temporary"
#: Others may use the buffer of this stored value.
SHARED: Final = "shared"


class Record(NamedTuple):
    type: NodeType
    #: None for a stored node.
    signature: Signature | None
    sources: list[int]
    marks: tuple[str, ...]
    #: The place among the values of its first operand's.
    first_value: int


def records_of(structure: Structure) -> list[Record]:
    """Return the record of each slot."""
    records, items, values = [], iter(structure[1:]), 1
    marks: tuple[str, ...] = ()
    for item in items:
        if type(item) is str:
            marks += (item,)
            continue
        if type(item) is Signature:
            records.append(
                Record(item.type, item, [*islice(items, len(item.places))], marks, values)
            )
            values += len(item.readings)
        else:
            records.append(Record(item, None, [], marks, values))
        marks = ()
    return records
