"""Ordering work across queues by events, and keeping memory alive until a queue is done with it.

Nothing here makes the host wait, except where it says so. Callers hold the runtime's lock.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Final, TypeAlias
from weakref import ref

import pyopencl as cl

from clxp._runtime import forking
from clxp._runtime.quirks import quirks_of

Event: TypeAlias = cl.Event

_COMPLETE: Final = cl.command_execution_status.COMPLETE


def own_handle(queue: cl.CommandQueue) -> cl.CommandQueue:
    """Return a handle of `queue` for clxp to keep. The user's keeps its `Device` alive."""
    return cl.CommandQueue.from_int_ptr(queue.int_ptr, retain=True)


def is_over(event: Event) -> bool:
    # A command that failed has a status below that of a complete one.
    return event.command_execution_status <= _COMPLETE


def marker(queue: cl.CommandQueue) -> Event:
    """Return an event that completes with all that is on `queue` now."""
    event = cl.enqueue_marker(queue)
    # Another queue may wait only for a command that has been submitted.
    queue.flush()
    return event


def wait_for(queue: cl.CommandQueue, events: Sequence[Event]) -> None:
    """Hold back what is put on `queue` from now on, until `events` are complete."""
    if events:
        cl.enqueue_barrier(queue, wait_for=list(events))


def submit(events: Iterable[Event]) -> None:
    """Flush the queues of others' events, or a driver may never start what is waited for."""
    for event in events:
        # A queue that has been released was flushed by that, and may refuse to be named.
        with suppress(cl.LogicError):
            if event.command_execution_status != cl.command_execution_status.QUEUED:
                continue
            context: Any = event.get_info(cl.event_info.CONTEXT)
            if not quirks_of(context.devices[0]).flushes_awaited_queues:
                event.command_queue.flush()


def follow(queue: cl.CommandQueue, others: Iterable[cl.CommandQueue]) -> None:
    """Hold back what is put on `queue` from now on, until `others` finish what they have now."""
    wait_for(queue, [marker(other) for other in others if other != queue])


class _Guard(ref[object]):
    """A weak reference to something whose work on a queue may outlive it, and needs memory."""

    __slots__ = ("memory", "queue")
    memory: object
    queue: cl.CommandQueue


guards: Final[dict[int, _Guard]] = {}
#: The guards whose users have died, and what each queue keeps alive, oldest first.
dropped: Final[deque[_Guard]] = deque()
held: Final[dict[cl.CommandQueue, deque[tuple[Event, object]]]] = {}


def guard(user: object, memory: object, queue: cl.CommandQueue) -> None:
    """Keep `memory` alive until `user` has died, and `queue` has finished what it had by then."""
    # The callback is C code: a Python finaliser would swallow a KeyboardInterrupt.
    reference = _Guard(user, dropped.append)
    reference.memory, reference.queue = memory, queue
    guards[id(reference)] = reference


def hold(queue: cl.CommandQueue, event: Event, memory: object) -> None:
    """Keep `event`, the newest command on `queue`, and `memory` alive until it is complete."""
    held.setdefault(queue, deque()).append((event, memory))


def guarded_queues() -> list[cl.CommandQueue]:
    """Return the queues that may have work for something that has died."""
    return [*held, *[reference.queue for reference in list(dropped)]]


def release_finished() -> None:
    """Let go of the memory that no queue uses any more."""
    if forking.has_inherited_drivers():
        forking.refuse()
    while dropped:
        # The guard lets go last, so that an interrupt cannot free memory that is in use.
        if (reference := guards.get(id(dropped[0]))) is not None:
            hold(reference.queue, marker(reference.queue), reference.memory)
            del guards[id(reference)]
        dropped.popleft()
    for queue, entries in list(held.items()):
        while entries and is_over(entries[0][0]):
            entries.popleft()
        if not entries:
            del held[queue]


def release_all() -> None:
    """Wait, on the host, for the queues that keep memory alive, and let go of it."""
    release_finished()
    for entries in held.values():
        entries[-1][0].wait()
    release_finished()
