"""A call that is repeated from its tape gives what the first call would."""

import numpy as np
import pytest

import clxp as xp
from tests.support import check

DOT = xp.ReductionKernel("T x, T y", "T z", "x * y", "a + b", "z = a", "0")


@pytest.fixture(autouse=True)
def deferring(auto):
    with xp.use_device(auto):
        yield


def test_rolls_of_stored_pending_and_mapped_arrays(rng):
    a, b, c = rng.integers(-99, 99, (3, 5, 7))
    mapped = xp.asarray(c)
    with mapped.map_to_host() as memory:
        rolled = [xp.roll(x, (2, -1), axis=(0, 1)) for x in (xp.asarray(a), -xp.asarray(b), mapped)]
        memory[...] = 0
    for x, host in zip(rolled, (a, -b, c), strict=True):
        check(x, np.roll(host, (2, -1), (0, 1)))
    x = xp.asarray(a)
    for row in range(3):
        check(xp.roll(x[row], 1), np.roll(a[row], 1))


def test_a_kernel_with_one_array_twice_and_then_with_two(rng):
    a, b = rng.integers(-99, 99, (2, 4, 9))
    x, y = xp.asarray(a), xp.asarray(b)
    for _ in range(2):
        check(DOT(x, x, axis=1), (a * a).sum(1))
        check(DOT(x, y, axis=1), (a * b).sum(1))
        check(DOT(y, x, axis=0, keepdims=True), (a * b).sum(0, keepdims=True))
    with pytest.raises(TypeError, match="axis"):
        DOT(x, y, axis=1.0)
