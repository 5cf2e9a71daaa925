"""What a device allows."""

from __future__ import annotations

from dataclasses import dataclass

import pyopencl as cl

from clxp._runtime.quirks import Quirks


@dataclass(frozen=True)
class Limits:
    """What the device allows, and how wide it is."""

    compute_units: int
    group_size: int
    local_bytes: int
    argument_bytes: int
    memory_bytes: int
    buffer_bytes: int
    vector_width: int
    has_long_atomics: bool

    @classmethod
    def of(cls, device: cl.Device, quirks: Quirks) -> Limits:
        most = quirks.most_work_items
        return cls(
            compute_units=device.max_compute_units,
            group_size=min(device.max_work_group_size, device.max_work_item_sizes[0], most),
            local_bytes=device.local_mem_size,
            argument_bytes=device.max_parameter_size,
            memory_bytes=device.global_mem_size,
            buffer_bytes=device.max_mem_alloc_size,
            vector_width=device.native_vector_width_float,
            has_long_atomics="cl_khr_int64_base_atomics" in device.extensions.split(),
        )


def group_size_exceeded(program: cl.Program, device: cl.Device) -> int | None:
    """If a kernel needs a larger work-group than the device allows it, return what it allows."""
    info, exceeded = cl.kernel_work_group_info, []
    for kernel in program.all_kernels():
        allowed = kernel.get_work_group_info(info.WORK_GROUP_SIZE, device)
        if kernel.get_work_group_info(info.COMPILE_WORK_GROUP_SIZE, device)[0] > allowed:
            exceeded.append(allowed)
    return min(exceeded, default=None)
