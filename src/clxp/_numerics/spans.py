"""Launching the kernels that `spans.cl` describes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp._codegen import tiling
from clxp._codegen.routine import BuiltRoutine
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer

_CPU_SPAN: Final = 1 << 13
_GPU_ROUNDS: Final = 4


def group_size(backend: Backend) -> int:
    return 1 if backend.style == "cpu" else tiling.gpu_group_size(backend)


def launch_over(
    backend: Backend,
    kernels: BuiltRoutine,
    name: str,
    size: int,
    buffers: Sequence[Buffer | None],
    **fields: int,
) -> None:
    """Run a kernel on `size` items."""
    width = group_size(backend)
    fills_device = size >= 8 * _GPU_ROUNDS * width * backend.limits.compute_units
    span = _CPU_SPAN if backend.style == "cpu" else width * (_GPU_ROUNDS if fills_device else 1)
    kernels.launch(
        name, tiling.ceil_div(size, span), width, buffers, size=size, span=span, **fields
    )
