"""What a program reads when NumPy runs it."""

from typing import Any, NamedTuple

import numpy as np

from dev.fuzz.data import Host
from dev.fuzz.loops.source import Program


class Read(NamedTuple):
    values: Host
    #: Whether every correct library must give these very values.
    exact: bool


class _Array(np.ndarray[Any, Any]):
    """Reads a source in full before it writes, as NumPy does not for every pair of vectors."""

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value.copy() if isinstance(value, np.ndarray) else value)


class _Namespace:
    def __getattr__(self, name: str) -> Any:
        found = getattr(np, name)
        if isinstance(found, type) or not callable(found):
            return found

        def call(*args: Any, **options: Any) -> Any:
            result = found(*args, **options)
            return result.view(_Array) if isinstance(result, np.ndarray) else result

        return call


def numpy_reads(program: Program) -> list[Read]:
    """Raise `FloatingPointError` for an underflow, a NaN or an infinite result."""
    reads = []

    def read(x: Any, exact: bool = True) -> None:
        if not np.isfinite(x).all():
            raise FloatingPointError("a result is not finite")
        reads.append(Read(np.array(x), exact))

    # Integer scalars report that they wrap as an overflow.
    with np.errstate(all="raise", over="ignore"):
        program(_Namespace(), read)
    return reads
