"""Products and linear algebra.

In CPU style the host's libraries take floating-point work at most sizes. What is left to kernels
there is among the cases: integers, long stacks of tiny matrices, and many right-hand sides.
"""

from __future__ import annotations

from typing import Any, Final

import numpy as np

import clxp
from clxp._cli.check.trial import SUM_ULPS, Host, Trial, widened

#: Enough matrices for the kernels of tiny ones, and not a whole number of work-groups.
_MANY: Final = 259


def _adjoint(a: Host) -> Host:
    return a.conj().mT


def _well_conditioned(t: Trial, count: int, order: int, dtype: str) -> Host:
    """Return matrices near a permutation, so that their rows must be swapped."""
    a = np.eye(order, dtype=dtype) + t.normal((count, order, order), dtype) / (4 * order)
    return a[:, t.rng.permutation(order)]


def products(t: Trial) -> None:
    for stack, rows, depth, columns, dtype, layout in (
        ((2, 3), 7, 3, 7, "int16", "offset"),
        ((), 131, 67, 99, "int32", "C"),
        ((), 131, 67, 99, "float32", "reversed"),
        ((), 132, 68, 100, t.real, "C"),
        ((67,), 17, 19, 12, "float32", "C"),
        ((2,), 67, 35, 33, t.complex, "F"),
        ((), 19, 4099, 12, "float32", "C"),
        ((2,), 19, 4099, 12, "float32", "C"),
        ((), 259, 131, 1, "int64", "F"),
    ):
        a, b = t.small((*stack, rows, depth), dtype), t.small((*stack, depth, columns), dtype)
        own: Any = layout
        t.like_numpy("matmul", lambda xp, a, b: a @ b, a, b, layout=own)
    a, b = t.normal((131, 67), "float32"), t.normal((67, 99), "float32")
    t.like_numpy("rounded matmul", lambda xp, a, b: a @ b, a, b, layout="reversed", ulps=SUM_ULPS)


def _solved(xp: Any, a: Any, b: Any) -> Any:
    return xp.linalg.solve(a, b)


def solve(t: Trial) -> None:
    for count, order, columns, dtype in (
        *[(1, order, 3, "float32") for order in (1, 4, 5, 8, 12, 16, 17, 32, 35, 259)],
        (1, 12, 16_411, "float32"),
        (_MANY, 3, 2, "float32"),
        (3, 12, 3, t.complex),
        (2, 67, 35, t.real),
    ):
        a, b = _well_conditioned(t, count, order, dtype), t.normal((count, order, columns), dtype)
        t.like_numpy("solve", _solved, a, b, ulps=SUM_ULPS)
    for count, order in ((_MANY, 3), (3, 12), (1, 35)):
        a = _well_conditioned(t, count, order, "float32")
        t.like_numpy(
            "inv, det", lambda xp, a: (xp.linalg.inv(a), xp.linalg.det(a)), a, ulps=SUM_ULPS
        )


def cholesky(t: Trial) -> None:
    for count, order, dtype in (
        (_MANY, 3, t.real),
        (2, 5, t.complex),
        *[(1, order, "float32") for order in (12, 35, 131)],
    ):
        root = _well_conditioned(t, count, order, dtype)
        a = root @ _adjoint(root)
        t.like_numpy("cholesky", lambda xp, a: xp.linalg.cholesky(a), a, ulps=SUM_ULPS)


def qr(t: Trial) -> None:
    for shape, dtype in (
        ((_MANY, 3, 2), t.complex),
        ((67, 13, 5), t.real),
        ((1, 4099, 12), "float32"),
        ((1, 131, 67), "float32"),
    ):
        with t.case(f"qr: {dtype}{list(shape)}"):
            a = t.normal(shape, dtype)
            q, r = map(clxp.asnumpy, clxp.linalg.qr(clxp.asarray(a)))
            t.near(np.abs(r), np.abs(np.linalg.qr(widened(a)).R), "R")
            t.near(q @ r, a, "Q R")
            _orthonormal(t, q, "Q")


def _orthonormal(t: Trial, columns: Host, what: str) -> None:
    products = (_adjoint(widened(columns)) @ columns).astype(columns.dtype)
    identities = np.broadcast_to(np.eye(columns.shape[-1]), products.shape)
    t.near(products, identities, f"products of the columns of {what}")


def eigen(t: Trial) -> None:
    for count, side, dtype in (
        (_MANY, 3, "float32"),
        (2, 5, t.complex),
        (1, 12, t.real),
        (1, 31, t.real),
    ):
        a = t.normal((count, side, side), dtype)
        with t.case(f"svd: {dtype}{list(a.shape)}"):
            u, s, vh = map(clxp.asnumpy, clxp.linalg.svd(clxp.asarray(a)))
            t.near(s, np.linalg.svdvals(widened(a)), "S")
            t.near(u * s[:, None] @ vh, a, "U S Vh")
            _orthonormal(t, u, "U")
        with t.case(f"eigh: {dtype}{list(a.shape)}"):
            a = a + _adjoint(a)
            w, v = map(clxp.asnumpy, clxp.linalg.eigh(clxp.asarray(a)))
            t.near(w, np.linalg.eigvalsh(widened(a)), "the eigenvalues")
            t.near(v * w[:, None] @ _adjoint(v), a, "V W Vh")
