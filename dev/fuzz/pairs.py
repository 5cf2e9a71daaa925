"""Arrays that live in NumPy and in clxp at once, and are compared after every operation.

Where an operation may round differently, NumPy's side goes on with clxp's bits. So errors never
pile up, and what a program reads here is what it must read, exactly, in any other mode.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter, getitem
from typing import Any, Final

import numpy as np

import clxp
from dev.fuzz.data import Host
from dev.fuzz.oracle import Expected, expect

_VIEWS: Final = {
    *("getitem", "view", "reshape", "permute_dims", "flip", "squeeze", "expand_dims", "moveaxis"),
    *("broadcast_to", "matrix_transpose", "swapaxes", "unstack", "from_dlpack", "real", "imag"),
}
_WRITERS: Final = {"put", "place", "put_along_axis"}
_METHODS: Final[dict[str, Callable[..., Any]]] = {
    "getitem": getitem,
    "view": lambda x, dtype: x.view(dtype),
}
OPERATORS: Final = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide"},
    **{"floordiv": "floor_divide", "mod": "remainder", "pow": "pow", "matmul": "matmul"},
    **{"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"},
    **{"lshift": "bitwise_left_shift", "rshift": "bitwise_right_shift"},
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"},
    **{"eq": "equal", "ne": "not_equal"},
}


class InvalidError(Exception):
    """NumPy refuses a line, so it proves nothing. Nothing was written."""


class MismatchError(Exception):
    """clxp gave a wrong result."""


def host_copy(x: clxp.Array | Host) -> Host:
    return clxp.asnumpy(x) if isinstance(x, clxp.Array) else x.copy()


def require(expected: Expected, got: Host, what: str) -> None:
    if mismatch := expected.find_mismatch(got):
        raise MismatchError(f"{what}: {mismatch}")


class Pair:
    """A NumPy array, and a clxp array or the memory that one has exported."""

    def __init__(self, host: Host, device: Any) -> None:
        self.host, self.device = host, device

    def checked(self, what: str) -> Host:
        require(Expected(self.host), host_copy(self.device), what)
        return self.host.copy()

    @property
    def mT(self) -> Any:
        return call("matrix_transpose", self)

    def view(self, dtype: Any) -> Any:
        return call("view", self, dtype)

    def __getitem__(self, key: Any) -> Any:
        return call("getitem", self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        # clxp's own cast decides what NumPy leaves undefined.
        given = call("astype", value, self.host.dtype).host if isinstance(value, Pair) else value
        with _refusals():
            self.host[_side(key, _copied)] = given
        self.device[_side(key, _device)] = _side(value, _device)

    @contextmanager
    def map_to_host(self) -> Iterator["Pair"]:
        with self.device.map_to_host() as memory:
            yield Pair(self.host, memory)


def _target(x: Pair) -> Pair | None:
    """Return where an in-place operator writes. NumPy's side holds a scalar as a 0-d array."""
    return None if getattr(x.device, "_is_scalar", False) else x


def _install_operators() -> None:
    for method, name in OPERATORS.items():
        setattr(Pair, f"__{method}__", lambda a, b, name=name: call(name, a, b))
        setattr(Pair, f"__r{method}__", lambda a, b, name=name: call(name, b, a))
        setattr(Pair, f"__i{method}__", lambda a, b, name=name: call(name, a, b, out=_target(a)))


_install_operators()

_host, _device = attrgetter("host"), attrgetter("device")


def _copied(pair: Pair) -> Host:
    return pair.host.copy()


def _side(value: Any, pick: Callable[[Pair], Any]) -> Any:
    if isinstance(value, tuple | list):
        return type(value)([_side(item, pick) for item in value])
    return pick(value) if isinstance(value, Pair) else value


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        raise InvalidError(str(error)) from None


def _joined(name: str, expected: Expected, result: clxp.Array, first: Any) -> Pair:
    got = clxp.asnumpy(result)
    require(expected, got, name)
    if name in _VIEWS and _target(first) and np.may_share_memory(expected.values, first.host):
        return Pair(expected.values, result)
    # The copy has clxp's strides, so both libraries agree on whether a reshape is a view.
    got.flags.writeable = result.flags.writeable
    return Pair(got, result)


def _into(name: str, args: tuple[Any, ...], out: Pair, options: dict[str, Any]) -> Pair:
    result = call(name, *args, **options)
    with _refusals():
        if not np.can_cast(result.host.dtype, out.host.dtype, "same_kind"):
            raise TypeError("the result does not fit the dtype of out")
        if result.host.shape != out.host.shape:
            raise ValueError("the result does not fit the shape of out")
        out.host[...] = result.host
    getattr(clxp, name)(*_side(args, _device), **options, out=out.device)
    out.checked(f"{name} with out")
    return out


def call(name: str, *args: Any, out: Pair | None = None, **options: Any) -> Any:
    written = args[0] if name in _WRITERS else out
    if written is not None and _target(written) is None:
        raise InvalidError("a scalar cannot be written to")
    if out is not None:
        return _into(name, args, out, options)
    with _refusals():
        if name in _WRITERS:
            getattr(np, name)(args[0].host, *_side(args[1:], _copied), **options)
        else:
            expected = expect(name, *_side(args, _host), **options)
    function = _METHODS.get(name) or attrgetter(name)(clxp)
    result = function(*_side(args, _device), **options)
    if name in _WRITERS:
        return args[0].checked(name)
    if isinstance(expected, list):
        return [_joined(name, *pair, args[0]) for pair in zip(expected, result, strict=True)]
    return _joined(name, expected, result, args[0])


class Namespace:
    """Stands in for `clxp`, or for one of its extensions."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix

    def __getattr__(self, name: str) -> Any:
        if name in ("linalg", "fft") and not self._prefix:
            return Namespace(f"{name}.")
        if isinstance(scalar_type := getattr(clxp, name, None), type(clxp.bool)):
            return scalar_type.dtype
        return partial(call, self._prefix + name)
