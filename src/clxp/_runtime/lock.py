"""The one lock."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Final, ParamSpec, TypeVar

from clxp._native import Lock

_P = ParamSpec("_P")
_T = TypeVar("_T")

#: Guards the expression graph, the pools, kernel arguments and the queuing of commands, on all
#: devices. Waits are best made without it.
LOCK: Final = Lock()


def locked(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Hold the lock during each call.

    In Python 3.12, an interrupt in a comprehension can pass by a `with` in the same function.
    """

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        with LOCK:
            return function(*args, **kwargs)

    return call
