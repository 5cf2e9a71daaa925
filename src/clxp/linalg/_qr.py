"""The QR decomposition."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, Literal, NamedTuple, overload

import numpy as np

from clxp._codegen.group_limits import refitted
from clxp._conversion.host_libraries import shares_host
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.calls import deferred
from clxp._core.replay import replayed
from clxp._core.results import assign, constant, copy_of, uninitialised
from clxp._core.storage import buffers_of
from clxp._layout import dense
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp._linear_algebra.products import matmul
from clxp._linear_algebra.vectors import conjugate
from clxp._manipulation.joining import concat
from clxp.linalg._arguments import floating_matrices
from clxp.linalg._qr_blocked_kernels import Panels
from clxp.linalg._qr_kernels import Tree, is_one_tile, widest
from clxp.linalg._stacks import CPU_LEAST_COUNT, flattened, identities, on_host, restacked

# The fewest elements for which a kernel beats LAPACK on a CPU, in a short stack.
_CPU_LEAST_SIZE: Final = 1 << 14


class QRResult(NamedTuple):
    """`Q` has orthonormal columns, and `R` is upper triangular."""

    Q: Array
    R: Array


def _suits_tree(x: Array, width: int) -> bool:
    backend, (_, rows, columns) = pool_of(x).backend, x.shape
    return columns <= widest(backend, x.dtype) and (
        width <= columns or is_one_tile(backend, x.dtype, rows, columns)
    )


def suits_kernels(x: Array, width: int) -> bool:
    """Tell whether kernels, or else LAPACK, find `width` columns of the Q of a tall stack."""
    if not shares_host(pool_of(x)):
        return True
    return (x.shape[0] >= CPU_LEAST_COUNT or x.size >= _CPU_LEAST_SIZE) and _suits_tree(x, width)


class Householder:
    """The QR of a stack that is neither wide nor empty: a square `r`, and `width` columns of Q."""

    @refitted
    def __init__(self, x: Array, width: int) -> None:
        count, rows, columns = x.shape
        pool = pool_of(x)
        self._shape = count, rows, width
        self._q: Tree | Panels
        self.r = uninitialised(x.dtype, dense((count, columns, columns)), pool)
        near = pool.backend.pools["device"]
        if _suits_tree(x, width):
            if width:
                self._reflectors = uninitialised(x.dtype, dense(x.shape), near)
            kept = [self._reflectors._storage] if width else []
            with buffers_of(x._storage, self.r._storage, *kept) as (source, triangles, *given):
                a = Matrices(source, x._layout)
                self._q = Tree(pool.backend, x.dtype, a, triangles, given[0] if given else None)
        else:
            work = copy_of(x, layout=dense(x.shape), pool=near)
            with buffers_of(work._storage, self.r._storage) as (buffer, triangles):
                self._q = Panels(pool.backend, x.dtype, Matrices(buffer, work._layout), triangles)

    def q(self, core: Array | None = None) -> Array:
        """Return Q, with its first columns multiplied by `core`, a new stack in C order.

        It can be called only once, since Q takes the place of the reflectors where it fits.
        """
        dtype, pool = self.r.dtype, pool_of(self.r)
        if isinstance(self._q, Tree):
            q = self._reflectors
            if q.shape != self._shape or pool_of(q) is not pool:
                q = uninitialised(dtype, dense(self._shape), pool)
            cores = [] if core is None else [core._storage]
            with buffers_of(q._storage, *cores) as (out, *given):
                self._q.expand(given[0] if given else None, out, self._shape[2])
            return q
        q = identities(self._shape, dtype, pool)
        if core is not None:
            assign(q[:, : core.shape[1], : core.shape[2]], core)
        with buffers_of(q._storage) as (out,):
            self._q.apply(Matrices(out, q._layout), is_identity=core is None)
        return q


def _factors(x: Array, mode: Literal["reduced", "complete"]) -> Sequence[Array]:
    (count, rows, columns), pool = x.shape, pool_of(x)
    width = rows if mode == "complete" else min(rows, columns)
    if not x.size:
        r = uninitialised(x.dtype, dense((count, width, columns)), pool)
        return identities((count, rows, width), x.dtype, pool), r
    shapes = (count, rows, width), (count, width, columns)
    return deferred("qr", _reflected, [x], [(x.dtype, dense(own)) for own in shapes], mode, width)


def _restacked_factors(x: Array, mode: Literal["reduced", "complete"]) -> list[Array]:
    return [restacked(own, x) for own in _factors(flattened(floating_matrices("qr", x)), mode)]


def _reflected(x: Array, mode: Literal["reduced", "complete"], width: int) -> Sequence[Array]:
    (count, rows, columns), pool = x.shape, pool_of(x)
    leading = x[:, :, :rows] if columns > rows else x
    if not suits_kernels(leading, width):
        return on_host(lambda a: np.linalg.qr(a, mode), x, [x.dtype] * 2)
    factors = Householder(leading, width)
    q, r = factors.q(), factors.r
    if columns > rows:
        adjoint = conjugate(q).mT
        r = concat([r, matmul(adjoint, x[:, :, rows:])], axis=2)
    elif width > columns:
        zeros = constant(0, x.dtype, dense((count, width - columns, columns)), pool)
        r = concat([r, zeros], axis=1)
    return q, r


def _triangle(x: Array) -> list[Array]:
    """Return R of a stack that is neither wide nor empty, without the work for Q."""
    if suits_kernels(x, 0):
        return [Householder(x, 0).r]
    return on_host(lambda a: [np.asarray(np.linalg.qr(a, "r"))], x, [x.dtype])


def _only_r(x: Array) -> Array:
    flat = flattened(floating_matrices("qr", x))
    count, rows, columns = flat.shape
    if rows < columns or not x.size:
        return restacked(_factors(flat, "reduced")[1], x)
    wanted = flat.dtype, dense((count, columns, columns))
    return restacked(deferred("qr", _triangle, [flat], [wanted])[0], x)


def _raw(x: Array) -> tuple[Array, Array]:
    *stack, rows, columns = x.shape
    if x.size:
        h, tau = on_host(lambda a: np.linalg.qr(a, "raw"), x, [x.dtype] * 2)
        return h, tau
    empty = uninitialised(x.dtype, dense((*stack, min(rows, columns))), pool_of(x))
    return copy_of(x.mT), empty


@overload
def qr(a: Values, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(a: Values, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: Values, mode: Literal["raw"]) -> tuple[Array, Array]: ...
def qr(a: Values, mode: str = "reduced") -> QRResult | Array | tuple[Array, Array]:
    """Return `Q` and `R` with `Q @ R == a`, by Householder reflections.

    With `"complete"`, `Q` is square. The diagonal of `R` is real; its signs may not be NumPy's.
    `"r"` gives `R` alone, and `"raw"` the reflectors and their factors from the host's LAPACK.
    """
    if mode in ("reduced", "complete"):
        return QRResult(*replayed(_restacked_factors, (array_of(a),), mode))
    if mode == "r":
        return replayed(_only_r, (array_of(a),))
    if mode == "raw":
        return _raw(floating_matrices("qr", a))
    raise ValueError(f"qr: mode must be 'reduced', 'complete', 'r' or 'raw', got {mode!r}")
