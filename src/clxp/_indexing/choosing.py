"""Choosing elements by conditions, or by the number of an alternative."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, SupportsIndex

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of, beside, together
from clxp._core.arguments import chosen_layout, pool_of
from clxp._core.array import Array
from clxp._core.results import cast, constant, copy_of, deliver
from clxp._dtypes import bool_
from clxp._elementwise.selection import where
from clxp._indexing import masks
from clxp._indexing.bounds import all_between, note_within
from clxp._indexing.indices import Mode, confined, out_of_bounds
from clxp._indexing.key import indices_for
from clxp._indexing.take import source_for, take, take_along_axis, take_in_bounds
from clxp._layout import broadcast_shapes
from clxp._manipulation.axes import at_least
from clxp._manipulation.joining import members, weakly
from clxp._manipulation.shapes import ndim
from clxp._manipulation.views import reshape, with_axis
from clxp._statistics import reductions

__all__ = ["choose", "compress", "extract", "piecewise", "select"]


def _cut(mask: Array, axis: int, length: int) -> Array:
    """Return a vector of bools without its excess over `length`, in which none may be true."""
    if mask.size > length and reductions.any(beyond := cast(mask[length:], bool_)):
        raise out_of_bounds(length + int(reductions.argmax(beyond)), axis, length)
    return mask[:length]


def extract(condition: Values, arr: Values) -> Array:
    """Return a vector of the elements where `condition` is true, with both arrays flattened.

    The length of the result depends on the condition, so this waits for the device.
    """
    mask, x = together(condition, arr)
    if mask.shape != x.shape:
        mask, x = _cut(reshape(mask, (-1,)), 0, x.size), reshape(x, (-1,))[: mask.size]
    return masks.compress(mask, x)


def compress(
    condition: Values, a: Values, axis: SupportsIndex | None = None, out: Array | None = None
) -> Array:
    """Return the slices along `axis` where the vector `condition`, which may be short, is true."""
    x, axis = with_axis(source_for(condition, a), axis)
    mask = indices_for(x, condition)
    if mask.ndim != 1:
        raise ValueError(f"compress needs a vector as its condition, got shape {mask.shape}")
    if not isinstance(mask, Array):
        return take(x, np.flatnonzero(mask), axis, out)
    places = masks.true_positions(_cut(mask, axis, x.shape[axis]))
    return deliver("compress", take_in_bounds(x, places, axis), out, unsafe=True)


def _alike(items: Sequence[Any], like: Array) -> list[Array]:
    """Return the items in their common dtype. Host data goes to the device of `like`."""
    arrays = weakly(items, like=like)
    dtype = _dtypes.common(tuple({x.dtype: None for x in arrays}), pool_of(like).has_float64)
    return [cast(x, dtype) for x in arrays]


def _from_table(numbers: Array, table: Array) -> Array:
    """Choose along the first axis of `table`, whose other axes broadcast with `numbers`."""
    rank = max(numbers.ndim, table.ndim - 1)
    rows = reshape(table, (len(table), *[1] * (rank + 1 - table.ndim), *table.shape[1:]))
    broadcast_shapes([numbers.shape, rows.shape[1:]])  # Here a mismatch is no IndexError.
    numbers = copy_of(at_least(rank + 1, numbers))
    note_within(numbers, len(table), distinct=False)
    return take_along_axis(rows, numbers, 0)[0, ...]


def choose(a: Values, choices: Any, out: Array | None = None, mode: Mode = "raise") -> Array:
    """Return for each element the value of the choice whose number `a` gives. All broadcast.

    A number out of range is a `ValueError`, unless `mode` is `"wrap"` or `"clip"`.
    """
    is_table = isinstance(choices, Array | np.ndarray)
    items = [choices] if is_table else members("choose", choices)
    numbers: Any = together(a, *[x for x in items if type(x) is Array])[0]
    if numbers.dtype.kind not in "biu":
        raise TypeError(f"choose needs integers, got {numbers.dtype}")
    if not (count := len(choices)):
        raise ValueError("choose needs at least one choice")
    numbers = confined("choose", numbers, count, mode)
    if mode == "raise" and not all_between((numbers, 0, count)):
        raise ValueError(f"choose needs numbers from 0 to {count - 1}")
    if is_table or {*map(type, items)} <= _dtypes.PYTHON_SCALARS:
        return deliver("choose", _from_table(numbers, beside(numbers, choices)), out, unsafe=True)
    options = _alike(items, numbers)
    chosen = options[-1]
    for number, option in enumerate(options[:-1] or options):
        chosen = where(numbers == number, option, chosen)
    return deliver("choose", chosen, out, unsafe=True)


def select(condlist: Any, choicelist: Any, default: Values = 0) -> Array:
    """Return for each element the choice of the first condition that holds, or else `default`."""
    given, choices = members("select", condlist), members("select", choicelist)
    if len(given) != len(choices):
        raise ValueError(f"select has {len(given)} conditions for {len(choices)} choices")
    arrays = [x for x in (*choices, default) if type(x) is Array]
    conditions = together(*given, *arrays)[: len(given)]
    *options, chosen = _alike([*choices, default], conditions[0])
    for condition, option in zip(conditions[::-1], options[::-1], strict=True):
        if condition.dtype != bool_:
            raise TypeError(f"select needs conditions of dtype bool, got {condition.dtype}")
        chosen = where(condition, option, chosen)
    return chosen


def piecewise(x: Values, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """Return each function, or number, for the elements where its condition holds; the last wins.

    One more than there are conditions covers the other elements, which else are zero. A function
    gets only its own elements, and counting them waits for the device.
    """
    x = array_of(x)
    is_sequence = isinstance(condlist, list | tuple) or ndim(condlist) > 0
    is_one = not is_sequence or (x.ndim and not ndim(condlist[0]))
    given = [condlist] if is_one else members("piecewise", condlist)
    conditions = [cast(beside(x, condition), bool_) for condition in given]
    if len(funclist) == len(conditions) + 1:
        conditions.append(~reduce(or_, conditions))
    if len(funclist) != len(conditions):
        raise ValueError(
            f"piecewise has {len(conditions)} conditions for {len(funclist)} functions"
        )
    result = constant(0, x.dtype, chosen_layout(x.shape, "K", x._layout), pool_of(x))
    for condition, piece in zip(conditions, funclist, strict=True):
        if not callable(piece):
            result[condition] = piece
        elif (own := x[condition]).size:
            result[condition] = piece(own, *args, **kw)
    return result
