"""Filters that work along one axis after another. As in SciPy, each pass rounds to the result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial, reduce
from math import prod
from operator import add
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp._core.arguments import pool_of
from clxp._core.array import Array, view_of
from clxp._core.replay import replayed
from clxp._core.results import cast, constant, counting
from clxp._dtypes import DType, Scalar, bounds
from clxp._elementwise.selection import where
from clxp._layout import Layout, dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import sliced
from clxp.ndimage import _loops
from clxp.ndimage._arguments import CONSTANT, Table, precision, widest_real
from clxp.ndimage._neighbours import MOST_TAPS, Neighbours, as_element, expression, extended
from clxp.ndimage._order import chosen

_EPSILON: Final = 2.0**-52
# A pass of more taps is a loop, and one of many more is a loop over the results of a loop.
_MOST_UNROLLED: Final = 7
_MOST_IN_ONE_LOOP: Final = 64
_BLOCK: Final = 16


class Pass(NamedTuple):
    """`length` taps along an axis, from the offset `first` on."""

    axis: int
    first: int
    length: int
    mode: int
    #: "mean", "lower" or "higher"; or weights. Those in a tuple are a filter's own, and symmetric
    #: or antisymmetric.
    taps: Any
    #: Whether its length follows from a number that users sweep, so that it should be a loop.
    varies: bool = False


@lru_cache(16)
def _host_table(data: bytes, total: DType) -> NDArray[Any]:
    weights = np.frombuffer(data)
    with np.errstate(all="ignore"):
        symmetry = _symmetry(weights, np.where)
        return np.concatenate([weights, symmetry]).astype(total)


def _symmetry(weights: Any, choose: Callable[..., Any]) -> Any:
    half, is_odd = divmod(weights.size, 2)
    gaps = [abs(weights - sign * weights[::-1])[:half] for sign in (1, -1)]
    not_even, not_odd = ((gap > _EPSILON).any(keepdims=True) for gap in gaps)
    return choose(not_even, choose(not_odd, 0, -is_odd), is_odd)


def _joined(weights: Array, total: DType) -> Array:
    wide = cast(weights, widest_real(pool_of(weights)))
    return concat([cast(weights, total), cast(_symmetry(wide, where), total)])


def _with_symmetry(weights: Table, x: Array, total: DType) -> Array:
    """Return the table that `line.cl` describes."""
    if isinstance(weights, Array):
        return replayed(_joined, (weights,), total)
    return _loops.as_vector(_host_table(weights.astype(float).tobytes(), total), total, x)


def _paired(taps: list[Array], weights: Sequence[Any], sign: Any) -> Array:
    middle = len(taps) // 2
    total = taps[middle] * weights[middle]
    for k in range(middle):
        total = total + (taps[k] + taps[-1 - k] * sign) * weights[k]
    return total  # type: ignore[no-any-return]


def _weighted(taps: list[Array], table: Array) -> Array:
    """Return the sum that `line.cl` does."""
    *weights, symmetry = (view_of(table, Layout((), (), k)) for k in range(table.size))
    total = taps[-1] * weights[-1]
    for tap, weight in zip(taps[:-1], weights, strict=False):
        total = total + tap * weight
    return where(symmetry == 0, total, _paired(taps, weights, symmetry)) if len(taps) % 2 else total


def _nested(around: Neighbours, fill: Scalar, *arguments: Any) -> Array:
    """Return all passes as one expression. Each has a table of weights, or none has."""
    *tables, passes, total, dtype = arguments

    def value(done: int, offsets: tuple[int, ...]) -> Array:
        if not done:
            return around.at(offsets)
        own, taps = passes[done - 1], []
        for offset in range(own.first, own.first + own.length):
            step = tuple([offset * (axis == own.axis) for axis in range(len(offsets))])
            before = value(done - 1, tuple(map(sum, zip(offsets, step, strict=True))))
            before = before if total is None else cast(before, total)
            taps.append(around.filled(before, step, as_element(fill, before.dtype)))
        if tables:
            return cast(_weighted(taps, tables[done - 1]), dtype)
        if isinstance(own.taps, tuple):
            return cast(_paired(taps, own.taps, own.taps[-1] / own.taps[0]), dtype)
        if own.taps == "mean":
            return cast(sum(taps[1:], taps[0]) / own.length, dtype)
        return cast(reduce(partial(chosen, own.taps), taps), dtype)

    return value(len(passes), (0,) * len(around.shape))


def _unrolled(
    x: Array, passes: Sequence[Pass], total: DType | None, dtype: DType, fill: float
) -> Array:
    modes, tables, outlines = [CONSTANT] * x.ndim, [], []
    for own in passes:
        modes[own.axis] = own.mode
        if isinstance(own.taps, str | tuple):
            outlines.append(own)
        else:
            # Weights go in as an operand, so that others find the same expression.
            assert total is not None
            tables.append(_with_symmetry(own.taps, x, total))
            outlines.append(own._replace(taps=None))
    taps = prod([own.length for own in passes])
    return expression(_nested, x, modes, fill, taps, tables, (tuple(outlines), total, dtype))


def _in_blocks(x: Array, own: Pass, total: DType | None, fill: Scalar) -> Array:
    """Return a sum or a choice over many taps, from blocks of blocks: a level for each digit."""
    axis, pool, parts = own.axis, pool_of(x), list[Array]()
    level = extended(x, [axis], own.first, own.length - 1, own.mode, fill, total)

    def folded(source: Array, length: int, count: int, step: int) -> Array:
        shape = (*x.shape[:axis], length, *x.shape[axis + 1 :])
        distances = counting(count, pool) * (step * source._layout.strides[axis])
        distances = cast(distances, _loops.distance_dtype(source))
        if total is None:
            return _loops.extreme(source, shape, distances, own.taps)
        ones = constant(1, total, dense((count,)), pool)
        return _loops.weighted_sum(source, shape, distances, ones)

    left, block = own.length, 1
    while left:
        left, digit = divmod(left, _BLOCK)
        if digit:
            rest = sliced(level, axis, left * block * _BLOCK)
            parts.append(folded(rest, x.shape[axis], digit, block))
        if left:
            level = folded(level, level.shape[axis] - (_BLOCK - 1) * block, _BLOCK, block)
        block *= _BLOCK
    return reduce(partial(chosen, own.taps) if total is None else add, parts)


def _looped(x: Array, own: Pass, total: DType | None, fill: Scalar) -> Array:
    line = x, own.axis, own.first, own.mode, as_element(fill, x.dtype if total is None else total)
    if isinstance(own.taps, str) and own.length > _MOST_IN_ONE_LOOP:
        found = _in_blocks(x, own, total, line[-1])
    elif total is None:
        found = _loops.along(*line, (own.taps, own.length))
    else:
        weights = np.ones(own.length) if isinstance(own.taps, str) else own.taps
        weights = weights if isinstance(weights, Array) else np.asarray(weights)
        found = _loops.along(*line, _with_symmetry(weights, x, total))
    return found / own.length if total is not None and isinstance(own.taps, str) else found


def _groups(passes: Sequence[Pass]) -> Iterator[tuple[Sequence[Pass], bool]]:
    """Yield the passes in groups that share a kernel, and whether those are unrolled."""
    short = [own.length <= _MOST_UNROLLED and not own.varies for own in passes]
    if passes and all(short) and prod([own.length for own in passes]) <= MOST_TAPS:
        yield passes, True
    else:
        yield from (([own], is_short) for own, is_short in zip(passes, short, strict=True))


def _holds(dtype: DType, fill: float) -> bool:
    return dtype.kind == "f" or as_element(fill, dtype) == fill


def filtered(passes: Sequence[Pass], x: Array, dtype: DType, fill: float) -> Array:
    """Return `x` after some passes of one kind, each along another axis."""
    for group, is_unrolled in _groups(passes):
        total: DType | None = precision(x, dtype)
        if isinstance(group[0].taps, str) and group[0].taps != "mean":
            if x.dtype.kind in "iu" and x.dtype == dtype:
                # A fill that never wins may as well be the end of the range.
                low, high = bounds(dtype)
                fill = min(fill, high) if group[0].taps == "lower" else max(fill, low)
            fills = any(own.mode == CONSTANT for own in group)
            if not fills or (_holds(x.dtype, fill) and _holds(dtype, fill)):
                total = None
            elif not is_unrolled:
                x, total = cast(x, precision(x, dtype)), None
        if is_unrolled:
            x = _unrolled(x, group, total, dtype, fill)
        else:
            x = cast(_looped(x, group[0], total, fill), dtype)
    return x
