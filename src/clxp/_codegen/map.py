"""Planning the launch of an elementwise kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp._codegen import expression as ex, tiling
from clxp._codegen.c_types import tag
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
from clxp._codegen.tiling import Loops, ceil_div
from clxp._codegen.user_ops import has_effects
from clxp._layout import Shape, merge_axes
from clxp._runtime.backend import Backend

_CPU: Final = Template("map", "cpu", ("rows", "tile_height", "tile_width", "tiles_across"))
_GPU: Final = Template(
    "map", "gpu", ("rows", "log_across", "tiles_across"), divisors=("tiles_across",)
)
_TRANSPOSE: Final = Template(
    "transpose",
    "gpu",
    ("tiles", "tiles_across", "mirrored", "skew"),
    divisors=("tiles", "tiles_across"),
)

# The sides of a tile, for operands that disagree on which axis is the fastest.
_CPU_CROSSING: Final = 32, 128
_GPU_SQUARE: Final = 32
# A GPU writes memory in sectors of this many bytes.
_GPU_SECTOR: Final = 32
_MOST_SKEW: Final = 8
# The width of a tile whose rows interleave in memory; all of them must stay in the cache.
_CPU_INTERLEAVED: Final = 1024
# Elements per work-item. If all that it moves is narrow, it takes enough to fill one access.
_GPU_LANES: Final = 4
_GPU_ACCESS_BYTES: Final = 16
# Past this cost a kernel is bound by arithmetic, and unrolling only slows the compiler.
_UNROLLED_COST: Final = 200


def _with_crossing_loop_second(loops: Loops) -> Loops | None:
    """If an operand is strided in the innermost loop, put its own fastest loop next to that."""
    for access, stride in enumerate(loops[-1][1]):
        own = [(abs(strides[access]), place) for place, (_, strides) in enumerate(loops[:-1])]
        step, place = min([pair for pair in own if pair[0]], default=(abs(stride), 0))
        if step < abs(stride):
            return [*loops[:place], *loops[place + 1 : -1], loops[place], loops[-1]]
    return None


def _cpu_tile(backend: Backend, rows: int, columns: int, crossing: bool) -> tuple[int, int]:
    if crossing:
        return _CPU_CROSSING
    items = 16 * backend.limits.compute_units
    grain = max(tiling.CPU_GRAIN, ceil_div(rows * columns, items))
    width = tiling.round_up(min(columns, grain), vector_width(backend))
    return max(1, grain // width), width


def _gpu_lanes(expression: ex.Expression, loops: Loops) -> int:
    """Return how many elements each work-item takes."""
    applied = [step.loop for step in expression if isinstance(step, ex.Apply)]
    nests = [step for step in expression if isinstance(step, ex.Nested)]
    cost = sum(loop.cost for loop in applied) * max([nest.terms for nest in nests], default=1)
    # Lanes of a nested reduction gain only by the loads that they share, as distances of pairs do.
    share = all(0 in [loops[-1][1][access] for access, _ in nest.strides] for nest in nests)
    # With several lanes, those past the end of a row compute an element again.
    if any(map(has_effects, applied)) or not share or cost > _UNROLLED_COST:
        return 1
    moved = [
        s.dtype.itemsize for s in expression if isinstance(s, ex.Load | ex.Store | ex.Position)
    ]
    # A scatter of scalars has none of these steps.
    filling = _GPU_ACCESS_BYTES // tiling.power_of_two_above(max(moved, default=_GPU_ACCESS_BYTES))
    return (
        max(filling, _GPU_LANES)
        if len(loops) == 1 and filling * cost <= _UNROLLED_COST
        else _GPU_LANES
    )


def _gpu_items_across(columns: int, lanes: int, group_size: int, rows: int) -> int:
    """Return how many work-items of a group lie along a row, leaving few idle at its end."""
    needed = ceil_div(columns, lanes)
    across = min(group_size, tiling.power_of_two_above(needed))
    while across > 32 and rows > 1 and tiling.round_up(needed, across) > 1.06 * needed:
        across //= 2
    return across


def _gpu_tiles(
    loops: Loops, lanes: int, group_size: int, narrowest: int | None
) -> tuple[int, dict[str, int]]:
    """With `narrowest`, tiles are as tall as they can be with so many work-items across."""
    rows, columns = count(loops[:-1]), loops[-1][0]
    across = _gpu_items_across(columns, lanes, group_size, rows)
    if narrowest is not None and len(loops) > 1:
        across = min(across, max(narrowest, group_size // loops[-2][0]))
        across = tiling.power_of_two_above(across)
    tiles_across = ceil_div(columns, across * lanes)
    settings = {"rows": rows, "log_across": tiling.log2(across), "tiles_across": tiles_across}
    return tiles_across * ceil_div(rows, group_size // across), settings


def _through_local_memory(
    backend: Backend, expression: ex.Expression, loops: Loops, group_size: int
) -> tuple[int, dict[str, int], dict[str, int | str]] | None:
    """Return the groups, settings and macros of a kernel that turns tiles round, if one suits."""
    (height, down), (length, along) = loops[-2:]
    loads = {n: step for n, step in enumerate(expression) if isinstance(step, ex.Load)}
    turned = {n: s for n, s in loads.items() if 0 < abs(down[s.access]) < abs(along[s.access])}
    sector = 1 << tiling.log2(min(ceil_div(_GPU_SECTOR, expression[-1].dtype.itemsize), _MOST_SKEW))
    tile_bytes = (
        _GPU_SQUARE * (_GPU_SQUARE + sector + 1) * sum(s.dtype.itemsize for s in turned.values())
    )
    if not 0 < tile_bytes <= backend.limits.local_bytes // 2:
        return None
    if min(height, length, group_size) < _GPU_SQUARE:
        return None
    straight = {step.buffer for n, step in loads.items() if n not in turned}
    mirrored = height == length and any(step.buffer in straight for step in turned.values())
    skew = sector - 1 if down[-1] % sector else 0
    across = ceil_div(length + skew, _GPU_SQUARE)
    tiles = across * (across if mirrored else ceil_div(height, _GPU_SQUARE))
    fields = " ".join(f"X(v_{tag(step.dtype)}, v{n})" for n, step in turned.items())
    settings = {"tiles": tiles, "tiles_across": across, "mirrored": int(mirrored), "skew": skew}
    macros: dict[str, int | str] = {"SIDE": _GPU_SQUARE, "MOST_SKEW": sector, "CROSSING(X)": fields}
    return tiles * count(loops[:-2]), settings, macros


@replannable
def plan_map(
    backend: Backend,
    expression: ex.Expression,
    shape: Shape,
    strides: Sequence[Sequence[int]],
    codes: Sequence[int],
    generic: bool,
    *,
    as_piece: bool = False,
    small_rank: int = 0,
) -> Launch:
    """Plan `expression` over `shape`, given each access's strides. The last is the result's.

    A `generic` kernel assumes nothing of the layout, and one with a `small_rank` only that it has
    no more loops. Only the plainest form of kernel can run `as_piece` of another.
    """
    order = sorted(range(len(shape)), key=lambda axis: -abs(strides[-1][axis]))
    natural = padded(merge_axes(shape, strides, order), 1, len(strides))
    loops = tiling.with_long_inner_loop(natural) if backend.style == "cpu" else natural
    interleaved = loops is not natural
    crossing = None if interleaved else _with_crossing_loop_second(loops)
    rank = small_rank or tiling.compiled_rank(loops, generic)
    loops, generic = padded(crossing or loops, rank, len(strides)), generic or small_rank > 0
    rows, columns = count(loops[:-1]), loops[-1][0]
    macros: dict[str, int | str] = {"EACH_AXIS": len(loops) - 1}
    if backend.style == "cpu":
        template, group_size = _CPU, 1
        applied = [step.loop for step in expression if isinstance(step, ex.Apply)]
        is_pure = not any(loop.op.writes or has_effects(loop) for loop in applied)
        # One row has one end, which does not pay for the slower loop.
        macros["OVERLAP"] = int(is_pure and len(loops) > 1)
        macros |= {"COMPACT": 1} if small_rank else {}
        height, width = _cpu_tile(backend, rows, columns, crossing is not None)
        if interleaved:
            width = min(width, _CPU_INTERLEAVED)
            height = max(loops[-2][0], tiling.CPU_GRAIN // width)
        groups, settings = tiling.cpu_tiles(rows, columns, height, width)
    else:
        template, group_size = _GPU, tiling.gpu_group_size(backend)
        lanes = 1 if generic else _gpu_lanes(expression, loops)
        lanes = min(lanes, _GPU_LANES) if as_piece else lanes
        macros["GROUP_SIZE"] = group_size
        turns = crossing and lanes > 1 and not as_piece and not ex.has_nested(expression)
        tiled = turns and _through_local_memory(backend, expression, loops, group_size)
        if tiled:
            template, (groups, settings, more) = _TRANSPOSE, tiled
            macros |= more
        else:
            narrowest = _GPU_SQUARE // lanes if crossing else None
            if any(isinstance(s, ex.Apply) and s.loop.op.reads_around for s in expression):
                narrowest = _GPU_SQUARE
            groups, settings = _gpu_tiles(loops, lanes, group_size, narrowest)
            macros |= {"LANES": lanes, "PACK": max(lanes, _GPU_LANES)}
    spec = Spec(
        template,
        expression,
        len(loops),
        tuple([tiling.stride_class(stride, generic) for stride in loops[-1][1]]),
        needs_wide_index(backend, loops),
        tuple(macros.items()),
    )
    return launch_of(backend, spec, loops, codes, [(groups, settings)], group_size)
