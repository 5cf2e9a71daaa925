"""Arithmetic on loops that maps and reductions share."""

from __future__ import annotations

from typing import Final, TypeAlias

from clxp._codegen.body import ANY_STRIDE
from clxp._codegen.group_limits import limits_of
from clxp._layout import MAX_DIMENSIONS
from clxp._runtime.backend import Backend

#: The loops of a kernel, outermost first: a length, and each access's stride.
Loops: TypeAlias = list[tuple[int, tuple[int, ...]]]

#: A loop shorter than this leaves most lanes of a CPU vector idle.
SHORT_LOOP: Final = 8
#: The fewest elements that are worth a work-item of their own on a CPU.
CPU_GRAIN: Final = 1 << 15

_GPU_GROUP_SIZE: Final = 256
_GENERIC_RANK: Final = 5


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, multiple: int) -> int:
    return ceil_div(a, multiple) * multiple


def power_of_two_above(n: int) -> int:
    """Return the least power of two that is not below `n`."""
    return 1 << (n - 1).bit_length()


def log2(n: int) -> int:
    return n.bit_length() - 1


def gpu_group_size(backend: Backend, local_bytes_per_item: int = 1) -> int:
    limits = limits_of(backend)
    return 1 << log2(
        min(_GPU_GROUP_SIZE, limits.group_size, limits.local_bytes // local_bytes_per_item)
    )


def compiled_rank(loops: Loops, generic: bool) -> int:
    """Return the number of loops to compile for. Generic kernels come in two ranks only."""
    if not generic:
        return max(len(loops), 1)
    return _GENERIC_RANK if len(loops) <= _GENERIC_RANK else MAX_DIMENSIONS


def stride_class(stride: int, generic: bool) -> int:
    return stride if stride in (0, 1) and not generic else ANY_STRIDE


def with_long_inner_loop(loops: Loops) -> Loops:
    """Move a long loop inside a short innermost one, so that CPU vectors are full."""
    if loops and loops[-1][0] < SHORT_LOOP:
        for position in reversed(range(len(loops))):
            if loops[position][0] >= SHORT_LOOP:
                return [*loops[:position], *loops[position + 1 :], loops[position]]
    return loops


def cpu_tiles(rows: int, columns: int, height: int, width: int) -> tuple[int, dict[str, int]]:
    """Return the number of work-items, and the settings, that cover a grid with tiles."""
    across = ceil_div(columns, width)
    settings = {"rows": rows, "tile_height": height, "tile_width": width, "tiles_across": across}
    return across * ceil_div(rows, height), settings
