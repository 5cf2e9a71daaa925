"""Factorisations of many tiny matrices, with one work-item for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp._codegen import tiling
from clxp._codegen.group_limits import refitted
from clxp._codegen.routine import Routine
from clxp._dtypes import DType
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer
from clxp.linalg._triangular_kernels import B_FIELDS

_TINY: Final = Routine(
    ("_codegen/scalar.cl", "linalg/elimination.cl", "linalg/factor_tiny.cl"),
    ("offset", "count", "columns", *B_FIELDS),
)

#: The most right-hand sides that one work-item solves for.
MOST_COLUMNS: Final = 8
# Each order takes a program of its own, which a shorter stack does not repay.
_FEWEST_MATRICES: Final = 256
_LARGEST_ORDER: Final = 8
_REGISTER_BYTES: Final = 512
_GROUP_SIZE: Final = 128


def is_tiny(dtype: DType, count: int, order: int) -> bool:
    """Tell whether `count` matrices of this order take these kernels."""
    fits = order <= _LARGEST_ORDER and order * order * dtype.itemsize <= _REGISTER_BYTES
    return fits and count >= _FEWEST_MATRICES


@refitted
def launch_tiny(
    backend: Backend,
    dtype: DType,
    kernel: str,
    a: Matrices,
    buffers: Sequence[Buffer | None],
    **fields: int,
) -> None:
    """Run a kernel of `factor_tiny.cl` on `a`, a stack in C order, and its other buffers."""
    count, order, _ = a.layout.shape
    staged = backend.style == "gpu"
    staged_bytes = (order * order | 1) * dtype.itemsize if staged else 1
    group_size = min(_GROUP_SIZE, tiling.gpu_group_size(backend, staged_bytes))
    macros = {"ORDER": order, "STAGED": int(staged), "GROUP_SIZE": group_size, f"WITH_{kernel}": 1}
    _TINY.built_for(backend, dtype, **macros).launch(
        kernel,
        tiling.ceil_div(count, group_size),
        group_size,
        [a.buffer, *buffers],
        offset=a.layout.offset,
        count=count,
        **fields,
    )
