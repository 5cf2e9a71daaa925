"""Arrays of indices: bringing them into range, and turning them into distances."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any, Final, Literal, NamedTuple, TypeAlias

from numpy.typing import NDArray

from clxp._codegen.operations import ElementwiseOp
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import result, source_of
from clxp._dtypes import SIGNED, bool_, int64, uint64
from clxp._elementwise.selection import clip
from clxp._layout import Layout, Shape, dense, reshaped

Mode: TypeAlias = Literal["raise", "wrap", "clip"]

#: C for how far an index leads, given its axis's length and stride.
DISTANCE: Final = "({0} < (char)0 ? {0} + {1} : {0}) * {2}"
_DISTANCE: Final = ElementwiseOp("distance", 3, {SIGNED: DISTANCE.format(*"abc")})


class Index(NamedTuple):
    """Indices along an axis of this length and stride. Negative ones count from its end."""

    values: Array
    length: int
    stride: int
    #: Whether it is known that, with the rest of their key, no two of them lead to one place.
    distinct: bool = False
    #: A layout whose positions they are, if one is known. Then none is negative.
    steps: Layout | None = None


def out_of_bounds(index: int, axis: int, length: int) -> IndexError:
    return IndexError(f"index {index} is out of bounds for axis {axis} of length {length}")


def confined(
    function: str, indices: Array | NDArray[Any], length: int, mode: Mode
) -> Array | NDArray[Any]:
    """Return the indices as `mode` brings them into range. Those of "raise" are still unchecked."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{function}: mode must be 'raise', 'wrap' or 'clip', got {mode!r}")
    if indices.size and not length:
        raise IndexError(f"{function} cannot index an axis of length 0")
    if (mode == "raise" and indices.dtype != bool_) or not indices.size:
        return indices
    wide = indices if indices.dtype == uint64 else indices.astype(int64)
    if mode == "clip":
        return clip(wide, 0, length - 1) if isinstance(wide, Array) else wide.clip(0, length - 1)
    return wide % length if mode == "wrap" else wide


def _distance(index: Index) -> Array:
    values = index.values
    inputs = [source_of(values, int64), index.length, index.stride]
    return result(_DISTANCE.loops[int64], inputs, dense(values.shape), pool_of(values))


def distance_of(indices: Sequence[Index]) -> Array:
    """Return how far from the first element the indices, broadcast together, lead."""
    return reduce(add, map(_distance, indices))


def position_of(indices: Sequence[Index]) -> Array:
    """Return where the indices lead if their axes are counted through in C order."""
    strides = dense(tuple([index.length for index in indices])).strides
    return distance_of([i._replace(stride=s) for i, s in zip(indices, strides, strict=True)])


def unravelled(positions: Array, shape: Shape) -> list[Array]:
    """Return, for each axis of `shape`, the indices of int64 positions in C order."""
    indices = []
    for length in reversed(shape[1:]):
        outer = positions // length
        indices.append(positions - outer * length)
        positions = outer
    return [positions, *reversed(indices)]


def indices_at(positions: Array, axes: Layout, *, distinct: bool = False) -> list[Index]:
    """Return indices that lead to int64 positions in the C order of `axes`."""
    shape, strides, _ = reshaped(axes, (axes.size,)) or axes
    each = zip(unravelled(positions, shape), shape, strides, strict=True)
    return [Index(*index, distinct) for index in each]


def open_axes(indices: Sequence[Index], shape: Shape) -> set[int]:
    """Return the axes of `shape`, from its end, along which the indices may lead to one place."""
    found = {-axis for axis, length in enumerate(reversed(shape), 1) if length > 1}
    for index in indices:
        if index.distinct:
            found -= {-axis for axis, n in enumerate(reversed(index.values.shape), 1) if n > 1}
    return found
