"""Indexing by arrays of integers and by masks."""

from __future__ import annotations

from math import prod
from typing import Any, Final

from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._conversion.caller_checks import is_key_computed_in_place
from clxp._core.arguments import common_pool, pool_of, require_writable
from clxp._core.array import Array, Operand, view_of
from clxp._core.results import assign, cast, constant, copy_of
from clxp._elementwise.selection import where
from clxp._indexing.bounds import checked
from clxp._indexing.combine_kernels import Combination
from clxp._indexing.combining import combine_at
from clxp._indexing.gather_scatter import gather, is_last_occurrence, scatter
from clxp._indexing.indices import Index, distance_of, indices_at, may_repeat, position_of
from clxp._indexing.key import Key
from clxp._indexing.masks import compress, is_better_unlisted, true_positions
from clxp._layout import Layout, Shape, broadcast, broadcast_shapes, check_shape, dense
from clxp._manipulation.views import reshape

# A mask's positions are stored if each picks this many elements.
_LONG_ROW: Final = 32


def _with_axes(key: Key, shape: Shape, strides: tuple[int, ...]) -> Layout:
    """Return the key's view with more axes at the arrays' place."""
    (own_shape, own_strides, offset), place = key.layout, key.place
    return Layout(
        check_shape(own_shape[:place] + shape + own_shape[place:]),
        own_strides[:place] + strides + own_strides[place:],
        offset,
    )


def _in_place(key: Key, values: Array) -> Array:
    """Return `values` with trailing axes, so that their own broadcast at the arrays' place."""
    return reshape(values, values.shape + (1,) * (len(key.layout.shape) - key.place))


def _mask(x: Array, given: Array | NDArray[Any], axis: int) -> tuple[Array, Layout]:
    """Return a mask on the device, and the axes of `x` that it covers."""
    covered = x._layout.permuted(range(axis, axis + given.ndim))
    if any(own not in (length, 0) for own, length in zip(given.shape, covered.shape, strict=True)):
        raise IndexError(
            f"a mask of shape {given.shape} does not fit shape {x.shape} from axis {axis} on"
        )
    mask = on_device(given, pool_of(x))
    return mask, covered._replace(shape=mask.shape)


def _mask_indices(key: Key, mask: Array, covered: Layout) -> list[Index]:
    positions = true_positions(mask, often=key.layout.size >= _LONG_ROW)
    return indices_at(positions, covered, distinct=True)


def _is_one_mask(key: Key) -> bool:
    return len(key.arrays) == 1 and key.arrays[0][0].dtype.kind == "b"


def _indices(x: Array, key: Key) -> tuple[list[Index], Shape]:
    """Return the key's arrays as indices within bounds, and the shape to which they broadcast."""
    common_pool([x, *[values for values, _ in key.arrays if isinstance(values, Array)]])
    masks = [_mask(x, values, axis) for values, axis in key.arrays if values.dtype.kind == "b"]
    integers = [(values, axis) for values, axis in key.arrays if values.dtype.kind != "b"]
    indices = [index for mask in masks for index in _mask_indices(key, *mask)]
    shapes = [index.values.shape for index in indices] + [values.shape for values, _ in integers]
    try:
        shape = broadcast_shapes(shapes)
    except ValueError as error:
        raise IndexError(f"the index arrays do not agree: {error}") from None
    if 0 in shape:
        return [], shape
    check_shape(key.layout.shape + shape)  # Reading all indices of a broadcast can take for ever.
    return indices + checked(integers, x._layout, pool_of(x)), shape


def read(x: Array, key: Key) -> Array:
    if not key.layout.shape and _is_one_mask(key):
        given, axis = key.arrays[0]
        if isinstance(given, Array) and is_better_unlisted(given) and is_key_computed_in_place():
            mask, covered = _mask(x, given, axis)
            return compress(mask, view_of(x, covered._replace(offset=key.layout.offset)))
    indices, shape = _indices(x, key)
    window = view_of(x, _with_axes(key, shape, (0,) * len(shape)))
    if not window.size:
        return copy_of(window, layout=dense(window.shape))
    return gather(window, _in_place(key, distance_of(indices)))


def _varies(value: Operand, key: Key, axes: int) -> bool:
    """Tell whether `value` has its own elements along the `axes` axes that the arrays give."""
    if not isinstance(value, Array):
        return False
    end = max(value.ndim - (len(key.layout.shape) - key.place), 0)
    return prod(value.shape[max(end - axes, 0) : end]) != 1


def _write_under_mask(x: Array, key: Key, value: Operand) -> None:
    """Write without counting the mask, and so without waiting for the device."""
    mask, covered = _mask(x, *key.arrays[0])
    target = view_of(x, _with_axes(key, covered.shape, covered.strides))
    if isinstance(value, Array):
        _, strides, offset = broadcast(value._layout, _with_axes(key, (1,), (0,)).shape)
        strides = strides[: key.place] + (0,) * mask.ndim + strides[key.place + 1 :]
        value = view_of(value, Layout(target.shape, strides, offset))
    where(_in_place(key, mask), value, target, out=target)


def write(x: Array, key: Key, given: Operand) -> None:
    require_writable(x)
    if isinstance(given, Array):
        common_pool([x, given])
        value: Operand = cast(given, x.dtype)
    else:
        value = _dtypes.convert_scalar(given, x.dtype)
    if _is_one_mask(key) and not _varies(value, key, 1):
        _write_under_mask(x, key, without_leading_ones(value, len(key.layout.shape) + 1))
        return
    indices, shape = _indices(x, key)
    window = view_of(x, _with_axes(key, shape, (0,) * len(shape)))
    value = without_leading_ones(value, window.ndim)
    if not window.size:
        assign(window, value)  # Nothing is written, but the shapes must agree.
        return
    keep: Operand = True
    if _varies(value, key, len(shape)) and may_repeat(indices, shape):
        places = prod([index.length for index in indices])
        keep = _in_place(key, is_last_occurrence(position_of(indices), places))
    scatter(window, _in_place(key, distance_of(indices)), value, keep)


def combine(how: Combination, x: Array, key: Key, terms: Array) -> None:
    """Combine `terms`, broadcast to `x[key]`, with those elements, as often as each is picked."""
    require_writable(x)
    pool = common_pool([x, terms])
    indices, shape = _indices(x, key)
    spread = broadcast(terms._layout, _with_axes(key, shape, (0,) * len(shape)).shape)
    if not spread.size:
        return
    if not indices:
        indices = [Index(constant(0, _dtypes.int64, dense(()), pool), 1, 0)]
    first = range(key.place, key.place + len(shape))
    order = [*first, *[axis for axis in range(len(spread.shape)) if axis not in first]]
    rows = reshape(view_of(terms, spread.permuted(order)), (prod(shape), key.layout.size))
    axes = Layout(tuple([i.length for i in indices]), tuple([i.stride for i in indices]))
    places = reshape(position_of(indices), (-1,))
    combine_at(how, view_of(x, key.layout), axes, places, rows)


def without_leading_ones(value: Operand, ndim: int) -> Operand:
    """Drop the axes of length one by which an assigned value exceeds `ndim`, as NumPy does."""
    if isinstance(value, Array) and set(value.shape[: max(value.ndim - ndim, 0)]) == {1}:
        return view_of(value, value._layout.permuted(range(value.ndim - ndim, value.ndim)))
    return value
