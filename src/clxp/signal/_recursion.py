"""Running a cascade of recursive sections along an axis."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.operands import cast
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.calls import launched
from clxp._core.replay import replayed
from clxp._dtypes import DType
from clxp._layout import dense
from clxp._manipulation.views import transpose
from clxp.signal._operands import as_lines, contiguous, from_lines, placed
from clxp.signal._recursion_kernels import doublings_of, plan_from_rest, plan_recursion
from clxp.signal._transitions import transitions

#: What the kernels keep in registers: the order of one section, or this many of order two.
MOST_ORDER: Final = 32
MOST_SECTIONS: Final = 8


@lru_cache(maxsize=128)
def _table(
    coefficients: bytes, dtype: DType, count: int, doublings: tuple[int, ...]
) -> tuple[NDArray[Any], int]:
    """Return what the kernels read of a filter, and the length of a chunk, or 0 for whole lines."""
    sections = np.frombuffer(coefficients, dtype).reshape(count, -1)
    reals = sections.view(_dtypes.real_of(dtype)).ravel()
    matrices = transitions(sections, doublings) if doublings else None
    if matrices is None:
        return reals, 0
    return np.concatenate([reals, matrices.ravel()]), 1 << doublings[0]


def _launched(x: Array, table: Array, *others: Any) -> list[Array]:
    *initial, axis, dtype, sections, order, chunk, gives_states = others
    axes = tuple(x._layout.order())
    # The kernels widen float32 as they read it, since SciPy designs its filters in float64.
    is_read = (x.dtype, dtype) == (_dtypes.float32, _dtypes.float64)
    lines = as_lines(x if is_read else cast(x, dtype), axis, axes)
    # States have the other axes in the order of the lines, then the section and the delay.
    state_axes = (*[1 + own for own in axes if own != axis], 0, 1 + axis)
    states = [contiguous(transpose(own, state_axes)) for own in initial]
    wanted = [(dtype, dense(own.shape)) for own in (lines, *states[:gives_states])]
    options = (lines.dtype, dtype), sections, order, chunk or lines.shape[1], gives_states
    plan = plan_recursion if states else plan_from_rest
    out, *ends = launched("recursion", plan, (lines, table, *states), wanted, *options)
    back = tuple([state_axes.index(own) for own in range(x.ndim + 1)])
    return [from_lines(out, x.shape, axis, axes), *[transpose(own, back) for own in ends]]


def filtered(
    sections: NDArray[Any], x: Array, axis: int, initial: Array | None, gives_states: bool
) -> list[Array]:
    """Return `x`, which is not empty, filtered along `axis`, and perhaps the last states.

    `sections` has the result's dtype, and rows as in `recursion.cl`. States have that dtype too, an
    axis of sections, and then the shape of `x` with the order along `axis`.
    """
    length, (count, width), dtype = x.shape[axis], sections.shape, sections.dtype
    doublings = doublings_of(pool_of(x).backend, x.size // length, length)
    table, chunk = _table(sections.tobytes(), dtype, count, doublings)
    arrays = x, placed(table, table.dtype, x), *(() if initial is None else (initial,))
    return replayed(_launched, arrays, axis, dtype, count, width // 2, chunk, gives_states)
