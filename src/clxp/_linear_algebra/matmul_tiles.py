"""Choosing the tile that a group of a GPU's matrix product computes."""

from __future__ import annotations

from typing import Final, NamedTuple

from clxp._codegen import tiling
from clxp._codegen.tiling import ceil_div, log2, power_of_two_above
from clxp._dtypes import DType
from clxp._layout import Layout
from clxp._runtime.backend import Backend

#: The most bytes that one instruction copies, to a multiple of which both sides must be aligned.
RUN_BYTES: Final = 16

# The bytes of sums that a work-item keeps in registers, and the most along one side.
_SUM_BYTES: Final = 256
_MOST_PER_SIDE: Final = 8
# The elements of each operand that a work-item fetches at once, and the depth of such a slab.
_SHARE: Final = 4
_MOST_SLAB: Final = 16
# From this depth a product with few tiles can fill the device by sharing its depth out.
_DEEP: Final = 4096

# On tensor cores: the least side of a tile, and its greatest rows and columns.
_LEAST_TENSOR_SIDE: Final = 32
_TENSOR_TILE: Final = (128, 64)
_TENSOR_LOCAL_BYTES: Final = 1 << 15
# The depth of a slab in bytes, and the most slabs that are on their way at once.
_TENSOR_SLAB_BYTES: Final = 64
_MOST_STAGES: Final = 4
_WARP_SUMS: Final = 32 * 64


class Product(NamedTuple):
    rows: int
    columns: int
    depth: int
    products: int


class TileShape(NamedTuple):
    rows: int
    columns: int
    slab: int
    group_size: int
    macros: dict[str, int]


def _fitted(length: int, least: int, most: int) -> int:
    """Return the side of the tiles along `length`: the greatest that leaves little idle."""
    side = max(least, min(power_of_two_above(length), most))
    return side // 2 if side > 4 * least and tiling.round_up(length, side) > 1.3 * length else side


def _halved(height: int, width: int) -> tuple[int, int]:
    return (height // 2, width) if height > width else (height, width // 2)


def _spread(
    backend: Backend, size: Product, height: int, width: int, least: int
) -> tuple[int, int]:
    """Shrink a tile until every compute unit has one."""
    while size.depth < _DEEP and max(height, width) > least:
        tiles = size.products * ceil_div(size.rows, height) * ceil_div(size.columns, width)
        if tiles >= backend.limits.compute_units:
            break
        height, width = _halved(height, width)
    return height, width


def tile_shape(backend: Backend, dtype: DType, size: Product) -> TileShape:
    """Return a tile for `matmul_slabs.cl`."""

    def fits(height: int, width: int, slab: int) -> bool:
        return 2 * slab * (height + width + 8) * dtype.itemsize < backend.limits.local_bytes

    side = 1 << log2(tiling.gpu_group_size(backend)) // 2
    # The least tile is a square of this side, and its slabs are as deep.
    while side > 1 and not fits(side, side, side):
        side //= 2
    sum_bytes = _SUM_BYTES // 4 if backend.quirks.has_few_registers else _SUM_BYTES
    most = side * min(_MOST_PER_SIDE, side, 1 << log2(sum_bytes // dtype.itemsize) // 2)
    height, width = _fitted(size.rows, side, most), _fitted(size.columns, side, most)
    height, width = _spread(backend, size, height, width, 2 * side)
    group_size = side * side

    def shallowest() -> int:
        return max(group_size // min(height, width), 1)

    while not fits(height, width, shallowest()) and max(height, width) > side:
        height, width = _halved(height, width)
    slab = min(_SHARE * group_size // max(height, width), _MOST_SLAB, group_size // 2)
    slab = max(slab, shallowest())
    while slab > shallowest() and not fits(height, width, slab):
        slab //= 2
    # A CPU's compiler takes seconds over a body that is unrolled in full.
    macros = {"SIDE": side, "UNROLL": 1 if backend.is_cpu else slab}
    return TileShape(height, width, slab, group_size, macros)


def suits_tensor_cores(backend: Backend, dtype: DType, size: Product) -> bool:
    return (
        backend.has_float64_mma
        and dtype.kind == "f"
        and 2 * min(size.rows, size.columns) > _LEAST_TENSOR_SIDE
        and tiling.gpu_group_size(backend) >= max(_TENSOR_TILE)
        and backend.limits.local_bytes >= _TENSOR_LOCAL_BYTES
    )


def _copying(
    name: str, dtype: DType, layout: Layout, k_axis: int, line_axis: int
) -> dict[str, int]:
    """Return the direction in which an operand is copied, and the elements that go together."""
    shape, strides, offset = layout
    along_k = abs(strides[k_axis]) < abs(strides[line_axis])
    near, far = (k_axis, line_axis) if along_k else (line_axis, k_axis)
    run, starts = RUN_BYTES // dtype.itemsize, (offset, shape[near], strides[far], *strides[:-2])
    whole = strides[near] == 1 and not any(start % run for start in starts)
    return {f"{name}_ALONG_K": int(along_k), f"{name}_RUN": run if whole else 1}


def tensor_tile_shape(
    backend: Backend, dtype: DType, size: Product, a: Layout, b: Layout
) -> TileShape:
    """Return a tile for `matmul_tensor.cl`."""
    least, (most_rows, most_columns) = _LEAST_TENSOR_SIDE, _TENSOR_TILE
    height, width = _fitted(size.rows, least, most_rows), _fitted(size.columns, least, most_columns)
    height, width = _spread(backend, size, height, width, least)
    group_size = max(64, 32 * height * width // _WARP_SUMS, height, width)
    stages = backend.limits.local_bytes // (_TENSOR_SLAB_BYTES * (height + width))
    macros = {"STAGES": min(stages, _MOST_STAGES)}
    macros |= _copying("A", dtype, a, -1, -2) | _copying("B", dtype, b, -2, -1)
    return TileShape(height, width, _TENSOR_SLAB_BYTES // dtype.itemsize, group_size, macros)
