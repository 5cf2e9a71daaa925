"""clxp arrays as the chunks of dask arrays, on one device or on many. Needs `clxp[dask]`."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from typing_extensions import override

try:
    import dask.array as da
    from distributed import WorkerPlugin
except ImportError as error:
    error.add_note("clxp.dask needs dask and distributed: install clxp[dask].")
    raise

from clxp._conversion.asarray import asarray
from clxp._conversion.to_numpy import asnumpy
from clxp._core.array import Array
from clxp._interop import dask_chunks  # noqa: F401
from clxp._runtime.device import Device, default_device, devices, set_process_default

__all__ = ["DevicePerWorker", "to_clxp", "to_numpy"]

_SLOTS: Final = "clxp-device-slots"

# For each worker in this process that has the plugin, its address and its device.
_assigned: Final[dict[str, Device]] = {}


def _uploaded(chunk: Any) -> Array:
    return asarray(chunk)


def _downloaded(chunk: Any) -> Any:
    return asnumpy(chunk) if isinstance(chunk, Array) else chunk


def _with_chunks(x: da.Array, convert: Any, name: str) -> da.Array:
    if not isinstance(x, da.Array):
        raise TypeError(f"{name} needs a dask array, got {type(x).__name__}")
    meta = convert(np.empty((0,) * x.ndim, x.dtype))
    converted: da.Array = x.map_blocks(convert, meta=meta, dtype=meta.dtype, token=name)
    return converted


def to_clxp(x: da.Array, /) -> da.Array:
    """Return a dask array whose chunks are clxp arrays, each on the device of its worker."""
    return _with_chunks(x, _uploaded, "to_clxp")


def to_numpy(x: da.Array, /) -> da.Array:
    """Return a dask array whose chunks are NumPy arrays."""
    return _with_chunks(x, _downloaded, "to_numpy")


def _claim_slot(address: str, count: int, dask_scheduler: Any) -> int:
    """Give a worker the device that the fewest living workers of its machine have.

    This runs on the scheduler, which takes one claim at a time.
    """
    workers = dask_scheduler.workers
    known = dask_scheduler.get_metadata([_SLOTS], default={})
    slots = {other: slot for other, slot in known.items() if other in workers and other != address}
    host = workers[address].host
    users = Counter(slot for other, slot in slots.items() if workers[other].host == host)
    chosen = min(range(count), key=users.__getitem__)
    dask_scheduler.set_metadata([_SLOTS], slots | {address: chosen})
    return chosen


class DevicePerWorker(WorkerPlugin):
    """Make another device the default in each worker process of a machine.

    `filters` are filter strings such as `["gpu:0", "gpu:1"]`. Without them, a machine shares out
    the devices that have the kind and the driver of its default one. Workers share a device only
    if they outnumber the devices. Register the plugin before any task makes an array.
    """

    name = "clxp-device-per-worker"

    def __init__(self, filters: Sequence[str] | None = None) -> None:
        if filters is not None:
            if isinstance(filters, str) or not all(isinstance(text, str) for text in filters):
                raise TypeError(f"filters must be a list of filter strings, got {filters!r}")
            if not filters:
                raise ValueError("filters must name at least one device")
        self.filters = None if filters is None else tuple(filters)

    def _choices(self) -> list[Device]:
        if self.filters is not None:
            return [Device(text) for text in self.filters]
        best = default_device()
        return [d for d in devices() if (d.kind, d.platform) == (best.kind, best.platform)]

    @override
    async def setup(self, worker: Any) -> None:
        """Claim a device for `worker`."""
        choices = self._choices()
        reply = await worker.scheduler.run_function(
            function=pickle.dumps(_claim_slot),
            args=pickle.dumps((worker.address, len(choices))),
            kwargs=pickle.dumps({}),
        )
        if reply["status"] != "OK":
            raise RuntimeError(f"the scheduler assigned no device: {reply['exception_text']}")
        device = choices[reply["result"]]
        if any(other != device for other in _assigned.values()):
            raise RuntimeError(
                "workers in one process share its default device; start them with processes=True"
            )
        _assigned[worker.address] = device
        # Chunks are unpickled outside the threads that run tasks, so `use_device` cannot serve.
        set_process_default(device)

    @override
    def teardown(self, worker: Any) -> None:
        """Give the process its former default device back."""
        _assigned.pop(worker.address, None)
        if not _assigned:
            set_process_default(None)
