"""The int64 indices behind permutations and choices."""

from __future__ import annotations

from math import prod
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._elementwise.public import ceil, log, where
from clxp._indexing.facts import Facts, note
from clxp._indexing.take import take_in_bounds
from clxp._indexing.versions import version_of
from clxp._layout import Shape
from clxp._manipulation.public import concat, reshape
from clxp._runtime.backend import Pool
from clxp._runtime.lock import locked
from clxp._searching import searchsorted
from clxp._sorting.sorts import argsort, sort
from clxp._statistics.cumulative import cumulative_sum
from clxp.random._checks import Checks, Domain
from clxp.random._draws import Draw
from clxp.random._parameters import ArrayLike, numbers

Probabilities: TypeAlias = Array | NDArray[np.float64]

# Integer weights add up exactly, in whatever order a device takes them.
_CERTAIN: Final = 2.0**62
# Up to this share of a population, a sample without replacement does not sort all of it.
_SPARSE: Final = 8


@locked
def between(values: Array, low: int, high: int, *, distinct: bool = False) -> Array:
    """Return new integers, noted to lie from `low` to `high`, so that as indices none is read."""
    if values.size:
        note(version_of(values), Facts(low, high, distinct))
    return values


def permutation(draw: Draw, length: int) -> Array:
    """Return the numbers below `length`, in the order of their 64-bit words."""
    return between(argsort(draw.words((length,), _dtypes.uint64)), 0, length - 1, distinct=True)


def probabilities(p: ArrayLike, population: int, needed: int, pool: Pool) -> Probabilities:
    """Check `p`, of which `needed` must not be zero, and return it in the widest real dtype."""
    given, checks = numbers("choice", "p", p, pool), Checks("choice")
    if given.shape != (population,):
        raise ValueError(f"choice: p must have shape {(population,)}, got {given.shape}")
    slack = float(np.finfo(given.dtype if given.dtype.kind == "f" else np.float64).eps) ** 0.5
    checks.require(given, Domain("", 0), "p must have no entry that is negative or NaN")
    if isinstance(given, Array):
        values: Any = cast(given, _dtypes.narrow(_dtypes.float64, pool.has_float64))
    else:
        values = given.astype(np.float64)
    with np.errstate(over="ignore"):
        total = values.sum()
    checks.require(total, Domain("", 1 - slack, 1 + slack), "p must sum to 1, but sums to {}")
    if needed:
        message = f"cannot take {needed} without replacement: too many of p are zero"
        checks.require((values > 0).sum(), Domain("", needed), message)
    checks.finish()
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


def with_replacement(draw: Draw, shape: Shape, population: int, weights: Array | None) -> Array:
    """Return independent choices."""
    if weights is None:
        return cast(draw.bounded(shape, _dtypes.uint64, max(population - 1, 0)), _dtypes.int64)
    ends = cumulative_sum(weights)
    tickets = draw.bounded(shape, _dtypes.uint64, ends[-1] - 1)
    return searchsorted(ends, cast(tickets, _dtypes.int64), side="right")


def _first_distinct(draw: Draw, count: int, population: int) -> Array:
    # A candidate repeats an earlier one at most one time in eight. By Chernoff's bound, the chance
    # that these are too few is below 1e-34, so their count need not be read.
    length = count + count // 4 + 96
    candidates = with_replacement(draw, (length,), population, None)
    order = argsort(candidates)
    ascending = take_in_bounds(candidates, order, 0)
    later = where(ascending[1:] == ascending[:-1], length - 1, order[1:])
    return take_in_bounds(candidates, sort(concat([order[:1], later]))[:count], 0)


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
