"""`x[key]` and `x[key] = value` for keys of Python integers and slices, which loops are full of.

What a key picks is worked out once for each kind of array, with its integers left open. Whatever
is unusual or wrong is left to `items`.
"""

from __future__ import annotations

from typing import Any

from clxp import _dtypes
from clxp._conversion.caller_checks import is_from_xarray, refuse_numpy_shuffle
from clxp._core.array import Array
from clxp._core.base import ArrayBase, node_in, part_in, placed, provide, result_of
from clxp._core.results import copying
from clxp._core.storage import defer_signature
from clxp._core.writes import put
from clxp._indexing import items
from clxp._indexing.key import read_key
from clxp._layout import Layout
from clxp._planner.signature import Part, part_of

_new_tuple = tuple.__new__


class _Pick:
    """What a key picks from a part if that starts at zero, and if all its integers are zero."""

    __slots__ = ("element", "integers", "layout", "offset", "part")

    def __init__(self, whole: Part, entries: list[Any]) -> None:
        key = read_key(whole.layout, tuple(entries))
        self.layout, self.offset = key.layout, key.layout.offset
        self.part = part_of(whole.type, key.layout)
        #: What copies the element, if the key picks one.
        self.element = copying(self.part, None, None, None) if key.is_element else None
        #: For each integer: its place in the key, and the length and the stride of its axis.
        self.integers: list[int] = []
        axis, spare = 0, len(whole.layout.shape) - len([e for e in entries if e is not None]) + 1
        for place, entry in enumerate(entries):
            if type(entry) is int:
                self.integers += place, whole.layout.shape[axis], whole.layout.strides[axis]
            axis += spare if entry is ... else entry is not None


def _new_pick(whole: Part, *flat: Any) -> _Pick | None:
    """In `flat`, an integer is the type `int`, and a slice the type `slice` and its three parts."""
    entries, left = [], iter(flat)
    for entry in left:
        entries.append(
            slice(next(left), next(left), next(left))
            if entry is slice
            else 0
            if entry is int
            else entry
        )
    try:
        return None if whole.type.dtype.kind == _dtypes.RECORD else _Pick(whole, entries)
    except (IndexError, ValueError):
        return None


def _is_plain(bound: Any) -> bool:
    return bound is None or type(bound) is int


def _pick(whole: Part, key: Any) -> _Pick | None:
    own: Any
    if type(key) is slice:
        own = key
        start, stop, step = own.start, own.stop, own.step
        is_plain = _is_plain(start) and _is_plain(stop) and _is_plain(step)
        return (
            whole.cached.result((_new_pick, whole, slice, start, stop, step)) if is_plain else None
        )
    if type(key) is int:
        return whole.cached.result((_new_pick, whole, int))  # type: ignore[no-any-return]
    if type(key) is not tuple:
        return whole.cached.result((_new_pick, whole, key)) if key is None or key is ... else None
    call: list[Any] = [_new_pick, whole]
    entries = key
    for entry in entries:
        if type(entry) is slice:
            own = entry
            start, stop, step = own.start, own.stop, own.step
            if not (_is_plain(start) and _is_plain(stop) and _is_plain(step)):
                return None
            call.extend((slice, start, stop, step))
        elif type(entry) is int:
            call.append(int)
        elif entry is None or entry is ...:
            call.append(entry)
        else:
            return None
    return whole.cached.result(tuple(call))  # type: ignore[no-any-return]


def _moved(pick: _Pick, key: Any, offset: int) -> int:
    """Return the offset of a pick for the integers of `key`, or -1 if one is out of bounds."""
    offset += pick.offset
    for number in range(0, len(pick.integers), 3):
        given = key if type(key) is int else key[pick.integers[number]]
        length, stride = pick.integers[number + 1], pick.integers[number + 2]
        if not -length <= given < length:
            return -1
        index = given
        offset += stride * (index + length if index < 0 else index)
    return offset


def get_item(x: ArrayBase, key: Any) -> Array:
    node = node_in(x)
    pick = None if x._is_scalar else _pick(part_in(x, node), key)
    if pick is None or (offset := _moved(pick, key, x._offset)) < 0:
        return items.get_item(x, key)  # type: ignore[arg-type]
    if pick.element is not None and not (type(key) is tuple and is_from_xarray(key)):
        return result_of(defer_signature(pick.element, (node,), (offset,)), pick.element)
    layout = pick.layout
    if offset != pick.offset:
        layout = _new_tuple(Layout, (layout[0], layout[1], offset))
    view = placed(x._storage, layout, pick.part, offset)
    view._writable = x._writable
    return view


def _has_put(x: ArrayBase, key: Any, value: Any) -> bool:
    pick = _pick(part_in(x, node_in(x)), key) if x._writable else None
    if pick is None or (offset := _moved(pick, key, x._offset)) < 0:
        return False
    if type(value) is float or type(value) is int:
        return put(x._storage, pick.part, offset, None, type(value), value)
    if not isinstance(value, ArrayBase):
        return False
    given = value
    if type(key) is int and given._storage is x._storage:
        refuse_numpy_shuffle()
    part = part_in(given, node_in(given))
    return put(x._storage, pick.part, offset, given._storage, part, given._offset)


def set_item(x: ArrayBase, key: Any, value: Any) -> None:
    if not _has_put(x, key, value):
        items.set_item(x, key, value)  # type: ignore[arg-type]


provide(get_item=get_item, set_item=set_item)
