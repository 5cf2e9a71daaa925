"""What is known of a parameter's values without reading them, which spares its check."""

from __future__ import annotations

import operator
from collections.abc import Callable
from itertools import product
from math import inf
from typing import Any, Final, NamedTuple

import numpy as np

from clxp import _dtypes
from clxp._codegen.operations import Loop
from clxp._core.array import Array
from clxp._core.graph import Node
from clxp._dtypes import DType
from clxp._indexing.facts import facts_of, operands_of
from clxp._indexing.versions import Version, VersionCache, version_at, version_of
from clxp._layout import Layout
from clxp._runtime.lock import locked
from clxp.random._draws import Sampled

# How many pending operations are followed from an array towards its origins.
_MOST_VISITS: Final = 24
_FOLLOWED: Final = (_dtypes.float32, _dtypes.float64)


class Range(NamedTuple):
    """No value is less than `low` or greater than `high`."""

    low: float
    high: float
    may_be_nan: bool = False

    def __and__(self, other: Range) -> Range:
        may_be_nan = self.may_be_nan and other.may_be_nan
        return Range(max(self.low, other.low), min(self.high, other.high), may_be_nan)


ANYTHING: Final = Range(-inf, inf, True)
_noted: Final = VersionCache[Range](256)

#: Operations whose least and greatest results come from the ends of their operands' ranges.
_MONOTONIC: Final[dict[str, Callable[..., Any]]] = {
    "copy": operator.pos,
    "negative": operator.neg,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "maximum": np.maximum,
    "minimum": np.minimum,
}
_NOT_NEGATIVE: Final = ("abs", "absolute", "square", "exp")
_OF_DRAWS: Final = {"random_uniform": Range(0, 1), "random_exponential": Range(0, 46)}


def _of_dtype(dtype: DType) -> Range:
    if dtype.kind in "iu":
        return Range(*_dtypes.bounds(dtype))
    return Range(0, 1) if dtype.kind == "b" else ANYTHING


def _at_ends(name: str, dtype: DType, operands: list[Range]) -> Range:
    with np.errstate(all="ignore"):
        ends = [(dtype.type(low), dtype.type(high)) for low, high, _ in operands]
        found = [float(_MONOTONIC[name](*corner)) for corner in product(*ends)]
    if any(x != x for x in found):
        return ANYTHING
    # Zero times infinity may lie between the ends.
    is_unbounded = name == "multiply" and inf in map(abs, found)
    return Range(min(found), max(found), is_unbounded or any(x.may_be_nan for x in operands))


class _Search:
    """Follows pending operations. The caller holds the lock."""

    def __init__(self) -> None:
        self._visits = 0

    def of_part(self, node: Node, view: Layout) -> Range:
        noted = _noted.get(version_at(node, view)) or _noted.get(version_at(node, node.layout))
        return noted or self.derived(node)

    def _operands(self, node: Node, first: int = 0) -> list[Range]:
        found = []
        for source, view, value in list(operands_of(node))[first:]:
            if view is None:
                is_number = isinstance(value, int | float) and value == value
                found.append(Range(value, value) if is_number else ANYTHING)
            else:
                found.append(Range(*view.span()) if source is None else self.of_part(source, view))
        return found

    def derived(self, node: Node) -> Range:
        loop, self._visits = node.operation, self._visits + 1
        is_followed = node.dtype in _FOLLOWED and self._visits <= _MOST_VISITS
        if not is_followed or type(loop) is not Loop or loop.output != node.dtype:
            return _of_dtype(node.dtype)
        if loop.name in _MONOTONIC:
            return _at_ends(loop.name, node.dtype, self._operands(node))
        if loop.name in _NOT_NEGATIVE:
            return Range(0, inf, self._operands(node)[0].may_be_nan)
        if loop.name == "sqrt":
            return Range(0, inf, (x := self._operands(node)[0]).may_be_nan or x.low < 0)
        if loop.name.startswith("gather"):
            return self.of_part(node.sources[0], node.sources[0].layout)
        if isinstance(loop.op, Sampled) and loop.op.sampler == "beta":
            is_odd = any(x.may_be_nan or x.high > 1e30 for x in self._operands(node, 3))
            return Range(0, 1, is_odd)
        return _OF_DRAWS.get(loop.name, ANYTHING)


@locked
def range_of(x: Array) -> tuple[Range, Version | None]:
    """Return the range of an array that is not empty, and the version of which that holds."""
    version = version_of(x)
    if x.dtype.kind in "iu":
        known = Range(*facts_of(x)[0][:2])
    else:
        known = _Search().of_part(x._storage.node, x._layout)
    return known & (_noted.get(version) or ANYTHING), version


def note_range(version: Version | None, known: Range) -> None:
    _noted.put(version, known)
