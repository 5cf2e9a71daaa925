"""The public way to count and time the devices' work."""

from __future__ import annotations

from contextlib import AbstractContextManager
from os import PathLike

from clxp._runtime.counters import Profile, recording
from clxp._runtime.lock import LOCK
from clxp._runtime.memory import exact_bytes_in_use

__all__ = ["profile"]


def profile(*, trace: str | PathLike[str] | None = None) -> AbstractContextManager[Profile]:
    """Count launches, compiles, transfers and memory inside a `with` block.

    Work is counted when it runs, so call `finish()` on a result inside the block. Blocks nest,
    and each thread counts its own work. With `trace`, each kernel is also timed on its device, and
    the block's end waits for them and writes that file, which Perfetto opens.
    """
    with LOCK:
        in_use = exact_bytes_in_use()
    return recording(in_use, trace)
