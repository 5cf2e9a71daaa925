"""Weighted means, and the covariances that are built on them."""

from __future__ import annotations

from math import inf, prod
from typing import Any

from clxp import _dtypes
from clxp._conversion.operands import (
    Values,
    array_of,
    beside,
    cast,
    floating,
    require_numeric,
    together,
    widened,
)
from clxp._core.arguments import chosen_dtype, common_pool, pool_of
from clxp._core.array import Array, as_scalar, view_of
from clxp._core.results import constant, copy_of
from clxp._dtypes import DTypeLike, float64
from clxp._elementwise.arithmetic import sqrt
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._elementwise.floating import conj
from clxp._elementwise.selection import clip, maximum
from clxp._layout import Axes, Layout, as_axes, dense
from clxp._linear_algebra.products import matmul
from clxp._manipulation.joining import concat
from clxp._manipulation.views import permute_dims, reshape
from clxp._statistics import reductions

__all__ = ["average", "corrcoef", "cov"]


def aligned_weights(function: str, x: Array, weights: Array, axis: Axes | None) -> Array:
    """Return weights for all of `x`, or for its slices along `axis`, so that they broadcast."""
    if weights.shape == x.shape:
        return weights
    if axis is None:
        raise TypeError(
            f"{function} needs an axis for weights of shape {weights.shape} and shape {x.shape}"
        )
    axes = as_axes(axis, x.ndim)
    if weights.shape != tuple([x.shape[own] for own in axes]):
        raise ValueError(
            f"{function}: weights of shape {weights.shape} do not fit "
            f"axis {axis} of shape {x.shape}"
        )
    ordered = permute_dims(weights, [axes.index(own) for own in sorted(axes)])
    return reshape(ordered, [length if n in axes else 1 for n, length in enumerate(x.shape)])


def average(
    a: Values,
    axis: Axes | None = None,
    weights: Values | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """Return the weighted mean and, with `returned`, the sum of the weights too.

    Weights that sum to zero are a `ZeroDivisionError`, so with weights this waits for the device.
    """
    if weights is None:
        x = array_of(a)
        mean = reductions.mean(x, axis=axis, keepdims=keepdims)
        terms = prod([x.shape[own] for own in as_axes(axis, x.ndim)])
        total = constant(terms, mean.dtype, dense(()), pool_of(x))
    else:
        x, given = (require_numeric("average", operand) for operand in together(a, weights))
        dtype = _dtypes.promote((floating(x.dtype), given.dtype))
        masses = widened(cast(aligned_weights("average", x, given, axis), dtype))
        total = reductions.sum(masses, axis=axis, keepdims=keepdims)
        if reductions.any(total == 0):
            raise ZeroDivisionError("average: the weights sum to zero")
        mean = cast(reductions.sum(x * masses, axis=axis, keepdims=keepdims) / total, dtype)
    if not returned:
        return as_scalar(mean)
    return as_scalar(mean), as_scalar(copy_of(total, mean.dtype, dense(mean.shape)))


def _variables(
    function: str, m: Values, y: Values | None, rowvar: bool, dtype: DTypeLike | None
) -> Array:
    """Return a matrix with a row for each variable, in the dtype of the result."""
    arrays = [require_numeric(function, x) for x in together(m, *([] if y is None else [y]))]
    usual = _dtypes.promote((*[x.dtype for x in arrays], float64))
    wanted, parts = chosen_dtype(dtype, usual, common_pool(arrays)), list[Array]()
    if wanted.kind not in _dtypes.FLOATING:
        raise TypeError(f"{function}: dtype must be floating, got {wanted}")
    for x in arrays:
        if x.ndim > 2:
            raise ValueError(f"{function} takes at most 2 dimensions, got shape {x.shape}")
        if x.ndim < 2:
            x = reshape(x, (1, x.size))
        elif not rowvar and not (parts and len(x) == 1):  # NumPy takes a `y` of one row as it is.
            x = x.mT
        parts.append(cast(x, wanted))
    return concat(parts) if len(parts) > 1 and len(parts[0]) else parts[0]


def _observation_weights(x: Array, name: str, given: Values) -> Array:
    weights = cast(beside(x, given), float64)
    if weights.shape != x.shape[1:]:
        raise RuntimeError(f"cov: {name} has shape {weights.shape}, for {x.shape[1]} observations")
    if name == "fweights" and reductions.any(weights % 1 != 0):
        raise TypeError("cov: fweights must be whole numbers")
    if reductions.any(weights < 0):
        raise ValueError(f"cov: {name} must not be negative")
    return weights


def _covariance(x: Array, ddof: float, counts: Array | None, trust: Array | None) -> Array:
    """Return the matrix for the rows of `x`. Each column occurs `counts` times, with `trust`."""
    dtype, x = x.dtype, widened(x)
    weights = counts if trust is None else trust if counts is None else counts * trust
    scale: Array | float
    if weights is None:
        centred = weighted = x - reductions.mean(x, axis=1, keepdims=True)
        scale = 1 / (x.shape[1] - ddof) if x.shape[1] > ddof else inf
    else:
        centred = x - cast(average(x, 1, weights, keepdims=True), x.dtype)
        weighted, total = centred * weights, reductions.sum(weights)
        lost = ddof if trust is None else ddof * reductions.sum(weights * trust) / total
        dtype, scale = weighted.dtype, 1 / maximum(total - lost, 0)
    return cast(
        matmul(centred, (conj(weighted) if dtype.kind == "c" else weighted).mT) * scale, dtype
    )


def cov(
    m: Values,
    y: Values | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Values | None = None,
    aweights: Values | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """Return the covariances of the rows of `m` and `y`, or without `rowvar` of their columns.

    `fweights` counts each observation, and `aweights` weighs it. Their checks wait for the device.
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"cov: ddof must be an integer, got {ddof}")
    x = _variables("cov", m, y, rowvar, dtype)
    counts = None if fweights is None else _observation_weights(x, "fweights", fweights)
    trust = None if aweights is None else _observation_weights(x, "aweights", aweights)
    matrix = _covariance(x, int(not bias if ddof is None else ddof), counts, trust)
    return reshape(matrix, ()) if len(matrix) == 1 else matrix


def corrcoef(
    x: Values, y: Values | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """Return Pearson's correlations of the variables that `cov` takes, each from -1 to 1."""
    variables = _variables("corrcoef", x, y, rowvar, dtype)
    matrix = _covariance(widened(variables), 1, None, None)
    if len(matrix) == 1:
        return as_scalar(cast(reshape(matrix / matrix, ()), variables.dtype))
    _, strides, offset = matrix._layout
    spread = sqrt(real_values(view_of(matrix, Layout((len(matrix),), (sum(strides),), offset))))
    scaled = matrix / spread[:, None] / spread
    if scaled.dtype.kind != "c":
        return cast(clip(scaled, -1, 1), variables.dtype)
    reals, imaginaries = (clip(part(scaled), -1, 1) for part in (real_values, imag_values))
    return from_parts(reals, imaginaries, scaled.dtype)
