"""Convolution by Fourier transforms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from clxp import fft
from clxp._codegen.tiling import ceil_div
from clxp._core.array import Array
from clxp._manipulation.padding import pad
from clxp._manipulation.views import moveaxis, reshape, sliced
from clxp._numerics.convolution import block_length, fast_length
from clxp._statistics import reductions
from clxp.signal._operands import windows_of

# Shorter transforms have too much overhead for each point.
_LEAST_BLOCK: Final = 1024
_LEAST_BLOCKS: Final = 4


def _transforms(x: Array) -> tuple[Callable[..., Array], Callable[..., Array]]:
    return (fft.fftn, fft.ifftn) if x.dtype.kind == "c" else (fft.rfftn, fft.irfftn)


def _in_blocks(x: Array, taps: Array, points: int, first: int, outputs: int) -> Array:
    """Convolve along the last axis by overlap-save."""
    (forward, back), overlap = _transforms(x), taps.shape[-1] - 1
    # Rows that start at multiples of four elements can be read by wide loads.
    step, lead = (points - overlap) // 4 * 4, overlap - first
    count = ceil_div(outputs, step)
    rest = max((count - 1) * step + points - lead - x.shape[-1], 0)
    line = pad(x, [*[(0, 0)] * (x.ndim - 1), (lead, rest)])
    spectra = forward(windows_of(line, x.ndim - 1, points, step), (points,), (-1,))
    # A sample that is not finite spoils its whole line, as it does in a single transform.
    spoiled = reductions.sum(spectra[..., :1] * 0, axis=-2, keepdims=True)
    response = forward(taps[..., None, :], (points,), (-1,)) + spoiled
    blocks = back(spectra * response, (points,), (-1,))[..., :count, overlap : overlap + step]
    return reshape(blocks, (*blocks.shape[:-2], -1))[..., :outputs]


def convolved(a: Array, b: Array, spans: dict[int, tuple[int, int]]) -> Array:
    """Return a part of the full convolution: for each axis to convolve, its start and its length.

    Both have the same floating dtype and rank, and their other axes broadcast.
    """
    if len(spans) == 1:
        ((axis, (first, outputs)),) = spans.items()
        x, taps = (a, b) if a.shape[axis] >= b.shape[axis] else (b, a)
        points = max(block_length(x, taps.shape[axis]), _LEAST_BLOCK)
        if outputs > _LEAST_BLOCKS * points:
            lines = moveaxis(x, axis, -1), moveaxis(taps, axis, -1)
            return moveaxis(_in_blocks(*lines, points, first, outputs), -1, axis)
    # A transform may wrap around, as long as that reaches only outputs before the first.
    sizes = [
        fast_length(
            max(a.shape[n] + b.shape[n] - 1 - first, first + outputs, a.shape[n], b.shape[n])
        )
        for n, (first, outputs) in spans.items()
    ]
    (forward, back), axes = _transforms(a), tuple(spans)
    whole = back(forward(a, sizes, axes) * forward(b, sizes, axes), sizes, axes)
    for axis, (first, outputs) in spans.items():
        whole = sliced(whole, axis, first, first + outputs)
    return whole
