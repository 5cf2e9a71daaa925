"""Householder QR of narrow matrices, as a tree: tiles of rows, then tiles of their triangles.

Stacks here have three dimensions, are not empty, and have no fewer rows than columns.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from clxp._codegen.routine import BuiltRoutine, Routine
from clxp._codegen.tiling import ceil_div, gpu_group_size
from clxp._dtypes import DType
from clxp._layout import dense
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer
from clxp.linalg._triangular_kernels import placed

#: The fields that the macro STRIDED reads.
STRIDED: Final = ("offset", "matrix_stride", "row_stride", "column_stride")

_FILES: Final = ("_codegen/scalar.cl", "linalg/orthogonal.cl", "linalg/qr.cl")
_FIELDS: Final = (*STRIDED, "rows", "columns", "tiles", "jobs", "width", "chunks")
_BY_ITEM: Final = Routine((*_FILES, "linalg/qr_item.cl"), _FIELDS)
_BY_GROUP: Final = Routine((*_FILES, "linalg/qr_group.cl"), _FIELDS)

# A full tile has at least this many rows per column, so that each level of the tree is smaller.
_LEAST_ASPECT: Final = 4
_TINY_ELEMENTS, _TINY_ROWS, _TINY_COLUMNS = 36, 12, 6
_SMALL_GROUP_SIZE, _SMALL_RUN = 64, 8
_GPU_WIDEST, _GPU_SLICES, _GPU_RUN, _GPU_RUN_BYTES = 32, 32, 32, 256
# A CPU's tile fits its first cache if it can, and else its second.
_CPU_FAST_BYTES, _CPU_MOST_BYTES = 24 << 10, 256 << 10
_CPU_LANES, _CPU_TALLEST, _CPU_ASPECT = 16, 1024, 12


class _Tiling(NamedTuple):
    """A way to factor tiles of up to `height` rows."""

    routine: Routine
    macros: dict[str, int]
    height: int


class _Level(NamedTuple):
    kernels: BuiltRoutine
    group_size: int
    jobs_per_group: int
    reflectors: Buffer | None
    rows: int
    tiles: int


def _cpu_capacity(backend: Backend, dtype: DType) -> int:
    return min(_CPU_MOST_BYTES, backend.limits.local_bytes) // dtype.itemsize


def _gpu_run(dtype: DType) -> int:
    return min(_GPU_RUN, _GPU_RUN_BYTES // dtype.itemsize)


def widest(backend: Backend, dtype: DType) -> int:
    """Return the most columns that a tree can have."""
    if backend.style == "cpu":
        width = int((_cpu_capacity(backend, dtype) / _LEAST_ASPECT) ** 0.5)
        return width - width % _CPU_LANES or _CPU_LANES // 2
    width = _GPU_WIDEST
    # A panel's square top must fit in local memory too.
    while (
        gpu_group_size(backend) // width * _gpu_run(dtype) < _LEAST_ASPECT * width
        or width * (width + 3) * dtype.itemsize > backend.limits.local_bytes
    ):
        width //= 2
    return width


def _tiling(backend: Backend, dtype: DType, rows: int, columns: int) -> _Tiling:
    """Choose the kernels for matrices of this shape."""
    small_group = min(_SMALL_GROUP_SIZE, gpu_group_size(backend))
    if rows <= _TINY_ROWS and rows * columns <= _TINY_ELEMENTS:
        macros = {"CAPACITY": _TINY_ELEMENTS, "TALLEST": _TINY_ROWS, "WIDEST": _TINY_COLUMNS}
        return _Tiling(_BY_ITEM, macros | {"GROUP_SIZE": small_group, "LANES": 1}, rows)
    macros = {"WIDEST": widest(backend, dtype)}
    if backend.style == "cpu":
        capacity = _cpu_capacity(backend, dtype)
        height = max(_CPU_FAST_BYTES // dtype.itemsize // columns, _CPU_ASPECT * columns)
        height = min(height, capacity // columns, _CPU_TALLEST)
        macros |= {"CAPACITY": capacity, "TALLEST": _CPU_TALLEST, "LANES": _CPU_LANES}
        return _Tiling(_BY_ITEM, macros | {"GROUP_SIZE": 1}, height - height % _CPU_LANES)
    group_size, run = small_group, _SMALL_RUN
    if rows > min(group_size // columns, _GPU_SLICES) * run:
        group_size, run = gpu_group_size(backend), _gpu_run(dtype)
    macros |= {"GROUP_SIZE": group_size, "RUN": run, "SLICES": _GPU_SLICES}
    return _Tiling(_BY_GROUP, macros, min(group_size // columns, _GPU_SLICES) * run)


def is_one_tile(backend: Backend, dtype: DType, rows: int, columns: int) -> bool:
    """Tell whether a tree has one level only, and so can give more columns of Q than R has."""
    return rows <= _tiling(backend, dtype, rows, columns).height


class Tree:
    """The Q of a stack, as reflectors. Making it writes R to `triangles`, in C order.

    `reflectors` has room for the stack. Without it, there is only R.
    """

    def __init__(
        self,
        backend: Backend,
        dtype: DType,
        a: Matrices,
        triangles: Buffer,
        reflectors: Buffer | None,
    ) -> None:
        count, rows, columns = a.layout.shape
        self._backend, self._dtype, self._count, self._columns = backend, dtype, count, columns
        self._levels: list[_Level] = []
        # All levels share one program.
        routine, macros, height = _tiling(backend, dtype, rows, columns)
        kernels, group_size = routine.built_for(backend, dtype, **macros), macros["GROUP_SIZE"]
        jobs_per_group = group_size if routine is _BY_ITEM else 1
        while True:
            tiles = ceil_div(rows, height)
            level = _Level(kernels, group_size, jobs_per_group, reflectors, rows, tiles)
            self._levels.append(level)
            rows = tiles * columns
            target = triangles if tiles == 1 else self._allocate(rows)
            buffers = [a.buffer, reflectors, target]
            self._launch("qr_factor", level, buffers, 1, **placed(STRIDED, a))
            if tiles == 1:
                return
            a = Matrices(target, dense((count, rows, columns)))
            reflectors = None if reflectors is None else self._allocate(rows)

    def expand(self, cores: Buffer | None, out: Buffer, width: int) -> None:
        """Write `width` columns of Q @ [[C, 0], [0, I]] in C order. Without `cores`, C is I.

        This spends the tree. With as many columns as R has, `out` may be its `reflectors`.
        """
        for level in reversed(self._levels):
            target = out if level is self._levels[0] else level.reflectors
            buffers = [level.reflectors, cores, target]
            self._launch("qr_expand", level, buffers, ceil_div(width, self._columns), width=width)
            cores = target

    def _allocate(self, rows: int) -> Buffer:
        size = self._count * rows * self._columns
        return self._backend.pools["device"].allocate(size * self._dtype.itemsize)

    def _launch(
        self, name: str, level: _Level, buffers: list[Buffer | None], chunks: int, **fields: int
    ) -> None:
        jobs = self._count * level.tiles * chunks
        fields |= {"rows": level.rows, "columns": self._columns, "tiles": level.tiles}
        groups = ceil_div(jobs, level.jobs_per_group)
        level.kernels.launch(
            name, groups, level.group_size, buffers, **fields, jobs=jobs, chunks=chunks
        )
