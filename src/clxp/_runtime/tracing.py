"""Timing kernels on their device, and saving the times in the format that Perfetto opens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any, TextIO, TypeAlias

import pyopencl as cl

#: The work-items of a launch, and those of one of its groups.
Sizes: TypeAlias = tuple[tuple[int], tuple[int]]
#: An item for each launch. C code adds it as it is queued, so Ctrl-C cannot come between the two.
Receipt: TypeAlias = list[Any]


class Timer:
    """Runs kernels in their place in a queue's order, but on a second queue that keeps times.

    Keeping times slows every launch, and a user's own queue may not do it.
    """

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        properties = cl.command_queue_properties.PROFILING_ENABLE
        self._timed = cl.CommandQueue(queue.context, queue.device, properties)

    def launch(self, kernel: cl.Kernel, sizes: Sizes, receipt: Receipt) -> None:
        before = cl.enqueue_marker(self._queue)
        self._queue.flush()
        try:
            receipt.extend(
                starmap(cl.enqueue_nd_range_kernel, [(self._timed, kernel, *sizes, None, [before])])
            )
        except KeyboardInterrupt:
            self._timed.finish()
            raise
        try:
            cl.enqueue_barrier(self._queue, wait_for=receipt[-1:])
            self._timed.flush()
        except cl.Error:
            # The kernel is queued, so a retry would run it twice. Waiting keeps the order too.
            receipt[-1].wait()


@dataclass
class Span:
    """One launch. `queued` is the host's clock when it was queued, in nanoseconds."""

    label: str
    device: str
    event: cl.Event
    queued: int
    nbytes: int
    #: Whether `nbytes` is what the kernel reads and writes, and not just what its buffers hold.
    exact: bool = False

    def nanoseconds(self) -> int:
        self.event.wait()
        return max(self.event.profile.end - self.event.profile.start, 1)


def write_trace(file: TextIO, spans: Sequence[Span]) -> None:
    """Write Chrome's trace event format, with one track per device."""
    import json  # Only here, to keep clxp's import short.

    events: list[dict[str, Any]] = []
    tracks: dict[str, tuple[int, int]] = {}
    for span in spans:
        duration, times = span.nanoseconds(), span.event.profile
        if span.device not in tracks:
            # Each device has a clock of its own, which its first launch ties to the host's.
            tracks[span.device] = len(tracks) + 1, times.queued - (span.queued - spans[0].queued)
            name = {"name": span.device}
            events.append(
                {"ph": "M", "name": "thread_name", "pid": 1, "tid": len(tracks), "args": name}
            )
        track, zero = tracks[span.device]
        facts = {
            "bytes" if span.exact else "buffer bytes": span.nbytes,
            "GB/s": span.nbytes / duration,
        }
        place = {"pid": 1, "tid": track, "ts": (times.start - zero) / 1e3, "dur": duration / 1e3}
        events.append({"ph": "X", "name": span.label, **place, "args": facts})
    json.dump({"traceEvents": events}, file)
