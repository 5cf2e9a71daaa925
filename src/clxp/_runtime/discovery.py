"""Finding the OpenCL devices of this machine, and learning which of them work."""

from __future__ import annotations

import os
import platform
import site
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pyopencl as cl

from clxp._runtime import counters, forking
from clxp._runtime.backend import kind_of
from clxp._runtime.disk_cache import DiskCache
from clxp._runtime.programs import BuildError, Compiler, make_kernel
from clxp._runtime.quirks import quirks_of
from clxp._runtime.requirements import unmet_by
from clxp._runtime.settings import cache_directory

#: It copies structs into an array, which some versions of rusticl get wrong.
_PROBE = """typedef struct { int value; char other; } Pair;
__kernel void probe(__global int *numbers)
{
    Pair pairs[4];
    for (int k = 0; k < 4; ++k)
        pairs[k] = (Pair){numbers[k], k};
    for (int k = 0; k < 4; ++k)
        numbers[3 - k] = pairs[k].value;
}"""


class Candidate:
    """A device that a driver lists. Whether it works is found out on first use."""

    def __init__(self, hardware: cl.Device) -> None:
        self.hardware = hardware
        self.kind = kind_of(hardware)
        self.name = hardware.name.strip()
        self.platform = hardware.platform.name.strip()
        self.problem: str | None = None
        self._queue: cl.CommandQueue | None = None

    def open(self) -> cl.CommandQueue | None:
        """Return the device's queue, or None after noting in `problem` why it has none."""
        if self._queue is None and self.problem is None:
            forking.start_drivers()
            if problem := unmet_by(self.hardware):
                self.problem = problem
                return None
            # Opening a device is no part of the work that a profile describes.
            token = counters.active.set(())
            try:
                # Intel's runtime frees a context that only a queue refers to.
                self._context = cl.Context([self.hardware])
                self._queue = _working_queue(self._context, self.hardware)
            except (cl.Error, BuildError) as error:
                self.problem = " ".join(str(error).replace("=" * 75, "").split())[:400]
            finally:
                counters.active.reset(token)
        return self._queue

    def matches(self, text: str) -> bool:
        return text in f"{self.name}\n{self.platform}\n{self.hardware.platform.version}".lower()

    def rank(self) -> tuple[int, ...]:
        """Sort key: GPUs first, discrete before integrated, a vendor's driver before PoCL.

        A CPU without float64 would narrow results and gain nothing for it. Mesa's software renderer
        claims more compute units than there are cores, and so would pass for the fastest.
        """
        hardware, driver = self.hardware, quirks_of(self.hardware).name
        try:
            integrated = bool(hardware.host_unified_memory)
        except cl.Error:
            integrated = False
        return (
            ("gpu", "cpu", "accelerator").index(self.kind),
            self.kind == "cpu" and "cl_khr_fp64" not in hardware.extensions,
            driver == "llvmpipe",
            integrated,
            driver == "pocl",
            -hardware.max_compute_units * hardware.max_clock_frequency,
        )


def _working_queue(context: cl.Context, hardware: cl.Device) -> cl.CommandQueue:
    queue = cl.CommandQueue(context)
    program = Compiler(context, hardware, DiskCache(cache_directory())).build(_PROBE)
    numbers = np.arange(1, 5, dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
    make_kernel(program, "probe", 1, 0)(queue, (1,), (1,), buffer)
    cl.enqueue_copy(queue, numbers, buffer)
    if numbers.tolist() != [4, 3, 2, 1]:
        raise BuildError("a trivial kernel gave a wrong result; try a newer version of its driver")
    return queue


def announce_pip_driver() -> None:
    """Tell the loader of Intel's CPU runtime from pip, whose `.icd` file holds a wrong path.

    The loader reads the variable once, at the first call of anything that lists platforms.
    """
    name = "Library/bin/intelocl64.dll" if sys.platform == "win32" else "lib/libintelocl.so"
    listed = [path for path in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep) if path]
    for prefix in (sys.prefix, site.getuserbase(), sys.base_prefix):
        library = Path(prefix, name)
        if library.is_file():
            if str(library) not in listed:
                os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join([*listed, str(library)])
            return


def listed_devices() -> list[cl.Device]:
    """Return each driver's devices, once even if the loader lists the driver twice."""
    forking.start_drivers()
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        return []
    found: dict[tuple[str, str, str, int], cl.Device] = {}
    for driver in platforms:
        try:
            devices = driver.get_devices()
        except cl.Error:
            continue
        for position, device in enumerate(devices):
            found.setdefault((driver.name, driver.version, device.name, position), device)
    return list(found.values())


@cache
def candidates() -> tuple[Candidate, ...]:
    """Return every listed device, best first."""
    return tuple(sorted(map(Candidate, listed_devices()), key=Candidate.rank))


def installation_advice() -> str:
    """Say how to get a driver on this operating system."""
    has_wheel = platform.machine().lower() in ("x86_64", "amd64")
    pip = "install clxp with its [cpu] extra (pip install intel-opencl-rt intel-cmplr-lib-rt)"
    if sys.platform == "darwin":
        return "macOS includes a GPU driver. For the CPU: conda install -c conda-forge pocl."
    if sys.platform == "win32":
        cpu = pip if has_wheel else "install Microsoft's OpenCL Compatibility Pack"
        return f"For a GPU, install its vendor's graphics driver. For the CPU, {cpu}."
    pocl = "install PoCL (Debian and Ubuntu: pocl-opencl-icd; Fedora: pocl)"
    return (
        "For a GPU, install its OpenCL driver (NVIDIA: the graphics driver; AMD: ROCm's OpenCL "
        "runtime or mesa-opencl-icd; Intel: intel-opencl-icd). "
        f"For the CPU, {f'{pip}, or ' if has_wheel else ''}{pocl}."
    )


announce_pip_driver()
