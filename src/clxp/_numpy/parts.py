"""`x.real` and `x.imag`.

A storage has one dtype, so the parts of a complex array cannot be views. They are read-only copies:
a write to one raises instead of being lost.
"""

from __future__ import annotations

from typing import Any

import clxp
from clxp import _dtypes
from clxp._array import Array, wrap
from clxp._elementwise.dispatch import binary
from clxp._elementwise.floating import WITH_IMAG, WITH_REAL
from clxp._kernels.operations import ElementwiseOp
from clxp._numpy.twins import array, twin


def _read_only(x: Array) -> Array:
    return wrap(x._storage, x._layout, writable=False)


@twin("real")
def real(val: Array) -> Array:
    """Return a real array itself, and a read-only copy of a complex one's real part."""
    return _read_only(clxp.real(val)) if array(val).dtype.kind == "c" else val


@twin("imag")
def imag(val: Array) -> Array:
    """Return a read-only copy of the imaginary part."""
    return _read_only(clxp.imag(val))


def _set_part(op: ElementwiseOp, x: Array, value: Any) -> None:
    part = clxp.zeros_like(x, dtype=_dtypes.real_of(x.dtype))
    part[...] = value
    binary(op, x, part, x)


def set_real(x: Array, value: Any) -> None:
    """Do `x.real = value`."""
    if x.dtype.kind == "c":
        _set_part(WITH_REAL, x, value)
    else:
        x[...] = value


def set_imag(x: Array, value: Any) -> None:
    """Do `x.imag = value`."""
    if x.dtype.kind != "c":
        raise TypeError(f"an array of {x.dtype} has no imaginary part to set")
    _set_part(WITH_IMAG, x, value)
