"""`repeat`, `tile`, `roll`, and copies that transpose."""

import numpy as np
import pytest
from numpy.exceptions import AxisError

import clxp as xp
from tests.support import DTYPES, INTEGERS, LAYOUTS, check, laid_out, sample

SHAPE = (3, 4, 5)
IDENTITIES = {
    "repeat": lambda x: xp.repeat(x, 1, axis=0),
    "repeat flat": lambda x: xp.repeat(x, 1),
    "repeat by an array": lambda x: xp.repeat(x, xp.asarray([1])),
    "tile": lambda x: xp.tile(x, (1,)),
    "tile by nothing": lambda x: xp.tile(x, ()),
    "roll": lambda x: xp.roll(x, 0),
    "roll all the way": lambda x: xp.roll(x, 3, axis=0),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("axis", [None, 0, 1, -1])
def test_repeat(rng, auto, layout, axis):
    a, x = laid_out(sample(rng, SHAPE, "int16"), layout, auto)
    n = a.size if axis is None else SHAPE[axis]
    for count in (0, 1, 3):
        check(xp.repeat(x, count, axis=axis), np.repeat(a, count, axis))
    for counts in (rng.integers(0, 4, n), np.zeros(n, "int64"), np.array([2]), np.array(2)):
        repeats = laid_out(counts, layout, auto)[1]
        check(xp.repeat(x, repeats, axis=axis), np.repeat(a, counts, axis), note=str(counts))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_the_total_of_the_repeats_may_exceed_their_dtype(auto, dtype):
    a, counts = np.arange(5), np.array([127, 0, 127, 127, 0])
    got = xp.repeat(xp.asarray(a, device=auto), xp.asarray(counts, dtype=dtype, device=auto))
    check(got, np.repeat(a, counts))


def test_repeat_at_ragged_sizes_with_uneven_counts(rng):
    for n in (17, 257, 4097, 70_001):
        a, counts = sample(rng, n, "int32"), rng.integers(0, 3, n)
        counts[: n // 3], counts[n // 2] = 0, 33_000
        check(xp.repeat(xp.asarray(a), xp.asarray(counts)), np.repeat(a, counts))


@pytest.mark.parametrize("repetitions", [(), (2,), (3, 1), (2, 1, 3), (2, 1, 2, 1, 2), (0, 2)])
def test_tile(rng, auto, repetitions):
    for layout in LAYOUTS:
        a, x = laid_out(sample(rng, SHAPE, "int16"), layout, auto)
        check(xp.tile(x, repetitions), np.tile(a, repetitions), note=layout)


def test_tile_with_many_axes(rng, auto):
    a, repetitions = sample(rng, (2, 1, 1, 1) * 5, "int16"), (1, 2, 1, 1) * 5
    check(xp.tile(xp.asarray(a, device=auto), repetitions), np.tile(a, repetitions))


@pytest.mark.parametrize(
    "shift, axis",
    [
        *[(shift, None) for shift in (0, 7, -7, 60, 61)],
        *[(1, 0), (-1, 1), (13, -1), (-(2**40) - 1, 2), (2, (0, 2)), ((1, -2, 3), (2, 0, 1))],
        *[((1, 2), (1, -2)), ((0, 4), (0, 1))],
    ],
    ids=str,
)
def test_roll(rng, auto, shift, axis):
    for layout in LAYOUTS:
        a, x = laid_out(sample(rng, SHAPE, "int16"), layout, auto)
        check(xp.roll(x, shift, axis=axis), np.roll(a, shift, axis), note=layout)


def test_roll_along_a_broadcast_axis_of_more_than_32_bits(auto):
    x = xp.broadcast_to(xp.arange(3, device=auto)[:, None], (3, 2**32))
    rolled = xp.roll(x, (1, 2**31 + 5), axis=(0, 1))
    check(rolled[:, -2:] + 0, np.array([[2, 2], [0, 0], [1, 1]]))


@pytest.mark.parametrize("shape", [(), (1,), (0,), (2, 0)], ids=str)
def test_scalars_and_empty_arrays(auto, shape):
    a, x = laid_out(np.ones(shape, "int16"), "C", auto)
    check(xp.repeat(x, 3), np.repeat(a, 3))
    check(xp.repeat(x, xp.full(a.size, 2, device=auto)), np.repeat(a, 2))
    check(xp.tile(x, (2, 3)), np.tile(a, (2, 3)))
    check(xp.roll(x, 1), a)
    check(xp.roll(x, 1, axis=-1 if shape else None), a)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(rng, auto, dtype):
    a, x = laid_out(sample(rng, (3, 17), dtype), "C", auto)
    check(xp.repeat(x, 2, axis=1), np.repeat(a, 2, 1))
    check(xp.repeat(x, xp.asarray([2, 0, 1], device=auto), axis=0), a[[0, 0, 2]])
    check(xp.tile(x, (2, 2)), np.tile(a, (2, 2)))
    check(xp.roll(x, 5), np.roll(a, 5))


def test_large_pending_input(rng):
    a = sample(rng, (257, 259), "int32")
    x = xp.asarray(a)
    results = [xp.repeat(x + 1, 3, axis=1), xp.tile(x + 1, (2, 2)), xp.roll(x + 1, 17)]
    results.append(xp.roll(x + 1, (100, -3), axis=(0, 1)))
    x[...] = 0
    a += 1
    wanted = [np.repeat(a, 3, 1), np.tile(a, (2, 2)), np.roll(a, 17), np.roll(a, (100, -3), (0, 1))]
    for got, want in zip(results, wanted, strict=True):
        check(got, want)


@pytest.mark.parametrize("function", IDENTITIES.values(), ids=IDENTITIES)
def test_the_result_is_a_copy_even_if_nothing_moves(function):
    x = xp.asarray([1, 2, 3])
    function(x)[...] = 0
    kept = function(x)
    x[...] = 7
    check(kept, [1, 2, 3], "int64")


def test_the_repeats_of_one_element_are_separate():
    for x in (xp.repeat(xp.asarray([1]), 3), xp.tile(xp.asarray([1]), (3,))):
        x[0] = 5
        check(x, [5, 1, 1], "int64")


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex64"])
def test_transposing_copies(rng, dtype):
    for shape in [(15, 17), (33, 31), (257, 513), (3, 33_001), (33_001, 3), (5, 129, 127)]:
        a = sample(rng, shape, dtype)
        check(xp.reshape(xp.asarray(a).mT, (-1,)), a.mT.ravel(), note=str(shape))


@pytest.mark.parametrize(
    "call, error",
    [
        (lambda x: xp.repeat(x, -1), ValueError),
        (lambda x: xp.repeat(x, xp.asarray([3, -1]), axis=0), ValueError),
        (lambda x: xp.repeat(x, xp.asarray([-1])), ValueError),
        (lambda x: xp.repeat(x, xp.asarray([1, 2]), axis=1), ValueError),
        (lambda x: xp.repeat(x, xp.asarray([[1, 2]]), axis=0), ValueError),
        (lambda x: xp.repeat(x, xp.asarray([1, 2**64 - 1], dtype=xp.uint64), axis=0), ValueError),
        (lambda x: xp.repeat(x, xp.asarray([1.0, 2.0]), axis=0), TypeError),
        (lambda x: xp.repeat(x, 2, axis=2), AxisError),
        (lambda x: xp.tile(x, (2, -1)), ValueError),
        (lambda x: xp.tile(x, (1.5,)), TypeError),
        (lambda x: xp.roll(x, 1, axis=-3), AxisError),
        (lambda x: xp.roll(x, (1, 2, 3), axis=(0, 1)), ValueError),
    ],
)
def test_bad_arguments(call, error):
    with pytest.raises(error):
        call(xp.ones((2, 3)))


def test_repeats_on_another_device(device_with):
    with pytest.raises(xp.ExecutionPlacementError):
        xp.repeat(xp.ones(2), xp.asarray([1, 2], device=device_with()))
