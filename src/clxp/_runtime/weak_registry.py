"""Finding objects without keeping them alive."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import Generic, TypeVar
from weakref import ref

_T = TypeVar("_T")


class Registry(Generic[_T]):
    """Like a `WeakValueDictionary`, whose callback in Python would swallow a KeyboardInterrupt."""

    def __init__(self) -> None:
        self._references: dict[Hashable, ref[_T]] = {}

    def add(self, key: Hashable, value: _T) -> None:
        # A reference that is replaced dies without calling back, so it cannot remove its successor.
        self._references[key] = ref(value, partial(self._references.pop, key))

    def get(self, key: Hashable) -> _T | None:
        reference = self._references.get(key)
        return None if reference is None else reference()

    def values(self) -> list[_T]:
        references = list(self._references.values())
        return [value for reference in references if (value := reference()) is not None]
