"""`save`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import product

import numpy as np

from clxp._conversion.operands import Values, array_of
from clxp._conversion.to_numpy import asnumpy
from clxp._core.array import Array, view_of
from clxp._core.results import copy_of
from clxp._interop.files.atomic import replacing
from clxp._interop.files.header import Header, header_bytes
from clxp._interop.files.streams import CHUNK_BYTES, PathLike, Writer, require_binary, write_all
from clxp._layout import Layout, dense


def save(file: PathLike | Writer, x: Values, allow_pickle: bool = True) -> None:
    """Write `x` in NumPy's `.npy` format, a few megabytes at a time.

    `file` is a binary file object, or a path, which gets the suffix `.npy` if it lacks it. A file
    at that path stays whole until the new one is complete.
    """
    if isinstance(file, str | bytes | os.PathLike):
        path, x = os.fsdecode(file), array_of(x)
        with replacing(path if path.endswith(".npy") else f"{path}.npy") as opened:
            _write(opened, x)
    else:
        require_binary("save", file, "write")
        _write(file, array_of(x))


def _write(file: Writer, x: Array) -> None:
    layout, axes = x._layout, range(x.ndim)
    fortran_order = layout.is_contiguous(axes[::-1]) and not layout.is_contiguous(axes)
    write_all(file, header_bytes(Header(x.shape, fortran_order, x.dtype)))
    if not x.size:
        return
    if fortran_order:
        layout = layout.permuted(axes[::-1])
    for block in _blocks(layout, CHUNK_BYTES // x.itemsize):
        part = view_of(x, block)
        # Through a copy, only this block of a pending array is computed and stored.
        if x._storage.node.buffer is None or not block.is_contiguous(range(part.ndim)):
            part = copy_of(part, layout=dense(block.shape))
        write_all(file, asnumpy(part).reshape(-1).view(np.uint8).tobytes())


def _blocks(layout: Layout, most: int) -> Iterator[Layout]:
    """Cut a layout that is not empty into parts of at most `most` elements, in C order."""
    if layout.size <= most:
        yield layout
        return
    shape, strides, offset = layout
    axis, inner = len(shape) - 1, 1
    while inner * shape[axis] <= most:
        axis, inner = axis - 1, inner * shape[axis]
    rows = most // inner
    for outer in product(*map(range, shape[:axis])):
        origin = offset + sum(i * stride for i, stride in zip(outer, strides, strict=False))
        for start in range(0, shape[axis], rows):
            own = (min(rows, shape[axis] - start), *shape[axis + 1 :])
            yield Layout(own, strides[axis:], origin + start * strides[axis])
