"""The threads that build programs while their callers go on.

Ctrl-C can strike between any two lines, and a finaliser can run on any thread. The Python code in
the locks of `concurrent.futures` survives neither, so only atomic steps on C objects are used here.
"""

from __future__ import annotations

import atexit
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import Context
from threading import Lock, Thread
from time import monotonic, sleep
from typing import Any, Final
from weakref import ref

from clxp._runtime import forking

_MOST_THREADS: Final = 16
_MOST_QUEUED: Final = 64
# Waits come in slices, since not every system wakes a waiting thread for a signal.
_SLICE_SECONDS: Final = 0.005
# The collector may run a user's finaliser on a worker, and that may need a lock of the thread that
# waits. So a wait gives up in the end, and its caller does the work.
_PATIENCE_SECONDS: Final = 30


class Job:
    """One call on a worker. It is dropped if nothing refers to it when its turn comes."""

    def __init__(self, workers: Workers, work: Callable[[], Any]) -> None:
        self.workers = workers
        self.is_done = False
        self.error: BaseException | None = None
        self._work = [work]
        self._result: Any = None
        self._bell = Lock()
        self._bell.acquire()

    def run(self) -> None:
        """Do the work, unless another thread has taken it."""
        try:
            work = self._work.pop()
        except IndexError:
            return
        try:
            self._result = Context().run(work)
        except BaseException as error:
            self.error = error
        del work
        self.is_done = True
        self._bell.release()

    def wait(self) -> bool:
        """Go to the head of the queue, and wait. Return False if no worker does the job."""
        if self._work:
            self.workers.queue.appendleft(ref(self))
        return first_done([self]) is not None

    def take(self) -> Any:
        """Hand over the result of a job that is done, or raise its error."""
        if self.error is not None:
            raise self.error
        result, self._result = self._result, None
        return result


class Workers:
    """A queue, and up to `count` threads that last while it has jobs."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.queue: deque[ref[Job]] = deque()
        #: A thread holds one of these while it works.
        self._seats = [Lock() for _ in range(count)]
        self._is_closed = False

    def submit(self, work: Callable[[], Any]) -> Job:
        """Queue a call, after waiting for room."""
        deadline = monotonic() + _PATIENCE_SECONDS
        while len(self.queue) >= _MOST_QUEUED and self.hire() and monotonic() < deadline:
            sleep(_SLICE_SECONDS)
        job = Job(self, work)
        if len(self.queue) < _MOST_QUEUED:
            self.queue.append(ref(job))
        self.hire()
        return job

    def hire(self) -> bool:
        """Start a thread if there is a job and a seat for it. Tell whether jobs still get done."""
        if self._is_closed:
            return False
        if self.queue and not all(seat.locked() for seat in self._seats):
            handled = sys.exception()
            try:
                Thread(target=self._serve, name="clxp build", daemon=True).start()
            except RuntimeError as error:
                # Ctrl-C inside `start` can make it fail on a lock of its own.
                if error.__context__ is not None and error.__context__ is not handled:
                    raise error.__context__ from None
                # Else the system has no thread to spare, or Python is shutting down.
                return self._is_working()
        return True

    def is_busy(self) -> bool:
        """Tell whether a job is under way, or queued and sure to be done."""
        return bool(self.hire() and self.queue) or self._is_working()

    def finish(self) -> None:
        while self.is_busy():
            sleep(_SLICE_SECONDS)

    def close(self) -> None:
        """Begin no more jobs."""
        self._is_closed = True

    def _is_working(self) -> bool:
        return any(seat.locked() for seat in self._seats)

    def _serve(self) -> None:
        # A linker that the driver starts inherits this, and so outlives Ctrl-C in a terminal.
        if hasattr(signal, "pthread_sigmask"):
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        # The queue is checked after a seat is left, so a job that found none free is not missed.
        while self.queue and not self._is_closed:
            seat = next((seat for seat in self._seats if seat.acquire(blocking=False)), None)
            if seat is None:
                return
            try:
                self._run_next()
            finally:
                seat.release()

    def _run_next(self) -> None:
        with suppress(IndexError):
            if not self._is_closed and (job := self.queue.popleft()()):
                job.run()


def first_done(*groups: Sequence[Job]) -> Sequence[Job] | None:
    """Wait until all jobs of some group are done, and return it, or None if no worker does them."""
    deadline = monotonic() + _PATIENCE_SECONDS
    while True:
        for group in groups:
            awaited = next((job for job in group if not job.is_done), None)
            if awaited is None:
                return group
        assert awaited is not None
        if not awaited.workers.hire() or monotonic() > deadline:
            return None
        awaited._bell.acquire(timeout=_SLICE_SECONDS)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


#: For drivers that build several programs at once, and for those that would take them in turn.
PARALLEL: Final = Workers(min(cores(), _MOST_THREADS))
SERIAL: Final = Workers(1)
#: For a driver that cannot build on another thread: whoever needs a program builds it.
NOBODY: Final = Workers(1)
NOBODY.close()


def become_idle(waits: bool) -> bool:
    """Tell whether no build is queued or under way, after a wait for that if it `waits`."""
    deadline = monotonic() + _PATIENCE_SECONDS * waits
    while PARALLEL.is_busy() or SERIAL.is_busy():
        if monotonic() >= deadline:
            return False
        sleep(_SLICE_SECONDS)
    return True


def finish_builds() -> None:
    """Wait until no build is queued or under way."""
    if not forking.has_inherited_drivers():
        PARALLEL.finish()
        SERIAL.finish()


@atexit.register
def _stop() -> None:
    """Drop queued builds, and see the others out: a driver crashes if it is unloaded in one."""
    while True:
        with suppress(KeyboardInterrupt):
            PARALLEL.close()
            SERIAL.close()
            finish_builds()
            return
