"""Launches of the kernels that slide taps along a signal."""

from __future__ import annotations

from typing import Final

from clxp import _dtypes
from clxp._codegen import tiling
from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div, round_up
from clxp._dtypes import DType
from clxp._numerics.spans import group_size, launch_over
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.memory import Buffer

_FIELDS: Final = (
    *("size", "span", "start", "samples", "taps"),
    *("signal_offset", "signal_step", "taps_offset", "taps_step"),
)
_SHARED: Final = ("_codegen/scalar.cl", "_numerics/convolve.cl")
_ON_CPU: Final = Routine((*_SHARED, "_numerics/convolve_cpu.cl"), _FIELDS)
_ON_GPU: Final = Routine((*_SHARED, "_numerics/convolve_gpu.cl"), _FIELDS)
_COLLECT: Final = Routine(
    (*_SHARED, "_numerics/spans.cl", "_numerics/convolve_collect.cl"),
    (*_FIELDS, "blocks_offset", "block", "per_block"),
)

_CPU_TILE: Final = 1024
_RUN: Final = 9
_GPU_GROUP_SIZE: Final = 128
_GROUPS_PER_UNIT: Final = 4
# Fewer taps are not worth a part, and the launch that adds the parts.
_LEAST_PART: Final = 512


def _fields(signal: Stored, taps: Stored, start: int) -> dict[str, int]:
    fields = {"start": start, "samples": signal.layout.size, "taps": taps.layout.size}
    for name, (_, layout) in (("signal", signal), ("taps", taps)):
        fields |= {f"{name}_offset": layout.offset, f"{name}_step": layout.strides[0]}
    return fields


def parts_of(backend: Backend, outputs: int, taps: int) -> int:
    """Return among how many groups to share the taps, so that few outputs still fill the device."""
    tiles = ceil_div(outputs, _CPU_TILE if backend.style == "cpu" else _RUN * _GPU_GROUP_SIZE)
    return max(
        min(_GROUPS_PER_UNIT * backend.limits.compute_units // tiles, taps // _LEAST_PART), 1
    )


@refitted
def plan_sums(
    pool: Pool, signal: Stored, taps: Stored, dtype: DType, start: int, outputs: int, parts: int
) -> list[Buffer]:
    """Return a row of outputs for each part of the taps. `convolve.cl` says what an output is."""
    backend, out = pool.backend, pool.allocate(parts * outputs * dtype.itemsize)
    # Integers wrap, so the signed ones can use the kernels of the unsigned.
    dtype = _dtypes.canonical(f"u{dtype.itemsize}") if dtype.kind == "i" else dtype
    if backend.style == "cpu":
        width, tile, kernels = 1, _CPU_TILE, _ON_CPU.built_for(backend, dtype, TILE=_CPU_TILE)
    else:
        width = min(tiling.gpu_group_size(backend, (_RUN + 5) * dtype.itemsize), _GPU_GROUP_SIZE)
        tile, chunk = _RUN * width, round_up(2 * width, _RUN)
        kernels = _ON_GPU.built_for(backend, dtype, GROUP_SIZE=width, RUN=_RUN, CHUNK=chunk)
    fields = _fields(signal, taps, start)
    fields |= {"size": outputs, "span": ceil_div(taps.layout.size, parts)}
    groups, buffers = parts * ceil_div(outputs, tile), [signal.buffer, taps.buffer, out]
    kernels.launch("convolve_tiles", groups, width, buffers, **fields)
    return [out]


@refitted
def plan_collection(
    pool: Pool, signal: Stored, taps: Stored, blocks: Stored, dtype: DType, start: int, outputs: int
) -> list[Buffer]:
    """Return the first `outputs` elements of the matrix `blocks`, whose rows are contiguous."""
    backend, out = pool.backend, pool.allocate(outputs * dtype.itemsize)
    kernels = _COLLECT.built_for(backend, dtype, GROUP_SIZE=group_size(backend))
    (_, per_block), (block, _), offset = blocks.layout
    fields = _fields(signal, taps, start)
    fields |= {"blocks_offset": offset, "block": block, "per_block": per_block}
    buffers = [signal.buffer, taps.buffer, blocks.buffer, out]
    launch_over(backend, kernels, "convolve_collect", outputs, buffers, **fields)
    return [out]
