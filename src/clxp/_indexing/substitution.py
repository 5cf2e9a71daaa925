"""A gather of a few elements of a pending array, as the same expression of gathered operands."""

from __future__ import annotations

from functools import reduce
from operator import add
from typing import Final

from clxp._codegen.operations import WindowOp
from clxp._core.arguments import common_pool
from clxp._core.array import Array
from clxp._core.graph import Node, Operand, View
from clxp._core.results import constant, positions, result, source_of
from clxp._dtypes import int64
from clxp._layout import Layout, dense, merge_axes
from clxp._planner.structure import COMPUTED
from clxp._planner.subgraph import is_plain
from clxp._planner.tiers import LARGE
from clxp._runtime.lock import locked

GATHER: Final = WindowOp("gather", (int64,))

# A gathered element costs about as much as this many that are read in their order.
_GATHER_COST: Final = 8
_MOST_NODES: Final = 64


def _is_worth_it(node: Node, count: int) -> bool:
    """Tell whether to compute `count` elements of a node, and not all of them."""
    return is_plain(node.operation) and node.layout.size >= max(_GATHER_COST * count, LARGE)


def _carried_over(places: Array, stored: Layout, operand: Layout) -> Array:
    """Return the positions in an operand from which the result's `places` are computed."""
    loops = merge_axes(stored.shape, (stored.strides, operand.strides), stored.order())
    if len(loops) == 1:
        return places * loops[0][1][1] + operand.offset
    terms = [places // own % length * stride for length, (own, stride) in loops if stride]
    start = constant(operand.offset, int64, places._layout, places._storage.node.pool)
    return reduce(add, terms, start)


class _Substitution:
    """Makes each node's values at some places, which all have one layout."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._made: dict[tuple[Node, int], tuple[Array, Array]] = {}
        self._left = _MOST_NODES

    def at(self, node: Node, places: Array) -> Array:
        if known := self._made.get((node, id(places))):
            return known[0]
        operands: list[Operand] = []
        if self._left and _is_worth_it(node, self._layout.size):
            self._left -= 1
            # Making nodes may start a cut, and that may store this one.
            operation, sources = node.signature.operation, iter(node.sources)
            for (has_node, walk), value in zip(node.signature.readings, node.values, strict=True):
                own = _carried_over(places, node.layout, Layout(*walk, value)) if walk else places
                part = self.at(next(sources), own) if has_node else own
                operands.append(source_of(part, part.dtype) if has_node or walk else value)
        else:
            operation, shape = GATHER.loops[node.dtype], self._layout.shape
            operands += View(node, Layout(shape, (0,) * len(shape))), source_of(places, int64)
        found = result(operation, operands, self._layout, node.pool)
        self._made[node, id(places)] = found, places
        return found


def is_worth_substituting(window: Array) -> bool:
    """It is better to store the whole of an array that has been read in this way before."""
    root = window._storage.node
    is_new = root.operation is not None and not root.note
    return is_new and window.size > 0 and _is_worth_it(root, window.size)


@locked
def substituted(window: Array, distance: Array) -> Array | None:
    """Return what `gather` does, unless it is better to store the whole of `window` first."""
    root, (shape, strides, offset) = window._storage.node, window._layout
    if not is_worth_substituting(window):
        return None
    if common_pool([window, distance]) is not root.pool:
        return None
    root.note = COMPUTED
    places = positions(strides, dense(shape), root.pool) + offset + distance
    return _Substitution(dense(shape)).at(root, places)
