"""What each driver gets wrong, or offers beyond OpenCL. Only this file tells drivers apart.

A workaround that costs nothing is used on every driver, and has no entry here.
"""

from __future__ import annotations

import os
import re
import sys
from dataclasses import dataclass, replace
from typing import Final

import pyopencl as cl

# PoCL 7.0 and 7.1 repeat a load after a barrier to save keeping its value, although the memory has
# changed by then. Only this turns that off. It is set at import, before a driver has threads.
# Another value is not honoured: PoCL's cache would keep the wrong code for later processes too.
os.environ["POCL_PREGION_VALUE_REMAT"] = "0"

# rusticl 22.3 and 25.0 drop a write to a struct if only a copy of the whole reads it before the
# next write, as in an unrolled loop. They do not look past a branch. So each round of every loop
# gets one of its own, on a number that is always odd.
_ROUNDS_APART: Final = """#define for(...) \\
    for (uint odd_ = get_work_dim(), once_ = 1; once_; once_ = 0) \\
        for (__VA_ARGS__) if (!(odd_ += 2)) {} else
#line 1
"""
# Mesa before 24.1.3 takes an int that was widened to a long for greater than any constant. Adding
# a zero that it cannot see hides the widening. So where a comparison may follow, a kernel must
# widen by one of these, and not by a cast.
_WIDENING_HIDDEN: Final = "".join(
    f"#define convert_{name}(x) (convert_{name}(x) + (get_work_dim() >> 2))\n"
    for name in ("long", "ulong", "long16", "ulong16")
)


@dataclass(frozen=True)
class Quirks:
    """The defaults are what the specification promises."""

    #: Kernels test it as a macro such as `ON_POCL`, where `prelude.cl` has the fault.
    name: str = ""
    #: Its compiler works on one program at a time.
    builds_in_turn: bool = False
    #: It crashes in a build on another thread.
    builds_on_one_thread: bool = False
    #: Releasing a program during a build can hang its compiler. `releasing.py` keeps them apart.
    releases_unguarded: bool = False
    #: Its compiler crashes on a GPU-style kernel with some hundreds of comparisons in a row.
    fails_on_networks: bool = False
    #: It cannot run some of the intrinsics that LLVM's optimiser brings in.
    needs_unoptimised: bool = False
    #: It honours the option for correctly rounded division, and does not say so.
    rounds_unannounced: bool = False
    #: Some of its vector functions are wrong. `_codegen/pocl.cl` mends them.
    has_wrong_vector_math: bool = False
    #: It compiles Clang's `__builtin_prefetch`. In rusticl that ends the process.
    prefetches: bool = False
    #: What goes before every kernel's source.
    preamble: str = ""
    #: It has the fault of `_ROUNDS_APART`, which users' C can meet outside a `for` loop too.
    loses_struct_writes: bool = False
    #: It has the fault of `_WIDENING_HIDDEN`, which users' C can meet by a cast or an assignment.
    miscompares_widened: bool = False
    #: It cuts long loops short, which `loop_guard.py` turns into an error.
    cuts_loops: bool = False
    #: It reads an array in a by-value argument at the first work-item's index, even an idle one's.
    misindexes_arguments: bool = False
    #: It allows no kernel a larger work-group than this, whatever the device states.
    most_work_items: int = sys.maxsize
    #: A buffer's count of mappings is always 0.
    hides_mappings: bool = False
    #: It flushes the queue of an event that is waited for. The event must not be asked for its
    #: queue, which it names even after that has been freed.
    flushes_awaited_queues: bool = False
    #: A CPU's vector lanes are its work-items, so kernels of the CPU style are ten times slower.
    acts_as_gpu: bool = False
    #: It grants buffers above the size that it states.
    grants_larger_buffers: bool = False
    #: Its compiler fits a kernel's registers to the work-group that the kernel requires.
    fits_registers: bool = False
    #: Once a kernel is short of registers, its compiler keeps all private arrays in memory.
    has_few_registers: bool = False
    #: A work-group that has started goes on while later ones wait for it.
    makes_progress: bool = False
    #: Kernels can use the fast float64 matrix instruction of NVIDIA's Hopper GPUs.
    has_float64_mma: bool = False


def quirks_of(device: cl.Device) -> Quirks:
    platform = device.platform
    if "PoCL" in platform.version:
        return Quirks("pocl", builds_in_turn=True, has_wrong_vector_math=True, prefetches=True)
    if "Oclgrind" in platform.name:
        return Quirks("oclgrind", builds_on_one_thread=True, needs_unoptimised=True)
    if "NVIDIA" in platform.name:
        return Quirks(
            "nvidia",
            grants_larger_buffers=True,
            fits_registers=True,
            makes_progress=True,
            has_float64_mma=device.compute_capability_major_nv == 9,
        )
    if "Intel" in platform.name and device.type & cl.device_type.CPU:
        return Quirks(
            "intel_cpu",
            releases_unguarded=True,
            fails_on_networks=True,
            rounds_unannounced=True,
            prefetches=True,
        )
    if "Intel" in platform.name and device.type & cl.device_type.GPU:
        return Quirks("intel_gpu", has_few_registers=True)
    if platform.name == "rusticl":
        return _of_rusticl(device)
    return Quirks()


def _of_rusticl(device: cl.Device) -> Quirks:
    version = tuple(map(int, re.findall(r"\d+", device.driver_version)))
    loses, miscompares = version < (26,), version < (24, 1, 3)
    quirks = Quirks(
        preamble=_WIDENING_HIDDEN * miscompares + _ROUNDS_APART * loses,
        loses_struct_writes=loses,
        miscompares_widened=miscompares,
        hides_mappings=True,
        flushes_awaited_queues=version >= (25,),
    )
    if not device.name.startswith("llvmpipe"):
        return quirks
    quirks = replace(quirks, name="llvmpipe", acts_as_gpu=True)
    if version < (25,):
        quirks = replace(quirks, cuts_loops=True, misindexes_arguments=True)
    return replace(quirks, most_work_items=32) if version < (23,) else quirks
