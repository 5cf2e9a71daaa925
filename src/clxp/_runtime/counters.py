"""Counts of what the devices were asked to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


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

    def __repr__(self) -> str:
        totals = [f"{name}={value}" for name, value in vars(self).items() if name[0] != "_"]
        return f"Profile({', '.join(totals)})"

    def __str__(self) -> str:
        rows = [f"{count:>8}  {label}" for label, count in self._launches.most_common()]
        return "\n".join(["launches  kernel", *rows, repr(self)])


active: ContextVar[tuple[Profile, ...]] = ContextVar("profiles", default=())


@contextmanager
def recording(bytes_in_use: int) -> Iterator[Profile]:
    record = Profile()
    record._bytes_at_entry = bytes_in_use
    token = active.set((*active.get(), record))
    try:
        yield record
    finally:
        active.reset(token)


def count(counter: str, amount: int = 1) -> None:
    for record in active.get():
        setattr(record, counter, getattr(record, counter) + amount)


def count_launch(label: str) -> None:
    for record in active.get():
        record.kernels += 1
        record._launches[label] += 1


def count_memory(bytes_in_use: int) -> None:
    for record in active.get():
        record.peak_bytes = max(record.peak_bytes, bytes_in_use - record._bytes_at_entry)
