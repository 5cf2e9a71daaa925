"""Reads and writes with integers, slices, ellipses and new axes."""

import itertools
from contextlib import nullcontext

import numpy as np
import pytest

import clxp as xp
from tests.support import DTYPES, LAYOUTS, check, laid_out, laid_out_with_bases, sample

s_ = np.s_
KEYS = [
    *[(), ..., None, 2, -4, np.int8(1), (1, 2), (3, -1, 0), (3, -1, 0, ...), (0, 0, 0, None)],
    *[s_[:], s_[1:3], s_[::-1], s_[3:1], s_[-99:99], s_[99::-2], s_[:: 2**70], s_[-(2**70) :]],
    *[s_[..., 1], s_[1, ..., ::2], s_[:, None, -2], s_[None, ..., None], s_[::-2, 1:4, ::-4]],
    *[s_[:, 5:, 2], s_[np.int64(1) : np.uint8(3), ..., 0, :]],
]


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_read_and_write(rng, auto, key):
    for layout in LAYOUTS:
        a, x, host_base, base = laid_out_with_bases(sample(rng, (4, 5, 6), "int16"), layout, auto)
        check(x[key], a[key], note=layout)
        values = sample(rng, a[key].shape, "int16")
        a[key], x[key] = values, xp.asarray(values, device=auto)
        check(base, host_base, note=layout)
        a[key] = x[key] = -3
        check(base, host_base, note=layout)


def test_every_slice_of_a_short_array(auto):
    a = np.arange(4)
    x, ends = xp.asarray(a, device=auto), [None, -5, -4, -1, 0, 1, 3, 4, 5]
    for bounds in itertools.product(ends, ends, [None, 2, 5, -1, -3]):
        check(x[slice(*bounds)], a[slice(*bounds)], note=str(bounds))


def test_integers_on_every_axis_copy_and_an_ellipsis_gives_a_view():
    x = xp.asarray([[1, 2], [3, 4]])
    element, view, row = x[1, 0], x[1, 0, ...], x[1]
    x[1, 0] = 7
    check(element, 3, "int64")
    check(view, 7, "int64")
    element[...] = 8
    row[1] = 9
    check(x, [[1, 2], [7, 9]], "int64")


def test_zero_dimensional_arrays():
    x = xp.asarray(3)
    element, view = x[()], x[...]
    x[()] = 4
    check(element, 3, "int64")
    check(view, 4, "int64")
    check(x[None], [4], "int64")


def test_zero_dimensional_arrays_as_indices():
    x, i = xp.asarray([5, 6, 7]), xp.asarray(1)
    check(x[i], 6, "int64")
    check(x[i:], [6, 7], "int64")
    x[i] = 0
    check(x, [5, 0, 7], "int64")


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex64"])
@pytest.mark.parametrize("key", [s_[1:-1, 1:-1], s_[::-2, 3::3], s_[7:, :]], ids=str)
def test_large_writes_leave_their_surroundings_alone(rng, key, dtype):
    a = sample(rng, (701, 703), dtype)
    x, values = xp.asarray(a), sample(rng, a[key].shape, dtype)
    a[key], x[key] = values, xp.asarray(values)
    check(x, a)


def test_values_broadcast(rng, auto):
    a, x = laid_out(np.zeros((3, 4), "int32"), "F", auto)
    for shape in [(), (4,), (3, 1), (1, 1, 3, 4)]:
        values = sample(rng, shape, "int32")
        a[...], x[...] = values, xp.asarray(values, device=auto)
        check(x, a)


@pytest.mark.parametrize(
    "value",
    [True, 2.75, np.float32(-1.5), [1, 2, 3], ([4], [5]), np.array([7.5, 8, 9]), range(3)],
    ids=repr,
)
def test_host_values(value):
    a, x = np.zeros((2, 3), "int32"), xp.zeros((2, 3), dtype=xp.int32)
    a[...] = x[...] = value
    check(x, a)


def test_a_host_value_is_read_at_the_assignment():
    a, x = np.arange(3), xp.zeros(3, dtype=xp.int64)
    x[...] = a
    a[...] = -1
    check(x, [0, 1, 2], "int64")


@pytest.mark.parametrize("target", DTYPES, ids=str)
def test_assignment_casts(auto, target):
    for source in DTYPES:
        a = np.array([0, 1, 2.75, 100]).astype(source)
        x = xp.zeros(4, dtype=target, device=auto)
        drops = source.kind == "c" and target.kind in "iuf"
        with pytest.warns(np.exceptions.ComplexWarning) if drops else nullcontext():
            x[...] = xp.asarray(a, device=auto)
        check(x, (a.real if drops else a).astype(target), note=str(source))


@pytest.mark.parametrize(
    "key, error",
    [
        *[(key, IndexError) for key in (2, -3, (0, 3), 2**70, (0, 0, 0), (..., 0, ...), 1.0, "a")],
        (s_[::0], ValueError),
        (s_[0.5:], TypeError),
        ((None,) * 31, (IndexError, ValueError)),
    ],
    ids=str,
)
def test_bad_keys(key, error):
    x = xp.ones((2, 3), dtype=xp.int8)
    with pytest.raises(error):
        x[key]
    with pytest.raises(error):
        x[key] = 0
    check(x, np.ones((2, 3), "int8"))


def test_bad_values(device_with):
    x = xp.ones((2, 3), dtype=xp.int8)
    for value, error in [
        (xp.zeros(2, dtype=xp.int8), ValueError),
        (xp.zeros((2, 2, 3), dtype=xp.int8), ValueError),
        ([1, 2], ValueError),
        (128, OverflowError),
        (1j, TypeError),
        (None, TypeError),
        (xp.zeros(3, dtype=xp.int8, device=device_with()), xp.ExecutionPlacementError),
    ]:
        with pytest.raises(error):
            x[...] = value
    check(x, np.ones((2, 3), "int8"))
