"""The call cache: what the shapes, dtypes and options of a call decide, worked out once.

It is the first of three caches. The second has a graph's schedules (`_core/known.py`), and the
third has kernels (`_runtime/programs.py`).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from operator import call
from typing import Final, ParamSpec, Protocol, TypeVar, cast

_P = ParamSpec("_P")
_T = TypeVar("_T")

_MOST_CALLS: Final = 1 << 14


class CallCache(Protocol):
    """Calls a pure function on hashable arguments, unless it has the result."""

    def __call__(
        self, function: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs
    ) -> _T: ...


def new_call_cache() -> CallCache:
    """Each device has one for the calls that name it, since those would keep it alive."""
    return cast("CallCache", lru_cache(_MOST_CALLS)(call))


_for_all_devices: Final = new_call_cache()


def remembered(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Keep the results of a function whose arguments and result refer to no device."""
    return cast("Callable[_P, _T]", partial(_for_all_devices, function))
