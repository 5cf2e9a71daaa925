"""Cutting a map's index space into pieces, in each of which every update has one operand."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Final

from clxp._codegen.operations import Update
from clxp._dtypes import DType
from clxp._layout import Shape
from clxp._planner import boxes, policy
from clxp._planner.subgraph import Edge, Subgraph, Target
from clxp._planner.walk import Visit, Walk

# A piece is large if it has at least this share of the largest one's elements.
_LARGE: Final = 1 / 8
# Large pieces are trimmed to one shape, and so share a pass, if that leaves each this much.
_TRIMMED: Final = 7 / 8


def _restricted(targets: Sequence[Target], box: boxes.Box) -> list[Target]:
    def part(edge: Edge) -> Edge:
        return edge._replace(layout=edge.layout and boxes.restricted(edge.layout, box))

    return [Target(part(place), part(source)) for place, source in targets]


def _walked(subgraph: Subgraph, targets: Sequence[Target]) -> Walk:
    walk = Walk(subgraph, targets)
    walk.walk()
    return walk


def cut(subgraph: Subgraph) -> list[Walk] | None:
    """Return the pieces of a subgraph all of whose nodes join, unless they are too many."""
    pieces, left = list[Walk](), [[*subgraph.targets]]
    while left:
        piece = _walked(subgraph, left.pop())
        if piece.first or len(pieces) + len(left) >= policy.MOST_PIECES:
            return None
        if piece.cut is None:
            pieces.append(piece)
        else:
            parts = [*boxes.around(piece.cut, piece.shape), piece.cut]
            left += [_restricted(piece.targets, box) for box in parts]
    return pieces


def origin(piece: Walk, edge: Edge, dtype: DType) -> Edge:
    """Return the operand that an edge leads to in a piece, past any updates to `dtype`."""
    while edge.slot in piece.subgraph.pending and edge.layout:
        if piece.subgraph.pending[edge.slot].operation != Update(dtype):
            break
        (edge,) = piece.visits[Visit(edge.slot, edge.layout, False)]
    return edge


def is_large(piece: Walk, largest: Walk) -> bool:
    return prod(piece.shape) >= _LARGE * prod(largest.shape)


def merged(subgraph: Subgraph, parts: Sequence[Sequence[Target]]) -> list[Walk] | None:
    """Return the pieces that write these lists of targets, the largest first.

    Large ones of nearly one shape become one piece with several results, and what is trimmed off.
    """

    def shape_of(targets: Sequence[Target]) -> Shape:
        assert targets[0].place.layout is not None
        return targets[0].place.layout.shape

    left = sorted(filter(None, parts), key=lambda targets: -prod(shape_of(targets)))
    least, found = _LARGE * prod(shape_of(left[0])) if left else 0, list[Sequence[Target]]()
    trimmed: list[Sequence[Target]] = []
    while left and prod(shape_of(left[0])) >= least:
        common, group, others = shape_of(left[0]), [left[0]], []
        for targets in left[1:]:
            both = tuple(map(min, common, shape_of(targets)))
            has_room = sum(map(len, [*group, targets])) <= policy.MOST_TARGETS
            if has_room and prod(both) >= _TRIMMED * prod(shape_of(left[0])):
                common = both
                group.append(targets)
            else:
                others.append(targets)
        box, left = boxes.whole(common), others
        found.append([target for targets in group for target in _restricted(targets, box)])
        trimmed += [_restricted(t, rest) for t in group for rest in boxes.around(box, shape_of(t))]
    pieces = [_walked(subgraph, targets) for targets in (*found, *trimmed, *left)]
    return None if any(piece.first or piece.cut for piece in pieces) else pieces
