"""Planning the launch of a reduction.

The order in which terms are combined must not depend on what is fused into the kernel. So all
that fixes it (direction, chunks, lanes) is chosen from the `Fold` and from two counts, results
and terms per result, and never from the loops or strides of the accesses.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import Final

from clxp._codegen import expression as ex, tiling
from clxp._codegen.operations import Fold
from clxp._codegen.program import (
    Launch,
    Spec,
    Template,
    count,
    launch_of,
    needs_wide_index,
    padded,
    replannable,
    vector_width,
)
from clxp._codegen.tiling import Loops, ceil_div, log2, power_of_two_above, round_up
from clxp._dtypes import FLOATING, DType
from clxp._layout import Shape, merge_axes
from clxp._runtime.backend import Backend

_SPLITTING: Final = ("second_pass", "terms", "chunks")
_CPU: Final = Template(
    "reduce",
    "cpu",
    (*_SPLITTING, "chunk", "rows", "tile_height", "tile_width", "tiles_across", "tiles"),
    scratch=True,
    folding=("_codegen/fold_cpu.cl",),
)
_GPU: Final = Template(
    "reduce",
    "gpu",
    (*_SPLITTING, "results", "lanes", "lane_shift", "tiles"),
    scratch=True,
    folding=("_codegen/fold_gpu.cl",),
    divisors=("tiles",),
)
_CPU_ROWS: Final = Template(
    "rows",
    "cpu",
    ("terms", "at_once", "rows", "tile_height", "tile_width", "tiles_across"),
    folding=("_codegen/fold_cpu.cl", "_codegen/pass_cpu.cl"),
)
_GPU_ROWS: Final = Template(
    "rows",
    "gpu",
    ("terms", "results", "lanes", "tiles"),
    folding=("_codegen/fold_gpu.cl", "_codegen/pass_gpu.cl"),
)

_CPU_TILE_WIDTH: Final = 1024
# Terms per chunk when a few results interleave in memory, and each walks the chunk in turn.
_CPU_CACHED_TERMS: Final = 1 << 13
_GPU_GROUPS_PER_UNIT: Final = 16
# A work-item should fold at least this many terms before it meets the others of its group.
_GPU_TERMS_PER_ITEM: Final = 8
# If most of the device would idle, the time is that of one work-item's loads, so it takes fewer.
_GPU_TERMS_WHEN_IDLE: Final = 4
# Along a row it takes this many, once there are lanes enough to read whole lines of the cache.
_GPU_TERMS_ALONG_ROWS: Final = 16
_GPU_COALESCING_LANES: Final = 8
# More lanes than this meet through barriers, so each takes twice the terms if those are narrow.
_GPU_WARP: Final = 32
# The most results that a group folds side by side when they are neighbours in memory.
_GPU_COLUMNS: Final = 64
_GPU_UNROLL: Final = 8
# Terms per block, within which floats are added without compensation.
_GPU_BLOCK: Final = 32
_CPU_BLOCK: Final = 16

# The bytes of rows that a compute unit's cache keeps from one pass to the next.
_CPU_CACHED_BYTES: Final = 1 << 17
_GPU_CACHED_BYTES: Final = 3 << 16
# With fewer groups on a unit, memory would idle; with fewer lanes, stores would be scattered.
_GPU_FEWEST_GROUPS: Final = 4
_GPU_FEWEST_WRITING_LANES: Final = 4

# From this many terms in all, a kernel is worth compiling for the length of its rows.
_GPU_LARGE: Final = 1 << 24
# The bytes of registers that a work-item may fill with its terms, from one pass to the next.
_GPU_HELD_BYTES: Final = 256
# It then reads fewer terms ahead, since those take registers too.
_GPU_HELD_BATCH: Final = 4
# The most that a term may cost if a whole block of them is unrolled.
_GPU_LIGHT_COST: Final = 4
# The most terms that one work-item folds in place of all their lanes.
_GPU_NESTED_TERMS: Final = 64

_Passes = list[tuple[int, dict[str, int]]]
_Macros = dict[str, int | str]


class UnsuitedError(Exception):
    """Reductions cannot share a kernel: their order would change, or it would be slow."""


def state_bytes(fold: Fold) -> int:
    """Return an upper bound on the size of one lane of the reduction's state."""
    return fold.op.fields * max(fold.dtype.itemsize, fold.output.itemsize)


def _joint_state_bytes(folds: Sequence[Fold]) -> int:
    """Likewise for several side by side, with room for the gaps that align them."""
    return state_bytes(folds[0]) if len(folds) == 1 else 8 * _state_words(folds)


def _state_words(folds: Sequence[Fold]) -> int:
    return sum(ceil_div(state_bytes(fold), 8) for fold in folds)


def cpu_along_rows(fold: Fold, results: int, terms: int) -> bool:
    """Lay vectors along memory, unless that direction is too short to fill them."""
    if fold.along_rows:
        return terms >= tiling.SHORT_LOOP or results < tiling.SHORT_LOOP
    return results < tiling.SHORT_LOOP <= terms


def _cpu_passes(
    backend: Backend, fold: Fold, kept: Loops, terms: int, along_rows: bool
) -> tuple[_Passes, int]:
    lanes, results = vector_width(backend), count(kept)
    items = min(8 * backend.limits.compute_units, ceil_div(results * terms, tiling.CPU_GRAIN))
    chunks = ceil_div(items, ceil_div(results, lanes if along_rows else _CPU_TILE_WIDTH))
    chunk = round_up(ceil_div(terms, chunks), 256)
    if along_rows and not fold.along_rows and results > 1:
        chunk = min(chunk, _CPU_CACHED_TERMS)
    chunks = ceil_div(terms, chunk)

    rows, columns = count(kept[:-1]), kept[-1][0]
    per_item = ceil_div(results, 2 * items) if along_rows or chunks == 1 else _CPU_TILE_WIDTH
    per_item = max(per_item, min(results, tiling.CPU_GRAIN // chunk))
    width = round_up(min(columns, per_item if along_rows else columns, _CPU_TILE_WIDTH), lanes)
    height = max(1, per_item // min(columns, width))
    tiles, settings = tiling.cpu_tiles(rows, columns, height, width)
    settings |= {"second_pass": 0, "terms": terms, "chunk": chunk, "chunks": chunks, "tiles": tiles}
    if chunks == 1:
        return [(tiles, settings)], 0
    states = chunks * rows * round_up(columns, lanes)
    return [(tiles * chunks, settings), (tiles, settings | {"second_pass": 1})], states


def _gpu_busy_lanes(terms: int) -> int:
    return power_of_two_above(ceil_div(terms, _GPU_TERMS_PER_ITEM))


def _gpu_lanes_along_row(
    backend: Backend, results: int, terms: int, dtype: DType, group_size: int
) -> int:
    eager = min(power_of_two_above(ceil_div(terms, _GPU_TERMS_WHEN_IDLE)), group_size)
    if results * eager <= backend.limits.compute_units * group_size:
        return eager
    thrifty = power_of_two_above(ceil_div(terms, _GPU_TERMS_ALONG_ROWS))
    if thrifty > _GPU_WARP and dtype.itemsize <= 4:
        thrifty //= 2
    return min(_gpu_busy_lanes(terms), max(thrifty, _GPU_COALESCING_LANES), group_size)


def nested_lanes(backend: Backend, fold: Fold, results: int, terms: int) -> int:
    """Return the lanes that a reduction has alone, or zero if it is not to be nested."""
    if backend.style != "gpu" or not fold.along_rows or results * terms < _GPU_LARGE:
        return 0
    group_size = tiling.gpu_group_size(backend, state_bytes(fold))
    lanes = _gpu_lanes_along_row(backend, results, terms, fold.dtype, group_size)
    return lanes if terms <= min(_GPU_NESTED_TERMS, _GPU_BLOCK * lanes) else 0


def _gpu_passes(
    backend: Backend, fold: Fold, results: int, terms: int, group_size: int
) -> tuple[_Passes, int]:
    """A group folds `group_size // lanes` results at once, with `lanes` work-items each."""
    groups = _GPU_GROUPS_PER_UNIT * backend.limits.compute_units

    def arrange(lanes: int, along_rows: bool) -> dict[str, int]:
        slots = group_size // lanes
        shift = 0 if along_rows else log2(slots)
        return {"lanes": lanes, "lane_shift": shift, "tiles": ceil_div(results, slots)}

    if fold.along_rows:
        lanes = _gpu_lanes_along_row(backend, results, terms, fold.dtype, group_size)
    else:
        side_by_side = min(power_of_two_above(results), _GPU_COLUMNS, group_size)
        lanes = min(_gpu_busy_lanes(terms), group_size // side_by_side)
    first = arrange(lanes, fold.along_rows)
    tiles = first["tiles"]
    # A few groups more than the device runs at once would run alone.
    most = groups // tiles if groups > 4 * tiles else ceil_div(groups, tiles)
    blocks = ceil_div(terms, _GPU_BLOCK * lanes)
    chunks = ceil_div(blocks, ceil_div(blocks, most))
    common = {"second_pass": 0, "terms": terms, "chunks": chunks, "results": results}
    if chunks == 1:
        return [(tiles, common | first)], 0
    # The second pass has too little work to fill the device, so its time is that of one lane.
    lanes = min(power_of_two_above(ceil_div(chunks, 2)), group_size)
    second = arrange(lanes, along_rows=True) | {"second_pass": 1}
    return [(tiles * chunks, common | first), (second["tiles"], common | second)], chunks * results


def _is_large(settings: dict[str, int]) -> bool:
    return settings["terms"] * settings["results"] >= _GPU_LARGE


def _gpu_unroll(expression: ex.Expression, reduced: Loops, settings: dict[str, int]) -> int:
    """Return how many terms a work-item loads at once.

    Narrow ones must be many to keep memory busy. That also pays where a group reads one span.
    """
    if ex.is_generic(expression) or ex.has_nested(expression):
        return 1
    if ex.has_passes(expression):
        return _GPU_UNROLL
    steps = list(takewhile(lambda step: not isinstance(step, ex.Reduce), expression))
    moved = [s.dtype.itemsize for s in steps if isinstance(s, ex.Load | ex.Window | ex.Store)]
    if len(reduced) > 1:
        # The places of many terms would fill the registers, and the loads would wait in line.
        return 2 if len(moved) > 1 else _GPU_UNROLL
    cost = sum(step.loop.cost for step in steps if isinstance(step, ex.Apply))
    is_light = cost <= _GPU_LIGHT_COST and sum(moved) <= (4 if settings["tiles"] == 1 else 2)
    return _GPU_BLOCK if is_light and _is_large(settings) else _GPU_UNROLL


def _held_terms(expression: ex.Expression, settings: dict[str, int]) -> int:
    """Return how many terms each work-item keeps in registers, or zero to read them anew."""
    steps = round_up(ceil_div(settings["terms"], settings["lanes"]), _GPU_UNROLL)
    term_bytes = max(
        sum(max(expression[number].dtype.itemsize, 4) for number in values)
        for values in ex.between_passes(expression)
    )
    return steps if _is_large(settings) and steps * max(term_bytes, 4) <= _GPU_HELD_BYTES else 0


def _as_rows(
    backend: Backend, expression: ex.Expression, folds: Sequence[Fold], passes: _Passes
) -> tuple[_Passes, _Macros]:
    """Turn the launch of a reduction into that of a kernel with several passes over each row."""
    if len(passes) > 1 or not folds[0].along_rows:
        raise UnsuitedError
    ((groups, settings),) = passes
    row_bytes = settings["terms"] * max(fold.dtype.itemsize for fold in folds)
    if backend.style == "cpu":
        at_once = min(max(_CPU_CACHED_BYTES // row_bytes, 1), vector_width(backend))
        return [(groups, settings | {"at_once": at_once})], {}
    units, lanes = backend.limits.compute_units, settings["lanes"]
    if ex.ends_per_term(expression) and lanes < _GPU_FEWEST_WRITING_LANES and groups > units:
        raise UnsuitedError
    if held := _held_terms(expression, settings):
        return passes, {"HELD": held, "ROW_LANES": lanes, "BATCH": _GPU_HELD_BATCH}
    fitting = _GPU_CACHED_BYTES // (row_bytes * ceil_div(settings["results"], groups))
    if fitting < _GPU_GROUPS_PER_UNIT // 2:
        groups = min(groups, units * max(fitting, _GPU_FEWEST_GROUPS))
    return [(groups, settings)], {"HELD": 0, "ROW_LANES": "args->lanes", "BATCH": _GPU_UNROLL}


def kept_loops(
    backend: Backend, shape: Shape, strides: Sequence[Sequence[int]], axes: int, generic: bool
) -> Loops:
    """Return the loops over the first `axes` axes, which are not folded, in the result's order."""
    order = sorted(range(axes), key=lambda axis: -abs(strides[-1][axis]))
    kept = merge_axes(shape, strides, order)
    if backend.style == "cpu":
        kept = tiling.with_long_inner_loop(kept)
    return padded(kept, tiling.compiled_rank(kept, generic), len(strides))


@replannable
def plan_reduction(
    backend: Backend,
    expression: ex.Expression,
    folds: Sequence[Fold],
    shape: Shape,
    strides: Sequence[Sequence[int]],
    codes: Sequence[int],
) -> Launch:
    """Plan `expression` over `shape`, whose last axes each of `folds` reduces.

    `strides` has each access's strides over all of `shape`. The last access is the result's.
    """
    fold, generic, has_passes = folds[0], ex.is_generic(expression), ex.has_passes(expression)
    lane_bytes = 8 * _state_words(folds) if has_passes else _joint_state_bytes(folds)
    boundary, accesses = len(shape) - fold.axes, len(strides)
    kept = kept_loops(backend, shape, strides, boundary, generic)
    reduced = merge_axes(shape, strides, range(boundary, len(shape)))
    reduced = padded(reduced, tiling.compiled_rank(reduced, generic), accesses)
    results, terms = count(kept), count(reduced)

    loops = kept + reduced
    macros: _Macros
    if backend.style == "cpu":
        template, group_size = _CPU_ROWS if has_passes else _CPU, 1
        along_rows = cpu_along_rows(fold, results, terms)
        passes, states = _cpu_passes(backend, fold, kept, terms, along_rows)
        each_axis = len(loops) - 1 if along_rows else len(kept) - 1
        macros = {"ALONG_ROWS": int(along_rows), "TILE_WIDTH": _CPU_TILE_WIDTH, "BLOCK": _CPU_BLOCK}
    else:
        template = _GPU_ROWS if has_passes else _GPU
        group_size = tiling.gpu_group_size(backend, lane_bytes)
        # Integers may be combined in any order.
        first, *others = [f for f in folds if f.dtype.kind in FLOATING] or [fold]
        passes, states = _gpu_passes(backend, first, results, terms, group_size)
        if any(tiling.gpu_group_size(backend, state_bytes(f)) != group_size for f in folds) or any(
            _gpu_passes(backend, f, results, terms, group_size)[0] != passes for f in others
        ):
            raise UnsuitedError
        each_axis = len(loops) - 1
        macros = {
            "GROUP_SIZE": group_size,
            "BLOCK": _GPU_BLOCK,
            "UNROLL": _gpu_unroll(expression, reduced, passes[0][1]),
            "STATE_WORDS": _state_words(folds),
        }
    macros |= {"KEPT": len(kept), "EACH_AXIS": each_axis, "THEN_AXIS": len(kept) - 1}

    per_term = ex.accesses_per_term(expression)
    if has_passes:
        passes, more = _as_rows(backend, expression, folds, passes)
        macros |= more
    classes = [
        tiling.stride_class(loops[each_axis][1][access], generic)
        if access in per_term
        else tiling.stride_class(kept[-1][1][access], generic or backend.style == "gpu")
        for access in range(accesses)
    ]
    wide = needs_wide_index(backend, kept, reduced)
    spec = Spec(template, expression, len(loops), tuple(classes), wide, tuple(macros.items()))
    scratch_bytes = states * lane_bytes
    return launch_of(backend, spec, loops, codes, passes, group_size, scratch_bytes)
