"""Launches of the two polynomial operations that go one coefficient at a time."""

from __future__ import annotations

from typing import Final

from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored
from clxp._codegen.routine import Routine
from clxp._dtypes import DType
from clxp._numerics.spans import group_size
from clxp._runtime.backend import Pool
from clxp._runtime.memory import Buffer

_RECURRENCES: Final = Routine(
    ("_codegen/scalar.cl", "_numerics/spans.cl", "_numerics/recurrences.cl"),
    ("size", "steps", "a_offset", "a_row", "a_step", "b_offset", "b_step", "scale_offset"),
)


def _placed(name: str, x: Stored) -> dict[str, int]:
    return {f"{name}_offset": x.layout.offset, f"{name}_step": x.layout.strides[-1]}


@refitted
def plan_from_roots(pool: Pool, roots: Stored, dtype: DType) -> list[Buffer]:
    """Return the coefficients of the monic polynomial that has these roots."""
    size, width = roots.layout.size, group_size(pool.backend)
    spare, out = (pool.allocate((size + 1) * dtype.itemsize) for _ in range(2))
    kernels = _RECURRENCES.built_for(pool.backend, dtype, GROUP_SIZE=width)
    buffers = [roots.buffer, spare, out]
    kernels.launch("from_roots", 1, width, buffers, size=size, **_placed("a", roots))
    return [out]


@refitted
def plan_division(pool: Pool, u: Stored, v: Stored, scale: Stored, dtype: DType) -> list[Buffer]:
    """Return the quotient times `v[0]`, followed by the remainder. `scale` is `1 / v[0]`.

    Each row of a matrix `u` is divided.
    """
    size, width = u.layout.shape[-1], group_size(pool.backend)
    out = pool.allocate(u.layout.size * dtype.itemsize)
    fields = _placed("a", u) | _placed("b", v) | {"scale_offset": scale.layout.offset}
    fields |= {"size": size, "steps": size - v.layout.size + 1, "a_row": u.layout.strides[0]}
    kernels = _RECURRENCES.built_for(pool.backend, dtype, GROUP_SIZE=width)
    buffers = [u.buffer, v.buffer, scale.buffer, out]
    kernels.launch("long_division", u.layout.size // size, width, buffers, **fields)
    return [out]
