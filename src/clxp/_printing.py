"""Arrays as text, formatted by NumPy under its print options."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clxp._array import Array, view_of
from clxp._host import asnumpy
from clxp._layout import Layout


def _printed_part(x: Array, edge: int) -> NDArray[Any]:
    """Download the ends of each long axis, and put one filler element between them."""
    shape: list[int] = []
    strides: list[int] = []
    for length, stride in zip(x.shape, x._layout.strides, strict=True):
        shape += [2, edge] if length > 2 * edge else [length]
        strides += [(length - edge) * stride, stride] if length > 2 * edge else [stride]
    ends = asnumpy(view_of(x, Layout(tuple(shape), tuple(strides), x._layout.offset)))
    part = ends.reshape([min(length, 2 * edge) for length in x.shape])
    for axis, length in enumerate(x.shape):
        if length > 2 * edge:
            part = np.insert(part, edge, np.zeros((), x.dtype), axis)
    return part


def _format(x: Array, **style: Any) -> tuple[str, bool]:
    """Return the elements as text, and whether some are left out."""
    options = np.get_printoptions()
    if x.size <= options["threshold"]:
        return np.array2string(asnumpy(x), **style), False
    edge = max(options["edgeitems"], 1)
    return np.array2string(_printed_part(x, edge), threshold=0, edgeitems=edge, **style), True


def array_repr(x: Array) -> str:
    text, shortened = _format(x, separator=", ", prefix="Array(", suffix=",")
    shape = f"shape={x.shape}, " if shortened or (not x.size and x.ndim > 1) else ""
    return f"Array({text}, {shape}dtype={x.dtype})"


def array_str(x: Array) -> str:
    return _format(x)[0] if x.ndim else str(asnumpy(x))
