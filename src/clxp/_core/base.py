"""The fields of an array, and the operators that loops spend their time in."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final

from clxp._core.graph import Node, Storage, value_of
from clxp._layout import Layout
from clxp._planner.signature import Part, Signature, part_of

if TYPE_CHECKING:
    from clxp import Array
    from clxp._core.methods import Operand


class Route:
    """The way up from an operator to a chapter: `function(op, x1, x2, out)`."""

    __slots__ = ("function", "op")
    function: Callable[[Any, Any, Any, Any], Any]
    op: Any


_add, _subtract, _multiply, _divide = Route(), Route(), Route(), Route()
_ROUTES: Final = {"add": _add, "subtract": _subtract, "multiply": _multiply, "divide": _divide}


class _Above:
    """What the modules above this one provide."""

    __slots__ = ("array", "get_item", "set_item", "takes")
    array: Any
    get_item: Callable[[Any, Any], Any]
    set_item: Callable[[Any, Any, Any], None]
    #: Tells whether an operator handles an operand that is no array and no plain number.
    takes: Callable[[Any], bool]


_above: Final = _Above()


def provide(**things: Any) -> None:
    for name, thing in things.items():
        setattr(_above, name, thing)


def serve_operators(op: Any, function: Callable[[Any, Any, Any, Any], Any]) -> None:
    """Let the operators of an operation call `function`."""
    _ROUTES[op.name].function, _ROUTES[op.name].op = function, op


def _operate(route: Route, x1: Any, x2: Any, other: Any, out: Any) -> Array:
    if (
        isinstance(other, ArrayBase)
        or type(other) is float
        or type(other) is int
        # Python would answer NotImplemented from `+=` with a new array, and the write would vanish.
        or out is not None
        or _above.takes(other)
    ):
        return route.function(route.op, x1, x2, out)  # type: ignore[no-any-return]
    return NotImplemented  # type: ignore[no-any-return]


class ArrayBase:
    """The base class of `Array`, so `self` is always an `Array`."""

    __slots__ = (
        "__weakref__",
        "_is_scalar",
        "_layout",
        "_offset",
        "_part",
        "_storage",
        "_writable",
    )
    _storage: Storage
    _layout: Layout
    _writable: bool
    #: Whether NumPy would have a scalar here. Neither `+=` nor a write to a view changes one.
    _is_scalar: bool
    #: The layout as a key and a number, once `part_in` has been asked.
    _part: Part | None
    _offset: int

    def __getitem__(self, key: Any, /) -> Array:
        """Return a view for integers and slices, and a copy for masks and arrays of integers."""
        return _above.get_item(self, key)  # type: ignore[no-any-return]

    def __setitem__(self, key: Any, value: Any, /) -> None:
        """Write `value`, broadcast and cast, to the elements that `key` picks."""
        _above.set_item(self, key, value)

    def __add__(self, other: Operand, /) -> Array:
        """Return `clxp.add(self, other)`."""
        return _operate(_add, self, other, other, None)

    def __radd__(self, other: Operand, /) -> Array:
        """Return `clxp.add(other, self)`."""
        return _operate(_add, other, self, other, None)

    def __iadd__(self, other: Operand, /) -> Array:
        """Return `clxp.add(self, other, out=self)`, or for a scalar a new value."""
        return _operate(_add, self, other, other, None if self._is_scalar else self)

    def __sub__(self, other: Operand, /) -> Array:
        """Return `clxp.subtract(self, other)`."""
        return _operate(_subtract, self, other, other, None)

    def __rsub__(self, other: Operand, /) -> Array:
        """Return `clxp.subtract(other, self)`."""
        return _operate(_subtract, other, self, other, None)

    def __isub__(self, other: Operand, /) -> Array:
        """Return `clxp.subtract(self, other, out=self)`, or for a scalar a new value."""
        return _operate(_subtract, self, other, other, None if self._is_scalar else self)

    def __mul__(self, other: Operand, /) -> Array:
        """Return `clxp.multiply(self, other)`."""
        if self._is_scalar and isinstance(other, (list, tuple)):
            return NotImplemented  # Python then repeats the sequence, as for NumPy's scalar.
        return _operate(_multiply, self, other, other, None)

    def __rmul__(self, other: Operand, /) -> Array:
        """Return `clxp.multiply(other, self)`."""
        if self._is_scalar and isinstance(other, (list, tuple)):
            return NotImplemented
        return _operate(_multiply, other, self, other, None)

    def __imul__(self, other: Operand, /) -> Array:
        """Return `clxp.multiply(self, other, out=self)`, or for a scalar a new value."""
        return _operate(_multiply, self, other, other, None if self._is_scalar else self)

    def __truediv__(self, other: Operand, /) -> Array:
        """Return `clxp.divide(self, other)`."""
        return _operate(_divide, self, other, other, None)

    def __rtruediv__(self, other: Operand, /) -> Array:
        """Return `clxp.divide(other, self)`."""
        return _operate(_divide, other, self, other, None)

    def __itruediv__(self, other: Operand, /) -> Array:
        """Return `clxp.divide(self, other, out=self)`, or for a scalar a new value."""
        return _operate(_divide, self, other, other, None if self._is_scalar else self)


def placed(storage: Storage, layout: Layout, part: Part | None, offset: int) -> Array:
    """Return a writable array that is no scalar. `part` and `offset` are its layout's, if known."""
    array = _above.array
    x = array.__new__(array)
    x._storage = storage
    x._layout = layout
    x._part = part
    x._offset = offset
    x._writable = True
    x._is_scalar = False
    return x  # type: ignore[no-any-return]


def wrap(storage: Storage, layout: Layout, writable: bool = True, scalar: bool = False) -> Array:
    x = placed(storage, layout, None, 0)
    x._writable = writable
    x._is_scalar = scalar
    return x


def result_of(storage: Storage, signature: Signature) -> Array:
    """Return all of a new value, as a scalar if it has no axes."""
    x = placed(storage, signature.layout, signature.type, 0)
    x._is_scalar = signature.is_scalar
    return x


def node_in(x: ArrayBase) -> Node:
    return value_of(x._storage)


def part_in(x: ArrayBase, node: Node) -> Part:
    """Return which part of its node an array has. That sets its `_offset` too."""
    part = x._part
    if part is None or part.type is not node.type:
        x._offset = x._layout[2]
        x._part = part = part_of(node.type, x._layout)
    return part
