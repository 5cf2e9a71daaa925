"""Filtering between a rise and a fall of the sampling rate, without the samples in between."""

from __future__ import annotations

from typing import Final

from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored
from clxp._codegen.routine import Routine
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.calls import launched
from clxp._dtypes import DType
from clxp._layout import check_shape, dense
from clxp._numerics.spans import group_size, launch_over
from clxp._runtime.backend import Pool
from clxp._runtime.memory import Buffer
from clxp.signal._operands import as_lines, contiguous, from_lines

_POLYPHASE: Final = Routine(
    ("_codegen/scalar.cl", "_numerics/spans.cl", "signal/polyphase.cl"),
    (
        *("size", "span", "length", "inner", "outputs", "start", "skipped"),
        *("up", "down", "whole_steps", "phase_step", "taps"),
        *("offset", "outer_step", "step", "inner_step"),
        *("weights_offset", "weights_row", "weights_step"),
    ),
)


@refitted
def _plan(
    pool: Pool,
    x: Stored,
    weights: Stored,
    dtype: DType,
    down: int,
    start: int,
    skipped: int,
    outputs: int,
) -> list[Buffer]:
    (outer, length, inner), (outer_step, step, inner_step), offset = x.layout
    (up, taps), (weights_row, weights_step), weights_offset = weights.layout
    size, backend = outer * outputs * inner, pool.backend
    # A GPU divides narrow integers several times faster.
    index = "uint" if max(size + skipped, up * down) < 2**31 else "ulong"
    kernels = _POLYPHASE.built_for(backend, dtype, GROUP_SIZE=group_size(backend), INDEX=index)
    fields = {"length": length, "inner": inner, "outputs": outputs, "start": start, "taps": taps}
    fields |= {"up": up, "down": down, "whole_steps": down // up, "phase_step": down % up}
    fields |= {"offset": offset, "outer_step": outer_step, "step": step, "inner_step": inner_step}
    fields |= {"weights_offset": weights_offset, "weights_row": weights_row}
    fields |= {"weights_step": weights_step, "skipped": skipped}
    out = pool.allocate(size * dtype.itemsize)
    launch_over(backend, kernels, "polyphase", size, [x.buffer, weights.buffer, out], **fields)
    return [out]


def polyphase(
    x: Array, weights: Array, axis: int, down: int, start: int, skipped: int, outputs: int
) -> Array:
    """Return the outputs that `polyphase.cl` describes. `weights` has a row for each phase."""
    order = tuple(x._layout.order())
    if pool_of(x).backend.style == "cpu":
        order = (*[own for own in order if own != axis], axis)
        lines, weights = contiguous(as_lines(x, axis, order)), contiguous(weights)
    else:
        lines = as_lines(x, axis, order)
    wanted = [(x.dtype, dense(check_shape((lines.shape[0], outputs, lines.shape[2]))))]
    options = x.dtype, down, start, skipped, outputs
    (out,) = launched("polyphase", _plan, (lines, weights), wanted, *options)
    return from_lines(out, x.shape, axis, order)
