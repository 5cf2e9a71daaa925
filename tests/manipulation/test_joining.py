"""`concat` and `stack`."""

import itertools

import numpy as np
import pytest
from numpy.exceptions import AxisError

import clxp as xp
from tests.support import DTYPES, LAYOUTS, check, laid_out, narrowed, sample

both = pytest.mark.parametrize("function", ["concat", "stack"])


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3, None])
def test_concat_of_mixed_layouts_and_lengths(rng, auto, axis):
    pairs = []
    for layout, n in zip(LAYOUTS, [2, 1, 17, 0, 3, 1, 5], strict=True):
        shape = [3, 4, 5]
        shape[axis or 0] = n
        pairs.append(laid_out(sample(rng, shape, "int16"), layout, auto))
    hosts, arrays = zip(*pairs, strict=True)
    check(xp.concat(arrays, axis=axis), np.concat(hosts, axis=axis))


@pytest.mark.parametrize("shape", [(), (17,), (3, 4, 5), (2, 0)], ids=str)
def test_stack_along_every_axis(rng, auto, shape):
    pairs = [laid_out(sample(rng, shape, "int16"), layout, auto) for layout in LAYOUTS]
    hosts, arrays = zip(*pairs, strict=True)
    for axis in range(-len(shape) - 1, len(shape) + 1):
        check(xp.stack(list(arrays), axis=axis), np.stack(hosts, axis=axis), note=f"axis {axis}")


def test_concat_without_an_axis_takes_any_shapes(rng):
    hosts = [sample(rng, shape, "int16") for shape in [(), (2, 3), (0, 4), (5,)]]
    check(xp.concat([xp.asarray(a) for a in hosts], axis=None), np.concat(hosts, axis=None))


@both
def test_promotion(auto, function):
    for dtypes in itertools.combinations_with_replacement(DTYPES, 2):
        hosts = [np.array([0, 1, 100]).astype(dtype) for dtype in dtypes]
        got = getattr(xp, function)([xp.asarray(a, device=auto) for a in hosts])
        check(got, narrowed(getattr(np, function)(hosts)), note=str(dtypes))


def test_an_empty_array_takes_part_in_promotion():
    check(xp.concat([xp.ones(2, dtype=xp.int8), xp.ones(0, dtype=xp.int32)]), [1, 1], "int32")


@both
def test_more_arrays_than_a_kernel_has_arguments(rng, auto, function):
    a = sample(rng, (300, 2, 3), "int32")
    arrays = [xp.asarray(part, device=auto) for part in a]
    check(getattr(xp, function)(arrays, axis=1), getattr(np, function)(list(a), axis=1))


@both
@pytest.mark.parametrize("shape", [(3, 5), (257, 259)], ids=str)
def test_pending_and_repeated_inputs(rng, function, shape):
    a = sample(rng, shape, "int32")
    for axis in (0, -1):
        x = xp.asarray(a)
        got = getattr(xp, function)([x, x + 1, xp.broadcast_to(x[0, :], shape), x], axis=axis)
        x[...] = 0
        check(got, getattr(np, function)([a, a + 1, np.broadcast_to(a[0], shape), a], axis=axis))


@both
def test_one_array_is_copied(function):
    x = xp.asarray([1, 2])
    getattr(xp, function)([x])[...] = 0
    check(x, [1, 2], "int64")


@pytest.mark.parametrize(
    "function, shapes, axis, error",
    [
        ("concat", [], 0, ValueError),
        ("concat", [(), ()], 0, ValueError),
        ("concat", [(2, 3), (3,)], 0, ValueError),
        ("concat", [(2, 3), (2, 1)], 0, ValueError),
        ("concat", [(2, 3), (0, 4)], 0, ValueError),
        ("concat", [(2, 3)], 2, AxisError),
        ("concat", [(2, 3)], -3, AxisError),
        ("stack", [], 0, ValueError),
        ("stack", [(2, 3), (1, 3)], 0, ValueError),
        ("stack", [(3,), ()], 0, ValueError),
        ("stack", [(2, 3)], 3, AxisError),
        ("stack", [(2, 3)], -4, AxisError),
    ],
    ids=str,
)
def test_bad_shapes_and_axes(function, shapes, axis, error):
    with pytest.raises(error):
        getattr(xp, function)([xp.ones(shape) for shape in shapes], axis=axis)


@both
def test_bad_operands(device_with, function):
    with pytest.raises(TypeError):
        getattr(xp, function)([xp.ones(2), None])
    with pytest.raises(xp.ExecutionPlacementError):
        getattr(xp, function)([xp.ones(2), xp.ones(2, device=device_with())])


@pytest.mark.parametrize("name", ["concat", "stack", "hstack", "dstack", "column_stack"])
def test_the_many_rows_of_one_array_are_joined_by_one_launch(auto, name):
    for shape, layout in itertools.product([(20, 3), (20, 2, 1), (20, 2, 3)], LAYOUTS):
        a, x = laid_out(np.arange(np.prod(shape)).reshape(shape), layout, auto)
        with xp.profile() as p:
            joined = getattr(xp, name)(x).finish()
        check(joined, getattr(np, name)(a), note=layout)
        assert p.kernels <= 1
