"""`xp.f(x)`, `x.f()` and `np.f(x)` give one answer, on the inputs where they tend to part."""

import inspect
import warnings
from itertools import combinations
from operator import attrgetter

import numpy as np
import pytest

import clxp as xp
from tests.interop.numpy.cases import lines

INPUTS = [
    np.array(2.5, "float32"),
    np.zeros((0, 3), "float32"),
    np.float32([2]),
    np.float32([np.nan, np.inf, -0.0, -np.inf]),
    np.float32([[4, 1, 0], [1, 3, 1], [0, 1, 2]]),
    np.uint8([200, 100, 3]),
    np.bool([1, 0, 1]),
    np.complex64([1 + 2j, -1j, 3]),
    np.float16([6e4, 6e4, 1]),
]
CALLS = lines("""
x | x, x | x, 2 | x, 0.1 | x, axis=0 | x, axis=() | x, keepdims=True | x, correction=3 | x, 1, 300
x, np.int64(2) | np.array(2), x | x, np.uint8(1), np.float32(2) | x, prepend=0 | x, n=0, append=x
x, -1 | x, 0, -1 | x, (1, 0) | x, np.array([0]), axis=0 | x, np.array([0]), 1, 0
""")
# These take no array, or give none or one that is not set.
OTHERS = """arange asarray broadcast_shapes can_cast empty empty_like eye finfo from_dlpack full
get_printoptions iinfo isdtype linspace load ones printoptions result_type save set_printoptions
zeros fftfreq rfftfreq __array_namespace_info__"""
MODULES = {"": (xp, np), "linalg.": (xp.linalg, np.linalg), "fft.": (xp.fft, np.fft)}
NAMES = [
    prefix + name
    for prefix, (ours, theirs) in MODULES.items()
    for name in ours.__all__
    if inspect.isfunction(getattr(ours, name)) and hasattr(theirs, name)
    if name not in OTHERS.split()
]
# NumPy's own method keeps bools. Before 2.5 its `eig` may be real, where the standard's is complex.
EQUAL_IN_VALUE_ONLY = ("conj", "linalg.eig", "linalg.eigvals")


def answer(function, call, x):
    """Return the results as NumPy arrays, or None if the call is refused."""
    try:
        found = eval(f"function({call})", {"function": function, "x": x, "np": np})
    except (TypeError, ValueError, IndexError, OverflowError, AttributeError):
        return None
    return [np.array(one) for one in (found if isinstance(found, tuple | list) else [found])]


@pytest.mark.parametrize("name", NAMES)
@np.errstate(all="ignore")
def test_every_spelling_that_answers_gives_the_same(auto, name):
    compared = 0
    for call in CALLS:
        spellings = [attrgetter(name)(xp), attrgetter(name)(np)]
        if call.startswith("x") and callable(method := getattr(xp.Array, name, None)):
            spellings.append(method)
        for a in INPUTS:
            with warnings.catch_warnings(action="ignore"), xp.use_device(auto):
                answers = [answer(f, call, xp.asarray(a)) for f in spellings]
            for first, second in combinations([one for one in answers if one is not None], 2):
                for p, q in zip(first, second, strict=True):
                    note = f"{name}({call}) for x = {a!r}"
                    np.testing.assert_array_equal(
                        p, q, note, strict=name not in EQUAL_IN_VALUE_ONLY
                    )
                compared += 1
    assert compared
