"""The call cache: what the shapes, dtypes and options of a call decide, worked out once.

It is the first of three caches. The second has a graph's schedules (`_core/known.py`), and the
third has kernels (`_runtime/programs.py`).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Final, ParamSpec, TypeVar

from clxp import _native

_P = ParamSpec("_P")
_T = TypeVar("_T")

_MOST_CALLS: Final = 1 << 13
_PLACES: Final = 1 << 10
_MISSING: Final = object()


class CallCache:
    """The results of pure functions on hashable arguments.

    Each device has one for the calls that name it, since those would keep it alive.
    """

    __slots__ = ("_latest", "_older", "_recent", "_room")

    def __init__(self) -> None:
        #: When the recent ones are too many they become the older ones, and the others are dropped.
        self._recent: dict[tuple[Any, ...], Any] = {}
        self._older: dict[tuple[Any, ...], Any] = {}
        #: How many recent ones there may be. Large results take room from the others.
        self._room = _MOST_CALLS
        #: The latest of them, placed by the addresses of their items. C finds those in no time.
        self._latest: list[tuple[tuple[Any, ...], Any]] = [((), None)] * _PLACES

    def result(self, call: tuple[Any, ...]) -> Any:
        """Return the result of a call: a function, and then its arguments."""
        if _native.IS_COMPILED:
            place = _native.mixed(call) % _PLACES
            latest, found = self._latest[place]
            if _native.are_same(call, latest):
                return found
        found = self._recent.get(call, _MISSING)
        if found is _MISSING:
            found = self._older.get(call, _MISSING)
            if found is _MISSING:
                found = call[0](*call[1:])
            if len(self._recent) >= self._room:
                self._latest, self._room = [((), None)] * _PLACES, _MOST_CALLS
                self._older, self._recent = self._recent, {}
            found = self._recent.setdefault(call, found)
        if _native.IS_COMPILED:
            self._latest[place] = call, found
        return found

    def charge(self, entries: int) -> None:
        """Count a result that has grown as so many entries more."""
        self._room -= entries

    def __call__(self, *call: Any) -> Any:
        return self.result(call)


_for_all_devices: Final = CallCache()


def remembered(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Keep the results of a function whose arguments and result refer to no device."""
    return partial(_for_all_devices, function)
