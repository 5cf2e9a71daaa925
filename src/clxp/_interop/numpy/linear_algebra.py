"""Overrides of NumPy's products, and of `numpy.linalg` where it differs from the standard."""

from __future__ import annotations

from typing import Any

import numpy as np

from clxp import linalg
from clxp._core.array import Array, as_scalar
from clxp._elementwise import arithmetic
from clxp._elementwise.complex_parts import imag_values, real_values
from clxp._elementwise.floating import conj
from clxp._interop.numpy.overrides import array, arrays, flat, floating, implements, supported
from clxp._layout import as_axes
from clxp._linear_algebra import dots, products
from clxp._manipulation import views
from clxp._statistics import reductions as statistics


@implements("dot")
def dot(a: Any, b: Any, out: Any = None) -> Array:
    """Return `clxp.dot` of operands that are no NumPy arrays."""
    a, b = arrays(a, b)
    return dots.dot(a, b, out)


@implements("inner")
def _inner(a: Any, b: Any, /) -> Array:
    a, b = arrays(a, b)
    return as_scalar(products.tensordot(a, b, axes=((-1,), (-1,)))) if a.ndim and b.ndim else a * b


implements("vdot")(lambda a, b, /: dots.vdot(*arrays(a, b)))


@implements("outer")
def _outer(a: Any, b: Any, out: Any = None) -> Array:
    a, b = arrays(a, b)
    return arithmetic.multiply(flat(a)[:, None], flat(b), out=out)


@implements("tensordot")
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    a, b = arrays(a, b)
    return products.tensordot(a, b, axes=axes.tolist() if isinstance(axes, np.ndarray) else axes)


@implements("cross")
def _cross(a: Any, b: Any) -> Array:
    a, b = arrays(a, b)
    supported(a.shape[-1:] == b.shape[-1:] == (3,), "other vectors than of 3 elements")
    return linalg.cross(a, b)


@implements("trace")
def _trace(
    a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Array:
    return linalg.diagonal(views.moveaxis(a, (axis1, axis2), (-2, -1)), offset=offset).sum(
        -1, dtype, out
    )


@implements("linalg.norm")
def _norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    axes = as_axes(axis, floating(x).ndim)
    if len(axes) == 1 or (ord is None and (axis is None or len(axes) == 2)):
        order = 2 if ord is None else ord
        return linalg.vector_norm(floating(x), axis=axes, keepdims=keepdims, ord=order)
    if len(axes) != 2:
        raise ValueError(f"a norm is taken over 1 or 2 axes, got {len(axes)}")
    matrices = views.moveaxis(floating(x), axes, (-2, -1))
    norms = linalg.matrix_norm(matrices, ord="fro" if ord == "f" else ord)
    return views.expand_dims(norms, axes) if keepdims else norms


def _lower(a: Array, triangle: str) -> Array:
    """Return matrices whose lower triangle says what the named triangle of `a` says."""
    supported(array(a).ndim >= 2 and triangle in ("L", "U", "l", "u"), "these arguments")
    return a if triangle in "Ll" else conj(floating(a).mT)


implements("linalg.eigh")(lambda a, UPLO="L": linalg.eigh(_lower(a, UPLO)))
implements("linalg.eigvalsh")(lambda a, UPLO="L": linalg.eigvalsh(_lower(a, UPLO)))


def _stays_real(a: Array, eigenvalues: Array) -> bool:
    """Before version 2.5, NumPy gives real results for a real matrix with real eigenvalues."""
    if np.linalg.eigvals([[1.0]]).dtype.kind == "c":
        return False
    return a.dtype.kind != "c" and not statistics.any(imag_values(eigenvalues))


@implements("linalg.eig")
def _eig(a: Array) -> Any:
    result = linalg.eig(a)
    return type(result)(*map(real_values, result)) if _stays_real(a, result[0]) else result


@implements("linalg.eigvals")
def _eigvals(a: Array) -> Array:
    values = linalg.eigvals(a)
    return real_values(values) if _stays_real(a, values) else values


@implements("linalg.qr")
def _qr(a: Array, mode: Any = "reduced") -> Any:
    supported(mode in ("reduced", "complete", "r"), f"mode={mode!r}")
    return linalg.qr(a).R if mode == "r" else linalg.qr(a, mode=mode)


@implements("linalg.svd")
def _svd(
    a: Array, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    supported(not hermitian, "hermitian=True")
    return linalg.svd(a, full_matrices=full_matrices) if compute_uv else linalg.svdvals(a)


@implements("linalg.pinv")
def _pinv(a: Array, rcond: Any = None, hermitian: bool = False, **options: Any) -> Array:
    supported(not hermitian and (rcond is None or not options), "these arguments")
    return linalg.pinv(a, **options or {"rtol": 1e-15 if rcond is None else rcond})


@implements("linalg.matrix_rank")
def _matrix_rank(A: Array, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    supported(array(A).ndim >= 2 and not hermitian and (tol is None or rtol is None), "this rank")
    if tol is None:
        return linalg.matrix_rank(A, rtol=rtol)
    return statistics.count_nonzero(linalg.svdvals(A) > arrays(A, tol)[1][..., None], axis=-1)
