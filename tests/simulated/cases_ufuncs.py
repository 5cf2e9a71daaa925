"""The kernels of ufuncs and their methods."""

import numpy as np
import pytest

import clxp as xp
from tests.support import FLOAT, check


@pytest.mark.parametrize("dtype", [FLOAT, np.dtype("int16")], ids=str)
@pytest.mark.parametrize("copies", [0, 3])
def test_sums_by_place(rng, monkeypatch, copies, dtype):
    monkeypatch.setattr("clxp._indexing.combine_kernels.private_tables", lambda *_: None)
    monkeypatch.setattr("clxp._indexing.fixed_point_kernels.copies_for", lambda *_: copies)
    key, terms = rng.integers(0, 9, 333) // 4, rng.integers(0, 99, (333, 2)).astype(dtype)
    a = np.zeros((3, 2), dtype)
    xp.add.at(x := xp.asarray(a), key, terms)
    np.add.at(a, key, terms)
    check(x, a)


def test_divisors_and_running_extremes(rng):
    a = rng.integers(-99, 99, 70, "int32")
    check(xp.lcm(xp.asarray(a), 6), np.lcm(a, 6))
    check(xp.maximum.accumulate(xp.asarray(a)), np.maximum.accumulate(a))
