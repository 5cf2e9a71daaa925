"""Shapes, strides and offsets: where the elements of an array lie in its storage."""

from __future__ import annotations

import operator
from collections.abc import Container, Iterable, Sequence
from math import gcd, prod
from typing import Any, Final, NamedTuple, SupportsIndex, TypeAlias

from numpy.exceptions import AxisError

from clxp._cache import remembered

Shape: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

MAX_DIMENSIONS: Final = 32
# Leaves room to count the bytes of the widest dtype in a signed 64-bit integer.
MAX_ELEMENTS: Final = 2**59 - 1

_SEQUENCES: Final = (tuple, list)
_INT: Final = {int}
# A range or a broadcast can be of any length at no cost, until it is spelt out.
_MOST_INDICES: Final = 1 << 16


class Layout(NamedTuple):
    """Element `index` lies at position `offset + dot(index, strides)`, counted in elements."""

    shape: Shape
    strides: tuple[int, ...]
    offset: int = 0

    @property
    def size(self) -> int:
        return prod(self.shape)

    def permuted(self, axes: Sequence[int]) -> Layout:
        return _permuted(self, tuple(axes))

    def span(self) -> tuple[int, int]:
        """Return the lowest and highest position of a layout that is not empty."""
        low = high = self.offset
        for length, stride in zip(self.shape, self.strides, strict=True):
            if stride < 0:
                low += (length - 1) * stride
            else:
                high += (length - 1) * stride
        return low, high

    def order(self) -> tuple[int, ...]:
        """Return the axes from the slowest in memory to the fastest."""
        return common_order(self.shape, (self.strides,))

    def is_contiguous(self, order: Sequence[int]) -> bool:
        """Tell whether walking the axes in `order`, slowest first, meets consecutive positions."""
        expected = 1
        for axis in reversed(order):
            if self.shape[axis] != 1 and self.strides[axis] != expected:
                return 0 in self.shape
            expected *= self.shape[axis]
        return True

    def is_dense(self) -> bool:
        """Tell whether the layout is contiguous in some order of its axes."""
        return self.is_contiguous(self.order())

    def has_no_gaps(self) -> bool:
        """Tell whether the layout is dense but for reversed axes, so meets no position twice."""
        return Layout(self.shape, tuple(map(abs, self.strides))).is_dense()

    def repeats(self) -> bool:
        """Tell whether the layout is a broadcast: one that visits a position more than once."""
        return any(n > 1 and s == 0 for n, s in zip(self.shape, self.strides, strict=True))


@remembered
def _permuted(layout: Layout, axes: tuple[int, ...]) -> Layout:
    shape, strides, offset = layout
    return Layout(tuple([shape[i] for i in axes]), tuple([strides[i] for i in axes]), offset)


def as_index(value: Any, what: str) -> int:
    """Return `value` as an int, or raise a TypeError that names `what`."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be an integer, got {type(value).__name__}") from None


def as_indices(values: Any, what: str) -> tuple[int, ...]:
    """Return an integer, or a sequence of integers, as a tuple."""
    if type(values) is int:
        return (values,)
    if type(values) is tuple and {*map(type, values)} == _INT:
        return values
    if not isinstance(values, _SEQUENCES):
        if type(values) is not range and getattr(values, "ndim", 0) != 1:
            return (as_index(values, what),)
        if len(values[: _MOST_INDICES + 1]) > _MOST_INDICES:
            raise ValueError(f"{what} has more than {_MOST_INDICES:,} entries")
    return tuple([v if type(v) is int else as_index(v, f"each entry of {what}") for v in values])


@remembered
def check_shape(shape: Shape) -> Shape:
    """Return `shape` if an array can have it."""
    if len(shape) > MAX_DIMENSIONS:
        raise ValueError(f"an array has at most {MAX_DIMENSIONS} dimensions, got {len(shape)}")
    if shape and min(shape) < 0:
        raise ValueError(f"negative dimensions are not allowed, got shape {shape}")
    if prod(filter(None, shape)) > MAX_ELEMENTS:
        raise ValueError(f"shape {shape} is too big: an array has fewer than 2**59 elements")
    return shape


def as_shape(shape: ShapeLike) -> Shape:
    return check_shape(as_indices(shape, "shape"))


def as_axis(axis: SupportsIndex, ndim: int) -> int:
    index = as_index(axis, "axis")
    if not -ndim <= index < ndim:
        raise AxisError(index, ndim)
    return index % ndim


def as_axes(axes: Axes | None, ndim: int) -> tuple[int, ...]:
    """Return distinct axes counted from zero, in the order given. None means all."""
    if axes is None:
        return tuple(range(ndim))
    if type(axes) is int:
        return (as_axis(axes, ndim),)
    found = tuple([as_axis(axis, ndim) for axis in as_indices(axes, "axis")])
    if len(set(found)) < len(found):
        raise ValueError(f"axis {axes} names an axis more than once")
    return found


def dense(shape: Shape, order: Sequence[int] | None = None) -> Layout:
    """Return the layout without gaps whose axes, slowest first, are `order` (default: C)."""
    return _dense(shape, order if order is None else tuple(order))


@remembered
def _dense(shape: Shape, order: tuple[int, ...] | None) -> Layout:
    strides = [0] * len(shape)
    step = 1
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = step
        step *= shape[axis] or 1
    return Layout(shape, tuple(strides))


@remembered
def common_order(shape: Shape, operands: tuple[tuple[int, ...], ...]) -> tuple[int, ...]:
    """Return the order of axes, slowest first, on which the operands' strides agree.

    Where they disagree or say nothing, C order stands.
    """
    order: list[int] = []
    for axis in reversed(range(len(shape))):
        place = 0
        for position, other in enumerate(order):
            if shape[axis] == 1 or shape[other] == 1:
                continue
            votes = [abs(s[axis]) < abs(s[other]) for s in operands if s[axis] and s[other]]
            if not all(votes):
                break
            if votes:
                place = position + 1
        order.insert(place, axis)
    return tuple(order)


def broadcast_shapes(shapes: Iterable[Shape]) -> Shape:
    return _broadcast_shapes(tuple(shapes))


@remembered
def _broadcast_shapes(shapes: tuple[Shape, ...]) -> Shape:
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, length in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = length
            elif length not in (1, result[axis]):
                listed = " and ".join(map(str, shapes))
                raise ValueError(f"shapes {listed} cannot be broadcast together")
    return check_shape(tuple(result))


def broadcast(layout: Layout, shape: Shape) -> Layout:
    """Return `layout` stretched to `shape`."""
    return layout if layout.shape == shape else _stretched(layout, shape)


@remembered
def _stretched(layout: Layout, shape: Shape) -> Layout:
    added = len(shape) - len(layout.shape)
    if added < 0 or any(n not in (1, m) for n, m in zip(layout.shape, shape[added:], strict=True)):
        raise ValueError(f"shape {layout.shape} cannot be broadcast to {shape}")
    kept = [0 if n == 1 else s for n, s in zip(layout.shape, layout.strides, strict=True)]
    return Layout(shape, (0,) * added + tuple(kept), layout.offset)


@remembered
def result_layout(operands: tuple[tuple[Shape, tuple[int, ...]], ...]) -> Layout:
    """Return the layout of an elementwise result, given each operand's shape and strides."""
    shape = broadcast_shapes(shape for shape, _ in operands)
    strides = tuple([broadcast(Layout(*operand), shape).strides for operand in operands])
    return dense(shape, common_order(shape, strides))


def reduced_shape(shape: Shape, axes: Container[int], keepdims: bool) -> Shape:
    """Return the shape of a reduction over `axes`."""
    return tuple([1 if a in axes else n for a, n in enumerate(shape) if keepdims or a not in axes])


def merge_axes(
    shape: Sequence[int], operands: Sequence[Sequence[int]], axes: Iterable[int]
) -> list[tuple[int, tuple[int, ...]]]:
    """Walk `axes` in order with as few loops as every operand's strides allow.

    Returns the length of each loop, and each operand's stride along it.
    """
    merged: list[tuple[int, tuple[int, ...]]] = []
    for axis in axes:
        length = shape[axis]
        if length == 1:
            continue
        strides = tuple([operand[axis] for operand in operands])
        if merged and merged[-1][1] == tuple([stride * length for stride in strides]):
            length *= merged.pop()[0]
        merged.append((length, strides))
    return merged


@remembered
def reshaped(layout: Layout, shape: Shape) -> Layout | None:
    """Return the same elements in C order under a new shape, or None if strides cannot."""
    if 0 in shape:
        return dense(shape)
    runs = merge_axes(layout.shape, (layout.strides,), range(len(layout.shape)))
    strides = []
    left, step = 1, 1
    for length in reversed(shape):
        if left == 1 and length > 1:
            left, (step,) = runs.pop()
        if left % length:
            return None
        strides.append(step)
        left //= length
        step *= length
    return Layout(shape, tuple(reversed(strides)), layout.offset)


def compose(view: Layout, stored: Layout, operand: Layout) -> Layout | None:
    """Carry a view of a result over to one of its operands.

    The result is laid out as `stored`, which is dense, and `operand` has the same shape. Returns
    the layout that reads from the operand whatever `view` reads from the result, or None if no
    strides can say it.
    """
    if view == stored:
        return operand
    loops = merge_axes(stored.shape, (stored.strides, operand.strides), stored.order())

    def unravel(position: int) -> list[int]:
        return [position // steps[0] % length for length, steps in loops]

    def position_in_operand(index: list[int]) -> int:
        return sum([i * steps[1] for i, (_, steps) in zip(index, loops, strict=True)])

    origin = unravel(view.offset)
    low, high = origin[:], origin[:]
    strides = []
    for length, stride in zip(view.shape, view.strides, strict=True):
        moved = origin if length == 1 else unravel(view.offset + stride)
        delta = [after - before for after, before in zip(moved, origin, strict=True)]
        for loop, step in enumerate(delta):
            (low if step < 0 else high)[loop] += step * (length - 1)
        strides.append(position_in_operand(delta))
    if any(a < 0 or b >= length for a, b, (length, _) in zip(low, high, loops, strict=True)):
        return None
    return Layout(view.shape, tuple(strides), operand.offset + position_in_operand(origin))


def same_elements(a: Layout, b: Layout) -> bool:
    """Tell whether two layouts put every index at the same position."""
    return (
        a.shape == b.shape
        and a.offset == b.offset
        and all(n == 1 or s == t for n, s, t in zip(a.shape, a.strides, b.strides, strict=True))
    )


def may_overlap(a: Layout, b: Layout) -> bool:
    """Return False only if two layouts, neither empty, surely share no position."""
    (a_low, a_high), (b_low, b_high) = a.span(), b.span()
    if a_high < b_low or b_high < a_low:
        return False
    steps = [s for x in (a, b) for n, s in zip(x.shape, x.strides, strict=True) if n > 1]
    return (a.offset - b.offset) % (gcd(*steps) or 1) == 0
