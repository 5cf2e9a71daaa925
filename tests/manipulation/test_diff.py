"""Differences along an axis."""

import numpy as np
import pytest
from numpy.exceptions import AxisError

import clxp as xp
from tests.support import DTYPES, LAYOUTS, check, laid_out, sample


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_axis_and_order(rng, auto, layout):
    a, x = laid_out(sample(rng, (3, 4, 17), "int16"), layout, auto)
    for axis in range(-3, 3):
        for n in range(6):
            check(xp.diff(x, axis=axis, n=n), np.diff(a, n, axis), note=f"axis {axis}, n {n}")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_higher_orders_round_and_wrap_at_every_step(rng, auto, dtype):
    a, x = laid_out(sample(rng, (2, 33), dtype), "C", auto)
    check(xp.diff(x), np.diff(a))
    check(xp.diff(x, n=3), np.diff(a, 3))


def test_a_high_order(rng, auto):
    a, x = laid_out(sample(rng, 100, "int32"), "C", auto)
    check(xp.diff(x, n=60), np.diff(a, 60))


@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize(
    "lengths", [{"prepend": 1}, {"append": 3}, {"prepend": 2, "append": 0}], ids=str
)
def test_prepend_and_append(rng, auto, axis, lengths):
    a, x = laid_out(sample(rng, (4, 4), "int16"), "F", auto)
    hosts = {k: sample(rng, (4, n) if axis else (n, 4), "int16") for k, n in lengths.items()}
    ends = {k: xp.asarray(end, device=auto) for k, end in hosts.items()}
    for n in (1, 2, 5):
        check(xp.diff(x, axis=axis, n=n, **ends), np.diff(a, n, axis, **hosts))


def test_order_zero_keeps_what_is_prepended_and_appended():
    """The standard gives the length as M + N1 + N2 - n. NumPy drops both ends."""
    x = xp.asarray([1, 2])
    check(xp.diff(x, n=0, prepend=x[1:], append=x), [2, 1, 2, 1, 2], "int64")


def test_large_input_that_is_overwritten(rng):
    a = sample(rng, (257, 259), "float32")
    x = xp.asarray(a)
    down, across = xp.diff(x, axis=0), xp.diff(x * 2, n=2)
    x[...] = 0
    check(down, np.diff(a, axis=0))
    check(across, np.diff(a * 2, 2))


def test_bad_arguments(device_with):
    x = xp.ones((2, 3))
    for arguments, error in [
        ({"n": -1}, ValueError),
        ({"axis": 2}, AxisError),
        ({"prepend": xp.ones((3, 1))}, ValueError),
        ({"append": xp.ones(2)}, ValueError),
        ({"append": xp.ones((2, 1), device=device_with())}, xp.ExecutionPlacementError),
    ]:
        with pytest.raises(error):
            xp.diff(x, **arguments)
    with pytest.raises(ValueError):
        xp.diff(x[0, 0])
