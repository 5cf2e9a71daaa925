"""Planning the launch of a scan. As for a reduction, the order of its terms follows from counts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp._codegen import expression as ex, tiling
from clxp._codegen.forward_progress import can_chain
from clxp._codegen.operations import Fold
from clxp._codegen.program import (
    Launch,
    Spec,
    Template,
    count,
    launch_of,
    needs_wide_index,
    replannable,
    vector_width,
)
from clxp._codegen.reduce import cpu_along_rows, kept_loops, state_bytes
from clxp._codegen.tiling import Loops, ceil_div, log2, power_of_two_above, round_up
from clxp._layout import Shape
from clxp._runtime.backend import Backend

_SPLITTING: Final = ("totals_only", "chunk", "chunks", "tiles")
_CPU: Final = Template(
    "scan", "cpu", (*_SPLITTING, "rows", "tile_height", "tile_width", "tiles_across"), scratch=True
)
_GPU: Final = Template("scan", "gpu", (*_SPLITTING, "results", "lanes", "lane_shift"), scratch=True)

_CPU_TILE_WIDTH: Final = 1024
_GPU_GROUPS_PER_UNIT: Final = 32
# The consecutive terms that a work-item takes at once.
_GPU_ITEM_BYTES: Final = 64
_GPU_MOST_TERMS_PER_ITEM: Final = 16
# Rows of no more terms than this get a kernel that takes no more.
_GPU_FEW_TERMS: Final = 4
_GPU_COLUMNS: Final = 32
_GPU_UNROLL: Final = 16
# The chunks of a chained scan that add up each other's totals. Each such link waits for the last.
_GPU_LINK: Final = 1024
# A chained group waits once, so it takes more terms for that wait.
_GPU_CHAINED_FACTOR: Final = 2


def _cpu_settings(
    backend: Backend, fold: Fold, kept: Loops, terms: int, along_rows: bool
) -> dict[str, int]:
    units, rows, columns = backend.limits.compute_units, count(kept[:-1]), kept[-1][0]
    items = min(8 * units, ceil_div(rows * columns * terms, tiling.CPU_GRAIN))
    per_item = ceil_div(rows * columns, items)
    if along_rows:
        # Results that interleave in memory stay together, or threads would share cache lines.
        per_item = per_item if fold.along_rows else rows * columns
        width = min(columns, per_item)
    else:
        width = round_up(min(columns, _CPU_TILE_WIDTH), vector_width(backend))
    tiles, settings = tiling.cpu_tiles(rows, columns, max(1, per_item // width), width)
    # The chunks fix the order of the terms, so they must not depend on how the loops merge.
    side_by_side = 1 if along_rows and fold.along_rows else _CPU_TILE_WIDTH
    independent = ceil_div(rows * columns, side_by_side)
    chunks = 1 if independent >= units else ceil_div(items, independent)
    return settings | {"tiles": tiles, "chunk": round_up(ceil_div(terms, chunks), 256)}


def _local_bytes_per_item(fold: Fold, per_item: int) -> int:
    return (per_item + 1) * fold.dtype.itemsize + state_bytes(fold)


def _gpu_settings(
    backend: Backend, fold: Fold, results: int, terms: int
) -> tuple[dict[str, int], dict[str, int]]:
    """Return the settings and macros. A group scans several rows, with `lanes` work-items each."""
    per_item = min(_GPU_ITEM_BYTES // fold.dtype.itemsize, _GPU_MOST_TERMS_PER_ITEM)
    group_size = tiling.gpu_group_size(backend, _local_bytes_per_item(fold, per_item))
    side_by_side = 1 if fold.along_rows else min(power_of_two_above(results), _GPU_COLUMNS)
    lanes = min(power_of_two_above(ceil_div(terms, per_item)), ceil_div(group_size, side_by_side))
    tiles = ceil_div(results, group_size // lanes)
    # Chunks cost a second reading of the terms or a wait, so they are for rows too few to fill the
    # device.
    groups = _GPU_GROUPS_PER_UNIT * backend.limits.compute_units
    chunks = 1 if 4 * tiles >= groups else groups // tiles
    chunk = round_up(ceil_div(terms, chunks), lanes * per_item)
    # A scan so short that each chunk is one step gains little from a chain.
    chained = can_chain(backend) and lanes == group_size and lanes * per_item < chunk < terms
    if chained:
        longer = _GPU_CHAINED_FACTOR * per_item
        if group_size * _local_bytes_per_item(fold, longer) < backend.limits.local_bytes:
            per_item = longer
        chunk = lanes * per_item
    shift = 0 if fold.along_rows else log2(group_size // lanes)
    return (
        {"results": results, "lanes": lanes, "lane_shift": shift, "tiles": tiles, "chunk": chunk},
        {"GROUP_SIZE": group_size, "ITEMS": per_item, "CHAINED": int(chained), "LINK": _GPU_LINK},
    )


@replannable
def plan_scan(
    backend: Backend,
    expression: ex.Expression,
    fold: Fold,
    shape: Shape,
    strides: Sequence[Sequence[int]],
    codes: Sequence[int],
) -> Launch:
    """Plan `expression` over `shape`, along whose last axis it scans."""
    generic, terms = ex.is_generic(expression), shape[-1]
    kept = kept_loops(backend, shape, strides, len(shape) - 1, generic)
    loops = [*kept, (terms, tuple([access[-1] for access in strides]))]
    results, axis = count(kept), len(kept)

    if backend.style == "cpu":
        template, group_size = _CPU, 1
        along_rows = cpu_along_rows(fold, results, terms)
        settings = _cpu_settings(backend, fold, kept, terms, along_rows)
        axis -= not along_rows
        macros = {"ALONG_ROWS": int(along_rows), "TILE_WIDTH": _CPU_TILE_WIDTH}
    else:
        settings, macros = _gpu_settings(backend, fold, results, terms)
        template, group_size, unroll = _GPU, macros["GROUP_SIZE"], 1 if generic else _GPU_UNROLL
        if terms <= _GPU_FEW_TERMS and not generic:
            macros["ITEMS"] = _GPU_FEW_TERMS
        macros |= {"UNROLL": unroll, "BATCH": min(unroll, macros["ITEMS"])}
    macros |= {"KEPT": len(kept), "EACH_AXIS": axis, "THEN_AXIS": axis}

    tiles, chunks = settings["tiles"], ceil_div(terms, settings["chunk"])
    settings |= {"chunks": chunks, "totals_only": 0}
    passes, scratch_bytes = [(tiles * chunks, settings)], 0
    if macros.get("CHAINED"):
        posts = results * chunks + 1
        passes.insert(0, (ceil_div(posts, group_size), settings | {"totals_only": 1}))
        scratch_bytes = posts * 2 * round_up(state_bytes(fold), 4)
    elif chunks > 1:
        passes.insert(0, (tiles * (chunks - 1), settings | {"totals_only": 1}))
        scratch_bytes = results * chunks * vector_width(backend) * state_bytes(fold)
    classes = tuple([tiling.stride_class(stride, generic) for stride in loops[axis][1]])
    wide = needs_wide_index(backend, loops)
    spec = Spec(template, expression, len(loops), classes, wide, tuple(macros.items()))
    return launch_of(backend, spec, loops, codes, passes, group_size, scratch_bytes)
