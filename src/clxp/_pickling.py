"""Pickles of arrays. They name `restore_array`, so that function must keep its name and module."""

from __future__ import annotations

from typing import Any, Final

from numpy.typing import NDArray

from clxp._arguments import UsmType
from clxp._array import Array
from clxp._asarray import asarray
from clxp._host import asnumpy

_FORMAT: Final = 1


def reduce_array(x: Array) -> tuple[Any, ...]:
    return restore_array, (_FORMAT, asnumpy(x), x.usm_type)


def restore_array(version: int, *fields: Any) -> Array:
    """Load a pickled array on the default device."""
    if version != _FORMAT:
        raise ValueError(f"this array was pickled in format {version}; upgrade clxp to load it")
    values: NDArray[Any] = fields[0]
    usm_type: UsmType = fields[1]
    # Naming the dtype makes a device without float64 refuse the data instead of rounding it.
    return asarray(values, dtype=values.dtype, usm_type=usm_type)
