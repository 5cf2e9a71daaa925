"""Connected components of a mask."""

from __future__ import annotations

from collections.abc import Sequence
from operator import add, mul
from typing import Final

import numpy as np

from clxp import _dtypes
from clxp._codegen.group_limits import refitted
from clxp._codegen.routine import Routine
from clxp._core.arguments import pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import assembled, cast, constant, counting
from clxp._core.storage import buffers_of, store
from clxp._dtypes import DType, bool_, int32, int64
from clxp._elementwise.selection import where
from clxp._indexing.gather_scatter import gather, scatter, start_of
from clxp._layout import Layout, Shape, dense
from clxp._manipulation.views import reshape
from clxp._numerics.spans import group_size, launch_over
from clxp._planner.boxes import around, restricted
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer
from clxp._statistics import cumulative
from clxp.ndimage._loops import as_vector

_FOREST: Final = Routine(
    ("_numerics/spans.cl", "ndimage/components.cl"), ("size", "span", "neighbours")
)
_MOST_NARROW: Final = 2**31 - 2


@refitted
def _grow_forest(
    backend: Backend, dtype: DType, size: int, runs: bool, neighbours: int, buffers: list[Buffer]
) -> None:
    kernels = _FOREST.built_for(backend, dtype, GROUP_SIZE=group_size(backend), RUNS=int(runs))
    launch_over(backend, kernels, "join_neighbours", size, buffers, neighbours=neighbours)
    launch_over(backend, kernels, "point_to_roots", size, buffers[::2])


def _with_margins(mask: Array, margins: Sequence[int]) -> Array:
    layout = dense(tuple(map(add, mask.shape, margins)))
    inside = tuple([(0, length) for length in mask.shape])
    parts: list[tuple[Layout, Array | bool]] = [(restricted(layout, inside), mask)]
    parts += [(restricted(layout, box), False) for box in around(inside, layout.shape)]
    return assembled(bool_, layout, pool_of(mask), parts)


class Components:
    """The groups of a mask's true elements that `offsets` link. Those come in opposites."""

    def __init__(self, mask: Array, offsets: Sequence[Shape]) -> None:
        pool, shape = pool_of(mask), mask.shape
        offsets = [own for own in offsets if all(map(int.__lt__, map(abs, own), shape))]
        # With a margin of false elements after each row and plane, a link is one flat distance.
        margins = [
            max([own[k] for own in offsets], default=0) if k else 0 for k in range(mask.ndim)
        ]
        wide = _with_margins(mask, margins)
        store(wide._storage)
        self._inside = Layout(shape, wide._layout.strides)
        distances = {sum(map(mul, own, wide._layout.strides)) for own in offsets}
        runs, distances = 1 in distances, {distance for distance in distances if distance > 1}
        dtype = int32 if wide.size <= _MOST_NARROW else int64
        if dtype == int64 and not pool.backend.limits.has_long_atomics:
            raise _dtypes.UnsupportedError(
                f"{pool.backend.name} lacks the 64-bit atomics that labelling {mask.size:,} "
                "elements needs"
            )
        self._set = reshape(wide, (-1,))
        places = cast(counting(wide.size, pool), dtype)
        # An element that is not set gets a later one as its parent, and so is no root.
        if runs:
            self._parents = cumulative.extremes(where(self._set, 0, places + 1), 0, greatest=True)
        else:
            self._parents = where(self._set, places, places + 1)
        if distances:
            table = as_vector(np.array(sorted(distances)), int64, mask)
            with buffers_of(wide._storage, table._storage, self._parents._storage) as buffers:
                _grow_forest(pool.backend, dtype, wide.size, runs, table.size, buffers)

    def _roots(self) -> tuple[Array, Array]:
        """Return the mask, and the flat place of the root of each element that is set."""
        is_set, shape = view_of(self._set, self._inside), self._inside.shape
        firsts = where(is_set, view_of(self._parents, self._inside), 0)
        return is_set, where(is_set, gather(start_of(self._parents, shape), firsts), 0)

    def numbered(self) -> tuple[Array, Array]:
        """Return labels from 1 on, in the order of each component's first element, and the last."""
        parents = self._parents
        is_root = parents == cast(counting(parents.size, pool_of(parents)), parents.dtype)
        numbers = cumulative.cumulative_sum(is_root, dtype=parents.dtype)
        is_set, roots = self._roots()
        return where(is_set, gather(start_of(numbers, is_set.shape), roots), 0), numbers[-1]

    def touching(self, seeds: Array) -> Array:
        """Return the components that have an element among `seeds`."""
        is_set, roots = self._roots()
        marks = constant(False, bool_, dense(self._parents.shape), pool_of(seeds))
        scatter(start_of(marks, is_set.shape), roots, True, is_set & seeds)
        return is_set & gather(start_of(marks, is_set.shape), self._roots()[1])
