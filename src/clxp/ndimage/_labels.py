"""Numbering the objects of an image, and finding them."""

from __future__ import annotations

import gc
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.operands import Values, on_host
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast, constant
from clxp._dtypes import bool_, int32, int64
from clxp._indexing.gather_scatter import scatter_greatest, start_of
from clxp._layout import Shape, as_index, check_shape, dense
from clxp.ndimage._arguments import CONSTANT, Destination, Output, image_of
from clxp.ndimage._components import Components
from clxp.ndimage._footprints import mask_of
from clxp.ndimage._neighbours import as_element, indices, shifted


def _links(structure: Values | None, x: Array) -> list[tuple[int, ...]]:
    if structure is None:
        axes = range(x.ndim)
        return [tuple([step * (k == axis) for k in axes]) for axis in axes for step in (-1, 1)]
    box = on_host(mask_of(structure, x))
    if box.ndim != x.ndim:
        raise RuntimeError(f"structure and input must have equal rank, got {box.ndim} and {x.ndim}")
    if box.shape != (3,) * x.ndim:
        raise ValueError(f"structure dimensions must be equal to 3, got {box.shape}")
    if (box != np.flip(box)).any():
        raise AssertionError("the structure is not symmetric about its middle")
    return [*map(tuple, (np.argwhere(box) - 1).tolist())]


def label(input: Values, structure: Values | None = None, output: Output = None) -> Any:
    """Number the groups of nonzero elements that `structure` links, by their first elements.

    Return the labels and their count, or the count alone if `output` is an array. This waits for
    the device.
    """
    x = image_of(input, structure, output, is_real=True)
    links = _links(structure, x)
    if isinstance(output, Array | np.ndarray) and output.shape != x.shape:
        raise ValueError(f"output has shape {output.shape}, and the input {x.shape}")
    default = int32 if x.size < 2**31 - 2 else int64
    out, mask = Destination(default if output is None else output, x), cast(x, bool_)
    labels, last = Components(mask, links).numbered() if x.size > 1 else (mask, mask.sum())
    if out.array is None:
        labels = out.take(labels, x)
    total = int(last)
    if as_element(total, out.dtype) != total or (
        out.dtype.kind == "f" and total > 2 ** (np.finfo(out.dtype).nmant + 1)
    ):
        raise RuntimeError(
            f"insufficient bit-depth in requested output type: {out.dtype} for {total} labels"
        )
    if out.array is None:
        return labels, total
    out.take(labels)
    return total


def find_objects(input: Values, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """Return the slices of the least box around each label from 1 on, or None if it is absent."""
    x = image_of(input, is_real=True)
    if max_label < 1:
        if x.dtype.kind == "f":
            raise TypeError(f"find_objects needs max_label for labels of {x.dtype}")
        max_label = int(x.max())
    total, pool = max(as_index(max_label, "max_label"), 0), pool_of(x)
    if max(x.shape, default=0) >= 2**31:
        raise _dtypes.UnsupportedError(f"find_objects takes axes below 2**31, got shape {x.shape}")
    if not (x.size and total and x.ndim):
        return [() if x.size and int(x) == number + 1 else None for number in range(total)]
    # For each label and axis: the length less the start, and the stop. An absent label keeps zeros.
    ends = constant(0, int32, dense(check_shape((total, x.ndim, 2))), pool)
    for axis, length in enumerate(x.shape):
        position = indices(x.shape, axis, pool)
        for side, (step, end) in enumerate([(-1, length - position), (1, position + 1)]):
            offsets = [step * (other == axis) for other in range(x.ndim)]
            own = cast(x, int64)
            is_edge = x != shifted(x, offsets, [CONSTANT] * x.ndim, 0)
            window = start_of(ends, x.shape, 2 * axis + side)
            place = (own - 1) * (2 * x.ndim)
            scatter_greatest(window, place, cast(end, int32), is_edge & (own > 0) & (own <= total))
    return _as_slices(on_host(ends), x.shape)


def _as_slices(ends: NDArray[np.int32], shape: Shape) -> list[tuple[slice, ...] | None]:
    starts, stops = np.subtract(shape, ends[..., 0]).T.tolist(), ends[..., 1].T.tolist()
    boxes = zip(*[map(slice, *pair) for pair in zip(starts, stops, strict=True)], strict=True)
    # So many new objects would set off full collections, which take five times as long as this.
    was_collecting = gc.isenabled()
    try:
        gc.disable()
        return [box if stop else None for box, stop in zip(boxes, stops[0], strict=True)]
    finally:
        if was_collecting:
            gc.enable()
