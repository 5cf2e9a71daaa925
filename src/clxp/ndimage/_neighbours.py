"""An image's neighbours as expressions, which fuse with the work before and after a filter."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Sequence
from functools import reduce
from operator import add, or_
from typing import Any, Final, NamedTuple

import numpy as np

from clxp._codegen.operations import Calling, Loop, MixedOp, Operation, WindowOp
from clxp._codegen.tiling import ceil_div
from clxp._core.arguments import check_fits, pool_of
from clxp._core.array import Array, view_of
from clxp._core.graph import Node, Operand, View
from clxp._core.replay import replayed
from clxp._core.results import cast, positions, result, source_of
from clxp._core.storage import store
from clxp._dtypes import DType, Scalar, int32, int64
from clxp._elementwise.selection import where
from clxp._indexing.facts import operands_of
from clxp._layout import Layout, Shape, check_shape, compose, dense
from clxp._planner.subgraph import is_plain
from clxp._runtime.backend import Pool
from clxp._runtime.lock import locked
from clxp.ndimage._arguments import CONSTANT, MIRROR, REFLECT, WRAP

LIBRARY: Final = "ndimage/boundary.cl ndimage/near.cl"
#: A filter of more taps is a loop.
MOST_TAPS: Final = 27
# What all taps together may cost for the work before a filter: about one trip to memory.
_MOST_REPEATED_COST: Final = 60

_WORTH_STARTING: Final = 1 << 21
# GPUs take several instructions for a step on 64 bits.
_NARROW_REACH: Final = 1 << 29

_NEAR: Final = {
    index: WindowOp(
        f"near_by_{index}",
        (index,),
        call=Calling("NEAR(a, b)", LIBRARY),
        reads_around=True,
    )
    for index in (int32, int64)
}
# The distance from position `a` to index `b`, on an axis of length `c` and stride `d`. Past an end,
# the index goes on along a line of slope `e`, through `f` below the axis and `g` above it.
_DISTANCE: Final = MixedOp(
    "distance", (None,) * 7, None, "(((b >= 0) & (b < c) ? b : e * b + (b < 0 ? f : g)) - a) * d"
)


def applied(loop: Loop, shape: Shape, pool: Pool, *operands: Array | Scalar) -> Array:
    """Return the result of a loop, in C order. Its windows have `shape` already."""
    inputs: list[Operand] = [*map(source_of, operands, loop.inputs)]
    return result(loop, inputs, dense(shape), pool)


def indices(shape: Shape, axis: int, pool: Pool) -> Array:
    """Return each element's index along an axis."""
    return positions(tuple([int(k == axis) for k in range(len(shape))]), dense(shape), pool)


def as_element(value: Scalar, dtype: DType) -> Any:
    """Return `value` after a cast as in C, which SciPy's functions make."""
    if type(value) is float and not value and dtype.kind == "f":
        return value
    with np.errstate(all="ignore"):
        return np.array(value).astype(np.uint8 if dtype.kind == "b" else dtype).astype(dtype).item()


def start_early(x: Array) -> None:
    """Queue the work for a large image that a filter reads from memory, and is sure to need.

    The device then works while the host builds the steps that follow.
    """
    if x.size >= _WORTH_STARTING and x._storage.node.operation is not None:
        store(x._storage)


class _Inlined(NamedTuple):
    """A pending operation that each tap repeats. Its operands are the same, views or scalars."""

    operation: Operation
    operands: list[Any]
    cost: int


def _inlined(node: Node, view: Layout, most: float) -> _Inlined | View | None:
    """Describe the elements of a node, unless they cost more than `most` to compute."""
    loop = node.operation
    if loop is None or not any(view.strides):
        return View(node, view)
    if not is_plain(loop):
        return None
    operands, cost = [], loop.cost
    for source, own, value in operands_of(node):
        if own is not None:
            through = compose(view, node.layout, own)
            value = source and through and cost < most and _inlined(source, through, most - cost)
            if not value:
                return None
            cost += value.cost if isinstance(value, _Inlined) else 1
        operands.append(value)
    return _Inlined(loop, operands, cost) if cost <= most else None


@locked
def _source_of(x: Array, taps: int) -> _Inlined | View:
    node = x._storage.node
    return _inlined(node, x._layout, _MOST_REPEATED_COST / taps) or View(node, x._layout)


def _largest_source(source: object) -> int:
    if isinstance(source, _Inlined):
        return max(map(_largest_source, source.operands))
    return source.node.layout.size if isinstance(source, View) else 0


class Neighbours:
    """The elements of an image at offsets from each index of `shape`, which may be larger."""

    def __init__(
        self, x: Array, modes: Sequence[int], source: _Inlined | View, shape: Shape | None = None
    ) -> None:
        self.pool, self.dtype, self._lengths = pool_of(x), x.dtype, x.shape
        self.shape = x.shape if shape is None else shape
        self._modes, self._source = modes, source
        reach = max(_largest_source(source), x.size) * max(
            map(ceil_div, self.shape, x.shape), default=1
        )
        self._index = int32 if reach < _NARROW_REACH else int64
        self._made: dict[tuple[Any, ...], Any] = {}

    def _once(self, make: Callable[..., Any], *arguments: Hashable) -> Any:
        if (key := (make, *arguments)) not in self._made:
            self._made[key] = make(*arguments)
        return self._made[key]

    def _position(self, axis: int) -> Array:
        return cast(indices(self.shape, axis, self.pool), self._index)

    def _reached(self, axis: int, offset: int) -> Array:
        return self._once(self._position, axis) + offset  # type: ignore[no-any-return]

    def _outside(self, axis: int, offset: int) -> Array:
        index: Array = self._once(self._reached, axis, offset)
        return (index < 0) | (index >= self._lengths[axis])

    def _distance_along(self, axis: int, offset: int, stride: int) -> Array:
        length, mode = self._lengths[axis], self._modes[axis]
        period, *line = {
            WRAP: (length, 1, length, -length),
            REFLECT: (2 * length, -1, -1, 2 * length - 1),
            MIRROR: (max(2 * length - 2, 1), -1, 0, 2 * length - 2),
        }.get(mode, (0, 0, 0, length - 1))
        index = self._once(self._reached, axis, offset)
        if period and max(-offset, self.shape[axis] + offset - length) >= length:
            index = index % period  # It is more than one fold away.
        operands = self._once(self._position, axis), index, length, stride, *line
        return applied(_DISTANCE.loops[self._index], self.shape, self.pool, *operands)

    def _moves(self, offsets: Sequence[int]) -> list[tuple[int, int]]:
        pairs = enumerate(offsets)
        return [(k, offset) for k, offset in pairs if offset or self.shape[k] > self._lengths[k]]

    def _distance(self, offsets: tuple[int, ...], strides: tuple[int, ...]) -> Array | int:
        parts = [
            self._once(self._distance_along, axis, offset, strides[axis])
            for axis, offset in self._moves(offsets)
            if strides[axis]
        ]
        return reduce(add, parts) if parts else 0

    def _read(self, source: Any, offsets: tuple[int, ...]) -> Array:
        operands: list[Operand] = []
        if isinstance(source, View):
            node, (_, strides, start) = source
            operation: Operation = _NEAR[self._index].loops[node.dtype]
            distance = source_of(self._once(self._distance, offsets, strides), self._index)
            operands += View(node, Layout(self.shape, strides, start)), distance
        else:
            operation = source.operation
            for own in source.operands:
                if isinstance(own, View) and not any(own.layout.strides):
                    own = View(own.node, own.layout._replace(shape=self.shape))
                elif isinstance(own, View | _Inlined):
                    own = source_of(self._read(own, offsets), self.dtype)
                operands.append(own)
        return result(operation, operands, dense(self.shape), self.pool)

    def at(self, offsets: tuple[int, ...]) -> Array:
        """Return the elements at these offsets. For a constant boundary they are the nearest."""
        return self._read(self._source, offsets)

    def filled(self, values: Array, offsets: tuple[int, ...], fill: Scalar) -> Array:
        """Return `values`, with `fill` wherever these offsets lead past a constant boundary."""
        outside = [
            self._once(self._outside, axis, offset)
            for axis, offset in self._moves(offsets)
            if self._modes[axis] == CONSTANT
        ]
        return where(reduce(or_, outside), fill, values) if outside else values

    def tap(self, offsets: tuple[int, ...], dtype: DType, fill: Scalar) -> Array:
        return self.filled(cast(self.at(offsets), dtype), offsets, fill)


class _Fill(NamedTuple):
    """A number as a key. Zeros of two signs are equal, so its text tells them apart."""

    value: Any
    text: str


def _built(*arguments: Any) -> Array:
    x, *tables, (build, modes, shape, fill, options) = arguments
    around = Neighbours(x, modes, View(x._storage.node, x._layout), shape)
    return build(around, fill.value, *tables, *options)  # type: ignore[no-any-return]


def expression(
    build: Callable[..., Array],
    x: Array,
    modes: Sequence[int],
    fill: Scalar,
    taps: int,
    tables: Sequence[Array] = (),
    options: tuple[Hashable, ...] = (),
    shape: Shape | None = None,
) -> Array:
    """Return `build(neighbours, fill, *tables, *options)`, which reads so many `taps` of `x`."""
    source = _source_of(x, taps)
    if isinstance(source, _Inlined):
        return build(Neighbours(x, modes, source, shape), fill, *tables, *options)
    start_early(x)
    call = build, tuple(modes), shape, _Fill(fill, repr(fill)), options
    return replayed(_built, (x, *tables), call)


def _shifted(around: Neighbours, fill: Scalar, first: tuple[int, ...], dtype: DType) -> Array:
    return around.tap(first, dtype, fill)


def shifted(
    x: Array,
    first: Sequence[int],
    modes: Sequence[int],
    fill: Scalar,
    growth: Sequence[int] | None = None,
    dtype: DType | None = None,
) -> Array:
    """Return the extended image from the index `first` on, with `growth` more along each axis."""
    shape = check_shape(tuple(map(add, x.shape, growth))) if growth else x.shape
    dtype = x.dtype if dtype is None else dtype
    check_fits(dense(shape), dtype, pool_of(x))
    return expression(_shifted, x, modes, fill, 1, (), (tuple(first), dtype), shape)


def extended(
    x: Array,
    axes: Container[int],
    first: int,
    growth: int,
    mode: int,
    fill: Scalar,
    dtype: DType | None = None,
) -> Array:
    """Like `shifted`, alike along some axes."""
    firsts, growths = ([n * (axis in axes) for axis in range(x.ndim)] for n in (first, growth))
    return shifted(x, firsts, [mode] * x.ndim, fill, growths, dtype)


def corner(x: Array, shape: Shape) -> Array:
    return view_of(x, x._layout._replace(shape=shape))
