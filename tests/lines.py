"""Run a line of code with NumPy and with clxp as `np`, and compare all that comes of it."""

import warnings

import numpy as np
import pytest

import clxp as xp
from tests.support import check, narrowed

#: A line finds each of these in the library under test, and under its capital name in NumPy.
ARRAYS = {
    "a": np.array([[3, 1, 4, 1], [5, 9, 2, 6], [5, 3, 5, 8]], "f4"),
    "i": np.array([[2, 0, 1, 1], [0, 2, 2, 1], [1, 0, 0, 2]]),
    "t": np.arange(24).reshape(2, 3, 4),
    "v": np.array([7, 0, -2, 4]),
    "u": np.array([[200, 3], [0, 129]], "u1"),
    "mask": np.array([[1, 0, 0, 1], [0, 1, 1, 0], [0, 0, 0, 1]], bool),
}


def each_line(table):
    """Parametrize a test over the pieces of code in `table`, which " | " or a newline parts."""
    return pytest.mark.parametrize("code", table.strip().replace("\n", " | ").split(" | "))


def run(library, code):
    """Return the value of the last statement, and the arrays as they then are."""
    arrays = {name: library.asarray(host.copy()) for name, host in ARRAYS.items()}
    names = {"np": library, **arrays, **{name.upper(): x.copy() for name, x in ARRAYS.items()}}
    names["flat"] = xp.flatiter if library is xp else lambda x: x.flat
    *statements, last = code.split("; ")
    exec("\n".join(statements), names)
    return eval(last, names), arrays


def _compare(got, want):
    if isinstance(want, tuple | list):
        assert isinstance(got, type(want)) and len(got) == len(want)
        for pair in zip(got, want, strict=True):
            _compare(*pair)
    elif isinstance(want, np.ndarray) or isinstance(got, xp.Array):
        check(got, narrowed(np.asarray(want)))
    else:
        assert got == want


def agrees(code):
    """Require NumPy's result on the device, and the same writes."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        want, hosts = run(np, code)
    got, arrays = run(xp, code)
    _compare([got, *arrays.values()], [want, *hosts.values()])


def fails_alike(code):
    """Require the kind of error that NumPy raises."""
    kinds = ValueError, IndexError, TypeError, OverflowError
    with pytest.raises(kinds) as theirs:
        run(np, code)
    with pytest.raises(tuple(kind for kind in kinds if isinstance(theirs.value, kind))):
        run(xp, code)
