"""NumPy's ways to join arrays after giving them more axes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, SupportsIndex

from clxp._conversion.nested import check_nesting
from clxp._conversion.operands import Values, together
from clxp._core.array import Array
from clxp._core.results import copy_of
from clxp._dtypes import Casting, DTypeLike
from clxp._manipulation.axes import at_least, with_depth
from clxp._manipulation.joining import Pieces, concat, pieces_of
from clxp._manipulation.views import reshape

__all__ = ["append", "block", "column_stack", "dstack", "hstack", "row_stack", "vstack"]


def hstack(tup: Pieces, *, dtype: DTypeLike | None = None, casting: Casting = "same_kind") -> Array:
    """Join arrays along their second axis, or vectors and scalars end to end."""
    pieces = [at_least(1, x) for x in pieces_of("hstack", tup)]
    return concat(pieces, int(pieces[0].ndim > 1), dtype=dtype, casting=casting)


def vstack(tup: Pieces, *, dtype: DTypeLike | None = None, casting: Casting = "same_kind") -> Array:
    """Join arrays along their first axis. A vector or a scalar counts as one row."""
    return concat([at_least(2, x) for x in pieces_of("vstack", tup)], dtype=dtype, casting=casting)


row_stack = vstack


def dstack(tup: Pieces) -> Array:
    """Join arrays along their third axis, which `atleast_3d` gives to those that lack it."""
    return concat([*map(with_depth, pieces_of("dstack", tup))], 2)


def column_stack(tup: Pieces) -> Array:
    """Join arrays along their second axis. A vector or a scalar counts as one column."""
    pieces = pieces_of("column_stack", tup)
    return concat([x if x.ndim > 1 else reshape(x, (x.size, 1)) for x in pieces], 1)


def append(arr: Values, values: Values, axis: SupportsIndex | None = None) -> Array:
    """Return a new array with `values` after `arr`, along `axis` or with both flattened."""
    return concat(together(arr, values), axis)


def _blocks(nested: Any, depth: int) -> Iterator[tuple[Any, int]]:
    """Yield each block, and how many lists hold it."""
    if isinstance(nested, tuple):
        raise TypeError("block arranges its blocks by lists, got a tuple")
    if not isinstance(nested, list):
        yield nested, depth
    elif not nested:
        raise ValueError("block cannot arrange an empty list")
    else:
        for item in nested:
            yield from _blocks(item, depth + 1)


def block(arrays: Any) -> Array:
    """Join nested lists of arrays: the innermost along the last axis, and so on outwards."""
    check_nesting(arrays)
    given, depths = zip(*_blocks(arrays, 0), strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"block needs all blocks at one depth, got {sorted(set(depths))}")
    blocks = together(*given)
    ndim, left = max(depths[0], *[x.ndim for x in blocks]), iter(blocks)

    def joined(nested: Any, depth: int) -> Array:
        if not depth:
            return at_least(ndim, next(left))
        return concat([joined(item, depth - 1) for item in nested], -depth)

    return joined(arrays, depths[0]) if depths[0] else copy_of(blocks[0])
