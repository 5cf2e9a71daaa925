"""Which part of an index space falls into a region of memory.

A position is written in digits, one for each stride of a grid. A view or a region that never
carries from one digit to the next is then a box of digits, and boxes are easy to intersect.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from clxp._cache import remembered
from clxp._layout import Layout, Shape, dense, may_overlap

#: Part of an index space: the first index and the length along each axis.
Box: TypeAlias = tuple[tuple[int, int], ...]
#: Strides from the largest down to 1, each a multiple of the next.
_Grid: TypeAlias = list[int]


class Overlap(NamedTuple):
    """Where a view falls into a region."""

    #: None if it never does.
    box: Box | None
    #: The region's index at the box's first element, and how that moves along each of its axes.
    start: tuple[int, ...] = ()
    steps: tuple[tuple[int, ...], ...] = ()

    def through(self, operand: Layout) -> Layout:
        """Return what reads, over the box, the elements of an operand in the region's shape."""
        assert self.box is not None

        def position(index: tuple[int, ...]) -> int:
            return sum([i * stride for i, stride in zip(index, operand.strides, strict=True)])

        shape = tuple([length for _, length in self.box])
        return Layout(
            shape, tuple(map(position, self.steps)), operand.offset + position(self.start)
        )


def whole(shape: Shape) -> Box:
    return tuple([(0, length) for length in shape])


def restricted(layout: Layout, box: Box) -> Layout:
    """Return the part of a layout in a box. Its axes of length one have no stride."""
    axes = list(zip(box, layout.strides, strict=True))
    return Layout(
        tuple([length for _, length in box]),
        tuple([stride * (length > 1) for (_, length), stride in axes]),
        layout.offset + sum([first * stride for (first, _), stride in axes]),
    )


def around(box: Box, shape: Shape) -> Iterator[Box]:
    """Yield boxes that cover the rest of an index space, each element once."""
    for axis, (first, length) in enumerate(box):
        for start, end in ((0, first), (first + length, shape[axis])):
            if start < end:
                yield (*box[:axis], (start, end - start), *whole(shape[axis + 1 :]))


def _strides(layout: Layout) -> set[int]:
    return {abs(s) for n, s in zip(layout.shape, layout.strides, strict=True) if n > 1 and s}


def _grid(strides: set[int]) -> _Grid | None:
    grid = sorted(strides | {1}, reverse=True)
    return None if any(outer % inner for outer, inner in pairwise(grid)) else grid


def refined(stored: Layout, regions: Iterable[Layout]) -> Layout:
    """Return a dense layout of the same memory, with axes along which the regions are boxes."""
    own = strides = _strides(stored) | {1}
    for region in regions:
        if _grid(strides | _strides(region) | {stored.size}):
            strides = strides | _strides(region)
    if strides == own:
        return stored
    grid = sorted(strides | {stored.size}, reverse=True)
    return dense(tuple([outer // inner for outer, inner in pairwise(grid)]))


class _Digits(NamedTuple):
    """A layout in a grid: its first digits, their steps along each axis, and their bounds."""

    start: list[int]
    steps: list[list[int]]
    low: list[int]
    high: list[int]


def _digits(layout: Layout, grid: _Grid) -> _Digits | None:
    def of(position: int) -> list[int]:
        return [
            position // grid[0],
            *[position % outer // inner for outer, inner in pairwise(grid)],
        ]

    start, steps = of(layout.offset), []
    low, high = start[:], start[:]
    for length, stride in zip(layout.shape, layout.strides, strict=True):
        moved = start if length == 1 else of(layout.offset + stride)
        steps.append([after - before for after, before in zip(moved, start, strict=True)])
        for digit, step in enumerate(steps[-1]):
            (low if step < 0 else high)[digit] += step * (length - 1)
    bases = [outer // inner for outer, inner in pairwise(grid)]
    carries = min(low) < 0 or any(most >= base for most, base in zip(high[1:], bases, strict=True))
    return None if carries else _Digits(start, steps, low, high)


def _overlap_in(grid: _Grid, view: Layout, region: Layout) -> Overlap | None:
    seen, place = _digits(view, grid), _digits(region, grid)
    if seen is None or place is None or any(sum(map(abs, own)) > 1 for own in place.steps):
        return None
    if any(sum(map(abs, along)) > 1 for along in zip(*place.steps, strict=True)):
        return None
    bounds, is_box = [[0, length - 1] for length in view.shape], True
    for digit, (low, high) in enumerate(zip(place.low, place.high, strict=True)):
        if seen.high[digit] < low or seen.low[digit] > high:
            return Overlap(None)
        if low <= seen.low[digit] and seen.high[digit] <= high:
            continue
        axis, *others = [axis for axis, own in enumerate(seen.steps) if own[digit]]
        if others:
            is_box = False
            continue
        step, start = seen.steps[axis][digit], seen.start[digit]
        near, far = (low - start, high - start) if step > 0 else (start - high, start - low)
        first, last = bounds[axis]
        bounds[axis] = [max(first, -(-near // abs(step))), min(last, far // abs(step))]
    if any(first > last for first, last in bounds):
        return Overlap(None)
    if not is_box:
        return None

    def index(moves: list[int]) -> tuple[int, ...]:
        return tuple([sum([a * b for a, b in zip(moves, own, strict=True)]) for own in place.steps])

    corner = [own - other for own, other in zip(seen.start, place.start, strict=True)]
    for (first, _), own in zip(bounds, seen.steps, strict=True):
        corner = [digit + first * step for digit, step in zip(corner, own, strict=True)]
    steps = [
        index([step * (first < last) for step in own])
        for (first, last), own in zip(bounds, seen.steps, strict=True)
    ]
    box = tuple([(first, last - first + 1) for first, last in bounds])
    return Overlap(box, index(corner), tuple(steps))


@remembered
def overlap(view: Layout, region: Layout, stored: Layout) -> Overlap | None:
    """Return where a view of `stored` falls into a region of it, or None if that is no box."""
    if not may_overlap(view, region):
        return Overlap(None)
    own, seen, whole_strides = _strides(region), _strides(view), _strides(stored)
    for strides in (own | whole_strides, own | seen | whole_strides, own | seen, own):
        if (grid := _grid(strides)) and (found := _overlap_in(grid, view, region)):
            return found
    return None


def are_apart(view: Layout, region: Layout, stored: Layout) -> bool:
    """Return True only if two parts of `stored` surely share no element."""
    return overlap(view, region, stored) == Overlap(None)
