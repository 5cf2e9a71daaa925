"""Decide whether a library's result agrees with NumPy's."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchmarks.threads import map_slabs

HostArray: TypeAlias = NDArray[Any]

# The largest error allowed in any element, as a share of the largest expected magnitude, by the
# bits of the inputs' precision. A few math functions, or a sum in blocks of thousands, stay under
# 1e-5 in float32; a running float32 sum of millions of terms does not. float64 gets room for the
# reference's own rounding, and still rejects any step taken in float32.
TOLERANCE = {32: 5e-5, 64: 1e-11}

# float32 rounding can swap two distances within about 1e-6 of each other, which the best two
# are for a few points in a million.
NEAR_TIE_SHARE = 1e-4

# How many standard errors a moment may be from the reference's. Chance alone exceeds this about
# once in 10^8 checks.
STANDARD_ERRORS = 6

_MOMENTS = ("x", "x^2", "x^3", "x^4", "the squared step to the next sample")


class Match(Enum):
    """What it means for a result to agree with the reference."""

    CLOSE = auto()  # within TOLERANCE
    ROUGH = auto()  # within ten times that, where the program itself magnifies rounding
    UP_TO_SIGN = auto()  # close, once each column has the reference's sign
    EXACT = auto()
    NEAR_TIES = auto()  # integers chosen by rounded values: equal, but for NEAR_TIE_SHARE
    SORTS_INPUT = auto()  # any permutation that sorts: NumPy's default argsort is not stable
    MOMENTS = auto()  # another sample of the same distribution, within STANDARD_ERRORS

    @property
    def needs_float64_reference(self) -> bool:
        """NumPy's own float32 column sums and scans drift by more than the tolerance."""
        return self in (Match.CLOSE, Match.ROUGH, Match.UP_TO_SIGN, Match.NEAR_TIES)


def find_mismatch(
    match: Match, result: HostArray, expected: HostArray, inputs: Sequence[HostArray]
) -> str | None:
    """Say how `result` differs from `expected`, or return None if they agree."""
    if result.shape != expected.shape:
        return f"shape {result.shape}, expected {expected.shape}"
    if expected.dtype.kind in "fc":
        dtype = inputs[0].dtype if inputs else expected.dtype
        if result.dtype != dtype:
            return f"dtype {result.dtype}, expected {dtype}"
    elif result.dtype.kind != expected.dtype.kind:  # the width of an index is the library's choice
        return f"dtype {result.dtype}, expected {expected.dtype}"

    if match is Match.MOMENTS:
        return _differing_moment(result, expected)
    if match is Match.UP_TO_SIGN:
        result = np.where(np.sum(result * expected, axis=0) < 0, -result, result)
    if match in (Match.CLOSE, Match.ROUGH, Match.UP_TO_SIGN):
        error, limit = _relative_error(result, expected), TOLERANCE[np.finfo(result.dtype).bits]
        limit *= 10 if match is Match.ROUGH else 1
        return None if error <= limit else f"relative error {error:.1e}, limit {limit:.0e}"
    if match is Match.SORTS_INPUT:
        if not np.array_equal(np.sort(result), np.arange(result.size)):
            return "not a permutation"
        result, expected = inputs[0][result], inputs[0][expected]
    differing = np.count_nonzero(result != expected)
    allowed = NEAR_TIE_SHARE * result.size if match is Match.NEAR_TIES else 0
    return None if differing <= allowed else f"{differing} of {result.size} elements differ"


def _moments(sample: HostArray) -> tuple[HostArray, HostArray]:
    """Return the mean and the variance of each of `_MOMENTS`."""

    def sums(slab: slice) -> list[tuple[float, float]]:
        x = sample[slab].astype(np.float64)
        square = x * x
        terms = [x, square, square * x, square * square, (x - np.roll(x, 1)) ** 2]
        return [(term.sum(), np.einsum("i,i", term, term)) for term in terms]

    means, mean_squares = np.sum(map_slabs(sums, sample.size), axis=0).T / sample.size
    return means, mean_squares - means**2


def _differing_moment(result: HostArray, expected: HostArray) -> str | None:
    (means, _), (wanted, variances) = _moments(result), _moments(expected)
    errors = np.abs(means - wanted) / np.sqrt(2 * variances / expected.size)
    for name, error in zip(_MOMENTS, errors, strict=True):
        if not error <= STANDARD_ERRORS:
            return f"the mean of {name} is off by {error:.1f} standard errors"
    return None


def _relative_error(result: HostArray, expected: HostArray) -> float:
    """Return max|result - expected| / max|expected|, which is NaN if any element is."""
    result, expected = result.ravel(), expected.ravel()

    def largest(slab: slice) -> tuple[float, float]:
        return np.abs(result[slab] - expected[slab]).max(), np.abs(expected[slab]).max()

    error, scale = np.max(map_slabs(largest, result.size), axis=0)
    return float(error / scale)
