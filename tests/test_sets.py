"""Unique values, membership, and operations on two sets."""

import itertools

import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree
from tests.support import (
    COMPLEXES,
    DTYPES,
    FLOATS,
    LAYOUTS,
    NAN,
    check,
    edge_values,
    laid_out,
    sample,
)

FIELDS = {
    "unique_all": ("values", "indices", "inverse_indices", "counts"),
    "unique_counts": ("values", "counts"),
    "unique_inverse": ("values", "inverse_indices"),
}


def check_unique(a, x=None):
    """Which of the two zeros stands for both is left open."""
    __tracebackhide__ = True
    x = xp.asarray(a) if x is None else x
    values, indices, inverse, counts = np.unique(a.ravel(), True, True, True, equal_nan=False)
    parts = values, indices, inverse.reshape(a.shape), counts
    want = dict(zip(FIELDS["unique_all"], parts, strict=True))
    check(xp.unique_values(x), values, zero_signs=False, note=str(a.shape))
    for name, fields in FIELDS.items():
        result = getattr(xp, name)(x)
        assert isinstance(result, tuple) and result._fields == fields
        for field, got in zip(fields, result, strict=True):
            check(got, want[field], zero_signs=False, note=f"{name}.{field} {a.shape}")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_unique_of_every_dtype(rng, auto, dtype):
    values = np.concatenate([edge_values(dtype), sample(rng, 30, dtype)])
    if dtype.kind == "c":
        values = values[~np.isnan(values)]
    check_unique(*laid_out(rng.choice(values, (19, 21)), "C", auto))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_unique_flattens_in_row_major_order(rng, auto, layout):
    for shape in [(3, 4, 5), (), (1,), (0,), (2, 0)]:
        check_unique(*laid_out(rng.integers(-9, 9, shape, "int32"), layout, auto))


@pytest.mark.parametrize("n", [17, 256, 257, 4097, 32_769, 100_003])
def test_unique_at_ragged_sizes(rng, n):
    for distinct in (1, 3, n // 2):
        check_unique(rng.integers(0, distinct, n, "int32"))
    check_unique(rng.permutation(n).astype("int32"))


@pytest.mark.parametrize(
    "dtype, lowest, span",
    [
        *[("bool", 0, 2), ("int8", -128, 256), ("int32", -(2**31), 9000), ("int32", -4000, 9000)],
        *[("uint32", 2**31 - 5, 10), ("uint64", 2**63 - 5, 10), ("uint64", 2**64 - 9000, 9000)],
    ],
)
def test_integers_of_a_narrow_range_are_counted_and_not_sorted(rng, auto, dtype, lowest, span):
    steps = rng.integers(0, span, (91, 101)) * (rng.random((91, 101)) < 0.5)
    steps[-1, -1] = span - 1
    a, x = laid_out((steps.astype(object) + lowest).astype(dtype), "F", auto)
    with xp.profile() as p:
        values, (_, counts), (_, inverse) = (
            xp.unique_values(x),
            xp.unique_counts(x),
            xp.unique_inverse(x),
        )
    assert "radix" not in str(p)
    x[...] = xp.flip(x)
    for got, want in zip((values, inverse, counts), np.unique(a, False, True, True), strict=True):
        check(got, want)


def test_a_range_that_wraps_is_not_narrow(rng, auto):
    a, x = laid_out(rng.choice(np.int32([-(2**31), 2**31 - 1]), 5000), "C", auto)
    with xp.profile() as p:
        check(xp.unique_values(x), np.unique(a))
    assert "radix" in str(p)


def test_many_complex_values_that_share_one_part(rng, auto):
    real, imag = rng.integers(-40, 40, (2, 9001))
    check_unique(*laid_out((real + 1j * imag).astype("complex64"), "C", auto))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_nans_are_distinct_and_zeros_are_not(rng, auto, dtype):
    x = xp.asarray([NAN, -0.0, 1, 0.0, NAN], dtype=dtype, device=auto)
    result = xp.unique_all(x)
    check(result.values, [0, 1, NAN, NAN], dtype, zero_signs=False)
    check(result.indices, [1, 2, 0, 4], "int64")
    check(result.inverse_indices, [2, 0, 1, 0, 3], "int64")
    check(result.counts, [2, 1, 1, 1], "int64")
    check_unique(*laid_out(rng.choice([NAN, -NAN, 0.0, -0.0, 1], 4099).astype(dtype), "C", auto))


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex_nans_are_distinct_and_last(rng, auto, dtype):
    a = rng.choice(edge_values(dtype), 300)
    nan = np.isnan(a)
    values, indices, inverse, counts = map(xp.asnumpy, xp.unique_all(xp.asarray(a, device=auto)))
    numbers, tally = np.unique(a[~nan], return_counts=True)
    assert values[: len(numbers)].tolist() == numbers.tolist()
    assert counts.tolist() == tally.tolist() + [1] * nan.sum()
    assert indices.tolist() == np.unique(inverse, return_index=True)[1].tolist()
    np.testing.assert_array_equal(values[inverse].real, a.real)
    np.testing.assert_array_equal(values[inverse].imag, a.imag)


def test_unique_is_independent_of_its_input():
    x = xp.asarray([1, 2, 3])
    xp.unique_values(x[:1])[...] = 0
    plain, pending = xp.unique_all(x), xp.unique_values(x // 2)
    x[...] = plain.indices[...] = 0
    check(plain.values, [1, 2, 3], "int64")
    check(plain.inverse_indices, [0, 1, 2], "int64")
    check(pending, [0, 1], "int64")


def check_isin(a, b, x=None, y=None, device=None):
    """Python compares numbers exactly, whatever their types."""
    __tracebackhide__ = True
    x = xp.asarray(a, device=device) if x is None else x
    y = xp.asarray(b, device=device) if y is None else y
    members = {v for v in np.ravel(b).tolist() if v == v}
    want = np.array([v in members for v in np.ravel(a).tolist()], bool).reshape(np.shape(a))
    check(xp.isin(x, y), want, note=f"{a!r} in {b!r}")
    check(xp.isin(x, y, invert=True), ~want, note=f"{a!r} not in {b!r}")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_isin_of_every_dtype(rng, auto, dtype):
    edges = edge_values(dtype)
    a = np.concatenate([edges, sample(rng, 400, dtype)])
    for b in (edges[-1:], edges[::2], edges[1::2], np.append(rng.choice(a, 300), edges[-1])):
        check_isin(a, b, device=auto)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_isin_of_any_shapes(rng, auto, layout):
    for shapes in [((3, 4, 5), (2, 7)), ((), (9,)), ((9,), ()), ((2, 0), (3,)), ((2, 3), (0, 2))]:
        (a, x), (b, y) = (laid_out(rng.integers(0, 20, s, "int32"), layout, auto) for s in shapes)
        check_isin(a, b, x, y)


@pytest.mark.parametrize("n, count", [(17, 70_001), (257, 16), (4097, 257), (70_001, 4097)])
def test_isin_at_ragged_sizes(rng, n, count):
    check_isin(rng.integers(-count, count, n, "int32"), rng.integers(-count, count, count, "int32"))


@pytest.mark.parametrize("copies", [1, 300])
def test_isin_of_mixed_dtypes(auto, copies):
    for a, b in [
        (np.int8([-1, 0, 127, -128]), np.uint8([255, 127, 128])),
        (np.int16([1, 2, 3]), np.float32([1.5, 2, NAN])),
        (np.int64([2**32 + 1, 2]), np.int32([1, 2])),
        (np.array([True, False]), np.int8([2, 0])),
        (np.float32([1, 2, -0.0]), np.complex64([1 + 1j, 2, 0])),
        (
            np.int64([-1, -(2**63), 2**63 - 1, 2**53 + 1, 2**62, 7]),
            np.uint64([2**64 - 1, 2**63, 2**53, 2**62, 7]),
        ),
    ]:
        check_isin(a, np.tile(b, copies), device=auto)
        check_isin(b, np.tile(a, copies), device=auto)


@pytest.mark.parametrize(
    "dtype, value",
    [
        *[("int8", value) for value in (2, 5, 2.0, 2.5, True, np.int64(2), 258)],
        *[("uint64", value) for value in (2, 2**64 - 1, -1)],
        *[("float32", value) for value in (2, -0.0, NAN)],
        ("complex64", 2 + 0j),
        ("complex64", 2 + 1j),
        ("bool", False),
    ],
)
def test_isin_with_a_scalar(auto, dtype, value):
    a, x = laid_out(np.array([0, 1, 2, -1]).astype(dtype), "C", auto)
    check_isin(a, value, x, value)
    check_isin(value, a, value, x)


def test_isin_reads_its_operands_at_the_call():
    x, y = xp.asarray([1, 2, 3]), xp.asarray([3, 1])
    plain, pending = xp.isin(x, y), xp.isin(x + 1, y * 2)
    check(y, [3, 1], "int64")
    x[...] = y[...] = 0
    check(plain, [True, False, True])
    check(pending, [True, False, False])


def test_bad_arguments(device_with):
    with pytest.raises(xp.ExecutionPlacementError):
        xp.isin(xp.ones(2), xp.ones(2, device=device_with()))
    agree("isin", [1], [1], kind="hash")
    agree("unique", [[1]], axis=2)


@pytest.mark.usefixtures("few_compiles")
def test_lists_and_scalars_are_operands():
    agree("isin", 1, 2)
    agree("isin", np.arange(4), [[1], [3]], True, True, kind="table")
    agree("isin", [1, 2], range(2))
    agree("unique_all", [3, 1, 3])


@pytest.mark.usefixtures("few_compiles")
@pytest.mark.parametrize("equal_nan", [False, True])
def test_options_of_unique(rng, equal_nan):
    a = rng.choice(np.float32([NAN, 1, 2, -3]), (4, 5))
    for options in itertools.product([False, True], repeat=3):
        # Without indices NumPy's sort is not stable, so it numbers distinct NaNs in any order.
        has_order = equal_nan or options[0] or not options[1]
        agree("unique", a if has_order else np.nan_to_num(a), *options, equal_nan=equal_nan)
    complexes = np.complex64([complex(NAN, 1), 2, complex(1, NAN), 2, 1j])
    for b in (a[:0], a[0, 0, ...], complexes):
        agree("unique", b, True, True, True, equal_nan=equal_nan)
    agree("unique", a.ravel(), axis=0, equal_nan=equal_nan)
    agree("unique", rng.integers(0, 9, 5000, "int32"), False, True, True, equal_nan=equal_nan)


@pytest.mark.usefixtures("few_compiles")
@pytest.mark.parametrize("shape", [(30, 3), (40, 21), (9, 2, 2), (1, 9), (0, 2), (3, 0)], ids=str)
def test_unique_slices(rng, shape):
    a = (rng.random(shape) < 0.1).astype("int32") * rng.integers(-2, 3, shape, "int32")
    for axis in (0, -1):
        agree("unique", a, True, True, True, axis)
    agree("unique", np.where(a == 2, NAN, a).astype("float32"), True, True, True, 0)


@pytest.mark.usefixtures("few_compiles")
@pytest.mark.parametrize("name", ["intersect1d", "union1d", "setdiff1d", "setxor1d"])
def test_two_sets(rng, name):
    a, b = rng.integers(0, 20, (3, 5), "int32"), rng.integers(5, 25, 12, "int32")
    for pair in [(a, b), (a, b[:0]), (a[:0], b), (a, a), ([3, 1, 3], 1)]:
        agree(name, *pair)
    agree(name, np.float32([NAN, 2, NAN, 0.5]), np.float32([2, NAN, 7]))
    if name != "union1d":
        agree(name, np.int32([[5, 1], [3, 9]]), np.int32([9, 2, 5]), True)
    if name == "intersect1d":
        agree(name, a, b, return_indices=True)
        agree(name, np.int32([5, 1, 9]), np.int32([9, 2, 5]), True, True)
