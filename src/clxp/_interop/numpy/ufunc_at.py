"""`ufunc.at`, for the ufuncs whose terms can be combined in a tree.

NumPy computes each step in the dtype to which the operands promote, where a Python scalar counts
as an array, and casts the result back whatever that loses.
"""

from __future__ import annotations

from typing import Any, Final, Literal

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray_in
from clxp._core.arguments import pool_of
from clxp._core.array import Array, as_array
from clxp._core.results import cast_once
from clxp._dtypes import DType
from clxp._indexing import advanced
from clxp._indexing.combine_kernels import Combination
from clxp._indexing.key import index_array, read_key
from clxp._interop.numpy.overrides import array, supported

_OPERATIONS: Final[dict[np.ufunc, Literal["add", "minimum", "maximum"]]] = {
    np.add: "add",
    np.subtract: "add",
    np.minimum: "minimum",
    np.maximum: "maximum",
}


def _are_known_to_fit(terms: Array | NDArray[Any], dtype: DType) -> bool:
    if isinstance(terms, Array) or not terms.size:
        return False
    low, high = _dtypes.bounds(dtype)
    return low <= int(terms.min()) and int(terms.max()) <= high


def _plan(ufunc: np.ufunc, x: Array, terms: Array | NDArray[Any]) -> tuple[Combination, DType]:
    """Return how to combine the terms with `x`, and the dtype in which that is done."""
    operation, own, has_float64 = _OPERATIONS[ufunc], x.dtype, pool_of(x).has_float64
    loop = ufunc.resolve_dtypes((own, terms.dtype, None))[-1]
    supported(own.kind == "c" or loop.kind != "c", "complex terms for a real array")
    supported(own == loop or loop != _dtypes.float16, "float16 terms for an array of bytes")
    if loop.kind == "b":
        return Combination("minimum" if ufunc is np.minimum else "maximum"), _dtypes.uint8
    # uint64 and a signed integer promote to float64, for which float32 is no stand-in.
    is_integral = loop.kind in "iu" or (terms.dtype.kind in "iu" and not has_float64)
    if own.kind in "iu" and is_integral and (operation == "add" or _are_known_to_fit(terms, own)):
        return Combination(operation), own
    if own.kind in "iu" and is_integral and loop.kind == "f":
        loop = _dtypes.int64 if own.kind == "i" else own
    dtype = _dtypes.computed_in(_dtypes.narrow(_dtypes.canonical(loop), has_float64))
    only_rounds = own.kind == "f" or (own.kind == "c" and operation == "add")
    return Combination(operation, None if dtype == own or only_rounds else own), dtype


def at(ufunc: np.ufunc, a: Any, indices: Any, b: Any = None) -> None:
    supported(ufunc in _OPERATIONS and b is not None, "this ufunc's `at`")
    x = as_array(array(a))
    given = b if isinstance(b, Array | np.ndarray) else index_array(b)
    numbers = all(own.dtype.kind in "biufc" and own.dtype.char not in "gG" for own in (x, given))
    supported(numbers, "these dtypes")
    how, dtype = _plan(ufunc, x, given)
    key = read_key(x._layout, indices)
    if not isinstance(given, Array):
        given = asarray_in(pool_of(x), given, dtype)
    terms = cast_once(given, dtype)
    advanced.combine(how, x, key, -terms if ufunc is np.subtract else terms)
