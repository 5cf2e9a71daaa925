"""Rank filters over long runs along one axis, in a time that does not grow with their length.

This is a query of a wavelet matrix. For each bit from the top, the keys are parted by that bit
with their order kept. The keys of a run that share its result's bits so far then stay neighbours.
"""

from __future__ import annotations

from typing import Final

from clxp import _dtypes
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast, constant, counting, positions, uninitialised
from clxp._core.storage import store
from clxp._elementwise.selection import where
from clxp._indexing.gather_scatter import gather, scatter, start_of
from clxp._layout import dense
from clxp._manipulation.views import moveaxis, reshape
from clxp._statistics.cumulative import cumulative_sum
from clxp.ndimage._loops import distance_dtype

# A bit takes about as long as this many taps do in a search by halves, which has a few rounds.
_TAPS_PER_BIT: Final = 6
_LEAST_TAPS: Final = 128


def is_long(keys: Array, taps: int) -> bool:
    return taps > max(_LEAST_TAPS, _TAPS_PER_BIT * 8 * keys.itemsize)


def ranks_in_runs(keys: Array, axis: int, taps: int, rank: int) -> Array:
    """Return the integer of a rank in each run of `taps` neighbours that lies within the axis."""
    lines, pool, index = moveaxis(keys, axis, -1), pool_of(keys), distance_dtype(keys)
    shape, unsigned = (*lines.shape[:-1], lines.shape[-1] - taps + 1), f"u{keys.itemsize}"
    least, dtype = _dtypes.bounds(keys.dtype)[0], _dtypes.canonical(unsigned)
    row = cast(reshape(lines, (-1,)) - least, dtype)
    low = cast(positions(dense(lines.shape).strides, dense(shape), pool), index)
    high, left = low + taps, constant(rank, index, dense(shape), pool)
    found, place = constant(0, dtype, dense(shape), pool), cast(counting(row.size, pool), index)
    for bit in [1 << k for k in reversed(range(8 * keys.itemsize))]:
        is_zero = row & bit == 0
        zeros = cumulative_sum(is_zero, dtype=index, include_initial=True)
        before, within = (gather(start_of(zeros, shape), end) for end in (low, high))
        total, is_one = zeros[-1], left >= within - before
        found, left = (
            where(is_one, found | bit, found),
            where(is_one, left - (within - before), left),
        )
        low, high = (
            where(is_one, total + low - before, before),
            where(is_one, total + high - within, within),
        )
        store(found._storage)
        if bit > 1:
            parted, earlier = uninitialised(dtype, dense(row.shape), pool), zeros[:-1]
            scatter(
                start_of(parted, row.shape), where(is_zero, earlier, total + place - earlier), row
            )
            row = parted
    return moveaxis(cast(found, keys.dtype) + least, -1, axis)
