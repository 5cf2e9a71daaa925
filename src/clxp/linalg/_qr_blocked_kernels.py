"""Householder QR of any width: a tree factors each panel, and matrix products update the rest."""

from __future__ import annotations

from math import isqrt
from typing import Final

from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div, gpu_group_size, power_of_two_above
from clxp._dtypes import DType
from clxp._layout import Layout, dense
from clxp._linear_algebra.matmul_kernels import Matrices, multiply
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer
from clxp.linalg._qr_kernels import STRIDED, Tree, widest
from clxp.linalg._triangular_kernels import part, placed

_PANEL: Final = Routine(
    ("_codegen/scalar.cl", "linalg/orthogonal.cl", "linalg/qr_panel.cl"),
    (*STRIDED, "rows", "columns", "chunks", "left", "order"),
)
# Sums run over an eighth of the rows, within these bounds, or over the root of a very large number.
_PARTS, _LEAST_SPAN, _LONG_SPAN = 8, 16, 256
# Groups this small make narrow panels. More of those add their drift, so their sums are shorter.
_SMALL_GROUP: Final = 64


def _adjoint(a: Matrices) -> Matrices:
    axes = (*range(len(a.layout.shape) - 2), -1, -2)
    return Matrices(a.buffer, a.layout.permuted(axes), conjugate=True)


def _runs(a: Matrices, top: int, runs: int, span: int) -> Matrices:
    """Return `runs` runs of `span` rows each, from row `top` down, along a new axis."""
    (count, _, columns), (apart, down, across), offset = a.layout
    strides = apart, span * down, down, across
    return Matrices(a.buffer, Layout((count, runs, span, columns), strides, offset + top * down))


class Panels:
    """The Q of a stack, as block reflectors I - Y T Y^H.

    Making it writes R to `triangles`, in C order, and keeps the Y in `work`, a stack in C order.
    """

    def __init__(self, backend: Backend, dtype: DType, work: Matrices, triangles: Buffer) -> None:
        count, rows, columns = work.layout.shape
        self._backend, self._dtype, self._count = backend, dtype, count
        self._blocks: list[tuple[int, Matrices, Matrices]] = []
        step, group_size = widest(backend, dtype), gpu_group_size(backend)
        kernels = _PANEL.built_for(backend, dtype, GROUP_SIZE=group_size, WIDEST=step)
        self._kernels, self._group_size = kernels, group_size
        basis, triangle = self._new(rows, step).buffer, self._new(step, step).buffer
        for left in range(0, columns, step):
            right = min(left + step, columns)
            width, chunks = right - left, ceil_div(rows - left, group_size)
            panel, coupling = part(work, left, rows, left, right), self._new(width, width)
            Tree(backend, dtype, panel, triangle, basis).expand(None, basis, width)
            kernels.launch(
                "qr_panel",
                count * chunks,
                group_size,
                [basis, triangle, work.buffer, coupling.buffer, triangles],
                **placed(STRIDED, panel),
                rows=rows - left,
                columns=width,
                chunks=chunks,
                left=left,
                order=columns,
            )
            self._blocks.append((left, panel, coupling))
            if right < columns:
                self._reflect(panel, _adjoint(coupling), part(work, left, rows, right, columns))

    def apply(self, target: Matrices, *, is_identity: bool) -> None:
        """Multiply `target` by Q from the left, in place."""
        _, rows, width = target.layout.shape
        for top, y, coupling in reversed(self._blocks):
            self._reflect(y, coupling, part(target, top, rows, top if is_identity else 0, width))

    def _new(self, rows: int, columns: int) -> Matrices:
        layout = dense((self._count, rows, columns))
        allocate = self._backend.pools["device"].allocate
        return Matrices(allocate(layout.size * self._dtype.itemsize), layout)

    def _project(self, y: Matrices, target: Matrices) -> Matrices:
        """Return Y^H times `target`, summed in two stages: one long sum of like terms drifts."""
        backend, dtype = self._backend, self._dtype
        (count, rows, height), width = y.layout.shape, target.layout.shape[2]
        share = rows // (2 * _PARTS if self._group_size <= _SMALL_GROUP else _PARTS)
        span = power_of_two_above(max(_LEAST_SPAN, min(share, _LONG_SPAN), isqrt(rows)))
        total = self._new(height, width)
        if rows <= 2 * span:
            multiply(backend, dtype, _adjoint(y), target, total)
            return total
        whole, chunks = rows // span, ceil_div(rows, span)
        parts = self._new(chunks * height, width)
        for first, runs, length in ((0, whole, span), (whole, chunks - whole, rows % span)):
            if runs:
                a, b = (_runs(factor, first * span, runs, length) for factor in (y, target))
                multiply(backend, dtype, _adjoint(a), b, _runs(parts, first * height, runs, height))
        self._kernels.launch(
            "qr_add_parts",
            ceil_div(total.layout.size, self._group_size),
            self._group_size,
            [parts.buffer, total.buffer],
            rows=count,
            columns=height * width,
            chunks=chunks,
        )
        return total

    def _reflect(self, y: Matrices, coupling: Matrices, target: Matrices) -> None:
        projections = self._project(y, target)
        weights = self._new(*projections.layout.shape[1:])
        multiply(self._backend, self._dtype, coupling, projections, weights)
        multiply(self._backend, self._dtype, y, weights, target, subtract=True)
