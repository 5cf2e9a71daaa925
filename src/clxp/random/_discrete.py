"""The distributions of whole numbers."""

from __future__ import annotations

from math import log, sqrt
from typing import Any, Final

from clxp import _dtypes
from clxp._core.array import Array
from clxp._core.results import cast, uninitialised
from clxp._dtypes import DTypeLike
from clxp._elementwise import public as ew
from clxp._layout import dense
from clxp.random import _parameters
from clxp.random._bit_generators import drawn
from clxp.random._checks import PROBABILITY, TRUE, Checks, Domain
from clxp.random._draws import word_dtype
from clxp.random._parameters import IntegerLike, RealLike, Size, placed, shape_of
from clxp.random._selection import between
from clxp.random._source import Count, Relation, Source

_INT64_MAX: Final = (1 << 63) - 1
# Ten standard deviations below the end of int64.
_MOST_RATE: Final = _INT64_MAX - 10 * sqrt(_INT64_MAX)
#: A hypergeometric draw multiplies two counts in int64.
MOST_IN_URN: Final = 10**9 - 1

COUNT: Final = Domain("must be from 0 to 2**63 - 1", 0, _INT64_MAX)
_RATE: Final = Domain(f"must be from 0 to {_MOST_RATE:.4g}", 0, _MOST_RATE)
_IN_URN: Final = Domain("must be from 0 to less than 10**9", 0, MOST_IN_URN)
_POSSIBLE: Final = Domain("must be more than 0 and at most 1", 0, 1, but=0)
_UNCERTAIN: Final = Domain("must be from 0 to less than 1", 0, 1, but=1)
_ABOVE_ZERO: Final = Domain("must be positive", 0, but=0)
_ABOVE_ONE: Final = Domain("must be more than 1", 1, but=1)

_ENOUGH: Final = Relation(
    lambda good, bad, taken: taken <= good + bad,
    TRUE,
    "nsample must not exceed ngood + nbad",
)
_FITS: Final = Relation(
    lambda n, p: (1 - p) * (n + 10 * abs(n) ** 0.5) - _MOST_RATE * p,
    Domain("", high=0, allows_nan=True),
    "n is too large or p too small for the counts to fit int64",
)


def _trials(exponential: Array, rate: Array | float) -> Array:
    """Return the trials up to a success, if k of them fail with probability `exp(-k * rate)`."""
    failures = ew.floor(exponential / rate)
    return ew.where(failures < 2.0**63, cast(failures, _dtypes.int64) + 1, _INT64_MAX)


def _require_order(checks: Checks, first: Any, last: Any, endpoint: bool) -> None:
    message = f"low must {'not exceed' if endpoint else 'be less than'} high"
    if type(first) is int:
        checks.require(last, Domain("", low=first), message)
    elif type(last) is int:
        checks.require(first, Domain("", high=last), message)
    else:
        checks.require(first <= last, TRUE, message)


class Discrete(Source):
    """The methods that draw int64."""

    __slots__ = ()

    def _integers(
        self,
        function: str,
        low: IntegerLike,
        high: IntegerLike | None,
        size: Size,
        dtype: DTypeLike,
        endpoint: bool,
    ) -> Array:
        chosen, pool, checks = _dtypes.canonical(dtype), self._pool_for(low, high), Checks(function)
        if chosen.kind not in "biu":
            raise TypeError(f"{function} draws an integer dtype or bool, not {chosen}")
        if size is not None and 0 in (shape := shape_of(function, size)):
            # As in NumPy, nothing may be drawn from an empty range.
            self._bits._next(shape, pool)
            return uninitialised(chosen, dense(shape), pool)
        if high is None:
            low, high = 0, low
        ends = [
            _parameters.bound(checks, "low", low, 0, chosen, pool),
            _parameters.bound(checks, "high", high, int(not endpoint), chosen, pool),
        ]
        shape = shape_of(function, size, *ends)
        first, last = (placed(x, chosen, pool) for x in ends)
        seen = (first, last) if Array in map(type, ends) else ends
        _require_order(checks, seen[0], seen[1], endpoint)
        checks.finish()
        # The distance between two values of a signed dtype fits only an unsigned one.
        word = word_dtype(chosen)
        modulus = 1 << 8 * word.itemsize
        start, stop = [
            cast(x, word) if isinstance(x, Array) else x % modulus for x in (first, last)
        ]
        distance = stop - start
        if not isinstance(distance, Array):
            distance %= modulus
        values = cast(self._bits._next(shape, pool).bounded(shape, word, distance) + start, chosen)
        if type(first) is type(last) is int and chosen.kind != "b":
            between(values, first, last)
        return drawn(values, size)

    def poisson(self, lam: RealLike = 1.0, size: Size = None) -> Array:
        """Return samples of Poisson's distribution with mean `lam`."""
        draw, (mean,) = self._begin("poisson", size, None, lam=(lam, _RATE))
        return draw.result(draw.sampled("poisson", mean))

    def binomial(self, n: IntegerLike, p: RealLike, size: Size = None) -> Array:
        """Return how many of `n` trials succeed, each with probability `p`."""
        draw, (trials, chance) = self._begin(
            "binomial", size, None, n=(Count(n), COUNT), p=(p, PROBABILITY)
        )
        if draw.dtype == _dtypes.float32 and not isinstance(chance, Array) and chance > 0.5:
            # Rounded first, it would lose a small chance of failure.
            return draw.result(trials - draw.sampled("binomial", trials, 1 - chance))
        return draw.result(draw.sampled("binomial", trials, chance))

    def negative_binomial(self, n: RealLike, p: RealLike, size: Size = None) -> Array:
        """Return how many trials fail before `n` succeed, each with probability `p`."""
        draw, (successes, chance) = self._begin(
            "negative_binomial", size, None, [_FITS], n=(n, _ABOVE_ZERO), p=(p, _POSSIBLE)
        )
        mean = draw.sampled("gamma", successes) * ((1 - chance) / chance)
        return draw.result(draw.sampled("poisson", mean))

    def geometric(self, p: RealLike, size: Size = None) -> Array:
        """Return how many trials it takes for one to succeed, each with probability `p`."""
        draw, (chance,) = self._begin("geometric", size, None, p=(p, _POSSIBLE))
        return draw.result(_trials(draw.standard("exponential"), -ew.log1p(-draw.array(chance))))

    def hypergeometric(
        self, ngood: IntegerLike, nbad: IntegerLike, nsample: IntegerLike, size: Size = None
    ) -> Array:
        """Return how many are good among `nsample` taken, without replacement, of both kinds."""
        draw, counts = self._begin(
            "hypergeometric",
            size,
            None,
            [_ENOUGH],
            ngood=(Count(ngood), _IN_URN),
            nbad=(Count(nbad), _IN_URN),
            nsample=(Count(nsample), COUNT),
        )
        return draw.result(draw.sampled("hypergeometric", *counts))

    def logseries(self, p: RealLike, size: Size = None) -> Array:
        """Return positive integers k with probabilities in proportion to `p**k / k`."""
        draw, (base,) = self._begin("logseries", size, None, p=(p, _UNCERTAIN))
        # It is a geometric count whose chance of success is a uniform power of 1 - p (Kemp, 1981).
        is_large = not isinstance(base, Array) and base > 0.5
        power = draw.standard("uniform") * (
            log(1 - base) if is_large else ew.log1p(-draw.array(base))
        )
        failure = ew.where(power < -1, ew.log1p(-ew.exp(power)), ew.log(abs(ew.expm1(power))))
        return draw.result(_trials(draw.standard("exponential"), abs(failure)))

    def zipf(self, a: RealLike, size: Size = None) -> Array:
        """Return positive integers k, up to the end of int64, in proportion to `k**-a`."""
        draw, (exponent,) = self._begin("zipf", size, None, a=(a, _ABOVE_ONE))
        return draw.result(draw.sampled("zipf", exponent - 1))
