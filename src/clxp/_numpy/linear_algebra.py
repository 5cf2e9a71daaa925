"""Twins of NumPy's products, and of the parts of `numpy.linalg` that differ from the standard."""

from __future__ import annotations

from typing import Any

import numpy as np

import clxp
from clxp._array import Array, as_scalar
from clxp._elementwise.complex_parts import imag_values, real_values
from clxp._layout import as_axes
from clxp._numpy import reductions
from clxp._numpy.shapes import diagonal
from clxp._numpy.twins import array, arrays, flat, floating, supported, twin


@twin("dot")
def dot(a: Any, b: Any, out: Any = None) -> Array:
    """Return `clxp.dot` of operands that are no NumPy arrays."""
    a, b = arrays(a, b)
    return clxp.dot(a, b, out)


@twin("inner")
def _inner(a: Any, b: Any, /) -> Array:
    a, b = arrays(a, b)
    return as_scalar(clxp.tensordot(a, b, axes=((-1,), (-1,)))) if a.ndim and b.ndim else a * b


twin("vdot")(lambda a, b, /: clxp.vdot(*arrays(a, b)))


@twin("outer")
def _outer(a: Any, b: Any, out: Any = None) -> Array:
    a, b = arrays(a, b)
    return clxp.multiply(flat(a)[:, None], flat(b), out=out)


@twin("tensordot")
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    a, b = arrays(a, b)
    return clxp.tensordot(a, b, axes=axes.tolist() if isinstance(axes, np.ndarray) else axes)


@twin("cross")
def _cross(a: Any, b: Any) -> Array:
    a, b = arrays(a, b)
    supported(a.shape[-1:] == b.shape[-1:] == (3,), "other vectors than of 3 elements")
    return clxp.linalg.cross(a, b)


@twin("trace")
def _trace(
    a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Array:
    return reductions.sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)


@twin("linalg.norm")
def _norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    axes = as_axes(axis, floating(x).ndim)
    if len(axes) == 1 or (ord is None and (axis is None or len(axes) == 2)):
        order = 2 if ord is None else ord
        return clxp.linalg.vector_norm(floating(x), axis=axes, keepdims=keepdims, ord=order)
    if len(axes) != 2:
        raise ValueError(f"a norm is taken over 1 or 2 axes, got {len(axes)}")
    matrices = clxp.moveaxis(floating(x), axes, (-2, -1))
    norms = clxp.linalg.matrix_norm(matrices, ord="fro" if ord == "f" else ord)
    return clxp.expand_dims(norms, axes) if keepdims else norms


def _lower(a: Array, triangle: str) -> Array:
    """Return matrices whose lower triangle says what the named triangle of `a` says."""
    supported(array(a).ndim >= 2 and triangle in ("L", "U", "l", "u"), "these arguments")
    return a if triangle in "Ll" else clxp.conj(floating(a).mT)


twin("linalg.eigh")(lambda a, UPLO="L": clxp.linalg.eigh(_lower(a, UPLO)))
twin("linalg.eigvalsh")(lambda a, UPLO="L": clxp.linalg.eigvalsh(_lower(a, UPLO)))


def _stays_real(a: Array, eigenvalues: Array) -> bool:
    """Before version 2.5, NumPy gives real results for a real matrix with real eigenvalues."""
    if np.linalg.eigvals([[1.0]]).dtype.kind == "c":
        return False
    return a.dtype.kind != "c" and not clxp.any(imag_values(eigenvalues))


@twin("linalg.eig")
def _eig(a: Array) -> Any:
    result = clxp.linalg.eig(a)
    return type(result)(*map(real_values, result)) if _stays_real(a, result[0]) else result


@twin("linalg.eigvals")
def _eigvals(a: Array) -> Array:
    values = clxp.linalg.eigvals(a)
    return real_values(values) if _stays_real(a, values) else values


@twin("linalg.qr")
def _qr(a: Array, mode: Any = "reduced") -> Any:
    supported(mode in ("reduced", "complete", "r"), f"mode={mode!r}")
    return clxp.linalg.qr(a).R if mode == "r" else clxp.linalg.qr(a, mode=mode)


@twin("linalg.svd")
def _svd(
    a: Array, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    supported(not hermitian, "hermitian=True")
    return clxp.linalg.svd(a, full_matrices=full_matrices) if compute_uv else clxp.linalg.svdvals(a)


@twin("linalg.pinv")
def _pinv(a: Array, rcond: Any = None, hermitian: bool = False, **options: Any) -> Array:
    supported(not hermitian and (rcond is None or not options), "these arguments")
    return clxp.linalg.pinv(a, **options or {"rtol": 1e-15 if rcond is None else rcond})


@twin("linalg.matrix_rank")
def _matrix_rank(A: Array, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    supported(array(A).ndim >= 2 and not hermitian and (tol is None or rtol is None), "this rank")
    if tol is None:
        return clxp.linalg.matrix_rank(A, rtol=rtol)
    return clxp.count_nonzero(clxp.linalg.svdvals(A) > arrays(A, tol)[1][..., None], axis=-1)
