"""Functions that parse, format or call Python for each element: NumPy's own, and a transfer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from clxp._conversion.asarray import asarray
from clxp._conversion.host_data import with_zero_padding
from clxp._conversion.to_numpy import asnumpy
from clxp._core.array import Array
from clxp._dtypes import UnsupportedError
from clxp._interop.numpy.fallback import replaced
from clxp._runtime import counters

__all__ = [
    "frombuffer",
    "fromfile",
    "fromiter",
    "fromregex",
    "fromstring",
    "genfromtxt",
    "loadtxt",
    "savetxt",
    "savez",
    "savez_compressed",
    "vectorize",
]

#: Spreadsheets start a text file with a mark that NumPy would read as part of the first number.
_TEXT: Final = {"encoding": "utf-8-sig"}


def _by_numpy(
    function: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any], like: Any = None
) -> Any:
    """Call `function` on host copies. Its arrays go beside `like`, or beside those it was given."""
    given = [like] if isinstance(like, Array) else []

    def download(value: Any) -> Any:
        if not isinstance(value, Array):
            return value
        given.append(value)
        return asnumpy(value)

    def upload(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        if value.dtype.names and function not in (np.frombuffer, np.fromfile):
            value = with_zero_padding(value)  # NumPy leaves in it what its memory held.
        return asarray(value, like=given[0] if given else None)

    counters.count("host_calls")
    keywords = {name: replaced(value, download) for name, value in options.items()}
    return replaced(function(*replaced(args, download), **keywords), upload)


def loadtxt(fname: Any, *args: Any, like: Array | None = None, **options: Any) -> Any:
    """Read a table of numbers with `numpy.loadtxt`. The default encoding is UTF-8."""
    return _by_numpy(np.loadtxt, (fname, *args), _TEXT | options, like)


def genfromtxt(fname: Any, *args: Any, like: Array | None = None, **options: Any) -> Any:
    """Read a table that may have gaps with `numpy.genfromtxt`. The default encoding is UTF-8."""
    if options.get("usemask"):
        raise UnsupportedError("clxp has no masked arrays; leave out usemask, and gaps become NaN")
    return _by_numpy(np.genfromtxt, (fname, *args), _TEXT | options, like)


def fromregex(
    file: Any, regexp: Any, dtype: Any, encoding: str | None = _TEXT["encoding"]
) -> Array:
    """Read a record from each match in a text file, with `numpy.fromregex`."""
    records: Array = _by_numpy(np.fromregex, (file, regexp, dtype, encoding), {})
    return records


def fromfile(file: Any, *args: Any, like: Array | None = None, **options: Any) -> Array:
    """Read raw numbers, or with `sep` text, with `numpy.fromfile`."""
    numbers: Array = _by_numpy(np.fromfile, (file, *args), options, like)
    return numbers


def fromstring(string: str | bytes, *args: Any, like: Array | None = None, **options: Any) -> Array:
    """Parse numbers that `sep` parts, with `numpy.fromstring`."""
    numbers: Array = _by_numpy(np.fromstring, (string, *args), options, like)
    return numbers


def fromiter(iter: Any, dtype: Any, count: int = -1, *, like: Array | None = None) -> Array:
    """Return the first `count` values of an iterable, or all of them."""
    numbers: Array = _by_numpy(np.fromiter, (iter, dtype, count), {}, like)
    return numbers


def frombuffer(buffer: Any, *args: Any, like: Array | None = None, **options: Any) -> Array:
    """Return a copy of the numbers in a buffer. It is read-only: no write could reach that."""
    numbers: Array = _by_numpy(np.frombuffer, (buffer, *args), options, like)
    numbers._writable = False
    return numbers


def savetxt(fname: Any, X: Any, *args: Any, **options: Any) -> None:
    """Write a vector or a matrix as text, with `numpy.savetxt`."""
    _by_numpy(np.savetxt, (fname, X, *args), options)


def savez(file: Any, *args: Any, **kwds: Any) -> None:
    """Write several arrays to an `.npz` file, with `numpy.savez`."""
    _by_numpy(np.savez, (file, *args), kwds)


def savez_compressed(file: Any, *args: Any, **kwds: Any) -> None:
    """Like `savez`, but the file is compressed."""
    _by_numpy(np.savez_compressed, (file, *args), kwds)


class vectorize(np.vectorize):
    """Calls a Python function for each element, on the host. `ElementwiseKernel` is fast."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _by_numpy(super().__call__, args, kwargs)
