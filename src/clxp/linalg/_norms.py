"""Norms. All but those from singular values are reductions, and fuse as such."""

from __future__ import annotations

from math import inf, prod
from typing import Literal, TypeAlias

from numpy.linalg import LinAlgError

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of
from clxp._core.array import Array, as_scalar
from clxp._core.results import cast
from clxp._elementwise import arithmetic
from clxp._elementwise.complex_parts import imag_values, real_values
from clxp._elementwise.floating import isfinite, isnan
from clxp._elementwise.selection import where
from clxp._layout import Axes, as_axes, as_axis, as_indices
from clxp._manipulation.views import expand_dims, moveaxis
from clxp._statistics import reductions
from clxp.linalg._arguments import floating_dtype, floating_matrices
from clxp.linalg._solve import inverses
from clxp.linalg._svd import svdvals

Order: TypeAlias = float | Literal["fro", "f", "nuc"] | None


def _extreme(sizes: Array, axis: Axes | None, keepdims: bool, *, greatest: bool) -> Array:
    """Return the greatest or least of values that are not negative. The greatest of none is 0."""
    if not greatest:
        return reductions.min(sizes, axis=axis, keepdims=keepdims)
    terms = prod([sizes.shape[own] for own in as_axes(axis, sizes.ndim)])
    return (reductions.max if terms else reductions.sum)(sizes, axis=axis, keepdims=keepdims)


def vector_norm(
    x: Values, /, *, axis: Axes | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """Return `sum(abs(x) ** ord) ** (1 / ord)`, or its limit. Order 0 counts what is not zero."""
    order = _dtypes.python_scalar(ord)
    if order is None or isinstance(order, complex):
        raise ValueError(f"ord of a vector norm must be a real number, got {ord!r}")
    x = array_of(x)
    dtype = floating_dtype(x)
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


def matrix_norm(x: Values, /, *, keepdims: bool = False, ord: Order = "fro") -> Array:
    """Return a norm of each matrix: `"fro"`, `"nuc"`, or of order 1, -1, 2, -2, inf or -inf."""
    x = floating_matrices("matrix_norm", given := array_of(x))
    if ord in (None, "fro", "f"):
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


def norm(x: Values, ord: Order = None, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """Return `vector_norm` over one axis, or `matrix_norm` over two.

    With neither `ord` nor `axis`, it is the Euclidean length of all elements.
    """
    x = array_of(x)
    if ord is None and axis is None:
        return vector_norm(x, keepdims=keepdims)
    given = range(x.ndim) if axis is None else as_indices(axis, "axis")
    axes = tuple([as_axis(own, x.ndim) for own in given])
    if len(axes) == 1:
        if isinstance(ord, str):
            raise ValueError(f"ord of a vector norm must be a real number, got {ord!r}")
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"a norm is taken over 1 or 2 axes, got {len(axes)}")
    norms = matrix_norm(moveaxis(x, axes, (-2, -1)), ord=ord)
    return expand_dims(norms, axes) if keepdims else norms


def cond(x: Values, p: Order = None) -> Array:
    """Return the norm of order `p`, by default 2, of each matrix times that of its inverse.

    A singular matrix gives infinity, or with 2 and -2 the ratio of its extreme singular values.
    """
    by_values = p in (None, 2, -2)
    x = floating_matrices("cond", x, square=not by_values)
    if 0 in x.shape[-2:]:
        raise LinAlgError(f"cond needs matrices that have elements, got shape {x.shape}")
    if by_values:
        s = svdvals(x)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
        return as_scalar(where(isnan(ratio), inf, ratio))
    size, inverse = matrix_norm(x, ord=p), inverses(x, strict=False)
    exists = reductions.all(isfinite(inverse), axis=(-2, -1))
    product = size * matrix_norm(where(exists[..., None, None], inverse, 1), ord=p)
    return as_scalar(where((exists & ~isnan(product)) | isnan(size), product, inf))
