"""Remembering which index arrays were within bounds, so that a loop checks each only once."""

from __future__ import annotations

from collections import OrderedDict
from typing import Final, TypeAlias
from weakref import ref

from clxp._core.array import Array
from clxp._core.graph import Storage
from clxp._core.results import fixed_copy
from clxp._layout import Layout
from clxp._runtime.lock import locked

#: What an array holds at one time: a storage, the writes that it has had, and a part of it.
Version: TypeAlias = tuple[ref[Storage], int, Layout]

_MOST_VERSIONS: Final = 256
#: The shortest axis that each is known to fit, with the one used longest ago first.
_passed: Final[OrderedDict[Version, int]] = OrderedDict()


@locked
def versioned_copy(indices: Array) -> tuple[Array, Version | None]:
    """Return a private copy, and the version that it has, unless values can change unnoticed."""
    storage = indices._storage
    # Others write to exported memory at will, and two kernels can disagree on a pending value.
    steady = storage.node.operation is None and not storage.node.exports
    version = (ref(storage), storage.writes, indices._layout) if steady else None
    return fixed_copy(indices), version


@locked
def has_passed(version: Version | None, length: int) -> bool:
    """Tell whether the indices are known to fit an axis of `length`."""
    if version is None or version not in _passed:
        return False
    _passed.move_to_end(version)
    return _passed[version] <= length


@locked
def note_passed(version: Version | None, length: int) -> None:
    """Record that the indices fit an axis of `length`. Their storage is still alive."""
    if version is not None:
        _passed[version] = length
        while len(_passed) > _MOST_VERSIONS:
            _passed.popitem(last=False)
