"""Indexing by arrays of integers and by masks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, TypeVar

from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._conversion.caller_checks import is_key_computed_in_place
from clxp._core.arguments import common_pool, pool_of, require_same_device, require_writable
from clxp._core.array import Array, Operand, view_of
from clxp._core.replay import replayed
from clxp._core.results import assign, cast, constant
from clxp._dtypes import bool_
from clxp._elementwise.selection import where
from clxp._indexing.bounds import checked, within
from clxp._indexing.combine_kernels import Combination
from clxp._indexing.combining import combine_at
from clxp._indexing.facts import facts_of
from clxp._indexing.gather_scatter import gather_at, scatter_at, with_trailing
from clxp._indexing.indices import Index, indices_at, position_of
from clxp._indexing.key import Key, read_key
from clxp._indexing.masks import compress, is_better_unlisted, true_positions
from clxp._indexing.uploads import uploaded
from clxp._layout import Layout, Shape, broadcast, broadcast_shapes, check_shape, dense
from clxp._manipulation.views import reshape
from clxp._planner.tiers import LARGE
from clxp._runtime.lock import locked

_T = TypeVar("_T")

# A mask's positions are stored if each picks this many elements.
_LONG_ROW: Final = 32
_ALL: Final = slice(None)


def _with_axes(key: Key, shape: Shape, strides: tuple[int, ...]) -> Layout:
    """Return the key's view with more axes at the arrays' place."""
    (own_shape, own_strides, offset), place = key.layout, key.place
    return Layout(
        check_shape(own_shape[:place] + shape + own_shape[place:]),
        own_strides[:place] + strides + own_strides[place:],
        offset,
    )


def _after(key: Key) -> int:
    """Return how many of the view's axes follow those of the arrays."""
    return len(key.layout.shape) - key.place


def _covered(x: Array, mask: Array | NDArray[Any], axis: int) -> Layout:
    """Return the axes of `x` that a mask covers."""
    covered = x._layout.permuted(range(axis, axis + mask.ndim))
    if any(own not in (length, 0) for own, length in zip(mask.shape, covered.shape, strict=True)):
        raise IndexError(
            f"a mask of shape {mask.shape} does not fit shape {x.shape} from axis {axis} on"
        )
    return covered._replace(shape=mask.shape)


def _mask_indices(x: Array, key: Key, mask: Array | NDArray[Any], axis: int) -> list[Index]:
    covered, host = _covered(x, mask, axis), None
    if not isinstance(mask, Array):
        mask, host = uploaded(mask, bool_, x)
    positions = true_positions(mask, often=key.layout.size >= _LONG_ROW, host=host)
    return indices_at(positions, covered, distinct=True)


def _is_one_mask(key: Key) -> bool:
    return len(key.arrays) == 1 and key.arrays[0][0].dtype.kind == "b"


def _with_indices(x: Array, key: Key, use: Callable[[list[Index], Array], _T]) -> _T:
    """Call `use` with the key's arrays as indices within bounds, and the window that they move."""
    pool, indices, integers, shapes = pool_of(x), [], [], []
    for values, axis in key.arrays:
        if isinstance(values, Array):
            require_same_device(pool, pool_of(values))
        if values.dtype.kind == "b":
            indices += _mask_indices(x, key, values, axis)
            shapes.append(indices[-1].values.shape)
        else:
            integers.append((values, axis))
            shapes.append(values.shape)
    try:
        shape = broadcast_shapes(shapes)
    except ValueError as error:
        raise IndexError(f"the index arrays do not agree: {error}") from None
    # This checks the size first, since reading all indices of a broadcast can take for ever.
    layout = _with_axes(key, shape, (0,) * len(shape))
    if 0 in shape or not integers:
        return use(indices, view_of(x, layout))
    return checked(integers, x._layout, x, lambda own: use(indices + own, view_of(x, layout)))


def read(x: Array, key: Key) -> Array:
    if not key.layout.shape and _is_one_mask(key):
        mask, axis = key.arrays[0]
        if isinstance(mask, Array) and is_better_unlisted(mask) and is_key_computed_in_place():
            covered = _covered(x, mask, axis)
            return compress(mask, view_of(x, covered._replace(offset=key.layout.offset)))

    def gathered(indices: list[Index], window: Array) -> Array:
        return gather_at(window, indices if window.size else [], _after(key))

    return _with_indices(x, key, gathered)


def _read_axes(x: Array, *arrays_and_axes: Any) -> Array:
    *arrays, axes = arrays_and_axes
    given = dict(zip(axes, arrays, strict=True))
    return read(x, read_key(x._layout, tuple([given.get(n, _ALL) for n in range(x.ndim)])))


@locked
def read_again(x: Array, entries: tuple[Any, ...]) -> Array | None:
    """Repeat what `read` did for a like key, if that has only `:` and indices known to fit."""
    node, shape, arrays, axes = x._storage.node, x._layout.shape, [x], []
    # Which nodes a gather makes of a large pending array depends on its history.
    if len(entries) > len(shape) or (node.operation is not None and node.layout.size >= LARGE):
        return None
    for axis, entry in enumerate(entries):
        if type(entry) is Array:
            own = entry._storage.node
            is_plain = own.dtype.kind in "iu" and entry._layout.shape and not own.exports
            index = within(entry, shape[axis], 0) if is_plain else None
            if index is None or index.steps is not None:
                return None
            arrays.append(entry)
            axes.append(axis)
        elif type(entry) is not slice or not entry.start is entry.stop is entry.step is None:
            return None
    return replayed(_read_axes, tuple(arrays), tuple(axes)) if axes else None


def _varies(value: Operand, key: Key) -> bool:
    """Tell whether `value` has its own elements along the axis that a mask gives."""
    if not isinstance(value, Array):
        return False
    return value.ndim > _after(key) and value.shape[-1 - _after(key)] != 1


def _write_under_mask(x: Array, key: Key, value: Operand) -> None:
    """Write without counting the mask, and so without waiting for the device."""
    (given, axis), pool = key.arrays[0], pool_of(x)
    covered = _covered(x, given, axis)
    mask = on_device(given, pool) if isinstance(given, Array) else uploaded(given, bool_, x)[0]
    target = view_of(x, _with_axes(key, covered.shape, covered.strides))
    if isinstance(value, Array):
        _, strides, offset = broadcast(value._layout, _with_axes(key, (1,), (0,)).shape)
        strides = strides[: key.place] + (0,) * mask.ndim + strides[key.place + 1 :]
        value = view_of(value, Layout(target.shape, strides, offset))
    where(with_trailing(mask, _after(key)), value, target, out=target)


def write(x: Array, key: Key, given: Operand) -> None:
    require_writable(x)
    if isinstance(given, Array):
        common_pool([x, given])
        value: Operand = cast(given, x.dtype)
    else:
        value = _dtypes.convert_scalar(given, x.dtype)
    if _is_one_mask(key) and not _varies(value, key):
        _write_under_mask(x, key, without_leading_ones(value, len(key.layout.shape) + 1))
        return

    def scattered(indices: list[Index], window: Array) -> None:
        own = without_leading_ones(value, window.ndim)
        if window.size:
            scatter_at(window, indices, _after(key), own)
        else:
            assign(window, own)  # Nothing is written, but the shapes must agree.

    _with_indices(x, key, scattered)


def combine(how: Combination, x: Array, key: Key, terms: Array) -> None:
    """Combine `terms`, broadcast to `x[key]`, with those elements, as often as each is picked."""
    require_writable(x)
    pool = common_pool([x, terms])

    def located(indices: list[Index], window: Array) -> tuple[Shape, Layout, Array | None]:
        indices = indices or [Index(constant(0, _dtypes.int64, dense(()), pool), 1, 0)]
        axes = Layout(tuple([i.length for i in indices]), tuple([i.stride for i in indices]))
        if not window.size:
            return window.shape, axes, None
        only = indices[0].values
        is_own_place = len(indices) == 1 and facts_of(only)[0].low >= 0
        return window.shape, axes, reshape(only if is_own_place else position_of(indices), (-1,))

    shape, axes, places = _with_indices(x, key, located)
    spread = broadcast(terms._layout, shape)
    if places is not None:
        first = range(key.place, len(shape) - _after(key))
        order = [*first, *[axis for axis in range(len(shape)) if axis not in first]]
        rows = reshape(view_of(terms, spread.permuted(order)), (places.size, key.layout.size))
        combine_at(how, view_of(x, key.layout), axes, places, rows)


def without_leading_ones(value: Operand, ndim: int) -> Operand:
    """Drop the axes of length one by which an assigned value exceeds `ndim`, as NumPy does."""
    if isinstance(value, Array) and set(value.shape[: max(value.ndim - ndim, 0)]) == {1}:
        return view_of(value, value._layout.permuted(range(value.ndim - ndim, value.ndim)))
    return value
