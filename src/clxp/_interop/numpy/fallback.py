"""Running a NumPy function on host copies, without losing what it writes to them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.to_numpy import allow_implicit_copy, asnumpy
from clxp._core.array import Array
from clxp._runtime import counters


class _Copy(NamedTuple):
    original: Array
    host: NDArray[Any]
    #: The bytes of `host` before the call.
    before: NDArray[np.uint8]


def _bytes_of(host: NDArray[Any]) -> NDArray[np.uint8]:
    return host.ravel("K").view(np.uint8)


def replaced(value: Any, replace: Callable[[Any], Any]) -> Any:
    """Return `value` with `replace` applied to what its lists and tuples hold."""
    if type(value) in (list, tuple, deque):
        return type(value)([replaced(item, replace) for item in value])
    return replace(value)


def on_host(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], cause: str
) -> Any:
    """Call `function` on copies of the clxp arrays among its arguments. `cause` says why.

    No list can name every argument that every function writes to, so each copy is compared with
    what it was, and goes back to its array if it has changed.
    """
    copies: dict[int, _Copy] = {}

    def download(value: Any) -> Any:
        if not isinstance(value, Array):
            return value
        if id(value) not in copies:
            allow_implicit_copy(value, cause)
            host = asnumpy(value)
            host.flags.writeable = value._writable
            copies[id(value)] = _Copy(value, host, _bytes_of(host).copy())
        return copies[id(value)].host

    def restore(value: Any) -> Any:
        for original, host, _ in copies.values():
            if value is host:
                return original
            if isinstance(value, np.ndarray) and np.may_share_memory(value, host):
                # NumPy promises a view here, and a write to it would not reach the array.
                value.flags.writeable = False
        return value

    keywords = {name: replaced(value, download) for name, value in kwargs.items()}
    counters.count("host_calls")
    result = function(*replaced(args, download), **keywords)
    for original, host, before in copies.values():
        if not np.array_equal(_bytes_of(host), before):
            original[...] = host
    return replaced(result, restore)
