"""Questions about shapes. They move no data, wherever it is."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from clxp._conversion.nested import check_nesting, read_nested
from clxp._core.arguments import chosen_pool, common_pool
from clxp._core.array import Array
from clxp._indexing.key import holds_arrays
from clxp._layout import Axes, Shape, as_axes
from clxp._runtime.backend import Pool

__all__ = ["isfortran", "ndim", "shape", "size"]


def pool_for(*values: object) -> Pool:
    """Return the pool of the clxp arrays among `values`, or else that of the default device."""
    arrays = [x for x in values if type(x) is Array]
    return common_pool(arrays) if arrays else chosen_pool(None)


def shape(a: Any) -> Shape:
    """Return the shape that `a` has, or would have as an array."""
    if type(a) is Array:
        return a.shape
    check_nesting(a)
    return read_nested(a, None).shape if holds_arrays(a) else np.shape(a)


def ndim(a: Any) -> int:
    """Return the number of axes that `a` has, or would have as an array."""
    return len(shape(a))


def size(a: Any, axis: Axes | None = None) -> int:
    """Return the number of elements, in all or along some axes."""
    lengths = shape(a)
    return prod([lengths[own] for own in as_axes(axis, len(lengths))])


def isfortran(a: Any) -> bool:
    """Tell whether an array is contiguous in Fortran order, and not in C order."""
    return bool(a.flags.fnc)
