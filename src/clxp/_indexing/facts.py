"""What is known of an array of integers without reading it. The caller holds the lock."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Final, NamedTuple

from clxp import _dtypes
from clxp._codegen.operations import Loop
from clxp._core.array import Array
from clxp._core.graph import Node
from clxp._indexing.versions import Version, VersionCache, version_at, version_of
from clxp._layout import Layout

# How many pending operations are followed from an array towards its origins.
_DEPTH: Final = 5


class Facts(NamedTuple):
    """No value is less than `low` or greater than `high`."""

    low: int
    high: int
    #: Whether no two values are equal.
    distinct: bool = False
    #: If the value at position `p` of the storage is `start + p * step`: those two.
    line: tuple[int, int] | None = None


_noted: Final = VersionCache[Facts](256)
_OF_DTYPE: Final = {d: Facts(*_dtypes.bounds(d)) for d in _dtypes.NUMBERS if d.kind in "iu"}


def _sum(a: Facts, b: Facts) -> Facts:
    line = a.line and b.line and (a.line[0] + b.line[0], a.line[1] + b.line[1])
    return Facts(a.low + b.low, a.high + b.high, False, line)


def _product(a: Facts, b: Facts) -> Facts:
    ends, line = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high], None
    for varying, fixed in ((a, b), (b, a)):
        if varying.line and fixed.low == fixed.high:
            line = varying.line[0] * fixed.low, varying.line[1] * fixed.low
    return Facts(min(ends), max(ends), False, line)


def _constant(value: int) -> Facts:
    return Facts(value, value, False, (value, 0))


#: By an operation's name, its result in exact arithmetic.
_RULES: Final[dict[str, Callable[..., Facts | None]]] = {
    "copy": lambda a: Facts(a.low, a.high, False, a.line),
    "add": _sum,
    "subtract": lambda a, b: _sum(a, _product(b, _constant(-1))),
    "multiply": _product,
    "minimum": lambda a, b: Facts(min(a.low, b.low), min(a.high, b.high)),
    "maximum": lambda a, b: Facts(max(a.low, b.low), max(a.high, b.high)),
    "remainder": lambda _, b: Facts(0, b.high - 1) if b.low > 0 else None,
}


def operands_of(node: Node) -> Iterator[tuple[Node | None, Layout | None, Any]]:
    """Yield a pending node's operands: the node that is read, through what, and the value."""
    sources = iter(node.sources)
    for (has_node, walk), value in zip(node.signature.readings, node.values, strict=True):
        view = Layout(*walk, value) if walk else node.layout if has_node else None
        yield next(sources) if has_node else None, view, value


def _unless_wrapped(facts: Facts | None, whole: Facts) -> Facts:
    return facts if facts and whole.low <= facts.low and facts.high <= whole.high else whole


def _derived(node: Node, depth: int) -> Facts:
    """Return what follows for all of a node of integers from how it is computed."""
    loop, whole = node.operation, _OF_DTYPE[node.dtype]
    if type(loop) is not Loop or not depth or loop.name not in _RULES:
        return whole
    operands = []
    for source, view, value in operands_of(node):
        if view is None:
            facts = _constant(int(value))
        elif source is None:
            facts = Facts(*view.span(), False, (view.offset, 1))
            view = view._replace(offset=0)
        elif source.dtype in _OF_DTYPE:
            facts = _noted.get(version_at(source, view)) or _derived(source, depth - 1)
        else:
            facts = whole
        if facts.line and view is not None and view != node.layout:
            facts = Facts(facts.low, facts.high)
        operands.append(_unless_wrapped(facts, whole))
    return _unless_wrapped(_RULES[loop.name](*operands), whole)


def facts_of(x: Array) -> tuple[Facts, Layout | None]:
    """Return the facts of `x`, which is not empty, and any layout whose positions it holds."""
    version, node = version_of(x), x._storage.node
    if not (facts := _noted.get(version)):
        facts = _derived(node, _DEPTH)
        if facts is not _OF_DTYPE[node.dtype]:
            _noted.put(version, facts)
    if not facts.line:
        return facts, None
    (start, step), (shape, strides, offset) = facts.line, x._layout
    strides = tuple([s * step if n > 1 else 0 for n, s in zip(shape, strides, strict=True)])
    steps = Layout(shape, strides, start + offset * step)
    return Facts(*steps.span(), x.size in shape and any(strides)), steps


def note(version: Version | None, facts: Facts) -> None:
    """Add to what is known of a version."""
    if old := _noted.get(version):
        low, high = max(facts.low, old.low), min(facts.high, old.high)
        facts = Facts(low, high, facts.distinct or old.distinct)
    _noted.put(version, facts)
