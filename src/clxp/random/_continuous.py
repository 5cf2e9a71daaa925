"""The distributions of real numbers."""

from __future__ import annotations

from functools import cache
from math import pi
from typing import Final

import numpy as np

from clxp._core.array import Array
from clxp._core.results import assign, cast
from clxp._dtypes import DType, DTypeLike
from clxp._elementwise import public as ew
from clxp.random import _parameters
from clxp.random._bit_generators import drawn
from clxp.random._checks import ANY, NOT_NEGATIVE, POSITIVE, TRUE, Domain
from clxp.random._draws import Distribution
from clxp.random._parameters import RealLike, Size
from clxp.random._source import Relation, Source, Variates

_TRIANGLE: Final = (
    Relation(lambda left, mode, _: mode - left, NOT_NEGATIVE, "left must not exceed mode"),
    Relation(lambda _, mode, right: right - mode, NOT_NEGATIVE, "mode must not exceed right"),
    Relation(lambda left, _, right: left != right, TRUE, "left must differ from right"),
)
# Past this, a noncentral chi-square needs a larger Poisson count than int64 holds.
_MOST_MIXED: Final = 1e18


@cache
def _finite_width(dtype: DType) -> Relation:
    most, message = float(np.finfo(dtype).max), f"high - low is not finite in {dtype}"
    return Relation(lambda low, high: high - low, Domain("", -most, most), message, OverflowError)


def _noncentral_chisquare(draw: Variates, df: Array | float, nonc: Array | float) -> Array:
    terms = cast(draw.sampled("poisson", nonc / 2), draw.dtype)
    mixture = 2 * draw.sampled("gamma", terms + df / 2)
    if not isinstance(nonc, Array) and nonc <= _MOST_MIXED:
        return mixture
    nonc = draw.array(nonc)
    limit = nonc + df + draw.standard("normal") * ew.sqrt(2 * df + 4 * nonc)
    return ew.where(nonc <= _MOST_MIXED, mixture, limit)


class Continuous(Source):
    """The methods that draw float32 or float64, by default the widest that the device has."""

    __slots__ = ()

    def _standard(
        self,
        function: str,
        distribution: Distribution,
        size: Size,
        dtype: DTypeLike | None,
        out: Array | None,
    ) -> Array:
        pool = self._pool_for(out)
        shape, chosen = _parameters.shape_and_dtype(function, size, dtype, out, pool)
        values = self._bits._next(shape, pool).reals(distribution, shape, chosen)
        if out is None:
            return drawn(values, size)
        assign(out, values)
        return out

    def _uniform(
        self, low: RealLike, high: RealLike, size: Size, dtype: DTypeLike | None, *more: Relation
    ) -> Array:
        chosen = _parameters.real_dtype("uniform", dtype, self._pool_for(low, high))
        draw, (a, b) = self._begin(
            "uniform",
            size,
            chosen,
            (_finite_width(chosen), *more),
            low=(low, ANY),
            high=(high, ANY),
        )
        return draw.result(draw.standard("uniform") * (b - a) + a)

    def random(
        self, size: Size = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Return samples of the uniform distribution on [0, 1)."""
        return self._standard("random", "uniform", size, dtype, out)

    def standard_normal(
        self, size: Size = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Return samples of the normal distribution with mean 0 and standard deviation 1."""
        return self._standard("standard_normal", "normal", size, dtype, out)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: Array | None = None,
    ) -> Array:
        """Return samples of the exponential distribution with mean 1. Both methods invert."""
        if method not in ("zig", "inv"):
            raise ValueError(f"method must be 'zig' or 'inv', got {method!r}")
        return self._standard("standard_exponential", "exponential", size, dtype, out)

    def standard_gamma(
        self,
        shape: RealLike,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Return samples of the gamma distribution with scale 1."""
        if out is not None:
            pool = self._pool_for(shape)
            size, dtype = _parameters.shape_and_dtype("standard_gamma", size, dtype, out, pool)
        draw, (k,) = self._begin("standard_gamma", size, dtype, shape=(shape, NOT_NEGATIVE))
        if out is None:
            return draw.result(draw.sampled("gamma", k))
        assign(out, draw.sampled("gamma", k))
        return out

    def normal(
        self,
        loc: RealLike = 0.0,
        scale: RealLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return samples of the normal distribution with mean `loc` and deviation `scale`."""
        draw, (m, s) = self._begin(
            "normal", size, dtype, loc=(loc, ANY), scale=(scale, NOT_NEGATIVE)
        )
        return draw.result(draw.standard("normal") * s + m)

    def lognormal(
        self,
        mean: RealLike = 0.0,
        sigma: RealLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return the exponentials of normal samples with this `mean` and deviation `sigma`."""
        draw, (m, s) = self._begin(
            "lognormal", size, dtype, mean=(mean, ANY), sigma=(sigma, NOT_NEGATIVE)
        )
        return draw.result(ew.exp(draw.standard("normal") * s + m))

    def exponential(
        self, scale: RealLike = 1.0, size: Size = None, dtype: DTypeLike | None = None
    ) -> Array:
        """Return samples of the exponential distribution with mean `scale`."""
        draw, (s,) = self._begin("exponential", size, dtype, scale=(scale, NOT_NEGATIVE))
        return draw.result(draw.standard("exponential") * s)

    def gamma(
        self,
        shape: RealLike,
        scale: RealLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return samples of the gamma distribution, whose mean is `shape * scale`."""
        draw, (k, s) = self._begin(
            "gamma", size, dtype, shape=(shape, NOT_NEGATIVE), scale=(scale, NOT_NEGATIVE)
        )
        return draw.result(draw.sampled("gamma", k) * s)

    def beta(
        self, a: RealLike, b: RealLike, size: Size = None, dtype: DTypeLike | None = None
    ) -> Array:
        """Return samples of the beta distribution, whose mean is `a / (a + b)`."""
        draw, shapes = self._begin("beta", size, dtype, a=(a, POSITIVE), b=(b, POSITIVE))
        return draw.result(draw.sampled("beta", *shapes))

    def chisquare(self, df: RealLike, size: Size = None, dtype: DTypeLike | None = None) -> Array:
        """Return samples of the chi-square distribution with `df` degrees of freedom."""
        draw, (n,) = self._begin("chisquare", size, dtype, df=(df, POSITIVE))
        return draw.result(2 * draw.sampled("gamma", n / 2))

    def noncentral_chisquare(
        self, df: RealLike, nonc: RealLike, size: Size = None, dtype: DTypeLike | None = None
    ) -> Array:
        """Return samples of the noncentral chi-square distribution, whose mean is `df + nonc`."""
        draw, (n, shift) = self._begin(
            "noncentral_chisquare", size, dtype, df=(df, POSITIVE), nonc=(nonc, NOT_NEGATIVE)
        )
        return draw.result(_noncentral_chisquare(draw, n, shift))

    def f(
        self, dfnum: RealLike, dfden: RealLike, size: Size = None, dtype: DTypeLike | None = None
    ) -> Array:
        """Return samples of Fisher's F distribution with these degrees of freedom."""
        draw, (m, n) = self._begin(
            "f", size, dtype, dfnum=(dfnum, POSITIVE), dfden=(dfden, POSITIVE)
        )
        (x, x_decay), (y, y_decay) = draw.gamma_parts(m / 2), draw.gamma_parts(n / 2)
        return draw.result((x / m) / (y / n) * ew.exp(2 * (y_decay / n - x_decay / m)))

    def noncentral_f(
        self,
        dfnum: RealLike,
        dfden: RealLike,
        nonc: RealLike,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return samples of the F distribution whose numerator has noncentrality `nonc`."""
        draw, (m, n, shift) = self._begin(
            "noncentral_f",
            size,
            dtype,
            dfnum=(dfnum, POSITIVE),
            dfden=(dfden, POSITIVE),
            nonc=(nonc, NOT_NEGATIVE),
        )
        above = _noncentral_chisquare(draw, m, shift) / m
        return draw.result(above / (2 * draw.sampled("gamma", n / 2) / n))

    def standard_t(self, df: RealLike, size: Size = None, dtype: DTypeLike | None = None) -> Array:
        """Return samples of Student's t distribution with `df` degrees of freedom."""
        draw, (n,) = self._begin("standard_t", size, dtype, df=(df, POSITIVE))
        normal, (core, decay) = draw.standard("normal"), draw.gamma_parts(n / 2)
        values = normal * ew.sqrt(n / 2 / core)
        has_decay = isinstance(n, Array) or n < 2
        return draw.result(values * ew.exp(decay / n) if has_decay else values)

    def standard_cauchy(self, size: Size = None, dtype: DTypeLike | None = None) -> Array:
        """Return samples of the Cauchy distribution with median 0 and quartiles at -1 and 1."""
        draw, _ = self._begin("standard_cauchy", size, dtype)
        return draw.result(1 / ew.tan(draw.standard("centred") * (pi / 2)))

    def laplace(
        self,
        loc: RealLike = 0.0,
        scale: RealLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return samples of the two-sided exponential distribution about `loc`."""
        draw, (m, s) = self._begin(
            "laplace", size, dtype, loc=(loc, ANY), scale=(scale, NOT_NEGATIVE)
        )
        u = draw.standard("centred")
        return draw.result(ew.copysign(ew.log(abs(u)), u) * s + m)

    def logistic(
        self,
        loc: RealLike = 0.0,
        scale: RealLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return samples of the logistic distribution about `loc`."""
        draw, (m, s) = self._begin(
            "logistic", size, dtype, loc=(loc, ANY), scale=(scale, NOT_NEGATIVE)
        )
        return draw.result(ew.log(ew.expm1(draw.standard("exponential"))) * s + m)

    def gumbel(
        self,
        loc: RealLike = 0.0,
        scale: RealLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return samples of Gumbel's distribution of maxima, whose mode is `loc`."""
        draw, (m, s) = self._begin(
            "gumbel", size, dtype, loc=(loc, ANY), scale=(scale, NOT_NEGATIVE)
        )
        return draw.result(m - ew.log(draw.standard("exponential")) * s)

    def rayleigh(
        self, scale: RealLike = 1.0, size: Size = None, dtype: DTypeLike | None = None
    ) -> Array:
        """Return samples of Rayleigh's distribution, whose mode is `scale`."""
        draw, (s,) = self._begin("rayleigh", size, dtype, scale=(scale, NOT_NEGATIVE))
        return draw.result(ew.sqrt(2 * draw.standard("exponential")) * s)

    def weibull(self, a: RealLike, size: Size = None, dtype: DTypeLike | None = None) -> Array:
        """Return samples of Weibull's distribution with shape `a` and scale 1."""
        draw, (k,) = self._begin("weibull", size, dtype, a=(a, NOT_NEGATIVE))
        values = ew.exp(ew.log(draw.standard("exponential")) / k)
        return draw.result(ew.where(draw.array(k) == 0, 0.0, values))

    def pareto(self, a: RealLike, size: Size = None, dtype: DTypeLike | None = None) -> Array:
        """Return samples of the Pareto distribution with shape `a`, moved to start at 0."""
        draw, (k,) = self._begin("pareto", size, dtype, a=(a, POSITIVE))
        return draw.result(ew.expm1(draw.standard("exponential") / k))

    def power(self, a: RealLike, size: Size = None, dtype: DTypeLike | None = None) -> Array:
        """Return samples from 0 to 1 whose distribution function is `x**a`."""
        draw, (k,) = self._begin("power", size, dtype, a=(a, POSITIVE))
        return draw.result(ew.exp(draw.standard("exponential") / -k))

    def wald(
        self, mean: RealLike, scale: RealLike, size: Size = None, dtype: DTypeLike | None = None
    ) -> Array:
        """Return samples of the inverse Gaussian distribution."""
        draw, (m, s) = self._begin(
            "wald", size, dtype, mean=(mean, POSITIVE), scale=(scale, POSITIVE)
        )
        y = ew.square(draw.standard("normal")) * m / (2 * s)
        # The two candidates are the mean times and over this ratio, in which nothing cancels.
        ratio = 1 + y + ew.sqrt(y) * ew.sqrt(y + 2)
        is_larger = draw.standard("uniform") * (ratio + 1) > ratio
        return draw.result(ew.where(is_larger, m * ratio, m / ratio))

    def vonmises(
        self, mu: RealLike, kappa: RealLike, size: Size = None, dtype: DTypeLike | None = None
    ) -> Array:
        """Return angles from -pi to pi, gathered about `mu` with concentration `kappa`."""
        draw, (m, k) = self._begin(
            "vonmises", size, dtype, mu=(mu, ANY), kappa=(kappa, NOT_NEGATIVE)
        )
        angle = draw.sampled("vonmises", k) + m
        return draw.result(ew.clip(angle - ew.round(angle / (2 * pi)) * (2 * pi), -pi, pi))

    def triangular(
        self,
        left: RealLike,
        mode: RealLike,
        right: RealLike,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return samples whose density rises from `left` to `mode` and falls to `right`."""
        draw, (a, c, b) = self._begin(
            "triangular",
            size,
            dtype,
            _TRIANGLE,
            left=(left, ANY),
            mode=(mode, ANY),
            right=(right, ANY),
        )
        u, peak = draw.standard("uniform"), draw.array(c - a) / (b - a)
        rising = a + ew.sqrt(u * peak) * (b - a)
        return draw.result(ew.where(u < peak, rising, b - ew.sqrt((1 - u) * (1 - peak)) * (b - a)))
