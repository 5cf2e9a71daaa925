"""What `x[key]`, `x[key] = value` and `for row in x` do."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final

from clxp import _dtypes
from clxp._conversion import caller_checks
from clxp._conversion.asarray import asarray
from clxp._conversion.host_data import scalar_for
from clxp._conversion.to_numpy import asnumpy
from clxp._core.arguments import pool_of
from clxp._core.array import Array, Operand, as_array, as_scalar, view_of, wrap
from clxp._core.results import assign, constant, copy_of
from clxp._indexing import advanced
from clxp._indexing.key import read_key, split_orthogonal
from clxp._layout import dense
from clxp._manipulation.reinterpreting import assign_field, field_view

#: A vector of this many elements, as in `x, y, z = point`, is iterated without a wait.
_UNPACKED: Final = 16


def get_item(x: Array, given: Any) -> Array:
    if isinstance(given, str) and x.dtype.kind == _dtypes.RECORD:
        return field_view(x, given)
    if (again := advanced.read_again(x, given if type(given) is tuple else (given,))) is not None:
        return again
    key = read_key(x._layout, given)
    if key.arrays:
        return advanced.read(x, key)
    if not key.copies or caller_checks.is_from_xarray(given):
        view = view_of(x, key.layout)
        view._is_scalar = False
        return view
    element = copy_of(wrap(x._storage, key.layout))
    element._is_scalar = key.is_element
    # In NumPy, `x[i]["name"] = value` reaches `x`. Here it must not be lost in a copy.
    element._writable = x.dtype.kind != _dtypes.RECORD
    return element


def assigned(x: Array, value: Any) -> Operand:
    """Return `value` as what an assignment to `x` writes."""
    if isinstance(value, Array):
        return value
    scalar = scalar_for(value, x.dtype)
    if x.dtype.kind == _dtypes.RECORD and scalar is not None:
        return constant(scalar, x.dtype, dense(()), pool_of(x))
    return asarray(value, dtype=x.dtype, device=x.device) if scalar is None else scalar


def set_item(x: Array, given: Any, value: Any) -> None:
    if isinstance(given, str) and x.dtype.kind == _dtypes.RECORD:
        assign_field(x, given, value)
        return
    x = as_array(x)  # The standard lets any array be assigned to.
    if caller_checks.is_from_xarray(given):
        basic, given = split_orthogonal(given, x.shape)
        x = x[(*basic, ...)]
    key, operand = read_key(x._layout, given), assigned(x, value)
    if key.arrays:
        advanced.write(x, key, operand)
    else:
        if type(given) is int and type(value) is Array and value._storage is x._storage:
            caller_checks.refuse_numpy_shuffle()
        target = view_of(x, key.layout)
        assign(target, advanced.without_leading_ones(operand, target.ndim))


def iterate(x: Array, length: int) -> Iterator[Array]:
    """Yield the rows. A long vector is downloaded once, and trusted until it is written to."""
    storage, done = x._storage, 0
    is_long = x.ndim == 1 and length > _UNPACKED
    if is_long and x.dtype.kind != _dtypes.RECORD and not storage.node.exports:
        writes, values = storage.writes, asnumpy(x)
        while done < length and storage.writes == writes:
            yield as_scalar(constant(values.item(done), x.dtype, dense(()), pool_of(x)))
            done += 1
    for index in range(done, length):
        yield get_item(x, index)
