"""`reduce`, `accumulate` and `reduceat`, for any ufunc of two operands.

The usual ones have reductions of their own. Others whose terms may meet in any order combine
neighbours, level by level. The rest take one step for each term.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce as in_turn
from itertools import accumulate as each_turn
from typing import Any, Final, SupportsIndex

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import (
    Values,
    array_of,
    beside,
    cast,
    initial_value,
    mask_beside,
    require_numeric,
    working_dtype,
)
from clxp._core.arguments import chosen_dtype, pool_of
from clxp._core.array import Array, as_array
from clxp._core.results import constant, copy_of, deliver
from clxp._dtypes import DType, DTypeLike
from clxp._elementwise.selection import minimum, where as choose
from clxp._elementwise.ufuncs import ufunc
from clxp._indexing.indices import out_of_bounds
from clxp._indexing.take import take_in_bounds
from clxp._layout import Axes, as_axes, as_axis, dense, reduced_shape
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to, moveaxis, permute_dims, reshape
from clxp._statistics import cumulative, reductions, scaled_reductions

ASSOCIATIVE: Final = frozenset(
    {
        *["add", "multiply", "maximum", "minimum", "fmax", "fmin", "gcd", "hypot"],
        *["bitwise_and", "bitwise_or", "bitwise_xor", "logical_and", "logical_or", "logical_xor"],
        *["logaddexp", "logaddexp2"],
    }
)
#: Each takes an array and `axis`, and gives the array's dtype unless that is a narrow integer.
_REDUCTIONS: Final[dict[str, Callable[..., Array]]] = {
    "add": reductions.sum,
    "multiply": reductions.prod,
    "maximum": reductions.max,
    "minimum": reductions.min,
    "logical_and": reductions.all,
    "logical_or": reductions.any,
    "logaddexp": scaled_reductions.logsumexp,
    "hypot": scaled_reductions.reduce_hypot,
}
_SCANS: Final[dict[str, Callable[..., Array]]] = {
    "add": cumulative.cumulative_sum,
    "multiply": cumulative.cumulative_prod,
    "logaddexp": scaled_reductions.cumulative_logsumexp,
    **dict.fromkeys(["maximum", "logical_or"], partial(cumulative.extremes, greatest=True)),
    **dict.fromkeys(["minimum", "logical_and"], partial(cumulative.extremes, greatest=False)),
}


def _terms(function: ufunc[Any], array: Values, dtype: DTypeLike | None, out: object) -> Array:
    """Return `array` in the dtype in which NumPy would fold it."""
    x = require_numeric(function.__name__, as_array(array_of(array)))
    asked = None if dtype is None else chosen_dtype(dtype, x.dtype, pool_of(x))
    types, signature = (None, asked or working_dtype(x, out) or x.dtype, None), (asked, None, None)
    found: DType = function.resolve_dtypes(types, signature=signature, reduction=True)[0]
    # As in elementwise calls, floating functions of small integers give float32.
    return cast(x, found if found == types[1] else _dtypes.computed_in(found))


def _halved(function: ufunc[Any], rows: Array) -> Array:
    """Combine each row at an even place with the next. A last odd one is left out."""
    combined: Array = function(rows[: len(rows) - 1 : 2], rows[1::2])
    return combined


def _in_a_tree(function: ufunc[Any], rows: Array) -> Array:
    left_over = []
    while len(rows) > 1:
        left_over += [rows[-1, ...]] * (len(rows) % 2)
        rows = _halved(function, rows)
    return in_turn(function, left_over, rows[0, ...])


def reduce(
    function: ufunc[Any],
    array: Values,
    axis: Axes | None,
    dtype: DTypeLike | None,
    out: Array | None,
    keepdims: bool,
    initial: Values | None,
    where: Values,
) -> Array:
    name, x = function.__name__, _terms(function, array, dtype, out)
    axes, title = as_axes(reductions.lenient(x, axis), x.ndim), f"{name}.reduce"
    kept = [own for own in range(x.ndim) if own not in axes]
    count, shape = math.prod([x.shape[own] for own in axes]), reduced_shape(x.shape, axes, False)
    if len(axes) > 1 and name not in ASSOCIATIVE and name != "lcm":
        raise ValueError(f"{title} takes one axis, since the order of its terms matters")
    start = None if initial is None else initial_value(title, x, initial, x.dtype)
    neutral = None
    if function.identity is not None:
        identity = np.asarray(function.identity).astype(x.dtype).item()
        neutral = constant(identity, x.dtype, dense(()), pool_of(x))
    if start is None and neutral is None and (where is not True or not count):
        raise ValueError(f"{title} has no identity, so where= or no elements need initial=")

    def as_rows(a: Array) -> Array:
        return reshape(permute_dims(a, (*axes, *kept)), (count, *shape))

    if name in ASSOCIATIVE:
        # A ufunc without an identity picks one of its operands, so `start` may count twice.
        filler = start if neutral is None else neutral
        x = x if filler is None else reductions.selected(x, where, filler)
        if name in _REDUCTIONS and count:
            total = cast(_REDUCTIONS[name](x, axis=axes), x.dtype)
        else:
            total = _in_a_tree(function, as_rows(x)) if count else filler  # type: ignore[assignment]
            start = neutral if start is None else start
        total = total if start is None else function(start, total)
    else:
        rows, picks = as_rows(x), as_rows(broadcast_to(mask_beside(x, where), x.shape))
        total = rows[0, ...] if start is None else start
        for number in range(start is None, count):
            step = function(total, rows[number, ...])
            total = step if where is True else choose(picks[number, ...], step, total)
    result = (
        as_array(total)
        if total.shape == shape and count > 1
        else copy_of(total, None, dense(shape))
    )
    return deliver(title, reshape(result, reduced_shape(x.shape, axes, keepdims)), out, unsafe=True)


def _scanned(function: ufunc[Any], rows: Array) -> Array:
    """Scan the pairs of rows, and fill in the rows between. The work is twice that of a loop."""
    result = copy_of(rows)
    if len(rows) > 1:
        pairs = _scanned(function, _halved(function, rows))
        result[1::2] = pairs
        result[2::2] = function(pairs[: (len(rows) - 1) // 2], rows[2::2])
    return result


def _axis_of(title: str, x: Array, axis: Any) -> int:
    if not x.ndim:
        raise TypeError(f"{title} needs at least one axis, got a 0-d array")
    axes = as_axes(axis, x.ndim)
    if len(axes) != 1:
        raise ValueError(f"{title} takes one axis, got {axis}")
    return as_axis(axes[0], x.ndim)


def accumulate(
    function: ufunc[Any],
    array: Values,
    axis: SupportsIndex,
    dtype: DTypeLike | None,
    out: Array | None,
) -> Array:
    name, x = function.__name__, _terms(function, array, dtype, out)
    axis = _axis_of(title := f"{name}.accumulate", x, axis)
    rows = moveaxis(x, axis, 0)
    if name in _SCANS and (x.dtype.kind != "c" or name in ("add", "multiply")):
        result = cast(_SCANS[name](x, axis=axis), x.dtype)
    elif name in ASSOCIATIVE or not x.size:
        result = moveaxis(_scanned(function, rows), 0, axis)
    else:
        steps = each_turn([rows[number : number + 1] for number in range(len(rows))], function)
        result = moveaxis(concat([*steps]), 0, axis)
    return deliver(title, result, out, unsafe=True)


def segments(function: ufunc[Any], rows: Array, starts: Array, ends: Array, longest: int) -> Array:
    """Fold `rows[start:end]` for each start and end, or give `rows[start]` if that is empty."""
    total, low, high = take_in_bounds(rows, starts, 0), starts + 1, ends

    def joined(total: Array, rows: Array, places: Array, counts: Array) -> Array:
        terms = take_in_bounds(rows, minimum(places, len(rows) - 1), 0)
        return choose(
            reshape(counts, (-1,) + (1,) * (rows.ndim - 1)), function(total, terms), total
        )

    if function.__name__ not in ASSOCIATIVE:
        for step in range(longest - 1):
            total = joined(total, rows, low + step, low + step < high)
        return total
    # Each level takes the ends of a range that are no whole pair, and leaves the rest to the next.
    for level in range((longest - 1).bit_length()):
        if level:
            rows, low, high = _halved(function, rows), (low + 1) >> 1, high >> 1
        total = joined(total, rows, low, (low & 1 == 1) & (low < high))
        total = joined(total, rows, abs(high - 1), (high & 1 == 1) & (low < high))
    return total


def reduceat(
    function: ufunc[Any],
    array: Values,
    indices: Values,
    axis: SupportsIndex,
    dtype: DTypeLike | None,
    out: Array | None,
) -> Array:
    x = _terms(function, array, dtype, out)
    axis = _axis_of(title := f"{function.__name__}.reduceat", x, axis)
    given, length = beside(x, indices), x.shape[axis]
    if given.size and given.dtype.kind not in "biu":
        raise TypeError(f"{title} needs indices of an integer dtype, got {given.dtype}")
    if given.ndim != 1:
        raise ValueError(f"{title} needs a vector of indices, got shape {given.shape}")
    starts, rows = cast(given, _dtypes.int64), moveaxis(x, axis, 0)
    if starts.size:
        ends = concat([starts[1:], constant(length, _dtypes.int64, dense((1,)), pool_of(x))])
        if isinstance(indices, Array):
            limits = reductions.min(starts), reductions.max(starts), reductions.max(ends - starts)
            least, most, longest = beside(x, limits).tolist()
        else:
            host = np.asarray(indices, np.int64)
            least, most, longest = host.min(), host.max(), int(np.diff(host, append=length).max())
        if least < 0 or most >= length:
            raise out_of_bounds(least if least < 0 else most, axis, length)
        result = segments(function, rows, starts, ends, longest)
    else:
        result = copy_of(rows[:0])
    return deliver(title, moveaxis(result, 0, axis), out, unsafe=True)
