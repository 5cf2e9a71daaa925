"""Counts of what the devices were asked to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from os import PathLike, fspath

from clxp._runtime.tracing import Span, write_trace


class Profile:
    """What happened inside a `with profile()` block.

    Attributes:
        kernels: kernel launches.
        compiles: programs built from source.
        bytes_to_host: bytes copied from devices.
        bytes_to_device: bytes copied to devices.
        host_calls: computations handed to a host library.
        peak_bytes: the most device memory in use at once, above what was in use at entry.
    """

    def __init__(self) -> None:
        self.kernels = 0
        self.compiles = 0
        self.bytes_to_host = 0
        self.bytes_to_device = 0
        self.host_calls = 0
        self.peak_bytes = 0
        self._launches: Counter[str] = Counter()
        self._bytes_at_entry = 0
        self._timeline: list[Span] | None = None

    def __repr__(self) -> str:
        totals = [f"{name}={value}" for name, value in vars(self).items() if name[0] != "_"]
        return f"Profile({', '.join(totals)})"

    def __str__(self) -> str:
        times, moved = Counter[str](), Counter[str]()
        for span in self._timeline or ():
            times[span.label] += span.nanoseconds()
            moved[span.label] += span.nbytes
        rows = ["launches  " + "        ms      GB/s  " * bool(times) + "kernel"]
        for label in sorted(self._launches, key=lambda k: (-times[k], -self._launches[k])):
            time = times[label]
            speed = f"{time / 1e6:10.3f}{moved[label] / time:10.1f}" if time else " " * 20
            rows.append(f"{self._launches[label]:>8}  " + f"{speed}  " * bool(times) + label)
        return "\n".join([*rows, repr(self)])


active: ContextVar[tuple[Profile, ...]] = ContextVar("profiles", default=())


@contextmanager
def recording(bytes_in_use: int, trace: str | PathLike[str] | None) -> Iterator[Profile]:
    record = Profile()
    record._bytes_at_entry = bytes_in_use
    with ExitStack() as stack:
        if trace is not None:
            # A path that cannot be written fails now, and not after the work.
            file = stack.enter_context(open(fspath(trace), "w", encoding="utf-8"))
            record._timeline = []
            stack.callback(write_trace, file, record._timeline)
        stack.callback(active.reset, active.set((*active.get(), record)))
        yield record


def count(counter: str, amount: int = 1) -> None:
    for record in active.get():
        setattr(record, counter, getattr(record, counter) + amount)


def count_launch(label: str) -> None:
    for record in active.get():
        record.kernels += 1
        record._launches[label] += 1


def note_traffic(launches: int, nbytes: int) -> None:
    """Say what the latest launches read and wrote. The first of them does nearly all of it."""
    for record in active.get():
        for number, span in enumerate((record._timeline or [])[-launches:]):
            span.nbytes, span.exact = 0 if number else nbytes, True


def count_memory(bytes_in_use: int) -> None:
    for record in active.get():
        record.peak_bytes = max(record.peak_bytes, bytes_in_use - record._bytes_at_entry)
