"""The int64 indices behind permutations and choices."""

from __future__ import annotations

from math import inf, prod
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._conversion.nested import check_nesting
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._elementwise.rounding import ceil
from clxp._elementwise.transcendental import log
from clxp._indexing.take import take_in_bounds
from clxp._layout import Shape
from clxp._manipulation.views import reshape
from clxp._runtime.backend import Pool
from clxp._searching import searchsorted
from clxp._sets import unique_all
from clxp._sorting.sorts import argsort, sort
from clxp._statistics import reductions
from clxp._statistics.cumulative import cumulative_sum
from clxp.random._draws import Draw
from clxp.random._parameters import ArrayLike, anywhere

Probabilities: TypeAlias = Array | NDArray[np.float64]

# Integer weights add up exactly, in whatever order a device takes them.
_CERTAIN: Final = 2.0**62
# Up to this share of a population, a sample without replacement does not sort all of it.
_SPARSE: Final = 8


def permutation(draw: Draw, length: int) -> Array:
    """Return the numbers below `length`, in the order of their 64-bit words."""
    return argsort(draw.words((length,), _dtypes.uint64))


def probabilities(p: ArrayLike, population: int, pool: Pool) -> Probabilities:
    """Check `p`, and return it in the widest real dtype of the host or device that holds it."""
    check_nesting(p)
    given: Any = on_device(p, pool) if isinstance(p, Array) else np.asarray(p)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"choice: p must be real numbers, got {given.dtype}")
    if given.shape != (population,):
        raise ValueError(f"choice: p must have shape {(population,)}, got {given.shape}")
    precision = given.dtype if given.dtype.kind == "f" else _dtypes.float64
    if isinstance(given, Array):
        values: Any = cast(given, _dtypes.narrow(_dtypes.float64, pool.has_float64))
    else:
        values = given.astype(np.float64)
    if not population or not float(values.min()) >= 0:
        raise ValueError("choice: p must have entries, and none that is negative or NaN")
    with np.errstate(over="ignore"):
        total = float(values.sum())
    if abs(total - 1) > float(np.finfo(precision).eps) ** 0.5:
        raise ValueError(f"choice: p must sum to 1, but sums to {total}")
    checked: Probabilities = values
    return checked


def weights_of(p: Probabilities, pool: Pool) -> Array:
    """Return probabilities as int64 weights. Only a zero becomes zero."""
    if isinstance(p, Array):
        return cast(ceil(p * _CERTAIN), _dtypes.int64)
    return on_device(np.ceil(p * _CERTAIN).astype(np.int64), pool)


def logarithms_of(p: Probabilities, pool: Pool) -> Array:
    """Return the logarithms, which keep the ratios of probabilities too small for weights."""
    with np.errstate(divide="ignore"):
        return log(p) if isinstance(p, Array) else on_device(np.log(p), pool)


def require_enough(count: int, population: int, logs: Array | None) -> None:
    """Check that `count` different members can be chosen."""
    if count > population:
        raise ValueError(f"choice cannot take {count} of {population} without replacement")
    if logs is not None and anywhere(reductions.count_nonzero(logs > -inf) < count):
        raise ValueError(f"choice cannot take {count} without replacement: too many of p are zero")


def with_replacement(draw: Draw, shape: Shape, population: int, weights: Array | None) -> Array:
    """Return independent choices."""
    if weights is None:
        return cast(draw.bounded(shape, _dtypes.uint64, max(population - 1, 0)), _dtypes.int64)
    ends = cumulative_sum(weights)
    tickets = draw.bounded(shape, _dtypes.uint64, ends[-1] - 1)
    return searchsorted(ends, cast(tickets, _dtypes.int64), side="right")


def _first_distinct(draw: Draw, count: int, population: int) -> Array:
    # A longer run of candidates begins with the shorter one, so its length changes nothing.
    length = count + count // _SPARSE
    while True:
        candidates = with_replacement(draw, (length,), population, None)
        firsts = unique_all(candidates).indices
        if firsts.size >= count:
            return take_in_bounds(candidates, sort(firsts)[:count], 0)
        length *= 2


def without_replacement(draw: Draw, shape: Shape, population: int, logs: Array | None) -> Array:
    """Return different choices, each made among those that the earlier ones leave."""
    count = prod(shape)
    if logs is not None:
        # Members arrive after exponential times at the rates of their probabilities, or never.
        chosen = argsort(log(draw.reals("exponential", (population,), logs.dtype)) - logs)
    elif count * _SPARSE <= population:
        chosen = _first_distinct(draw, count, population)
    else:
        chosen = permutation(draw, population)
    return reshape(chosen[:count], shape, copy=True)
