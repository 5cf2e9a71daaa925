"""`ufunc.at`. Sums and extremes have kernels, and the rest go in rounds of distinct elements.

NumPy computes each step in the dtype to which the operands promote, where a Python scalar counts
as an array, and casts the result back whatever that loses.
"""

from __future__ import annotations

from typing import Any, Final, Literal

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray_in
from clxp._conversion.operands import Values, beside, require_numeric
from clxp._core.arguments import not_an_array, pool_of, require_writable
from clxp._core.array import Array, as_array
from clxp._core.results import cast, cast_once, constant, counting, positions
from clxp._dtypes import DType
from clxp._elementwise.ufuncs import ufunc
from clxp._indexing import advanced
from clxp._indexing.combine_kernels import Combination
from clxp._indexing.indices import unravelled
from clxp._indexing.key import index_array, read_key
from clxp._indexing.masks import true_positions
from clxp._indexing.take import take_in_bounds
from clxp._layout import dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to, reshape
from clxp._sorting.rows import sort_last_axis
from clxp._statistics import reductions
from clxp._ufunc_methods.folding import ASSOCIATIVE, segments

_OPERATIONS: Final[dict[str, Literal["add", "minimum", "maximum"]]] = {
    "add": "add",
    "subtract": "add",
    "minimum": "minimum",
    "maximum": "maximum",
}


def _are_known_to_fit(terms: Array | NDArray[Any], dtype: DType) -> bool:
    if isinstance(terms, Array) or not terms.size:
        return False
    low, high = _dtypes.bounds(dtype)
    return low <= int(terms.min()) and int(terms.max()) <= high


def _plan(
    name: str, x: Array, terms: Array | NDArray[Any], loop: DType
) -> tuple[Combination, DType]:
    """Return how to combine the terms with `x`, and the dtype in which that is done."""
    operation, own, has_float64 = _OPERATIONS[name], x.dtype, pool_of(x).has_float64
    if loop.kind == "b":
        return Combination("minimum" if name == "minimum" else "maximum"), _dtypes.uint8
    # uint64 and a signed integer promote to float64, for which float32 is no stand-in.
    is_integral = loop.kind in "iu" or (terms.dtype.kind in "iu" and not has_float64)
    if own.kind in "iu" and is_integral and (operation == "add" or _are_known_to_fit(terms, own)):
        return Combination(operation), own
    if own.kind in "iu" and is_integral and loop.kind == "f":
        loop = _dtypes.int64 if own.kind == "i" else own
    dtype = _dtypes.computed_in(_dtypes.narrow(_dtypes.canonical(loop), has_float64))
    only_rounds = own.kind == "f" or (own.kind == "c" and operation == "add")
    return Combination(operation, None if dtype == own or only_rounds else own), dtype


def _in_rounds(function: ufunc[Any], x: Array, indices: Any, terms: Array | None) -> None:
    """Sort the picks by element. Round k applies the k-th pick of each that has one."""
    pool = pool_of(x)
    picked = as_array(positions(dense(x.shape).strides, dense(x.shape), pool)[indices])
    x = x if x.ndim else x[None]
    if terms is not None:
        terms = reshape(broadcast_to(terms, picked.shape), (-1,))
    if not picked.size:
        return
    places, origins = sort_last_axis(reshape(picked, (-1,)), values=True, positions=True)
    ends = true_positions(places[1:] != places[:-1]) + 1
    starts = concat([counting(1, pool), ends])
    ends = concat([ends, constant(places.size, _dtypes.int64, dense((1,)), pool)])
    rounds, places = int(reductions.max(ends - starts)), take_in_bounds(places, starts, 0)
    if terms is not None:
        terms = take_in_bounds(terms, origins, 0)
        if function.__name__ in ASSOCIATIVE and function(x, terms[0]).dtype == x.dtype:
            terms = segments(function, cast(terms, x.dtype), starts, ends, rounds)
            starts, rounds = counting(starts.size, pool), 1
    for done in range(rounds):
        if done:
            left = true_positions(starts + 1 < ends)
            starts, ends, places = [take_in_bounds(v, left, 0) for v in (starts + 1, ends, places)]
        key = tuple(unravelled(places, x.shape))
        x[key] = function(x[key], *([] if terms is None else [take_in_bounds(terms, starts, 0)]))


def at(function: ufunc[Any], a: Array, indices: Any, b: Values | None) -> None:
    name = function.__name__
    if type(a) is not Array:
        raise not_an_array(f"{name}.at", a)
    x = require_numeric(f"{name}.at", as_array(a))
    require_writable(x)
    if b is None:
        _in_rounds(function, x, indices, None)
        return
    given = b if isinstance(b, Array | np.ndarray) else index_array(b)
    loop = function.resolve_dtypes((x.dtype, _dtypes.canonical(given.dtype), None))[-1]
    is_lossy = (loop.kind == "c" and x.dtype.kind != "c") or x.dtype != loop == _dtypes.float16
    if name not in _OPERATIONS or is_lossy:
        _in_rounds(function, x, indices, beside(x, given))
        return
    how, dtype = _plan(name, x, given, loop)
    key = read_key(x._layout, indices)
    if not isinstance(given, Array):
        given = asarray_in(pool_of(x), given, dtype)
    terms = cast_once(given, dtype)
    advanced.combine(how, x, key, -terms if name == "subtract" else terms)
