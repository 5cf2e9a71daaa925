"""Releasing programs only between builds, for a driver that `releases_unguarded`.

Intel's CPU runtime keeps one LLVM context for each thread, and a program's code stays in that of
the thread that built it. A release changes the context without a lock. If its thread is building
meanwhile, the compiler's lists are corrupted, and it spins for ever.
"""

from __future__ import annotations

from typing import Any, Final
from weakref import ref

import pyopencl as cl

from clxp._runtime import workers

# With more unused programs than this, it is worth waiting for the builds to end.
_MOST_UNUSED: Final = 32

#: The driver's programs, each by the wrapper that others use. So the last reference is always here.
kept: Final[dict[int, tuple[ref[cl.Program], Any]]] = {}


def keep(wrapper: cl.Program, program: Any) -> None:
    kept[program.int_ptr] = ref(wrapper), program


def release_unused() -> None:
    """Call this with the lock held, so that no build can begin."""
    unused = [address for address, (wrapper, _) in [*kept.items()] if wrapper() is None]
    if unused and workers.become_idle(waits=len(unused) > _MOST_UNUSED):
        for address in unused:
            kept.pop(address, None)
