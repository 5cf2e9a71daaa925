"""Polynomials from samples and from roots, and roots from polynomials."""

from __future__ import annotations

import warnings
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.exceptions import RankWarning

from clxp import _dtypes, linalg
from clxp._conversion.operands import Values, array_of, cast, floating, require_numeric, together
from clxp._core.arguments import pool_of
from clxp._core.array import Array, as_scalar
from clxp._core.calls import launched
from clxp._core.results import constant, copy_of, positions
from clxp._elementwise.complex_parts import imag_values, real_values
from clxp._elementwise.floating import conj
from clxp._layout import as_index, check_shape, dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to, reshape
from clxp._numerics.polynomials import coefficients, leading, zeros_beside
from clxp._numerics.recurrences import plan_from_roots
from clxp._statistics import reductions
from clxp._statistics.cumulative import cumulative_prod

__all__ = ["poly", "polyfit", "roots", "vander"]


def vander(x: Values, N: SupportsIndex | None = None, increasing: bool = False) -> Array:
    """Return the matrix whose columns are `N` powers of `x`, the highest first by default."""
    x = require_numeric("vander", array_of(x))
    if x.ndim != 1:
        raise ValueError(f"vander needs a vector, got shape {x.shape}")
    rows, columns = shape = check_shape((x.size, x.size if N is None else as_index(N, "N")))
    x = cast(x, _dtypes.promote((x.dtype, _dtypes.int64)))
    if columns < 2:
        return constant(1, x.dtype, dense(shape), pool_of(x))
    factors = broadcast_to(x[:, None], (rows, columns - 1))
    powers = cumulative_prod(factors, axis=1, include_initial=True)
    return copy_of(powers if increasing else powers[:, ::-1], layout=dense(shape))


def polyfit(
    x: Values,
    y: Values,
    deg: SupportsIndex | float,
    rcond: float | None = None,
    full: bool = False,
    w: Values | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """Return the polynomial of degree `deg` that fits `y`, or each column, in least squares.

    `w` multiplies the errors. `full` adds what `linalg.lstsq` gives and `rcond`; `cov` adds the
    coefficients' covariance. Without `full`, a deficient rank warns.
    """
    given = [require_numeric("polyfit", own) for own in together(x, y, *([] if w is None else [w]))]
    x, y, *weights = (cast(own, floating(own.dtype)) for own in given)
    terms = (int(deg) if isinstance(deg, float) else as_index(deg, "deg")) + 1
    if terms < 1:
        raise ValueError(f"polyfit: deg must not be negative, got {deg}")
    if x.ndim != 1 or not x.size or y.ndim not in (1, 2) or y.shape[0] != x.size:
        raise TypeError(
            "polyfit needs a vector x that is not empty, and a value or a row of y for each of its "
            f"elements, got shapes {x.shape} and {y.shape}"
        )
    ratio: Any = x.size * np.finfo(x.dtype).eps if rcond is None else rcond
    design, sides = vander(x, terms), y if y.ndim == 2 else y[:, None]
    for weight in weights:
        if weight.shape != x.shape:
            raise TypeError(f"polyfit needs w in the shape {x.shape} of x, got {weight.shape}")
        design, sides = design * weight[:, None], sides * weight[:, None]
    # Columns of one length make the condition as good as scaling can.
    lengths = linalg.vector_norm(design, axis=0)
    design = design / lengths
    solution, residuals, rank, values = linalg.lstsq(design, sides, ratio)
    fit = reshape(solution / lengths[:, None], (terms, *y.shape[1:]))
    if full:
        return fit, residuals, rank, values, ratio
    # Only a tall design of full rank has residuals, so the rank is seldom read.
    if not residuals.size and int(rank) < terms:
        warnings.warn("polyfit: the samples do not determine the polynomial", RankWarning, 2)
    if not cov:
        return fit
    spread = linalg.inv(design.mT @ design) / (lengths[:, None] * lengths)
    spread = spread if y.ndim == 1 else spread[:, :, None]
    if cov == "unscaled":
        return fit, spread
    if x.size <= terms:
        raise ValueError(f"polyfit needs more than {terms} samples to scale the covariance")
    return fit, spread * (residuals / (x.size - terms))


def _in_conjugate_pairs(z: Array) -> bool:
    own, mirrored = (reductions.count_nonzero(z[:, None] == w, axis=1) for w in (z, conj(z)))
    return bool(reductions.all((own == mirrored) & (own > 0)))


def poly(seq_of_zeros: Values) -> Array:
    """Return the monic polynomial with these roots, or with the eigenvalues of a square matrix.

    It is real if complex roots come in conjugate pairs. To know that, it waits for the device.
    """
    z = require_numeric("poly", array_of(seq_of_zeros))
    if z.ndim == 2 and z.shape[0] == z.shape[1] > 0:
        z = linalg.eigvals(z)
    elif z.ndim > 1:
        raise ValueError(f"poly needs a vector of roots or a square matrix, got shape {z.shape}")
    z = cast(reshape(z, (z.size,)), z.dtype if z.dtype.char in "fFD" else _dtypes.float64)
    if not z.size:
        return as_scalar(constant(1, _dtypes.real_of(z.dtype), dense(()), pool_of(z)))
    (p,) = launched("poly", plan_from_roots, [z], [(z.dtype, dense((z.size + 1,)))], z.dtype)
    return real_values(p) if z.dtype.kind == "c" and _in_conjugate_pairs(z) else p


def roots(p: Values) -> Array:
    """Return a polynomial's roots, by `linalg.eigvals`: real if `p` and all of them are."""
    (terms,) = coefficients("roots", p)
    terms = cast(terms, floating(terms.dtype))
    terms = terms[leading(terms == 0) :]
    at_zero = leading(terms[::-1] == 0)
    if (degree := terms.size - at_zero - 1) < 1:
        return zeros_beside(cast(terms[:0] != 0, _dtypes.float64), at_zero)
    below = positions((1, -1), dense((degree - 1, degree)), pool_of(terms)) == 0
    found = linalg.eigvals(concat([-terms[None, 1 : degree + 1] / terms[0], below]))
    if terms.dtype.kind != "c" and not reductions.any(imag_values(found)):
        found = real_values(found)
    return concat([found, zeros_beside(found, at_zero)]) if at_zero else found
