"""Reading nested sequences of scalars, buffers and arrays."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, islice
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.host_data import host_array, only_numbers, with_zero_padding
from clxp._core.array import Array
from clxp._dtypes import DType
from clxp._layout import MAX_DIMENSIONS, Shape, check_shape

#: Lists that share their items can stand for more objects than any host could read.
MAX_OBJECTS: Final = 2**30 - 1

_PYTHON_SCALARS = {bool, int, float, complex}


class Nested(NamedTuple):
    """A shape, and arrays whose elements fill it one after the other in C order."""

    shape: Shape
    pieces: list[NDArray[Any] | Array]


def is_sequence(kind: type) -> bool:
    if kind is list or kind is tuple:
        return True
    not_nested = str | bytes | bytearray | memoryview
    return (
        issubclass(kind, Sequence)
        and not issubclass(kind, not_nested)
        and not hasattr(kind, "typecode")
    )


def _scalars(items: list[Any], kinds: set[type], dtype: DType | None) -> NDArray[Any]:
    inferred = map(_dtypes.default_for, kinds)
    common = np.result_type(*inferred)
    if dtype is not None:
        is_numpys = all(issubclass(kind, np.generic) for kind in kinds if issubclass(kind, complex))
        (_dtypes.check_cast if is_numpys else _dtypes.check_number_cast)(common, dtype)
        if _dtypes.drops_imaginary(common, dtype):
            items = [item.real for item in items]
    dtype = common if dtype is None else dtype
    try:
        with np.errstate(all="ignore"):
            return np.array(items, dtype)
    except OverflowError:
        for item in items:
            _dtypes.convert_scalar(_dtypes.python_scalar(item) or 0, dtype)
        raise


def _ragged(depth: int, found: set[Any], what: str) -> ValueError:
    a, b = sorted(found)[:2]
    return ValueError(f"the sequence is ragged: at depth {depth} it has {what} {a} and {b}")


def read_nested(obj: Any, dtype: DType | None, depth: int = 0) -> Nested:
    """Read `obj` one level at a time. Python scalars take `dtype`, or else their default.

    If `dtype` is a record, a tuple is one element, as in NumPy.
    """
    records = dtype is not None and dtype.kind == _dtypes.RECORD
    shape: list[int] = []
    level = [obj]
    while level and all(map(is_sequence, kinds := set(map(type, level)))):
        if records and any(issubclass(kind, tuple) for kind in kinds):
            break
        if not shape:
            check_nesting(obj, first_only=True)
        lengths = set(map(len, level))
        if len(lengths) > 1:
            raise _ragged(depth + len(shape), lengths, "lengths")
        shape += lengths
        check_shape((1,) * depth + tuple(shape))
        level = list(chain.from_iterable(level))
    if not level:
        return Nested(tuple(shape), [])
    if any(map(is_sequence, kinds)):
        check_nesting(obj)
    if records and all(k in _PYTHON_SCALARS or issubclass(k, tuple | np.number) for k in kinds):
        return Nested(tuple(shape), [with_zero_padding(np.array(level, dtype))])
    if all(k in _PYTHON_SCALARS or issubclass(k, np.number | np.bool_) for k in kinds):
        return Nested(tuple(shape), [only_numbers(_scalars(level, kinds, dtype))])
    if kinds == {str} and dtype is not None and not records:
        return Nested(tuple(shape), [host_array(level, dtype)])
    if not shape:
        if not isinstance(obj, np.ndarray) and (scalar := _dtypes.python_scalar(obj)) is not None:
            return read_nested(scalar, dtype)
        piece = obj if isinstance(obj, Array) else host_array(obj, dtype)
        return Nested(piece.shape, [piece])
    parts = [read_nested(item, dtype, depth + len(shape)) for item in level]
    shapes = {part.shape for part in parts}
    if len(shapes) > 1:
        raise _ragged(depth + len(shape), shapes, "shapes")
    pieces = [piece for part in parts for piece in part.pieces]
    return Nested(check_shape((*shape, *shapes.pop())), pieces)


def check_nesting(obj: Any, *, first_only: bool = False) -> None:
    """Refuse sequences that are too deep or too many, before anything multiplies them out.

    A sequence that is held many times is visited once. With `first_only` the first items stand for
    all, which is enough for a reader that stops where lengths or depths differ.
    """
    level, count, depth = [obj] if is_sequence(type(obj)) else [], 1, 0
    while level:
        depth += 1
        if depth > MAX_DIMENSIONS:
            raise ValueError(
                f"the sequence is nested deeper than {MAX_DIMENSIONS} dimensions, or holds itself"
            )
        try:
            count *= max(map(len, level)) or 1
        except OverflowError:
            count = MAX_OBJECTS + 1
        if count > MAX_OBJECTS:
            raise ValueError(
                "the sequence stands for 2**30 or more Python objects, or holds itself"
            )
        if first_only:
            level = [item for item in islice(level[0], 1) if is_sequence(type(item))]
        else:
            level = _sequences_in(level)


def _sequences_in(level: list[Any]) -> list[Any]:
    kinds = set(filter(is_sequence, set(map(type, chain.from_iterable(level)))))
    items = chain.from_iterable(level) if kinds else ()
    return list({id(item): item for item in items if type(item) in kinds}.values())
