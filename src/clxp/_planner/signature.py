"""All that can be said of a node without its data, as objects that like nodes share.

They hash and compare by identity, so a cache that they key costs little. One that was forgotten
is made anew, and those caches then miss once.
"""

from __future__ import annotations

from typing import Final, NamedTuple, TypeAlias

from clxp._cache import CallCache
from clxp._codegen.operations import COPY, Loop, Operation, has_no_value
from clxp._dtypes import DType
from clxp._layout import Layout, Shape, broadcast
from clxp._runtime.backend import Pool

#: A layout without its offset, which is data.
Walk: TypeAlias = tuple[Shape, tuple[int, ...]]


class Part:
    """The elements of a value that a walk reaches, wherever they start."""

    __slots__ = ("cached", "layout", "type")
    type: NodeType
    layout: Layout
    #: The call cache of its device.
    cached: CallCache

    def __init__(self, whole: NodeType, walk: Walk) -> None:
        self.type, self.layout, self.cached = whole, Layout(*walk), whole.cached


class NodeType(Part):
    """What is known of a value before it is computed: its dtype, layout and pool."""

    __slots__ = ("dtype", "nbytes", "pool")

    def __init__(self, dtype: DType, layout: Layout, pool: Pool) -> None:
        self.type, self.layout, self.cached = self, layout, pool.cached
        self.dtype = dtype
        self.pool = pool
        self.nbytes = layout.size * dtype.itemsize


def part_of(whole: NodeType, layout: Layout) -> Part:
    return whole if layout is whole.layout else whole.cached.result((_part, whole, layout[:2]))


def _part(whole: NodeType, walk: Walk) -> Part:
    return whole if walk == whole.layout[:2] else Part(whole, walk)


class Reading(NamedTuple):
    """How an operand is read. Without a node, a walk gives its positions as int64."""

    has_node: bool
    walk: Walk | None


SCALAR: Final = Reading(False, None)
#: A node that is read in its reader's own layout.
IN_STEP: Final = Reading(True, None)


def reading_of(part: Part, result: Layout) -> Reading:
    """Return how an elementwise result reads `part`, which is broadcast to it."""
    view = broadcast(part.layout, result.shape)
    return IN_STEP if view == result == part.type.layout else Reading(True, view[:2])


class Signature:
    """An operation, how it reads each operand, and the type of its result."""

    __slots__ = (
        *("backend", "can_wait", "copies_one", "dtype", "has_value", "is_elementwise", "is_empty"),
        *("is_scalar", "layout", "operation", "places", "pool", "readings", "type"),
        *("views", "window"),
    )

    def __init__(
        self, operation: Operation, layout: Layout, pool: Pool, *readings: Reading
    ) -> None:
        self.operation = operation
        self.readings = readings
        self.type = node_type = pool.cached(NodeType, operation.output, layout, pool)
        self.dtype, self.layout, self.pool = node_type.dtype, node_type.layout, pool
        self.backend, self.window = pool.backend, pool.backend.window
        self.is_empty, self.is_scalar = not layout.size, not layout.shape
        self.has_value = not has_no_value(operation)
        #: Whether its nodes may stay pending.
        self.can_wait = pool.backend.defers and not self.is_empty
        self.copies_one = isinstance(operation, Loop) and operation.op is COPY and layout.size == 1
        #: The place among the operands of each node that is read, which is called a source.
        self.places = [place for place, reading in enumerate(readings) if reading.has_node]
        #: The number and the place of each source that is read through a walk.
        self.views = [(n, place) for n, place in enumerate(self.places) if readings[place].walk]
        #: Whether each element of the result comes from the same element of each source.
        self.is_elementwise = isinstance(operation, Loop) and not self.views


def signature_of(operation: Operation, layout: Layout, pool: Pool, *readings: Reading) -> Signature:
    signature: Signature = pool.cached(Signature, operation, layout, pool, *readings)
    return signature
