"""Checks that the linear algebra functions share."""

from __future__ import annotations

from numpy.linalg import LinAlgError

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import common_pool
from clxp._core.array import Array
from clxp._core.results import cast_once
from clxp._dtypes import DType


def floating_dtype(*arrays: Array) -> DType:
    """Return the dtype in which to work on `arrays`. Integers count as the default float."""
    given = [_dtypes.require_numbers("linalg", x.dtype) for x in arrays]
    dtypes = [dtype if dtype.kind in _dtypes.FLOATING else _dtypes.float64 for dtype in given]
    return _dtypes.computed_in(_dtypes.common(tuple(dtypes), common_pool(arrays).has_float64))


def require_matrices(function: str, a: Values, *, square: bool = False) -> Array:
    if (x := array_of(a)).ndim < 2:
        raise LinAlgError(f"{function} needs at least 2 dimensions, got shape {x.shape}")
    if square and x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"{function} needs square matrices, got shape {x.shape}")
    return x


def floating_matrices(function: str, a: Values, *, square: bool = False) -> Array:
    """Return `a`, a stack of matrices, in a floating dtype."""
    x = require_matrices(function, a, square=square)
    return cast_once(x, floating_dtype(x))
