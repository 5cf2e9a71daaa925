"""Overrides of the NumPy functions that select, compare, sort and search."""

from __future__ import annotations

import math
from typing import Any, Final

from clxp import _constants, _dtypes, _searching
from clxp._core.array import Array, as_scalar
from clxp._data_types import functions as data_types
from clxp._elementwise import complex_parts, floating, rounding, selection
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._interop.numpy.overrides import (
    array,
    arrays,
    deliver,
    implements,
    operands,
    supported,
    working_dtype,
)
from clxp._layout import as_index
from clxp._statistics import reductions

_PAST_EVERY_FLOAT: Final = 309  # as a power of ten


@implements("where")
def _where(condition: Any, /, *choices: Any) -> Any:
    if not choices:
        return _searching.nonzero(condition)
    condition, x, y = operands(condition, *choices)
    if not isinstance(condition, Array):
        condition = arrays(condition, x, y)[0]
    if not isinstance(x, Array) and not isinstance(y, Array):
        x = arrays(condition, x)[1]
    return selection.where(condition, x, y)


@implements("clip")
def clip(
    a: Array,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Array:
    """Limit `a` to a range. The bounds take part in promotion."""
    if (a_min is not None or a_max is not None) and (min is not None or max is not None):
        raise ValueError("give a_min and a_max, or min and max, not both")
    given = [min if a_min is None else a_min, max if a_max is None else a_max]
    bounds = [None if bound is None else operands(array(a), bound)[1] for bound in given]
    return selection.clip(a, *bounds, out=out)


@implements("round", "around")
def round(a: Array, decimals: int = 0, out: Any = None) -> Array:
    """Round to `decimals` places, and halves to the even digit."""
    kind, places = array(a).dtype.kind, as_index(decimals, "decimals")
    if not places or (places > 0 and kind in _dtypes.INTEGRAL):
        return deliver(rounding.round(a), out)
    supported(kind in _dtypes.NUMERIC, f"rounding {a.dtype} to {places} places")
    if kind == "c":
        reals, imaginaries = (round(part(a), places) for part in (real_values, imag_values))
        return deliver(from_parts(reals, imaginaries, a.dtype), out)
    # NumPy's power of ten is a running product, which rounds from 10**23 on.
    scale = math.prod([10.0] * min(abs(places), _PAST_EVERY_FLOAT))
    rounded = rounding.round(a * scale) / scale if places > 0 else rounding.round(a / scale) * scale
    return deliver(
        data_types.astype(rounded, working_dtype(a, None, out) or a.dtype, copy=False), out
    )


@implements("nan_to_num")
def _nan_to_num(
    x: Array, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Array:
    supported(array(x).dtype.kind != "c", "nan_to_num of complex numbers")
    if x.dtype.kind != "f":
        return as_scalar(x.copy()) if copy else x
    largest = data_types.finfo(x).max
    result = selection.where(x == _constants.inf, largest if posinf is None else posinf, x)
    result = selection.where(x == -_constants.inf, -largest if neginf is None else neginf, result)
    result = data_types.astype(selection.where(floating.isnan(x), nan, result), x.dtype, copy=False)
    return deliver(result, None if copy else x)


implements("real")(lambda val: complex_parts.real(val))
implements("imag")(lambda val: complex_parts.imag(val))


@implements("array_equal")
def _array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    a1, a2 = arrays(a1, a2)
    if a1.shape != a2.shape:
        return False
    return bool(reductions.all((a1 == a2) | ((a1 != a1) & (a2 != a2)) if equal_nan else a1 == a2))
