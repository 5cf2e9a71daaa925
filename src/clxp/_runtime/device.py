"""The public `Device`, and how one is chosen."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Final, Self, TypeAlias

import pyopencl as cl

from clxp._runtime import discovery, forking
from clxp._runtime.backend import Backend, kind_of
from clxp._runtime.lock import LOCK
from clxp._runtime.requirements import unmet_by
from clxp._runtime.settings import Settings, device_filter
from clxp._runtime.weak_registry import Registry

Queue: TypeAlias = cl.CommandQueue

_FILTER = re.compile(r"(?:opencl(?::|$))?(?:(gpu|cpu|accelerator)(?::|$))?(\d{1,2})?")

_by_queue: Final[Registry[Device]] = Registry()
# The fewest devices that there have been since the last collection.
_survivors = 1
_by_hardware: dict[cl.Device, Device] = {}
_chosen: ContextVar[Device | None] = ContextVar("device", default=None)
_assigned: Device | None = None


class ExecutionPlacementError(ValueError):
    """The operands of one operation are on different devices."""


class Device:
    """One in-order OpenCL queue with its own memory pool.

    `Device(spec)` takes whatever `device=` takes: a filter string (`"gpu"`, `"cpu"`, `"gpu:1"`,
    `"opencl:gpu:0"`, or part of a device's or driver's name), a pyopencl device or a pyopencl
    queue. The same queue always gives the same `Device`. One on a queue of your own is freed once
    nothing refers to it, to that queue or to an array on it.
    """

    __slots__ = ("__weakref__", "_backend", "_queue")
    _backend: Backend
    _queue: Queue

    def __new__(cls, spec: DeviceLike, /) -> Device:
        if isinstance(spec, Device):
            return spec
        with LOCK:
            if isinstance(spec, str):
                return _from_filter(spec)
            if isinstance(spec, cl.CommandQueue):
                return _from_queue(spec)
            if isinstance(spec, cl.Device):
                return _from_hardware(spec)
        raise TypeError(
            "device must be a Device, a filter string, a pyopencl device or a pyopencl queue, "
            f"got {type(spec).__name__}"
        )

    @property
    def name(self) -> str:
        """The hardware's name, as its driver gives it."""
        return self._backend.name

    @property
    def kind(self) -> str:
        """`"gpu"`, `"cpu"` or `"accelerator"`."""
        return kind_of(self._backend.hardware)

    @property
    def platform(self) -> str:
        """The driver's name."""
        return self._backend.hardware.platform.name.strip()

    @property
    def driver_version(self) -> str:
        """The driver's version."""
        return self._backend.hardware.driver_version.strip()

    @property
    def has_float64(self) -> bool:
        """Whether arrays here can be float64 and complex128."""
        return self._backend.has_float64

    @property
    def queue(self) -> Queue:
        """The pyopencl queue on which all work runs."""
        if forking.has_inherited_drivers():
            forking.refuse()
        return self._queue

    def __repr__(self) -> str:
        queue = "" if is_permanent(self) else f", queue {self.queue.int_ptr:#x}"
        return f"<Device {self.kind}: {self.name} ({self.platform}{queue})>"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


DeviceLike: TypeAlias = Device | str | cl.Device | cl.CommandQueue


def is_permanent(device: Device) -> bool:
    """Tell whether a device lasts as long as the process. One on a user's queue does not."""
    return _by_hardware.get(device._backend.hardware) is device


def _collect_dropped_devices() -> None:
    """Collect garbage each time that the number of devices has doubled.

    A device is a cycle of old objects. Python collects those rarely, blind to the pools' memory.
    """
    global _survivors
    count = len(_by_queue.values())
    _survivors = min(_survivors, count) or 1
    if count >= 2 * _survivors:
        gc.collect()
        _survivors = len(_by_queue.values())


def _from_queue(queue: Queue, settings: Settings | None = None) -> Device:
    device = _by_queue.get(queue.int_ptr)
    if device is None:
        if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
            raise ValueError("clxp needs an in-order queue, and this one is out-of-order")
        if problem := unmet_by(queue.device):
            raise RuntimeError(f"{queue.device.name.strip()} does not work: {problem}")
        _collect_dropped_devices()
        device = object.__new__(Device)
        device._queue = queue
        device._backend = Backend(device, queue, settings or Settings.from_environment())
        _by_queue.add(queue.int_ptr, device)
    # A queue takes no weak reference, so it is the queue that keeps the device and its kernels.
    vars(queue)["_clxp_device"] = device
    return device


def with_settings(device: Device, settings: Settings) -> Device:
    """Return a new device on the same context and hardware."""
    with LOCK:
        return _from_queue(Queue(device.queue.context, device.queue.device), settings)


def _open(candidate: discovery.Candidate) -> Device | None:
    queue = candidate.open()
    if queue is None:
        return None
    return _by_hardware.setdefault(candidate.hardware, _from_queue(queue))


def _from_hardware(hardware: cl.Device) -> Device:
    if hardware in _by_hardware:
        return _by_hardware[hardware]
    known = (c for c in discovery.candidates() if c.hardware == hardware)
    candidate = next(known, None) or discovery.Candidate(hardware)
    device = _open(candidate)
    if device is None:
        raise RuntimeError(f"{candidate.name} does not work: {candidate.problem}")
    return device


def _from_filter(text: str) -> Device:
    wanted = text.strip().lower()
    parsed = _FILTER.fullmatch(wanted)
    if parsed:
        matching = [c for c in discovery.candidates() if parsed[1] in (None, c.kind)]
    else:
        matching = [c for c in discovery.candidates() if c.matches(wanted)]
    index = int(parsed[2] or 0) if parsed else 0
    for position, device in enumerate(filter(None, map(_open, matching))):
        if position == index and wanted:
            return device
    problems = "".join(
        f"\nPassed over {c.name} ({c.platform}): {c.problem}" for c in matching if c.problem
    )
    if not (working := devices()):
        advice = discovery.installation_advice()
        raise RuntimeError(f"clxp found no working OpenCL driver. {advice}{problems}")
    listed = ", ".join(map(repr, working))
    raise ValueError(f"no device matches {text!r}; the devices are {listed}{problems}")


def devices() -> tuple[Device, ...]:
    """Return the working devices of this machine, best first."""
    with LOCK:
        return tuple(filter(None, map(_open, discovery.candidates())))


@cache
def _process_default() -> Device:
    chosen = device_filter()
    try:
        return Device(chosen or "opencl:0")
    except ValueError as error:
        if chosen:
            error.add_note(f"CLXP_DEVICE is set to {chosen!r}.")
        raise


def set_process_default(device: Device | None) -> None:
    """Put `device` in the place of `CLXP_DEVICE` for every thread. None undoes that."""
    global _assigned
    _assigned = device


def default_device() -> Device:
    """Return the device on which arrays are made when no `device=` is given.

    That is the one of the innermost `use_device` block, else the one that `CLXP_DEVICE` names,
    else the best GPU, else a CPU.
    """
    return _chosen.get() or _assigned or _process_default()


@contextmanager
def use_device(device: DeviceLike, /) -> Iterator[Device]:
    """Make `device` the default inside a `with` block, for this thread or task alone."""
    chosen = Device(device)
    token = _chosen.set(chosen)
    try:
        yield chosen
    finally:
        _chosen.reset(token)
