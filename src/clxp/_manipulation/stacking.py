"""NumPy's ways to join arrays and to exchange axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import SupportsIndex

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import Values, together
from clxp._core.arguments import chosen_dtype, pool_of, require_array
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._dtypes import Casting, DTypeLike
from clxp._layout import Axes, as_axis
from clxp._manipulation.joining import concat, require_pieces
from clxp._manipulation.views import permute_dims, reshape

__all__ = ["hstack", "swapaxes", "transpose", "vstack"]


def transpose(a: Array, axes: Axes | None = None) -> Array:
    """Return a view with the axes in this order, by default reversed."""
    ndim = require_array("transpose", a).ndim
    return permute_dims(a, tuple(range(ndim))[::-1] if axes is None else axes)


def swapaxes(a: Array, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
    """Return a view with two axes exchanged."""
    order = list(range(require_array("swapaxes", a).ndim))
    first, second = as_axis(axis1, a.ndim), as_axis(axis2, a.ndim)
    order[first], order[second] = second, first
    return permute_dims(a, tuple(order))


def at_least(ndim: int, x: Array) -> Array:
    """Return `x`, with leading axes of length one if it has fewer than `ndim`."""
    return x if x.ndim >= ndim else reshape(x, (1,) * (ndim - x.ndim) + x.shape)


def joined(
    function: str,
    pieces: Sequence[Array],
    axis: SupportsIndex | None,
    dtype: DTypeLike | None,
    casting: Casting,
) -> Array:
    """Return `concat` of at least one array, in `dtype` if the rule `casting` allows that."""
    common = _dtypes.promote(tuple({x.dtype: None for x in pieces}))
    wanted = chosen_dtype(dtype, common, pool_of(pieces[0]))
    # A dtype that is inferred is judged before the device narrows it.
    judged = common if dtype is None else wanted
    for x in pieces:
        _dtypes.check_casting(function, x.dtype, judged, casting)
    return concat([cast(x, wanted) for x in pieces], axis=axis)


def _pieces(function: str, given: Sequence[Values] | Array, ndim: int) -> list[Array]:
    require_pieces(function, given, np.ndarray)
    return [at_least(ndim, x) for x in together(*given)]


def hstack(
    tup: Sequence[Values] | Array, *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """Join arrays along their second axis, or vectors and scalars end to end."""
    pieces = _pieces("hstack", tup, 1)
    return joined("hstack", pieces, 0 if pieces[0].ndim == 1 else 1, dtype, casting)


def vstack(
    tup: Sequence[Values] | Array, *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """Join arrays along their first axis. A vector or a scalar counts as one row."""
    return joined("vstack", _pieces("vstack", tup, 2), 0, dtype, casting)
