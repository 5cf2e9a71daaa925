"""Overrides of the NumPy functions that select, compare, sort and search."""

from __future__ import annotations

from typing import Any

from clxp import _searching, _sets
from clxp._core.array import NAMESPACE, Array
from clxp._interop.numpy.overrides import (
    array,
    arrays,
    flat,
    implements,
    operands,
    supported,
)
from clxp._manipulation import joining


def _sorting(name: str) -> None:
    @implements(name)
    def sort(
        a: Array, axis: Any = -1, kind: Any = None, order: Any = None, *, stable: Any = None
    ) -> Any:
        supported(order is None and array(a).ndim > 0, "order=, or sorting a 0-d array")
        supported(kind in (None, "quicksort", "mergesort", "heapsort", "stable"), f"kind={kind!r}")
        return NAMESPACE[name](flat(a) if axis is None else a, axis=axis or 0)


_sorting("sort")
_sorting("argsort")

implements("flatnonzero")(lambda a: _searching.nonzero(flat(a))[0])


@implements("argwhere")
def _argwhere(a: Array) -> Array:
    supported(array(a).ndim > 0, "argwhere of a 0-d array")
    return joining.stack(_searching.nonzero(a), axis=1)


@implements("searchsorted")
def _searchsorted(a: Array, v: Any, side: Any = "left", sorter: Any = None) -> Array:
    a, v = operands(a, v)
    return _searching.searchsorted(a, v, side=side, sorter=sorter)


@implements("isin")
def _isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False
) -> Array:
    element, test_elements = arrays(element, test_elements)
    return _sets.isin(element, test_elements, invert=invert)
