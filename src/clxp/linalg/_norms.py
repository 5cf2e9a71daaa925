"""Norms. All but those from singular values are reductions, and fuse as such."""

from __future__ import annotations

from math import inf, prod
from typing import Literal

from clxp import _dtypes
from clxp._core.arguments import require_array
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._elementwise import arithmetic
from clxp._elementwise.complex_parts import imag_values, real_values
from clxp._layout import Axes, as_axes
from clxp._statistics import reductions
from clxp.linalg._arguments import floating_dtype, floating_matrices
from clxp.linalg._svd import svdvals


def _extreme(sizes: Array, axis: Axes | None, keepdims: bool, *, greatest: bool) -> Array:
    """Return the greatest or least of values that are not negative. The greatest of none is 0."""
    if not greatest:
        return reductions.min(sizes, axis=axis, keepdims=keepdims)
    terms = prod([sizes.shape[own] for own in as_axes(axis, sizes.ndim)])
    return (reductions.max if terms else reductions.sum)(sizes, axis=axis, keepdims=keepdims)


def vector_norm(
    x: Array, /, *, axis: Axes | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """Return `sum(abs(x) ** ord) ** (1 / ord)`, or its limit. Order 0 counts what is not zero."""
    order = _dtypes.python_scalar(ord)
    if order is None or isinstance(order, complex):
        raise ValueError(f"ord of a vector norm must be a real number, got {ord!r}")
    dtype = floating_dtype(require_array("vector_norm", x))
    if x.dtype == _dtypes.float16:
        return cast(vector_norm(cast(x, dtype), axis=axis, keepdims=keepdims, ord=ord), x.dtype)
    x = cast(x, dtype)
    if order in (inf, -inf):
        return _extreme(abs(x), axis, keepdims, greatest=order > 0)
    if order == 0:
        counts = reductions.count_nonzero(x, axis=axis, keepdims=keepdims)
        return cast(counts, _dtypes.real_of(dtype))
    if order == 1:
        return reductions.sum(abs(x), axis=axis, keepdims=keepdims)
    if order == 2:
        squares = real_values(x) ** 2 + imag_values(x) ** 2 if dtype.kind == "c" else x**2
        return arithmetic.sqrt(reductions.sum(squares, axis=axis, keepdims=keepdims))
    return reductions.sum(abs(x) ** order, axis=axis, keepdims=keepdims) ** (1 / order)


def matrix_norm(
    x: Array, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Array:
    """Return a norm of each matrix: `"fro"`, `"nuc"`, or of order 1, -1, 2, -2, inf or -inf."""
    given, x = x, floating_matrices("matrix_norm", x)
    if ord is None or ord == "fro":
        norm = vector_norm(x, axis=(-2, -1))
    elif ord == "nuc":
        norm = reductions.sum(svdvals(x), axis=-1)
    elif ord in (2, -2):
        norm = _extreme(svdvals(x), -1, False, greatest=ord == 2)
    elif ord in (1, -1, inf, -inf):
        sums = reductions.sum(abs(x), axis=-2 if ord in (1, -1) else -1)
        norm = _extreme(sums, -1, False, greatest=ord in (1, inf))
    else:
        raise ValueError(f"ord must be 'fro', 'nuc', 1, -1, 2, -2, inf or -inf, got {ord!r}")
    if given.dtype == _dtypes.float16:
        norm = cast(norm, given.dtype)
    return norm[..., None, None] if keepdims else norm
