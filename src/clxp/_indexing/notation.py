"""Objects that are indexed in place of being called: `r_`, `c_`, `s_` and `index_exp`."""

from __future__ import annotations

from typing import Any, Final

import numpy as np
from numpy import index_exp, s_

from clxp._core.array import Array
from clxp._dtypes import UnsupportedError
from clxp._manipulation.joining import concat, weakly
from clxp._manipulation.shapes import pool_for
from clxp._manipulation.views import reshape
from clxp._ranges import arange, linspace
from clxp._runtime.backend import Pool

__all__ = ["c_", "index_exp", "r_", "s_"]


def _range(entry: slice, pool: Pool) -> Array:
    start = 0 if entry.start is None else entry.start
    step, device = 1 if entry.step is None else entry.step, pool.backend.device
    if isinstance(step, complex | np.complexfloating):
        return linspace(start, entry.stop, int(abs(complex(step))), device=device)
    return arange(start, entry.stop, step, device=device)


def _settings(text: str) -> list[int]:
    if text in ("r", "c"):
        raise UnsupportedError(f"{text!r} asks for a matrix, which clxp lacks; use '0,2' or c_")
    try:
        return [int(number) for number in text.split(",")[:3]]
    except ValueError:
        raise ValueError(f"a leading string must be like '0' or '0,2,-1', got {text!r}") from None


def _raised(x: Array, ndim: int, place: int) -> Array:
    """Give `x` at least `ndim` axes. Its own start at `place`, or end there if that is negative."""
    if (added := ndim - x.ndim) <= 0:
        return x
    before = place + added + 1 if place < 0 else place
    if not 0 <= before <= added:
        raise ValueError(f"the axes of shape {x.shape} cannot lie at {place} among {ndim}")
    return reshape(x, (1,) * before + x.shape + (1,) * (added - before))


class _Joiner:
    __slots__ = ("_defaults",)

    def __init__(self, axis: int, ndim: int, place: int) -> None:
        self._defaults = axis, ndim, place

    def __getitem__(self, key: Any) -> Array:
        entries = list(key) if isinstance(key, tuple) else [key]
        given = _settings(entries.pop(0)) if entries and isinstance(entries[0], str) else []
        axis, ndim, place = (*given, *self._defaults[len(given) :])
        if any(isinstance(entry, str) for entry in entries):
            raise ValueError("only the first entry may be a string")
        pool = pool_for(*entries)
        pieces = weakly([_range(x, pool) if isinstance(x, slice) else x for x in entries])
        return concat([_raised(x, ndim, place) for x in pieces], axis)


r_: Final = _Joiner(0, 1, -1)
"""`r_[0, x, 1:4, 0:1:5j]` joins numbers, arrays and ranges along the first axis.

A leading string such as `"0,2,-1"` gives that axis, the least number of axes, and the place among
them of a piece's own.
"""

c_: Final = _Joiner(-1, 2, 0)
"""Like `r_`, but joins along the last axis, and a vector counts as a column."""
