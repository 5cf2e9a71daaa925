"""Holding a queue back with a user event, so that a missing wait gives a wrong value."""

import threading
import time
from contextlib import contextmanager

import pyopencl as cl

COMPLETE = cl.command_execution_status.COMPLETE


def is_complete(event):
    return event.command_execution_status == COMPLETE


@contextmanager
def gate(context):
    """Yield an event that completes after the block, once work that does not wait has run."""
    event = cl.UserEvent(context)
    try:
        yield event
        time.sleep(0.02)
    finally:
        event.set_status(COMPLETE)


@contextmanager
def timed_gate(context):
    """Like `gate`, for a block that waits: another thread completes the event after a while."""
    event = cl.UserEvent(context)
    timer = threading.Timer(0.1, event.set_status, [COMPLETE])
    timer.start()
    try:
        yield event
    finally:
        timer.join()


@contextmanager
def stalled(queue):
    """Let nothing that the block puts on `queue` run before the block ends."""
    with gate(queue.context) as event:
        cl.enqueue_barrier(queue, wait_for=[event])
        yield


def started(x):
    """Return `x` with its kernels queued and submitted, and not waited for."""
    assert len(x.events) == 1
    return x


def twice(scenario):
    """Run a scenario freely and then held back, since a driver may compile at the first launch."""

    @contextmanager
    def free(queue):
        yield

    scenario(free)
    scenario(stalled)
