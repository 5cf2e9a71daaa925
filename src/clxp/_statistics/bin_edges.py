"""Bins of equal width. The device gives a few statistics, and the edges follow on the host."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Final, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray_in
from clxp._conversion.operands import cast, on_host, widened
from clxp._core.arguments import check_fits, pool_of
from clxp._core.array import Array
from clxp._layout import as_index, check_shape, dense
from clxp._manipulation.differences import diff
from clxp._searching import searchsorted
from clxp._sorting.sorts import sort
from clxp._statistics import reductions
from clxp._statistics.counting import extremes, totals_by_bin
from clxp._statistics.quantiles import quantile

_LEAST_STONE_CANDIDATES: Final = 100


def _distance(low: Any, high: Any) -> Any:
    """Return `high - low`, in the operands' precision, and without wrapping integers."""
    if np.result_type(low, high).kind in _dtypes.INTEGRAL:
        return np.uint64(int(high) - int(low))
    return np.subtract(high, low)


def _checked_limits(low: Any, high: Any, origin: str) -> tuple[Any, Any]:
    if low > high:
        raise ValueError(f"histogram: the range must ascend, got [{low}, {high}]")
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError(f"histogram: the {origin} range of [{low}, {high}] is not finite")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def limits_of(arrays: Sequence[Array], ranges: Sequence[Any]) -> list[tuple[Any, Any]]:
    """Return the outer edges for arrays of one dtype: each one's range, or else its extremes."""
    unknown = [x for x, given in zip(arrays, ranges, strict=True) if given is None and x.size]
    found, limits = iter(extremes(*unknown) if unknown else ()), []
    for x, given in zip(arrays, ranges, strict=True):
        if given is None:
            low, high = (next(found), next(found)) if x.size else (0, 1)
        else:
            low, high = (on_host(end)[()] if isinstance(end, Array) else end for end in given)
        limits.append(_checked_limits(low, high, "autodetected" if given is None else "supplied"))
    return limits


def number_of_bins(x: Array, bins: Any) -> int:
    """Return `bins` as a positive integer, if that many edges fit on the device of `x`."""
    count = as_index(bins, "a number of bins")
    if count < 1:
        raise ValueError(f"histogram: a number of bins must be positive, got {count}")
    check_fits(dense(check_shape((count + 1,))), x.dtype, pool_of(x))
    return count


def _edges(x: Array, bins: int, limits: tuple[Any, Any]) -> NDArray[Any]:
    # NumPy sees no data here. Its rounding of the edges decides the bin of a value next to one.
    return np.histogram_bin_edges(np.empty(0, x.dtype), number_of_bins(x, bins), limits)


class _Sample:
    """Values within `limits`, at least one. Each estimator gives a bin width, or zero."""

    def __init__(self, x: Array, limits: tuple[Any, Any]) -> None:
        self.x, self.limits, self.size = x, limits, x.size
        self.spread = _distance(*extremes(x))

    def sqrt(self) -> Any:
        return self.spread / np.sqrt(self.size)

    def sturges(self) -> Any:
        return self.spread / (np.log2(self.size) + 1)

    def rice(self) -> Any:
        return self.spread / (2 * self.size ** (1 / 3))

    def scott(self) -> Any:
        deviation = on_host(reductions.std(self.x))[()]
        return (24 * math.sqrt(math.pi) / self.size) ** (1 / 3) * deviation

    def fd(self) -> Any:
        lower, upper = on_host(quantile(self.x, [0.25, 0.75]))
        return 2 * (upper - lower) * self.size ** (-1 / 3)

    def auto(self) -> Any:
        return min(max(self.fd(), self.sqrt() / 2), self.sturges())

    def doane(self) -> Any:
        x, n = widened(self.x), self.size
        if n <= 2 or not self.spread:
            return 0
        scores = (x - reductions.mean(x)) / reductions.std(x)
        skewness = float(reductions.mean(scores * scores * scores))
        if not math.isfinite(skewness):
            return 0
        error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
        return self.spread / (1 + np.log2(n) + np.log2(1 + abs(skewness) / error))

    def stone(self) -> Any:
        """Return the width with the least cross-validated error. One sort serves all candidates."""
        x, n = self.x, self.size
        if not self.spread:
            return 0
        candidates = np.arange(1, max(_LEAST_STONE_CANDIDATES, math.isqrt(n)) + 1)
        edges = np.concatenate([_edges(x, bins, self.limits) for bins in candidates.tolist()])
        owners = np.repeat(candidates - 1, candidates + 1)
        # A last edge closes its bin, and the step from it to the next candidate is no bin.
        last = np.cumsum(candidates + 1) - 1
        edges[last], owners[last] = math.inf, -1
        counts = cast(diff(searchsorted(sort(x), asarray_in(pool_of(x), edges))), _dtypes.float64)
        squares = on_host(
            totals_by_bin(asarray_in(pool_of(x), owners[:-1]), counts**2, len(candidates))
        )
        errors = (2 - (n + 1) * (squares / float(n) ** 2)) * candidates
        return self.spread / int(candidates[np.argmin(errors)])


_ESTIMATORS: Final[dict[str, Callable[[_Sample], Any]]] = {
    name: getattr(_Sample, name)
    for name in ("auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges")
}


def _estimated_bins(x: Array, estimator: str, limits: tuple[Any, Any]) -> int:
    width = _ESTIMATORS[estimator](_Sample(x, limits)) if x.size else 0
    if not width:
        return 1
    if x.dtype.kind in _dtypes.INTEGRAL:
        width = max(width, 1)
    return math.ceil(float(_distance(*limits) / width))


def equal_edges(
    x: Array, bins: SupportsIndex | str, given: Sequence[Any] | None, weighted: bool
) -> NDArray[Any]:
    """Return the edges of a number of bins, or of as many as an estimator finds for a vector."""
    if not isinstance(bins, str):
        return _edges(x, number_of_bins(x, bins), limits_of([x], [given])[0])
    if bins not in _ESTIMATORS:
        raise ValueError(f"{bins!r} is not a valid estimator; use one of {', '.join(_ESTIMATORS)}")
    if weighted:
        raise TypeError(f"histogram: the estimator {bins!r} takes no weights")
    low, high = limits = limits_of([x], [given])[0]
    within = x if given is None else x[(x >= low) & (x <= high)]
    return _edges(x, _estimated_bins(within, bins, limits), limits)
