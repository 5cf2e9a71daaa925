"""The running median."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from clxp import _dtypes, ndimage
from clxp._caller import warn
from clxp._conversion.operands import Values, on_host
from clxp._core.array import Array
from clxp.signal._operands import signal_of


def medfilt(volume: Values, kernel_size: int | Sequence[int] | None = None) -> Array:
    """Return the median of the window around each element, with zeros beyond the edges.

    `kernel_size` is odd, and 3 by default: one size for all axes, or one for each.
    """
    x = signal_of("medfilt", volume)
    if x.dtype.kind in "bc" or x.dtype == _dtypes.float16:
        raise ValueError(f"dtype={x.dtype} is not supported by medfilt")
    x = x if x.ndim else x[None]
    given = on_host(3 if kernel_size is None else kernel_size)
    sizes = (given if given.ndim else np.full(x.ndim, given)).tolist()
    if len(sizes) < x.ndim:
        raise IndexError(f"medfilt: kernel_size needs {x.ndim} entries, got {kernel_size}")
    if any(size % 2 != 1 for size in sizes):
        raise ValueError(f"medfilt: each element of kernel_size should be odd, got {kernel_size}")
    if any(size > n for size, n in zip(sizes, x.shape, strict=False)):
        warn("kernel_size exceeds volume extent: the volume will be zero-padded.", UserWarning)
    return ndimage.median_filter(x, sizes, mode="constant")
