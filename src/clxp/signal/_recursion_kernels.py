"""Launches of the kernels that run a recursive filter along lines, in chunks."""

from __future__ import annotations

from functools import partial
from typing import Any, Final

from clxp import _dtypes
from clxp._codegen import tiling
from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div, log2, power_of_two_above
from clxp._dtypes import DType
from clxp._numerics.spans import group_size
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.memory import Buffer

_FIELDS: Final = (
    *("lines", "length", "inner", "chunk", "cuts", "whole_groups", "along"),
    *("offset", "outer_step", "step", "inner_step", "table_offset", "starts_offset"),
    "has_starts",
)
_ON_CPU: Final = Routine(("signal/recursion.cl", "signal/recursion_cpu.cl"), _FIELDS)
_ON_GPU: Final = Routine(("signal/recursion.cl", "signal/recursion_gpu.cl"), _FIELDS)
_CARRY: Final = Routine(
    ("_numerics/spans.cl", "signal/carry.cl"),
    ("size", "span", "chunks", "inner", "spreads", "table_offset", "has_above", "above_offset"),
)

#: The tracks that keep a compute unit busy.
_TRACKS_PER_UNIT: Final = {"cpu": 32, "gpu": 256}
# Shorter chunks are not worth the second pass, and the launches that carry the states.
_LEAST_CHUNK: Final = {"cpu": 4096, "gpu": 128}
_LEAST_CHUNKS: Final = 4
_FAN: Final = 8
_LANES: Final = 16
_CPU_STEPS: Final = 64
_GPU_ROW_BYTES: Final = 128
_GPU_GROUP_SIZE: Final = 64
# With fewer neighbouring lines, a GPU reads more of each sector along a line than across them.
_LEAST_ACROSS: Final = 8


def doublings_of(backend: Backend, lines: int, length: int) -> tuple[int, ...]:
    """Return the logarithm of a chunk's length at each level. Uncut lines have no level."""
    tracks = _TRACKS_PER_UNIT[backend.style] * backend.limits.compute_units
    chunk = max(power_of_two_above(ceil_div(lines * length, tracks)), _LEAST_CHUNK[backend.style])
    if length < _LEAST_CHUNKS * chunk:
        return ()
    return tuple(range(log2(chunk), log2(length - 1) + 1, log2(_FAN)))


def _carry(
    pool: Pool,
    table: Stored,
    ends: Buffer,
    initial: Stored | None,
    shape: tuple[int, int, int],
    dtype: DType,
    sections: int,
    order: int,
) -> None:
    """Replace `ends`, for an array of chunks of `shape`, by the states in which those start."""
    (outer, chunks, inner), real = shape, _dtypes.real_of(dtype)
    parts, width = dtype.itemsize // real.itemsize, min(group_size(pool.backend), _GPU_GROUP_SIZE)
    states = sections * order * parts
    macros = {"STATES": states, "PER_SECTION": order * parts, "PARTS": parts, "FAN": _FAN}
    kernels = _CARRY.built_for(pool.backend, real, GROUP_SIZE=width, **macros)

    def level(own: Buffer, chunks: int, place: int) -> None:
        groups = ceil_div(chunks, _FAN)
        size = outer * groups * inner
        launch = partial(kernels.launch, "carry", ceil_div(size, width), width)
        fields = {"size": size, "span": width, "chunks": chunks, "inner": inner}
        fields["table_offset"] = table.layout.offset + place
        above = None
        if groups > 1:
            above = pool.allocate(size * states * real.itemsize)
            launch([table.buffer, own, above], **fields)
            level(above, groups, place + 2 * states**2)
        elif initial is not None:
            above, fields["above_offset"] = initial.buffer, initial.layout.offset
        # No null pointer, for the reason given at FIRST_STATE.
        fields["has_above"] = int(above is not None)
        launch([table.buffer, own, own if above is None else above], spreads=1, **fields)

    level(ends, chunks, sections * (2 * order + 1) * parts)


def plan_from_rest(pool: Pool, x: Stored, table: Stored, *options: Any) -> list[Buffer]:
    """Like `plan_recursion`, without first and last states."""
    return plan_recursion(pool, x, table, None, *options)


@refitted
def plan_recursion(
    pool: Pool,
    x: Stored,
    table: Stored,
    initial: Stored | None,
    dtypes: tuple[DType, DType],
    sections: int,
    order: int,
    chunk: int,
    gives_states: bool,
) -> list[Buffer]:
    """Return the filtered lines, and perhaps their last states. `recursion.cl` has the layouts.

    `dtypes` are those of `x` and of the result. `table` has the coefficients, and then the matrix
    of each level of chunks.
    """
    (source, dtype), backend = dtypes, pool.backend
    (outer, length, inner), (outer_step, step, inner_step), offset = x.layout
    if backend.style == "cpu":
        routine, width, tracks, macros = _ON_CPU, 1, _LANES, {"WIDTH": _LANES, "STEPS": _CPU_STEPS}
    else:
        local_bytes = _GPU_ROW_BYTES + dtype.itemsize + 16
        width = tracks = min(tiling.gpu_group_size(backend, local_bytes), _GPU_GROUP_SIZE)
        routine, macros = _ON_GPU, {"GROUP_SIZE": width, "STEPS": _GPU_ROW_BYTES // dtype.itemsize}
    macros |= {"TRACKS": tracks, "SECTIONS": sections, "ORDER": order}
    kernels = routine.built_for(backend, dtype, WIDENS=int(source != dtype), **macros)

    lines, cuts = outer * inner, (length - 1) // chunk
    line_bytes, whole_groups = sections * order * dtype.itemsize, ceil_div(lines * cuts, tracks)
    fields = {"lines": lines, "length": length, "inner": inner, "chunk": chunk, "cuts": cuts}
    fields |= {"offset": offset, "outer_step": outer_step, "step": step, "inner_step": inner_step}
    fields |= {"whole_groups": whole_groups, "along": int(inner < _LEAST_ACROSS)}
    fields["table_offset"] = table.layout.offset
    starts = None
    if cuts:
        starts = pool.allocate(lines * (cuts + 1) * line_bytes)
        buffers = [x.buffer, table.buffer, table.buffer, None, starts]
        kernels.launch("recursion", whole_groups, width, buffers, **fields)
        _carry(pool, table, starts, initial, (outer, cuts + 1, inner), dtype, sections, order)
    elif initial is not None:
        starts, fields["starts_offset"] = initial.buffer, initial.layout.offset
    out = pool.allocate(x.layout.size * dtype.itemsize)
    ends = pool.allocate(lines * line_bytes) if gives_states else None
    groups = whole_groups + ceil_div(lines, tracks)
    buffers = [x.buffer, table.buffer, table.buffer if starts is None else starts, out, ends]
    kernels.launch("recursion", groups, width, buffers, has_starts=starts is not None, **fields)
    return [out] if ends is None else [out, ends]
