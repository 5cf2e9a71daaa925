"""Reading an index key: the view that its integers and slices give, and the arrays in it."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.asarray import asarray
from clxp._conversion.nested import check_nesting
from clxp._core.arguments import common_pool
from clxp._core.array import Array
from clxp._indexing.indices import out_of_bounds
from clxp._layout import Layout, Shape, check_shape

_ARRAYS: Final = Array, np.ndarray
_LISTS: Final = Sequence, bool, np.bool_
_NO_LISTS: Final = Array, np.ndarray, np.number, str, bytes


class Key(NamedTuple):
    """What a key picks from a layout."""

    #: The view without the axes that arrays index.
    layout: Layout
    #: Each array of integers or bools, and the first axis that it indexes.
    arrays: list[tuple[Array | NDArray[Any], int]]
    #: Where among the view's axes those of the arrays go.
    place: int
    #: Whether reading gives a copy even without arrays, as for one element.
    copies: bool
    #: Whether it picks one element by integers alone, which reads as a scalar.
    is_element: bool


def holds_arrays(entry: Any) -> bool:
    nested = isinstance(entry, list | tuple) and any(map(holds_arrays, entry))
    return nested or isinstance(entry, Array)


def index_array(given: Any) -> Array | NDArray[Any]:
    """Return a number or a nested sequence as an array, on the host unless a part is not."""
    check_nesting(given)
    if holds_arrays(given):
        return asarray(given)
    host = np.asarray(given)
    return host if host.size else host.astype(np.int64)


def indices_for(x: Array, given: Any) -> Array | NDArray[Any]:
    """Return indices into `x` as an array. Those on the host stay, to be checked without a wait."""
    indices = given if isinstance(given, _ARRAYS) else index_array(given)
    if isinstance(indices, Array):
        common_pool([x, indices])
    return indices


def integers_for(what: str, x: Array, given: Any) -> Array | NDArray[Any]:
    """Like `indices_for`, but bools count as integers, and so do floats that are in no array."""
    indices = indices_for(x, given)
    kind = indices.dtype.kind
    if kind in "iu":
        return indices
    is_plain = kind == "f" and isinstance(indices, np.ndarray) and not isinstance(given, np.ndarray)
    if kind == "b" or (is_plain and (np.abs(indices) < 2**63).all()):
        return indices.astype(np.int64)
    raise TypeError(f"{what} must be integers, got {indices.dtype}")


def _entry(entry: Any) -> int | Array | NDArray[Any]:
    """Return an entry that is no slice as an integer, or as an array of integers or bools."""
    if not isinstance(entry, _NO_LISTS) and (
        isinstance(entry, _LISTS) or hasattr(entry, "__array__")
    ):
        entry = index_array(entry)
    if isinstance(entry, _ARRAYS) and (
        entry.dtype.kind == "b" or (entry.dtype.kind in "iu" and entry.ndim)
    ):
        return entry
    try:
        return operator.index(entry)
    except TypeError:
        raise IndexError(
            "an index must be an integer, a slice, None, ... or an array of integers or bools, "
            f"got {getattr(entry, 'dtype', type(entry).__name__)}"
        ) from None


def _is_array(entry: Any) -> bool:
    """A scalar indexes as an integer does, so `x[argmax(y)]` is a view."""
    return isinstance(entry, np.ndarray) or (isinstance(entry, Array) and not entry._is_scalar)


def _axes_taken(entry: Any) -> int:
    if type(entry) is int or type(entry) is slice:
        return 1
    if entry is None or entry is ...:
        return 0
    return int(entry.ndim) if entry.dtype.kind == "b" else 1


def read_key(layout: Layout, key: Any) -> Key:
    given = key if isinstance(key, tuple) else (key,)
    entries = [e if e is None or e is ... or type(e) in (int, slice) else _entry(e) for e in given]
    ellipses = sum([entry is ... for entry in entries])
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    spare = len(layout.shape) - sum(map(_axes_taken, entries))
    if spare < 0:
        raise IndexError(f"too many indices for an array of shape {layout.shape}")
    shape: list[int] = []
    strides: list[int] = []
    arrays = []
    offset, axis = layout.offset, 0
    # For each integer or array, its number among the entries and the axes of the view before it.
    picks = []
    for number, entry in enumerate(entries if ellipses else [*entries, ...]):
        if entry is None:
            shape.append(1)
            strides.append(0)
        elif entry is ...:
            shape += layout.shape[axis : axis + spare]
            strides += layout.strides[axis : axis + spare]
            axis += spare
        elif isinstance(entry, slice):
            picked, stride = range(layout.shape[axis])[entry], layout.strides[axis]
            shape.append(len(picked))
            strides.append(stride * picked.step if len(picked) > 1 else stride)
            offset += stride * picked.start if picked else 0
            axis += 1
        elif isinstance(entry, int):
            length = layout.shape[axis]
            if not -length <= entry < length:
                raise out_of_bounds(entry, axis, length)
            offset += layout.strides[axis] * (entry % length)
            picks.append((number, len(shape)))
            axis += 1
        else:
            arrays.append((entry, axis))
            picks.append((number, len(shape)))
            axis += _axes_taken(entry)
    # As in NumPy, the arrays' axes stay in place if nothing parts them, and otherwise go first.
    place = picks[0][1] if picks and picks[-1][0] - picks[0][0] < len(picks) else 0
    is_element = not (shape or ellipses or arrays)
    copies = is_element or any(_is_array(entry) for entry in given)
    view = Layout(check_shape(tuple(shape)), tuple(strides), offset)
    return Key(view, arrays, place, copies, is_element)


def split_orthogonal(key: tuple[Any, ...], shape: Shape) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Return a basic key, and a key for its view, that pick each axis by itself.

    `key` has an integer, a slice or a vector of integers for each axis.
    """
    basic = tuple([slice(None) if np.ndim(entry) else entry for entry in key])
    kept = [(e, n) for e, n in zip(key, shape, strict=True) if np.ndim(e) or type(e) is slice]
    arrays = [axis for axis, (entry, _) in enumerate(kept) if type(entry) is not slice]
    if not arrays:
        return basic, (...,)
    # Arrays that stand side by side keep their place, so the slices between them join in.
    picks = [
        np.arange(len(range(length)[entry])) if type(entry) is slice else entry
        for entry, length in kept[arrays[0] : arrays[-1] + 1]
    ]
    spread = [pick.reshape(-1, *[1] * (len(picks) - n)) for n, pick in enumerate(picks, 1)]
    return basic, (*[slice(None)] * arrays[0], *spread)
