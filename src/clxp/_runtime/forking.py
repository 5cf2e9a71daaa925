"""What a forked child may do with the drivers that its parent started: nothing.

A driver's threads do not survive a fork, so its calls hang there (PoCL) or fail (NVIDIA).
"""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Final, NoReturn

_libc: Final = ctypes.CDLL(None) if sys.platform == "linux" else None

_started = False
_inherited = False


def refuse(*_: object) -> NoReturn:
    raise RuntimeError(
        "this process was forked after its parent opened an OpenCL device, and a driver does not "
        "survive a fork; start it with multiprocessing's 'spawn' method, as in "
        "multiprocessing.get_context('spawn')"
    )


class Refusal:
    """Takes the place, in a forked child, of something that would need a driver."""

    __getattr__ = __setattr__ = __reduce__ = refuse


def has_inherited_drivers() -> bool:
    return _inherited


def start_drivers() -> None:
    """Note that this process is about to call a driver, or refuse if its parent already has."""
    global _started
    if _inherited:
        refuse()
    _started = True


def never_release(value: object) -> None:
    """Keep `value` alive even through exit: releasing a queue or an event waits for the driver."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))


def _skip_inherited_exit_handlers() -> None:
    """Make the C library's `exit` stop short of what the parent's libraries left for it to do.

    Intel's runtime has a destructor that waits for its queues, and so for threads that a child
    lacks. Handlers run newest first, after Python has finished and before any destructor. So these
    two flush C's streams and then end the process, with the status that `on_exit` passes on.
    """
    if _libc is not None and hasattr(_libc, "on_exit"):
        _libc.on_exit(_libc._exit, None)
        _libc.__cxa_atexit(_libc.fflush, None, None)


def _after_fork() -> None:
    global _inherited
    _inherited = _started
    if _inherited:
        _skip_inherited_exit_handlers()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
