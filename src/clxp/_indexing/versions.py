"""Remembering what was learnt of an array's values, for as long as they stay the same."""

from __future__ import annotations

from functools import partial
from typing import Generic, NamedTuple, TypeAlias, TypeVar
from weakref import ref

from clxp._core.array import Array
from clxp._core.graph import Node, Storage
from clxp._layout import Layout
from clxp._runtime.lock import locked

_T = TypeVar("_T")
_Part: TypeAlias = tuple[ref[Storage], Layout]


class Version(NamedTuple):
    """What an array holds at one time: a part of a storage, and the writes that it has had."""

    part: _Part
    writes: int


def version_of(x: Array) -> Version | None:
    """Return None if others can write to `x` unnoticed. The caller holds the lock."""
    storage = x._storage
    return None if storage.node.exports else Version((ref(storage), x._layout), storage.writes)


def version_at(node: Node, layout: Layout) -> Version | None:
    """Return the version that a pending node reads, if an array still has that."""
    storage = node.owner()
    if storage is None or storage.node is not node or node.exports:
        return None
    return Version((ref(storage), layout), storage.writes)


class VersionCache(Generic[_T]):
    """A value for each of at most `most` versions. One goes when its storage dies."""

    def __init__(self, most: int) -> None:
        self._most = most
        #: With the one used longest ago first. A storage may die at any time, on any thread.
        self._entries: dict[_Part, tuple[int, _T, ref[Storage]]] = {}

    @locked
    def get(self, version: Version | None) -> _T | None:
        """Return the value of a version whose storage is alive."""
        if version is None:
            return None
        entry = self._entries.pop(version.part, None)
        if entry is None or entry[0] != version.writes:
            return None
        self._entries[version.part] = entry
        return entry[1]

    @locked
    def put(self, version: Version | None, value: _T) -> None:
        if version is None or (storage := version.part[0]()) is None:
            return
        # The callback is C code: a Python finaliser would swallow a KeyboardInterrupt.
        watcher = ref(storage, partial(self._entries.pop, version.part))
        self._entries[version.part] = version.writes, value, watcher
        if len(self._entries) > self._most:
            self.keep_newest(self._most)

    def newest_first(self) -> list[_T]:
        return [value for _, value, _ in reversed(self._entries.copy().values())]

    @locked
    def keep_newest(self, count: int) -> None:
        for part in list(self._entries)[:-count]:
            self._entries.pop(part, None)
