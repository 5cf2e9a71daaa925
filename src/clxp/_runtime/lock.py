"""The one lock."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, Final, ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")

_lock: Final[Any] = threading.RLock()


class _Lock:
    """A re-entrant lock with its methods bound once, which saves a third of the time of `with`.

    They are C code, so Ctrl-C cannot strike inside them and leave the lock held.
    """

    __enter__, __exit__ = _lock.__enter__, _lock.__exit__
    acquire, release, is_owned = _lock.acquire, _lock.release, _lock._is_owned


#: Guards the expression graph, the pools, kernel arguments and the queuing of commands, on all
#: devices. Waits are best made without it.
LOCK: Final = _Lock()


def locked(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Hold the lock during each call.

    In Python 3.12, an interrupt in a comprehension can pass by a `with` in the same function.
    """

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        with LOCK:
            return function(*args, **kwargs)

    return call


def free_after_fork() -> None:
    """Make the lock free in a child, which lacks the thread that may have held it."""
    if LOCK.acquire(blocking=False):
        LOCK.release()
    else:
        _lock._at_fork_reinit()
