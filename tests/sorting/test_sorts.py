"""Sorts and partitions."""

import numpy as np
import pytest
from numpy.exceptions import AxisError

import clxp as xp
from tests.agreement import agree, downloaded
from tests.support import (
    COMPLEXES,
    FLOATS,
    INF,
    LAYOUTS,
    NAN,
    check,
    edge_values,
    laid_out,
    of_kind,
    sample,
)


def stable_order(a, axis, descending):
    """Reversing the keys, and not the result, keeps ties in order and NaN last."""
    if descending:
        a = -a if a.dtype.kind in "fc" else ~a
    return np.argsort(a, axis, stable=True)


def check_sorts(a, x=None, axis=-1, directions=(False, True)):
    __tracebackhide__ = True
    x = xp.asarray(a) if x is None else x
    for descending in directions:
        order = stable_order(a, axis, descending)
        note = f"{a.shape}, axis {axis}, descending {descending}"
        check(xp.argsort(x, axis=axis, descending=descending), order, note=note)
        want = np.take_along_axis(a, order, axis)
        check(xp.sort(x, axis=axis, descending=descending), want, note=note)


def with_ties(rng, shape, dtype):
    """Return random data, half of it drawn from a few values that include the extremes."""
    edges = rng.choice(edge_values(dtype), shape)
    return np.where(rng.random(shape) < 0.5, edges, sample(rng, shape, dtype))


def test_ties_and_nan_in_both_directions():
    x = xp.asarray([1, NAN, -0.0, INF, 1, 0.0, -NAN, -INF], dtype=xp.float32)
    check(xp.argsort(x), [7, 2, 5, 0, 4, 3, 1, 6], "int64")
    check(xp.argsort(x, descending=True), [3, 0, 4, 2, 5, 7, 1, 6], "int64")
    check(xp.sort(x), [-INF, -0.0, 0.0, 1, 1, INF, NAN, NAN], "float32")
    check(xp.sort(x, descending=True), [INF, 1, 1, -0.0, 0.0, -INF, NAN, NAN], "float32")


@pytest.mark.parametrize("dtype", of_kind("biuf"), ids=str)
def test_every_dtype(rng, auto, dtype):
    for shape in [(5, 13), (3, 300), (33_001,)]:
        check_sorts(*laid_out(with_ties(rng, shape, dtype), "C", auto))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_axis(rng, auto, layout):
    a, x = laid_out(with_ties(rng, (3, 17, 1, 5), "int32"), layout, auto)
    for axis in range(-4, 4):
        check_sorts(a, x, axis)
    check_sorts(*laid_out(with_ties(rng, (2, 4099, 3), "int32"), layout, auto), axis=1)


@pytest.mark.parametrize("n", [2, 16, 32, 64, 256, 1024, 2048, 4096, 32_768])
def test_row_lengths_about_a_border(rng, n):
    for length in (n - 1, n, n + 1):
        for rows in (1, 70_000 // length + 1):
            check_sorts(with_ties(rng, (rows, length), "float32"), directions=[length == n])


@pytest.mark.parametrize("shape", [(259, 17), (35, 257), (9, 2049), (3, 70_001)], ids=str)
def test_many_rows_of_wide_keys(rng, shape):
    a = with_ties(rng, shape, "int64")
    check_sorts(a)
    check_sorts(a.T.copy(), axis=0, directions=[False])


@pytest.mark.parametrize("dtype, descending", [("float32", False), ("int64", True)])
def test_a_million(rng, dtype, descending):
    check_sorts(with_ties(rng, 1_000_003, dtype), directions=[descending])


@pytest.mark.parametrize(
    "dtype, varying",
    [
        *[("int32", bits) for bits in (0, 1, 0xFF00, 0x00FF00FF, 0xFFFFFF, 0x80000000)],
        *[("int64", bits) for bits in (0, 0xFF, 0xFFFF << 24, 0xFF << 56, 0xFF0000FF0000FF)],
        *[("float32", bits) for bits in (0, 0xFF, 0x80000000, 0x807FFFFF)],
    ],
)
def test_keys_that_share_bytes(rng, dtype, varying):
    unsigned = np.dtype(f"u{np.dtype(dtype).itemsize}")
    common = np.full((), 0x3A, "uint8").repeat(unsigned.itemsize).view(unsigned)
    a = (common ^ (sample(rng, 40_001, unsigned) & varying)).view(dtype)
    check_sorts(a)
    a[-1] = -1
    check_sorts(a, directions=[False])


def test_rows_that_share_different_bytes(rng):
    check_sorts(rng.integers(0, 256, (4, 9001), "int32") << np.int32([[0], [8], [16], [24]]))


def test_ordered_and_skewed_input(rng):
    for n in (300, 70_001):
        rising = np.arange(n, dtype="int32") - n // 2
        rare = np.where(rng.random(n) < 0.01, sample(rng, n, "int32"), 5)
        for a in (rising, rising // 100, np.abs(rising), rare):
            check_sorts(a)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_zeros_and_nans_of_any_bits_tie(rng, dtype):
    unsigned = f"u{dtype.itemsize}"
    nans = np.array([NAN, -NAN, NAN, -NAN], dtype)
    nans.view(unsigned)[2:] |= np.iinfo(unsigned).max >> 1
    values = np.concatenate([nans, np.array([0.0, -0.0, INF, -INF], dtype)])
    for n in (13, 300, 40_001):
        check_sorts(rng.choice(values, n))
        check_sorts(rng.choice(nans, n))


@pytest.mark.parametrize("descending", [False, True])
def test_an_unstable_sort_still_sorts(rng, descending):
    for shape in [(5, 300), (2, 40_001)]:
        a = with_ties(rng, shape, "float32")
        x, want = xp.asarray(a), np.take_along_axis(a, stable_order(a, -1, descending), -1)
        check(xp.sort(x, descending=descending, stable=False), want, zero_signs=False)
        order = xp.asnumpy(xp.argsort(x, descending=descending, stable=False))
        np.testing.assert_array_equal(np.take_along_axis(a, order, -1), want)
        assert (np.sort(order) == np.arange(shape[1])).all()


@pytest.mark.parametrize("shape", [(0,), (1,), (0, 3), (2, 0, 3), (3, 1)], ids=str)
def test_empty_and_single(rng, auto, shape):
    for axis in range(len(shape)):
        check_sorts(*laid_out(sample(rng, shape, "int32"), "C", auto), axis)


@pytest.mark.parametrize("n", [1, 17, 40_001])
def test_the_input_is_left_alone_and_read_at_the_call(rng, n):
    a = sample(rng, n, "int32")
    x = xp.asarray(a)
    xp.sort(x)[...] = 0
    values, order, pending = xp.sort(x), xp.argsort(x), xp.sort(x + 1)
    check(x, a)
    x[...] = 0
    check(values, np.sort(a))
    check(order, np.argsort(a, stable=True))
    check(pending, np.sort(a + 1))


def test_broadcast_input(rng):
    a = sample(rng, 17, "int32")
    for axis in (0, 1):
        check_sorts(np.broadcast_to(a, (5, 17)), xp.broadcast_to(xp.asarray(a), (5, 17)), axis)


@pytest.mark.parametrize("name", ["sort", "argsort"])
def test_bad_arguments(name):
    for axis in (2, -3):
        with pytest.raises(AxisError):
            getattr(xp, name)(xp.ones((2, 3)), axis=axis)
    for options in ({"kind": "bubble"}, {"kind": 1}, {"order": "x"}, {"axis": 1.0}):
        agree(name, np.ones(3, "int32"), **options)


@pytest.mark.usefixtures("few_compiles")
@pytest.mark.parametrize("name", ["sort", "argsort"])
def test_numpys_arguments(rng, name):
    a = rng.integers(0, 5, (3, 4), "int32")
    for axis, kind in ((None, "stable"), (0, "mergesort")):
        agree(name, a, axis, kind)
        agree(name, a[0, 0, ...], axis, kind)
    agree(name, [3, 1, 2], kind="quicksort")


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex_numbers_are_in_numpys_order(rng, auto, dtype):
    a, x = laid_out(rng.choice(edge_values(dtype), (90, 3)), "F", auto)
    check_sorts(a, x, axis=0)
    check(xp.sort(x, None), np.sort(a, None, "stable"))


@pytest.mark.usefixtures("few_compiles")
@pytest.mark.parametrize("dtype", ["bool", "int16", "int32", "float32", "complex64"])
def test_sort_complex(rng, dtype):
    agree("sort_complex", sample(rng, (2, 5), dtype))


@pytest.mark.usefixtures("few_compiles")
def test_lexsort(rng):
    keys = rng.integers(0, 3, (3, 20, 4), "int32")
    for axis in (0, -1, 2):
        agree("lexsort", keys, axis)
    mixed = keys[0, :, 0], rng.choice(np.float32([NAN, 1, -0.0, 0]), 20), keys[1, :, 0] > 0
    check(xp.lexsort([xp.asarray(mixed[0]), *mixed[1:]]), np.lexsort(mixed))
    for few in (keys[:, :0, 0], keys[:, 0, 0], keys[:0], (), ([1, 2], [1]), 3):
        agree("lexsort", few)


@pytest.mark.usefixtures("few_compiles")
@pytest.mark.parametrize(("kth", "axis"), [(2, -1), (-1, 0), ([1, 9], None)])
def test_partitions(rng, kth, axis):
    a = with_ties(rng, (4, 6), "float32")
    x, want = xp.asarray(a), np.sort(a, axis)
    check(xp.partition(x, kth, axis), want, zero_signs=False)
    order = xp.asnumpy(xp.argpartition(x, kth, axis))
    np.testing.assert_array_equal(np.take_along_axis(a, order, axis), want)


@pytest.mark.parametrize("name", ["partition", "argpartition"])
def test_bad_partitions(name):
    a = np.arange(3, dtype="int32")
    for kth in (3, -4, [0, 3], 1.0, True, [[1]]):
        agree(name, a, kth)
    agree(name, a, 0, kind="stable")
    agree(name, a[:0], 1)


def test_an_order_needs_no_check_of_its_bounds(rng):
    x = xp.asarray(sample(rng, 17, "int32"))
    assert downloaded(lambda: (x[xp.argsort(x)], x[xp.lexsort([x, x])])) == 0


@pytest.mark.usefixtures("few_compiles")
def test_records_go_by_their_fields(rng):
    a = np.zeros((12, 2), [("k", "u1"), ("inner", [("x", "f4"), ("y", "i4")]), ("n", "i4")])
    for field in (a["k"], a["inner"]["x"], a["inner"]["y"], a["n"]):
        field[...] = rng.integers(0, 2, a.shape)
    x = xp.asarray(a)
    for order in (None, "n", ["inner", "n"], "none", ["n", "n"]):
        agree("argsort", a, 0, "stable", order)
    assert xp.asnumpy(xp.sort(x, 0, order="n")).tolist() == np.sort(a, 0, order="n").tolist()
    with pytest.raises(xp.UnsupportedError, match="no order"):
        xp.sort(xp.zeros(2, dtype=[("pair", "i4", 2)]))


def test_the_method_sorts_in_place_in_either_direction():
    x = xp.asarray([2, 3, 1])
    x.sort(descending=True)
    assert x.tolist() == [3, 2, 1]
