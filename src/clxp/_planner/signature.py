"""All that can be said of a node without its data, as objects that like nodes share.

They hash and compare by identity, so a cache that they key costs little. One that was forgotten
is made anew, and those caches then miss once.
"""

from __future__ import annotations

from typing import Final, NamedTuple, TypeAlias

from clxp._codegen.operations import COPY, Loop, Operation
from clxp._dtypes import DType
from clxp._layout import Layout, Shape, broadcast
from clxp._runtime.backend import Pool, cached_per_device

#: A layout without its offset, which is data.
Walk: TypeAlias = tuple[Shape, tuple[int, ...]]


class NodeType:
    """What is known of a value before it is computed: its dtype, layout and pool."""

    __slots__ = ("dtype", "layout", "nbytes", "pool")

    def __init__(self, dtype: DType, layout: Layout, pool: Pool) -> None:
        self.dtype = dtype
        self.layout = layout
        self.pool = pool
        self.nbytes = layout.size * dtype.itemsize


#: Part of a value, as a key: the type for all of it, or else the type and a walk.
Part: TypeAlias = NodeType | tuple[NodeType, Walk]


def type_and_layout(part: Part) -> tuple[NodeType, Layout]:
    return (part, part.layout) if isinstance(part, NodeType) else (part[0], Layout(*part[1]))


class Reading(NamedTuple):
    """How an operand is read. Without a node, a walk gives its positions as int64."""

    has_node: bool
    walk: Walk | None


SCALAR: Final = Reading(False, None)
#: A node that is read in its reader's own layout.
IN_STEP: Final = Reading(True, None)


def reading_of(part: Part, result: Layout) -> Reading:
    """Return how an elementwise result reads `part`, which is broadcast to it."""
    node_type, layout = type_and_layout(part)
    view = broadcast(layout, result.shape)
    return IN_STEP if view == result == node_type.layout else Reading(True, view[:2])


class Signature:
    """An operation, how it reads each operand, and the type of its result."""

    __slots__ = (
        *("backend", "copies_one", "dtype", "type", "is_empty", "layout", "operation", "places"),
        *("is_elementwise", "pool", "readings", "views"),
    )

    def __init__(
        self, operation: Operation, layout: Layout, pool: Pool, *readings: Reading
    ) -> None:
        self.operation = operation
        self.readings = readings
        self.type = node_type = pool.cached[NodeType](operation.output, layout, pool)
        self.dtype, self.layout, self.pool = node_type.dtype, node_type.layout, pool
        self.backend = pool.backend
        self.is_empty = not layout.size
        self.copies_one = isinstance(operation, Loop) and operation.op is COPY and layout.size == 1
        #: The place among the operands of each node that is read, which is called a source.
        self.places = [place for place, reading in enumerate(readings) if reading.has_node]
        #: The number and the place of each source that is read through a walk.
        self.views = [(n, place) for n, place in enumerate(self.places) if readings[place].walk]
        #: Whether each element of the result comes from the same element of each source.
        self.is_elementwise = isinstance(operation, Loop) and not self.views


cached_per_device(4096)(NodeType)
cached_per_device(8192)(Signature)


def signature_of(operation: Operation, layout: Layout, pool: Pool, *readings: Reading) -> Signature:
    return pool.cached[Signature](operation, layout, pool, *readings)
