"""`take` and `take_along_axis`."""

import numpy as np
import pytest
from numpy.exceptions import AxisError

import clxp as xp
from tests.support import DTYPES, INTEGERS, LAYOUTS, check, laid_out, sample

SHAPE = (4, 5, 6)
both = pytest.mark.parametrize("function", ["take", "take_along_axis"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_take_along_every_axis(rng, auto, layout):
    a, x = laid_out(sample(rng, SHAPE, "int32"), layout, auto)
    for axis in range(-3, 3):
        for count in (0, 1, 17):
            i, indices = laid_out(rng.integers(-SHAPE[axis], SHAPE[axis], count), layout, auto)
            check(xp.take(x, indices, axis=axis), np.take(a, i, axis=axis), note=f"axis {axis}")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "shape, index_shape, axis",
    [
        *[(SHAPE, SHAPE, axis) for axis in (0, 1, -1)],
        (SHAPE, (4, 17, 6), -2),
        (SHAPE, (1, 1, 3), 2),
        (SHAPE, (2, 5, 1), 0),
        ((1, 5, 1), (3, 2, 4), 1),
        ((4, 1), (4, 3), 1),
        (SHAPE, (4, 0, 6), 1),
        ((0, 3), (1, 2), 1),
    ],
    ids=str,
)
def test_take_along_axis_broadcasts(rng, auto, layout, shape, index_shape, axis):
    a, x = laid_out(sample(rng, shape, "int32"), layout, auto)
    i, indices = laid_out(rng.integers(-shape[axis], shape[axis], index_shape), layout, auto)
    check(xp.take_along_axis(x, indices, axis=axis), np.take_along_axis(a, i, axis))


@both
def test_every_dtype(rng, auto, function):
    for k, dtype in enumerate(DTYPES):
        a, i = sample(rng, 100, dtype), rng.integers(0, 100, 33, INTEGERS[k % len(INTEGERS)])
        x, indices = xp.asarray(a, device=auto), xp.asarray(i, device=auto)
        check(getattr(xp, function)(x, indices), a[i])


@pytest.mark.parametrize("shape", [(33_001, 3), (257, 259)], ids=str)
def test_large_arrays(rng, shape):
    a = sample(rng, shape, "int32")
    x = xp.asarray(a)
    for axis, n in enumerate(shape):
        i, j = rng.integers(-n, n, n + 1), rng.integers(-n, n, shape)
        check(xp.take(x, xp.asarray(i), axis=axis), np.take(a, i, axis))
        check(xp.take_along_axis(x, xp.asarray(j), axis=axis), np.take_along_axis(a, j, axis))


def test_take_along_axis_defaults_to_the_last_axis(rng):
    a = sample(rng, (5, 17), "int32")
    check(xp.take_along_axis(xp.asarray(a), xp.asarray(np.argsort(a))), np.sort(a))


@both
def test_the_result_is_independent_of_its_operands(function):
    x, indices = xp.asarray([5, 6, 7]), xp.asarray([0, 1, 2])
    take = getattr(xp, function)
    take(x, indices)[...] = 0
    plain, pending = take(x, indices), take(x + 1, 2 - indices)
    x[...] = indices[...] = 0
    check(plain, [5, 6, 7], "int64")
    check(pending, [8, 7, 6], "int64")


@both
def test_bad_arguments(device_with, function):
    take, x, zero = getattr(xp, function), xp.arange(9)[3:6], xp.asarray([0])
    for bad in (3, -4, 2**32, -(2**63), np.uint64(2**64 - 1)):
        with pytest.raises(IndexError):
            take(x, xp.asarray(np.array([bad])))
    with pytest.raises(IndexError):
        take(x[:0], zero)
    with pytest.raises((IndexError, TypeError)):
        take(x, xp.asarray([0.0]))
    for axis in (1, -2):
        with pytest.raises(AxisError):
            take(x, zero, axis=axis)
    check(take(np.arange(3, 6), zero), [3], "int64")
    with pytest.raises(xp.ExecutionPlacementError):
        take(x, zero.to_device(device_with()))


def test_bad_shapes():
    x = xp.ones((2, 3))
    with pytest.raises(ValueError):
        xp.take_along_axis(x, xp.asarray([0]))
    with pytest.raises(IndexError):
        xp.take_along_axis(x, xp.zeros((3, 3), dtype=xp.int64))


@both
def test_modes_bring_indices_into_range(function):
    a, i = np.arange(5) * 10, np.array([-9, -1, 2, 5, 12])
    take, x = getattr(xp, function), xp.asarray(a)
    for mode in ("wrap", "clip"):
        check(take(x, xp.asarray(i), mode=mode), np.take(a, i, mode=mode))
        with pytest.raises(IndexError, match="length 0"):
            take(x[:0], xp.asarray(i), mode=mode)
    with pytest.raises(ValueError, match="mode must be"):
        take(x, xp.asarray(i), mode="reflect")
