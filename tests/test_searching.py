"""Finding elements that are not zero, and places in sorted vectors."""

import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree, downloaded
from tests.support import (
    DTYPES,
    INF,
    INTEGERS,
    LAYOUTS,
    NAN,
    check,
    edge_values,
    laid_out,
    narrowed,
    sample,
)

both_sides = pytest.mark.parametrize("side", ["left", "right"])


def check_nonzero(a, x):
    __tracebackhide__ = True
    results = xp.nonzero(x)
    assert type(results) is tuple
    for got, want in zip(results, np.nonzero(a), strict=True):
        check(got, want, note=str(a.shape))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_nonzero_of_every_dtype(auto, dtype):
    check_nonzero(*laid_out(edge_values(dtype), "C", auto))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_nonzero_is_in_row_major_order(rng, auto, layout):
    for shape in [(17,), (19, 21), (3, 1, 17, 5), (0,), (2, 0, 3), (2,) * 9]:
        check_nonzero(*laid_out(rng.integers(0, 2, shape, "int16") << 8, layout, auto))


def test_nonzero_at_ragged_sizes(rng):
    for n in [1, *[n + d for n in (16, 256, 4096, 32_768) for d in (-1, 0, 1)], 300_007]:
        last = np.arange(n) == n - 1
        for a in (last, *[rng.random(n) < density for density in (0, 0.001, 0.5, 1)]):
            check_nonzero(a, xp.asarray(a))


def test_nonzero_of_a_large_pending_broadcast(rng):
    a, b = sample(rng, (257, 1), "int32"), sample(rng, 259, "int32")
    check_nonzero(a > b, xp.asarray(a) > xp.asarray(b))


def test_the_results_of_nonzero_are_independent():
    x = xp.asarray([[0, 1], [1, 1]])
    rows, columns = xp.nonzero(x)
    x[...] = rows[...] = 0
    check(columns, [1, 0, 1], "int64")


def test_nonzero_needs_an_axis():
    with pytest.raises(ValueError):
        xp.nonzero(xp.asarray(1))


def check_search(a, values, side, device=None):
    __tracebackhide__ = True
    got = xp.searchsorted(
        xp.asarray(a, device=device), xp.asarray(values, device=device), side=side
    )
    check(got, np.searchsorted(a, values, side), note=f"{a.dtype}{a.shape}, {values.dtype}")


@both_sides
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_searchsorted_of_every_dtype(rng, auto, dtype, side):
    edges = edge_values(dtype)
    values = np.concatenate([edges, sample(rng, 20, dtype)])
    check_search(np.sort(np.tile(edges, 3)), values, side, auto)
    check_search(np.sort(sample(rng, 17, dtype)), values, side, auto)


@both_sides
def test_searchsorted_at_ragged_sizes(rng, side):
    for n, count in [(0, 3), (1, 17), (2, 0), (15, 257), (256, 4097), (4097, 1), (100_003, 70_001)]:
        a = np.sort(rng.integers(0, n // 2 + 1, n, "int32"))
        check_search(a, rng.integers(-1, n // 2 + 2, count, "int32"), side)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_searchsorted_keeps_the_shape_of_the_values(rng, auto, layout):
    a, x = laid_out(np.sort(rng.integers(0, 30, 40, "int32")), layout, auto)
    for shape in [(), (3, 4, 5), (2, 0)]:
        b, values = laid_out(rng.integers(-1, 31, shape, "int32"), layout, auto)
        check(xp.searchsorted(x, values), np.searchsorted(a, b))


@both_sides
@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_sorter(rng, auto, dtype, side):
    edges = edge_values("float32")
    a, x = laid_out(rng.choice(edges, 100), "strided", auto)
    order = np.argsort(a)
    sorter = laid_out(order.astype(dtype), "reversed", auto)[1]
    got = xp.searchsorted(x, xp.asarray(edges, device=auto), side=side, sorter=sorter)
    check(got, np.searchsorted(a, edges, side, order))


@both_sides
def test_mixed_dtypes_are_promoted(auto, side):
    for a, values in [
        (np.int8([-128, -1, 0, 127]), np.uint8([0, 127, 128, 255])),
        (np.uint8([0, 1, 255]), np.int64([-1, 1, 256, 257])),
        (np.int64([-(2**40), 0, 2**40]), np.int16([-1, 0, 1])),
        (np.int32([1, 2, 3]), np.float32([1.5, 2, NAN, -INF])),
        (np.float32([0.5, 1, 1.5, NAN]), np.int16([0, 1, 2])),
        (np.int64([-5, 0, 7]), np.uint64([0, 7, 2**64 - 1])),
        (np.int64([2**62, 2**62 + 1, 2**62 + 2]), np.int64([2**62 + 1])),
    ]:
        check_search(a, values, side, auto)


@both_sides
@pytest.mark.parametrize(
    "dtype, value",
    [
        *[("int8", value) for value in (2, -1, 2.5, np.int64(2), 1000, -1000)],
        *[("float32", value) for value in (2, 2.5, -0.0, INF, NAN)],
    ],
)
def test_scalar_values(auto, dtype, value, side):
    a, x = laid_out(np.array([0, 2, 2, 3, 127], dtype), "C", auto)
    check(xp.searchsorted(x, value, side=side), np.searchsorted(a, value, side))


def test_a_scalar_is_searched_as_it_is():
    a = np.array([0.1, 0.7], "float32")
    for value in (0.1, 0.7, np.float32(0.1)):
        want = np.searchsorted(a, narrowed(value), "right")
        check(xp.searchsorted(xp.asarray(a), value, side="right"), want)
    big = xp.asarray([2**64 - 3, 2**64 - 2, 2**64 - 1], dtype=xp.uint64)
    check(xp.searchsorted(big, 2**64 - 2), 1, "int64")


def test_searchsorted_reads_its_operands_at_the_call():
    x, values = xp.asarray([1, 3, 5]), xp.asarray([4, 0])
    plain, pending = xp.searchsorted(x, values), xp.searchsorted(x * 2, values + 3)
    x[...] = values[...] = 0
    check(plain, [2, 0], "int64")
    check(pending, [2, 1], "int64")


def test_searchsorted_refuses_bad_arguments(device_with):
    x, other = xp.asarray([1, 2, 3]), xp.asarray([0, 1, 2], device=device_with())
    for x1, x2, arguments, error in [
        (x[None, :], x, {}, ValueError),
        (x[0], x, {}, ValueError),
        (x, x, {"side": "middle"}, ValueError),
        (x, x, {"sorter": xp.asarray([0, 1])}, ValueError),
        (x, x, {"sorter": xp.asarray([0.0, 1.0, 2.0])}, TypeError),
        (x, x, {"sorter": xp.asarray([0, 2**40, 2])}, (ValueError, IndexError)),
        (x, other, {}, xp.ExecutionPlacementError),
        (x, x, {"sorter": other}, xp.ExecutionPlacementError),
    ]:
        with pytest.raises(error):
            xp.searchsorted(x1, x2, **arguments)


@pytest.mark.usefixtures("few_compiles")
@pytest.mark.parametrize("name", ["flatnonzero", "argwhere"])
def test_other_forms_of_nonzero(rng, name):
    for a in (rng.integers(0, 2, (3, 4, 2)), np.zeros((2, 0), int), [0, 3, 1], 0, 5):
        agree(name, a)


@pytest.mark.usefixtures("few_compiles")
def test_searchsorted_takes_lists():
    agree("searchsorted", [1, 2, 2, 5], 2, "right")
    agree("searchsorted", np.array([5, 1, 2]), [[2, 6]], "left", [1, 2, 0])


@pytest.mark.usefixtures("few_compiles")
@pytest.mark.parametrize("right", [False, True])
def test_digitize(right):
    a = np.float32([[-1, 0, 0.5, 1], [2, 4, 9, NAN]])
    for bins in ([0, 1, 1, 4], [4, 1, 1, 0], [1, 1], [], [0, 2, 1], [[0, 1]]):
        agree("digitize", a, bins, right)
        agree("digitize", a, np.float32(bins), right)
    agree("digitize", 1, [0, 1, 2], right)
    agree("digitize", a.astype("complex64"), [0, 1], right)


def test_edges_on_the_host_are_checked_there(few_compiles):
    x = xp.asarray([1, 5, 3])
    assert downloaded(lambda: xp.digitize(x, [4, 2])) == 0
