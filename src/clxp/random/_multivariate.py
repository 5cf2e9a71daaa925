"""The distributions of vectors, which lie along a last axis after those of `size`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from clxp import _dtypes, linalg
from clxp._caller import warn
from clxp._conversion.operands import cast
from clxp._core.array import Array
from clxp._core.results import constant, copy_of
from clxp._dtypes import DTypeLike
from clxp._elementwise import public as ew
from clxp._layout import Shape, as_shape, dense
from clxp._manipulation.public import concat, reshape, stack
from clxp._runtime.backend import Pool
from clxp._statistics import reductions
from clxp.random import _parameters
from clxp.random._checks import NOT_NEGATIVE, PROBABILITY, Checks, Domain
from clxp.random._discrete import COUNT, MOST_IN_URN
from clxp.random._draws import Draw
from clxp.random._parameters import ArrayLike, IntegerLike, Size, placed, shape_of
from clxp.random._source import Source, Variates

#: How far probabilities of each size in bytes may sum past one.
_SLACK: Final = {2: 1e-3, 4: 1e-6, 8: 1e-12}


def _vector(function: str, name: str, value: ArrayLike, pool: Pool) -> Any:
    given = _parameters.numbers(function, name, value, pool)
    if given.ndim != 1:
        raise ValueError(f"{function}: {name} must have one axis, got shape {given.shape}")
    return given


def _shared_out(
    draw: Draw,
    total: Array | int,
    weights: Array,
    shape: Shape,
    first_share: Callable[[Draw, Shape, Array, Array, Array], Array],
) -> Array:
    """Divide `total` among the last axis of `weights`, by halving all groups at once."""
    levels = []
    while (length := weights.shape[-1]) > 1:
        if length % 2:
            zeros = constant(0, weights.dtype, dense((*weights.shape[:-1], 1)), draw.pool)
            weights = concat([weights, zeros], axis=-1)
        levels.append((length, weights[..., ::2], weights[..., 1::2]))
        weights = weights[..., ::2] + weights[..., 1::2]
    if isinstance(total, Array):
        counts = copy_of(total[..., None], layout=dense((*shape, 1)))
    else:
        counts = constant(total, _dtypes.int64, dense((*shape, 1)), draw.pool)
    for number, (length, left, right) in enumerate(reversed(levels)):
        first = first_share(draw.part(number), counts.shape, counts, left, right)
        pairs = stack([first, counts - first], axis=-1)
        counts = reshape(pairs, (*shape, 2 * counts.shape[-1]))[..., :length]
    return copy_of(counts, layout=dense(counts.shape))


def _by_chance(draw: Draw, shape: Shape, counts: Array, left: Array, right: Array) -> Array:
    # The smaller share is drawn, since its chance is not rounded away. One of 0 / 0 gets nothing.
    least = ew.minimum(left, right)
    chance = ew.where(least > 0, least / (left + right), 0.0)
    smaller = draw.sampled("binomial", shape, left.dtype, counts, chance)
    return ew.where(left <= right, smaller, counts - smaller)


def _from_urn(draw: Draw, shape: Shape, counts: Array, left: Array, right: Array) -> Array:
    dtype = _parameters.real_dtype("hypergeometric", None, draw.pool)
    return draw.sampled("hypergeometric", shape, dtype, left, right, counts)


def from_urn(source: Source, colors: ArrayLike, nsample: int, size: Size) -> Array:
    """Return samples of the multivariate hypergeometric distribution."""
    function, pool = "multivariate_hypergeometric", source._pool_for(colors)
    given, checks = _vector(function, "colors", colors, pool), Checks(function)
    if given.size and given.dtype.kind not in "iu":
        raise ValueError(f"{function}: colors must be integers, got {given.dtype}")
    if not hasattr(nsample, "__index__") or (taken := nsample.__index__()) < 0:
        raise ValueError(f"{function}: nsample must be an integer that is not negative")
    shape, given = shape_of(function, size), given.astype(np.int64)
    checks.require(given, Domain("", 0, MOST_IN_URN), "colors must be from 0 to less than 10**9")
    total = given.sum()
    checks.require(total, Domain("", high=MOST_IN_URN), "colors must sum to less than 10**9")
    checks.require(total, Domain("", low=taken), "nsample must not exceed the sum of colors")
    checks.finish()
    draw = source._bits._next(as_shape((*shape, given.size)), pool)
    if not given.size:
        return constant(0, _dtypes.int64, dense((*shape, 0)), pool)
    return _shared_out(draw, taken, placed(given, _dtypes.int64, pool), shape, _from_urn)


def _factor(cov: Any, method: str, tol: float) -> tuple[Any, Any]:
    """Return F with `F @ F.T == cov`, and whether that holds, from where `cov` is."""
    library: Any = linalg if isinstance(cov, Array) else np.linalg
    if method == "cholesky":
        return library.cholesky(cov), True
    if method == "eigh":
        values, vectors = library.eigh(cov)
    else:
        _, values, rows = library.svd(cov)
        vectors = rows.mT if isinstance(cov, Array) else rows.T
    factor = vectors * abs(values) ** 0.5
    rounding = 4 * len(cov) * float(np.finfo(cov.dtype).eps) * abs(values).max()
    if method == "eigh":
        return factor, (values >= -tol - rounding).all()
    return factor, (abs(factor @ factor.T - cov) <= tol * (1 + abs(cov)) + rounding).all()


class Multivariate(Source):
    """The methods that draw vectors."""

    __slots__ = ()

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return normal vectors with this mean and covariance, which is factored where it is."""
        function, pool = "multivariate_normal", self._pool_for(mean, cov)
        if method not in ("svd", "eigh", "cholesky"):
            raise ValueError(f"method must be 'svd', 'eigh' or 'cholesky', got {method!r}")
        if check_valid not in ("warn", "raise", "ignore"):
            raise ValueError(
                f"check_valid must be 'warn', 'raise' or 'ignore', got {check_valid!r}"
            )
        chosen = _parameters.real_dtype(function, dtype, pool)
        centre = _vector(function, "mean", mean, pool)
        matrix = _parameters.numbers(function, "cov", cov, pool)
        if matrix.shape != (centre.size,) * 2 or not centre.size:
            raise ValueError(
                f"{function}: cov must be square and as long as mean, which must not be empty; "
                f"got shapes {matrix.shape} and {centre.shape}"
            )
        shape = as_shape((*shape_of(function, size), centre.size))
        wide = cast(matrix, _dtypes.float64) if isinstance(matrix, Array) else matrix.astype(float)
        factor, is_valid = _factor(wide, method, tol)
        if check_valid != "ignore" and not is_valid:
            message = f"{function}: the covariance is not symmetric positive-semidefinite"
            if check_valid == "raise":
                raise ValueError(message)
            warn(message)
        normals = self._bits._next(shape, pool).reals("normal", shape, chosen)
        values: Array = normals @ placed(factor, chosen, pool).mT + placed(centre, chosen, pool)
        return values

    def dirichlet(
        self, alpha: ArrayLike, size: Size = None, dtype: DTypeLike | None = None
    ) -> Array:
        """Return vectors that sum to 1, and whose means are in proportion to `alpha`."""
        pool, checks = self._pool_for(alpha), Checks("dirichlet")
        chosen = _parameters.real_dtype("dirichlet", dtype, pool)
        given = _vector("dirichlet", "alpha", alpha, pool)
        shape = as_shape((*shape_of("dirichlet", size), given.size))
        checks.require(given, NOT_NEGATIVE, "alpha must not be negative")
        checks.finish()
        draw = Variates(self._bits._next(shape, pool), shape, chosen, shape)
        shapes = placed(given, chosen, pool)
        core, decay = draw.gamma_parts(shapes)
        if not given.size:
            return core
        # Gamma variates of small shapes underflow, so each row is scaled by its slowest decay.
        limits = np.finfo(chosen)
        decay = decay / ew.maximum(shapes, 64 * float(limits.tiny))
        decay = ew.where(shapes == 0, float(limits.max), decay)
        lead = reductions.min(decay, axis=-1, keepdims=True) - decay
        terms = core * ew.exp(lead)
        return ew.where(shapes == 0, 0.0, terms / reductions.sum(terms, axis=-1, keepdims=True))

    def multinomial(self, n: IntegerLike, pvals: ArrayLike, size: Size = None) -> Array:
        """Return how often each outcome comes up in `n` trials. The last has the chance left."""
        function, pool = "multinomial", self._pool_for(n, pvals)
        trials, checks = _parameters.count(function, "n", n, pool), Checks(function)
        given = _parameters.numbers(function, "pvals", pvals, pool)
        if not given.ndim or not given.shape[-1]:
            raise ValueError(f"{function}: pvals needs a last axis with entries, got {given.shape}")
        dtype = _parameters.real_dtype(function, None, pool)
        slack = _SLACK[given.dtype.itemsize if given.dtype.kind == "f" else 8]
        checks.require(trials, COUNT, f"n {COUNT.text}")
        checks.require(given, PROBABILITY, f"pvals {PROBABILITY.text}")
        given = cast(given, dtype) if isinstance(given, Array) else given.astype(np.float64)
        rest = 1 - given[..., :-1].sum(axis=-1, keepdims=True)
        checks.require(rest, Domain("", -slack), "pvals[..., :-1] must not sum to more than 1")
        shape = shape_of(function, size, trials, rest[..., 0])
        checks.finish()
        draw = self._bits._next(as_shape((*shape, given.shape[-1])), pool)
        # A last chance that agrees with the others is kept, with its digits and if it is zero.
        last = given[..., -1:]
        if isinstance(given, Array):
            last = ew.where(abs(rest - last) <= slack, last, ew.maximum(rest, 0.0))
            weights = concat([given[..., :-1], last], axis=-1)
        else:
            last[...] = np.where(abs(rest - last) <= slack, last, np.maximum(rest, 0.0))
            weights = placed(given, dtype, pool)
        return _shared_out(draw, placed(trials, _dtypes.int64, pool), weights, shape, _by_chance)
