"""One in-order queue, and everything that clxp keeps for it."""

from __future__ import annotations

import atexit
import gc
import os
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import starmap
from time import perf_counter_ns
from typing import Any, Final, TypeVar

import pyopencl as cl

from clxp import _compiled
from clxp._cache import CallCache
from clxp._runtime import counters, forking, ordering, releasing
from clxp._runtime.disk_cache import DiskCache
from clxp._runtime.limits import Limits
from clxp._runtime.lock import LOCK
from clxp._runtime.loop_guard import LoopGuard
from clxp._runtime.memory import USM_TYPES, Allocator, Buffer
from clxp._runtime.programs import Compiler
from clxp._runtime.quirks import quirks_of
from clxp._runtime.retry import DriverError, is_out_of_memory
from clxp._runtime.settings import Settings
from clxp._runtime.tracing import Receipt as Receipt, Sizes, Span, Timer
from clxp._runtime.transfer import Transfers
from clxp._runtime.weak_registry import Registry
from clxp._runtime.window import Window

# The host runs about twice this many launches ahead, since each holds driver memory.
_LAUNCHES_PER_CHECKPOINT: Final = 512
# An operation that launches past this many checkpoints waits, although it holds the lock.
_MOST_CHECKPOINTS: Final = 4
# Plans weigh about as much as they have nodes, and one of a hand-written kernel as 16.
_MOST_PLANNED: Final = 1 << 16

_T = TypeVar("_T")

_backends: Final[Registry[Backend]] = Registry()


def _buffer_bytes(args: Sequence[Any]) -> int:
    return sum({a.int_ptr: a.size for a in args if isinstance(a, cl.MemoryObjectHolder)}.values())


class Pool(Allocator):
    """Where an array lives: a kind of memory on a backend."""

    backend: Backend

    def __init__(self, backend: Backend, usm_type: str) -> None:
        super().__init__(backend, usm_type)
        self.cached = backend.cached
        self.has_float64 = backend.has_float64


class Backend:
    """The working parts behind a public `Device`."""

    #: Whether kernels call the driver themselves, and come to `launch` only if it refuses.
    launches_directly = _compiled.PROBLEM is None

    def __init__(self, device: Any, queue: cl.CommandQueue, settings: Settings) -> None:
        forking.start_drivers()
        self.hardware = hardware = queue.device
        #: The public `Device`, whose module is above this one.
        self.device = device
        self.queue = queue = ordering.own_handle(queue)
        self.context = queue.context
        self.settings = settings
        self.name = hardware.name.strip()
        self.quirks = quirks_of(hardware)
        self.limits = Limits.of(hardware, self.quirks)
        self.is_cpu = kind_of(hardware) == "cpu"
        self.has_float64 = "cl_khr_fp64" in hardware.extensions and not settings.disable_float64
        self.has_float64_mma = self.quirks.has_float64_mma and self.has_float64
        natural_style = "cpu" if self.is_cpu and not self.quirks.acts_as_gpu else "gpu"
        self.style = natural_style if settings.kernel_style == "auto" else settings.kernel_style
        self.defers = settings.fusion != "never"
        self.compiler = Compiler(self.context, hardware, DiskCache(settings.cache_directory))
        self._loop_guard = LoopGuard(queue) if self.quirks.cuts_loops else None
        if self._loop_guard:
            self.launches_directly = False
        self.cached = CallCache()
        self.pools = {usm_type: Pool(self, usm_type) for usm_type in USM_TYPES}
        self.transfers = Transfers(queue, self.retry, staged=not self.is_cpu)
        #: Caches of the layers above, which live and die with the queue.
        self.programs: dict[Any, Any] = {}
        self.plans: dict[Any, Any] = {}
        self._planned = 0
        self.window = Window()
        self.launches = 0
        self._checkpoints: deque[cl.Event] = deque()
        #: Whether the host should `catch_up` before it queues more.
        self.is_ahead = False
        self.next_checkpoint = _LAUNCHES_PER_CHECKPOINT
        self._is_exiting = False
        _backends.add(id(self), self)
        # Work may still be queued when the device goes. Intel's runtime needs the context for it.
        ordering.guard(self, (self.transfers.queued, self.context), queue)

    def remember(self, key: object, plan: object, weight: int = 16) -> None:
        if not self.plans or self._planned >= _MOST_PLANNED:
            self.plans.clear()
            self._planned = 0
        self._planned += weight
        self.plans[key] = plan

    def finish(self) -> None:
        self.queue.finish()

    def catch_up(self) -> None:
        """Wait until the device is past all checkpoints but the newest. Best without the lock."""
        with LOCK:
            self.is_ahead = False
            due = tuple(self._checkpoints.popleft() for _ in range(len(self._checkpoints) - 1))
        if due:
            due[-1].wait()

    def _neighbours(self) -> list[Backend]:
        return [backend for backend in _backends.values() if backend.hardware == self.hardware]

    def reclaim(self) -> None:
        """Give the driver all memory that no array uses, from every pool on this hardware."""
        with LOCK:
            gc.collect()
            ordering.release_all()
            for backend in self._neighbours():
                for pool in backend.pools.values():
                    pool.free_idle()
            # A driver frees a buffer only when the work queued on it is done.
            self.finish()

    def retry(self, error: Exception, what: str, attempt: Callable[[], _T]) -> _T:
        """Raise `error`, or if it is for lack of memory, `reclaim` and make one more `attempt`.

        `what` follows "cannot" in the `MemoryError` of a second failure.
        """
        if not is_out_of_memory(error):
            raise error
        self.reclaim()
        try:
            return attempt()
        except (DriverError, MemoryError) as again:
            if not is_out_of_memory(again):
                raise
            with LOCK:
                used = sum(p.sizes()[0] for b in self._neighbours() for p in b.pools.values())
            raise MemoryError(
                f"cannot {what} on {self.name}, with {used:,} of its "
                f"{self.limits.memory_bytes:,} bytes in use: {again}"
            ) from None

    def constants(self, content: bytes) -> Buffer:
        """Return a small buffer that kernels only read. It belongs to no pool."""
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=content)

    def launch(
        self,
        kernel: cl.Kernel,
        label: str,
        groups: int,
        group_size: int,
        args: Sequence[Any],
        receipt: Receipt,
    ) -> None:
        """Enqueue a kernel. The caller holds `LOCK`, since a kernel's arguments are shared."""
        sizes = (groups * group_size,), (group_size,)
        try:
            if counters.active.get() or self._loop_guard:
                self._launch_counted(kernel, label, sizes, args, receipt)
            else:
                kernel.set_args(*args)
                receipt.extend(starmap(cl.enqueue_nd_range_kernel, [(self.queue, kernel, *sizes)]))
        except DriverError as error:
            # `retried` would cost every launch a call.
            again = partial(self._launch_counted, kernel, label, sizes, args, receipt)
            self.retry(error, f"run {label} over {_buffer_bytes(args):,} bytes", again)
        self.launches += 1
        if self.launches >= self.next_checkpoint:
            self.checkpoint()

    def _launch_counted(
        self, kernel: cl.Kernel, label: str, sizes: Sizes, args: Sequence[Any], receipt: Receipt
    ) -> None:
        if (guard := self._loop_guard) and kernel.num_args > len(args):
            # Ctrl-C may come during the wait, and must find the launch in the receipt.
            self._launch_counted(kernel, label, sizes, (*args, guard.flag), receipt)
            try:
                guard.check(label)
            except RuntimeError:
                receipt.pop()  # A launch that was cut short must not count as done.
                raise
            return
        kernel.set_args(*args)
        if timelines := [p._timeline for p in counters.active.get() if p._timeline is not None]:
            self._timer.launch(kernel, sizes, receipt)
            nbytes = _buffer_bytes(args)
            span = Span(label, str(self.device), receipt[-1], perf_counter_ns(), nbytes)
            for timeline in timelines:
                timeline.append(span)
        else:
            receipt.extend(starmap(cl.enqueue_nd_range_kernel, [(self.queue, kernel, *sizes)]))
        counters.count_launch(label)

    @cached_property
    def _timer(self) -> Timer:
        return Timer(self.queue)

    def checkpoint(self) -> None:
        """Note where the queue is now, so that the host can wait if it gets too far ahead."""
        event = cl.enqueue_marker(self.queue)
        if self._is_exiting:
            event.wait()
            return
        self.next_checkpoint = self.launches + _LAUNCHES_PER_CHECKPOINT
        self._checkpoints.append(event)
        if len(self._checkpoints) > 1:
            self.is_ahead, self.window.limit = True, 0
        if len(self._checkpoints) > _MOST_CHECKPOINTS:
            self.catch_up()


class _Inherited(Backend):
    """What a backend becomes in a forked child: every way to the driver raises."""

    queue = context = compiler = transfers = property(forking.refuse)
    defers = is_ahead = programs = plans = property(forking.refuse)


def kind_of(device: cl.Device) -> str:
    if device.type & cl.device_type.GPU:
        return "gpu"
    return "cpu" if device.type & cl.device_type.CPU else "accelerator"


@atexit.register
def _drain() -> None:
    """Wait for every queue, and for each later launch: PoCL crashes if work is queued at exit."""
    if forking.has_inherited_drivers():
        return
    for backend in _backends.values():
        backend._is_exiting, backend.next_checkpoint = True, 0
        with suppress(DriverError):
            backend.finish()
    for queue in ordering.guarded_queues():
        with suppress(DriverError):
            queue.finish()


def _disown_after_fork() -> None:
    LOCK.free_after_fork()
    forking.never_release([*_backends.values(), *ordering.held.items(), *ordering.guards.values()])
    forking.never_release([*releasing.kept.values()])
    for backend in _backends.values():
        backend.__class__, backend.window.limit = _Inherited, 0
        for pool in backend.pools.values():
            pool.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_after_fork)
