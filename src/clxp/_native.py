"""What the core needs of the interpreter. The compiled core has it in C, from `_native.pyx`."""

from __future__ import annotations

import threading
from operator import call as referent, is_
from sys import getrefcount
from typing import Any, Final
from weakref import ref as Link

__all__ = ["Link", "referent"]

IS_COMPILED: Final = False

#: Returns a weak reference. Its target must `cut` it in `__dealloc__`, which only C calls.
link_to: Final = Link


def cut(link: Link[Any] | None) -> None:
    """Python clears a weak reference by itself."""


def references(items: list[Any], number: int) -> int:
    """Count the references to an item, plus a constant."""
    return getrefcount(items[number])


def mixed(items: tuple[Any, ...]) -> int:
    """Return a hash of the identities of some objects."""
    return hash(tuple(map(id, items)))


def are_same(these: tuple[Any, ...], those: tuple[Any, ...]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))


class Lock:
    """A re-entrant lock. Its methods are C code, so Ctrl-C cannot leave it held from inside them.

    There is only one, since `with` looks them up in the class.
    """

    _lock: Any = threading.RLock()
    __enter__, __exit__ = _lock.__enter__, _lock.__exit__
    acquire, release, is_owned = _lock.acquire, _lock.release, _lock._is_owned

    def take(self) -> bool:
        """Acquire it if that needs no wait, and no interrupt can come before the caller's `try`."""
        return False

    def free_after_fork(self) -> None:
        """Make it free in a child, which lacks the thread that may have held it."""
        if not self.is_owned():
            self._lock._at_fork_reinit()
