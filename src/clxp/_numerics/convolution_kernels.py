"""Launches of the kernels that slide taps along a signal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp import _dtypes
from clxp._codegen import tiling
from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div, round_up
from clxp._dtypes import DType
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.memory import Buffer

_FIELDS: Final = (
    *("size", "span", "start", "samples", "taps", "rows"),
    *("signal_offset", "signal_row", "signal_step", "taps_offset", "taps_row", "taps_step"),
    *("blocks_offset", "block", "per_block", "peaks_offset"),
)
_SHARED: Final = ("_codegen/scalar.cl", "_numerics/convolve.cl")
_ON_CPU: Final = Routine((*_SHARED, "_numerics/convolve_cpu.cl"), _FIELDS)
_ON_GPU: Final = Routine((*_SHARED, "_numerics/convolve_gpu.cl"), _FIELDS)

_CPU_TILE: Final = 1024
_RUN: Final = 9
_GPU_GROUP_SIZE: Final = 128
_GROUPS_PER_UNIT: Final = 4
# Fewer taps are not worth a part, and the launch that adds the parts.
_LEAST_PART: Final = 512


def parts_of(backend: Backend, outputs: int, taps: int) -> int:
    """Return among how many groups to share the taps, so that few outputs still fill the device."""
    tiles = ceil_div(outputs, _CPU_TILE if backend.style == "cpu" else _RUN * _GPU_GROUP_SIZE)
    return max(
        min(_GROUPS_PER_UNIT * backend.limits.compute_units // tiles, taps // _LEAST_PART), 1
    )


@refitted
def _launch(
    pool: Pool, operands: Sequence[Stored], dtype: DType, start: int, outputs: int, parts: int
) -> list[Buffer]:
    (signal, taps, *transformed), backend = operands, pool.backend
    # Integers wrap, so the signed ones can use the kernels of the unsigned.
    dtype = _dtypes.canonical(f"u{dtype.itemsize}") if dtype.kind == "i" else dtype
    if backend.style == "cpu":
        routine, width, tile, macros = _ON_CPU, 1, _CPU_TILE, {"TILE": _CPU_TILE}
    else:
        width = min(tiling.gpu_group_size(backend, (_RUN + 5) * dtype.itemsize), _GPU_GROUP_SIZE)
        macros = {"GROUP_SIZE": width, "RUN": _RUN, "CHUNK": round_up(2 * width, _RUN)}
        routine, tile = _ON_GPU, _RUN * width
    kernels = routine.built_for(backend, dtype, COLLECTS=int(bool(transformed)), **macros)
    rows, length = taps.layout.shape
    fields = {"start": start, "samples": signal.layout.shape[1], "taps": length, "rows": rows}
    fields |= {"size": outputs, "span": ceil_div(length, parts)}
    for name, (_, (_, (row, step), offset)) in (("signal", signal), ("taps", taps)):
        fields |= {f"{name}_offset": offset, f"{name}_row": row, f"{name}_step": step}
    if transformed:
        blocks, peaks = (own.layout for own in transformed)
        fields |= {"block": blocks.strides[0], "per_block": blocks.shape[1]}
        fields |= {"blocks_offset": blocks.offset, "peaks_offset": peaks.offset}
    out = pool.allocate(parts * outputs * dtype.itemsize)
    buffers = [*[own.buffer for own in operands], *[None] * (4 - len(operands)), out]
    kernels.launch("convolve_tiles", parts * ceil_div(outputs, tile), width, buffers, **fields)
    return [out]


def plan_sums(
    pool: Pool, signal: Stored, taps: Stored, dtype: DType, start: int, outputs: int, parts: int
) -> list[Buffer]:
    """Return a row of outputs for each part of the taps. `convolve.cl` says what an output is."""
    return _launch(pool, (signal, taps), dtype, start, outputs, parts)


def plan_collection(
    pool: Pool,
    signal: Stored,
    taps: Stored,
    blocks: Stored,
    peaks: Stored,
    dtype: DType,
    start: int,
    outputs: int,
) -> list[Buffer]:
    """Return the outputs from the contiguous rows of `blocks`, but where `peaks` drown them."""
    return _launch(pool, (signal, taps, blocks, peaks), dtype, start, outputs, 1)
