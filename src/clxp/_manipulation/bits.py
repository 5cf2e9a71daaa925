"""Bits packed into bytes, and back."""

from __future__ import annotations

from typing import SupportsIndex

from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast, copy_of, counting
from clxp._dtypes import bool_, uint8
from clxp._indexing.gather_scatter import with_trailing
from clxp._layout import as_index, dense
from clxp._manipulation.padding import pad
from clxp._manipulation.views import expand_dims, reshape, sliced, with_axis
from clxp._statistics import reductions

__all__ = ["packbits", "unpackbits"]


def _shifts(x: Array, axis: int, bitorder: str) -> Array:
    """Return the place in its byte of each of eight bits, along an axis after `axis`."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', got {bitorder!r}")
    places = counting(8, pool_of(x))
    places = cast(7 - places if bitorder == "big" else places, uint8)
    return with_trailing(places, x.ndim - 1 - axis)


def _with_length(x: Array, axis: int, length: int) -> Array:
    """Cut an axis to `length`, or fill it up with zeros."""
    missing = length - x.shape[axis]
    return pad(x, {axis: (0, missing)}) if missing > 0 else sliced(x, axis, 0, length)


def packbits(a: Values, /, axis: SupportsIndex | None = None, bitorder: str = "big") -> Array:
    """Return a uint8 for each eight elements along `axis`, whose bits tell which are not 0."""
    x, axis = with_axis(array_of(a), axis)
    if x.dtype.kind not in "biu":
        raise TypeError(f"packbits needs integers or bools, got {x.dtype}")
    length = -(-x.shape[axis] // 8)
    bits = _with_length(cast(cast(x, bool_), uint8), axis, 8 * length)
    octets = reshape(bits, (*x.shape[:axis], length, 8, *x.shape[axis + 1 :]))
    return reductions.sum(octets << _shifts(x, axis, bitorder), axis=axis + 1, dtype=uint8)


def unpackbits(
    a: Values,
    /,
    axis: SupportsIndex | None = None,
    count: SupportsIndex | None = None,
    bitorder: str = "big",
) -> Array:
    """Return the bits of each uint8 along `axis`: the first `count`, as a slice counts them."""
    x, axis = with_axis(array_of(a), axis)
    if x.dtype != uint8:
        raise TypeError(f"unpackbits needs uint8, got {x.dtype}")
    length = 8 * x.shape[axis]
    wanted = length if count is None else as_index(count, "count")
    if wanted < -length:
        raise ValueError(f"unpackbits cannot drop {-wanted} of {length} bits")
    octets = (expand_dims(x, axis + 1) >> _shifts(x, axis, bitorder)) & 1
    bits = reshape(octets, (*x.shape[:axis], length, *x.shape[axis + 1 :]))
    if wanted == length:
        return bits
    kept = _with_length(bits, axis, wanted + length * (wanted < 0))
    return copy_of(kept, layout=dense(kept.shape))
