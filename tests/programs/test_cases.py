"""Array behaviour that is easy to get wrong on a device or under deferred evaluation."""

import itertools
import math
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clxp as xp
from tests.support import COMPLEX, FLOAT, HAS_FLOAT64, narrow

INF, NAN = math.inf, math.nan
FLOATS = ["float32", "float64"] if HAS_FLOAT64 else ["float32"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
RAGGED = [2**k + d for k in (1, 4, 5, 6, 7, 8, 10, 11, 12, 15, 16) for d in (-1, 0, 1)]
RAGGED += [769, 100_003, 2**18 + 1]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(params=[131, 2**20 + 3], ids=["short", "long"])
def tile(request):
    """Repeat a pattern to an odd length: a result must not depend on size or position."""

    def repeat(values, dtype):
        size = max(request.param, len(values))
        return np.tile(np.asarray(values, dtype), size // len(values) + 1)[:size]

    return repeat


def array(values, dtype=None):
    return xp.asarray(np.asarray(values, dtype), copy=True)


def check(x, want, dtype=None):
    """Require the same shape, dtype, values and signs of zero."""
    got, want = np.asarray(x), np.asarray(want, dtype)
    assert_array_equal(got, want, strict=True)
    if want.dtype.kind == "f":
        assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


def wrap(value, dtype):
    info = np.iinfo(dtype)
    return (value - info.min) % 2**info.bits + info.min


# Reductions, scans and sorts


def test_reductions_at_ragged_sizes(rng):
    for n in RAGGED:
        a = rng.integers(-900, -1, n, dtype="int32")
        a[-1] = -1
        x = array(a)
        check(xp.sum(x), sum(a.tolist()), "int64")
        check(xp.max(x), -1, "int32")
        check(xp.min(-x), 1, "int32")
        check(xp.prod(xp.sign(x)), (-1) ** n, "int64")
        check(xp.argmax(x), n - 1, "int64")
        check(xp.any(x == -1), True)
        check(xp.all(x < -1), False)
        check(xp.all(x < 0), True)


@pytest.mark.parametrize("shape", [(3, 4097), (4097, 3), (257, 65), (5, 33, 1, 129)], ids=str)
def test_reductions_over_every_set_of_axes(rng, shape):
    a = rng.integers(-900, 0, shape)
    x, exact = array(a), a.astype(object)
    for count in range(1, a.ndim + 1):
        for axes in itertools.combinations(range(a.ndim), count):
            check(xp.sum(x, axis=axes), exact.sum(axes), "int64")
            check(xp.max(x, axis=axes, keepdims=True), exact.max(axes, keepdims=True), "int64")


def test_scans_at_ragged_sizes(rng):
    for n in RAGGED:
        values = rng.integers(-50, 100, n).tolist()
        x, totals = array(values, "int32"), list(itertools.accumulate(values))
        check(xp.cumulative_sum(x), totals, "int64")
        check(xp.cumulative_sum(x, include_initial=True), [0, *totals], "int64")
        check(xp.nonzero(x > 0)[0], [i for i, v in enumerate(values) if v > 0], "int64")


@pytest.mark.parametrize("dtype, top", [("int32", 2**31 - 1), ("float32", INF)])
def test_sorts_at_ragged_sizes(rng, dtype, top):
    """The largest value of the dtype is data, and must not be mistaken for padding."""
    for n in RAGGED:
        a = rng.integers(-500, 500, n).astype(dtype)
        a[::7] = top
        order = sorted(range(n), key=a.tolist().__getitem__)
        check(xp.sort(array(a)), a[order])
        check(xp.argsort(array(a), stable=True), order, "int64")


def test_long_float32_sum_is_accurate():
    n, value = 2**24 + 2**22 + 1, float(np.float32(0.3))
    x = array(np.full(n, value, "float32"))
    assert xp.sum(x).dtype == xp.float32
    assert_allclose(float(xp.sum(x)), n * value, rtol=1e-5)
    assert_allclose(float(xp.sum(x / x)), n, rtol=1e-5)
    assert_allclose(float(xp.mean(x)), value, rtol=1e-5)


def test_long_float32_column_mean_is_accurate(rng):
    a = rng.uniform(900, 1100, (3_000_001, 3)).astype("float32")
    totals = np.array([math.fsum(column.tolist()) for column in a.T])
    x = array(a)
    assert xp.mean(x, axis=0).dtype == xp.float32
    assert_allclose(np.asarray(xp.mean(x, axis=0)), totals / len(a), rtol=1e-5)
    assert_allclose(np.asarray(xp.sum(x, axis=0)), totals, rtol=1e-5)


def test_long_float32_cumulative_sum_is_accurate():
    n, value = 2**23 + 1, float(np.float32(0.3))
    got = np.asarray(xp.cumulative_sum(array(np.full(n, value, "float32"))))
    assert got.dtype == np.float32
    worst = np.max(np.abs(got / (np.arange(1, n + 1) * value) - 1))
    assert worst < 1e-5


def test_argmax_and_argmin_take_the_first_tie():
    for n in (7, 257, 4099, 300_007):
        a = np.zeros((3, n), "float32")
        a[1, n // 3 :] = a[2, [n // 2, n - 1]] = 5
        x, firsts = array(a), [0, n // 3, n // 2]
        check(xp.argmax(x, axis=1), firsts, "int64")
        check(xp.argmin(array(-a.T.copy()), axis=0), firsts, "int64")
        check(xp.argmax(x), n + n // 3, "int64")
        check(xp.argmax(array(np.full(n, -INF, "float32"))), 0, "int64")


@pytest.mark.parametrize("dtype", FLOATS)
def test_extrema_find_the_first_nan(dtype):
    for n in (7, 257, 300_007):
        for first in (0, n // 2, n - 1):
            a = np.ones(n, dtype)
            a[1], a[2], a[[first, -1]] = INF, -INF, NAN
            x = array(a)
            check(xp.argmax(x), first, "int64")
            check(xp.argmin(x), first, "int64")
            check(xp.max(x), NAN, dtype)
            check(xp.min(x), NAN, dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_stable_sort_ties_signed_zeros_and_puts_nan_last(rng, dtype):
    for n in (40, 70_001):
        a = rng.choice([0.0, -0.0, NAN, -NAN, INF, -INF, 2.5, -2.5], n).astype(dtype)
        keys = [(1, 0) if math.isnan(v) else (0, v) for v in a.tolist()]
        order = sorted(range(n), key=keys.__getitem__)
        check(xp.argsort(array(a), stable=True), order, "int64")
        check(xp.sort(array(a), stable=True), a[order])


# Writes and aliasing


@pytest.mark.parametrize("n", [9, 1_000_003])
def test_overlapping_assignment_reads_the_source_first(n):
    i = np.arange(n)
    right, left, mirrored, added, scaled = (array(i) for _ in range(5))
    right[1:] = right[:-1]
    left[:-1] = left[1:] * 2
    mirrored[:] = mirrored[::-1]
    added[1:] += added[:-1]
    scaled *= scaled[2:3]
    check(right, np.maximum(i - 1, 0))
    check(left, np.append(2 * i[1:], n - 1))
    check(mirrored, n - 1 - i)
    check(added, np.maximum(2 * i - 1, 0))
    check(scaled, 2 * i)


@pytest.mark.parametrize("n", [3, 1025])
def test_adding_own_transpose_in_place(n):
    i, j = np.indices((n, n))
    x, y = array(n * i + j), array(n * i + j)
    x += x.T
    y[...] = y.T - y
    check(x, (n + 1) * (i + j))
    check(y, (n - 1) * (j - i))


@pytest.mark.parametrize("write", ["item", "slice", "view", "operator", "mask", "indices"])
def test_expression_keeps_the_values_it_was_built_from(tile, write):
    a = tile([1, 2, 3, 4, 5], "int64")
    x = array(a)
    view = x[::-1]
    direct, through_view, total, copy = x * 3, view + 1, xp.sum(x * x), xp.asarray(x, copy=True)
    indirect = direct - x
    if write == "view":
        view[-1] = 0
    elif write == "operator":
        x -= 1
    else:
        x[{"item": 0, "slice": slice(9), "mask": x < 3, "indices": array([0, 4])}[write]] = 0
    check(x[0], 0, "int64")
    check(indirect, 2 * a)
    check(direct, 3 * a)
    check(through_view, a[::-1] + 1)
    check(total, sum(v * v for v in a.tolist()), "int64")
    check(copy, a)


@pytest.mark.parametrize("n", [5, 2**21 + 1])
def test_host_buffer_can_be_reused_after_a_copy(n):
    buffer, batches = np.empty(n, "float32"), []
    for k in range(6):
        buffer[:] = k
        x = xp.asarray(buffer, copy=True)
        batches.append((x, x + 0.5))
    buffer[:] = -1
    for k, (x, shifted) in enumerate(batches):
        check(shifted, np.full(n, k + 0.5, "float32"))
        check(x, np.full(n, k, "float32"))
    batches[-1][0][...] = 9
    check(buffer, np.full(n, -1, "float32"))


def test_swapping_two_elements():
    x = array([1, 2, 3])
    x[0], x[1] = x[1], x[0]
    check(x, [2, 1, 3])


# Layouts and indexing


def test_negative_strides():
    a = np.arange(67 * 130).reshape(67, 130)
    for key in (np.s_[::-1, :], np.s_[:, ::-1], np.s_[::-2, ::-3], np.s_[40:39:-1, 99:2:-7]):
        exact = a[key].astype(object)
        for x in (array(a)[key], xp.asarray(a[key], copy=True)):
            check(x, exact, "int64")
            check(x * 2 - xp.flip(x), exact * 2 - exact[::-1, ::-1], "int64")
            check(xp.sum(x, axis=0), exact.sum(0), "int64")
            check(xp.cumulative_sum(x, axis=1), exact.cumsum(1), "int64")
            check(xp.sort(x, axis=1), [sorted(row) for row in exact], "int64")
            check(xp.reshape(x, (-1,)), list(exact.flat), "int64")
        target, want = array(a), a.copy()
        target[key], want[key] = -array(a)[key], -exact
        check(target, want)


@pytest.mark.parametrize("shape", [(4, 4), (33, 70), (1025, 1025)], ids=str)
def test_operands_in_mixed_memory_order(shape):
    i, j = np.indices(shape)
    a, b = 7 * i + j, i - 3 * j
    c = array(a)
    for f in (array(np.asfortranarray(b)), array(b.T.copy()).T):
        check(c + f, 8 * i - 2 * j)
        check(f - c, -6 * i - 4 * j)
        check(xp.reshape(f * 2, (-1,)), 2 * b.ravel())
        check(xp.concat([c, f]), np.vstack([a, b]))
        check(xp.argmax(f), (shape[0] - 1) * shape[1], "int64")
        check(f[c % 5 == 0], b.ravel()[a.ravel() % 5 == 0])
        f += c
        check(f, 8 * i - 2 * j)


def test_zero_size_arrays():
    x, flat, index = xp.zeros((0, 3)), xp.zeros(0), xp.zeros(0, dtype=xp.int64)
    x += 1
    x[...] = 2
    same_shape = [x * 2 + xp.ones(3), xp.exp(x), xp.where(x > 0, x, -x), xp.flip(x), x[::-1, :]]
    same_shape += [xp.sort(x, axis=0), xp.cumulative_sum(x, axis=0), xp.roll(x, 1, axis=0)]
    same_shape += [xp.tile(x, (2, 1)), xp.repeat(x, 2, axis=0), xp.tril(x)]
    for result in [*same_shape, xp.take(xp.ones((2, 3)), index, axis=0)]:
        check(result, np.zeros((0, 3)), FLOAT)
    flattened = [xp.sum(x, axis=1), xp.min(x, axis=1), xp.reshape(x, (0,)), x[x > 0]]
    for result in [*flattened, xp.unique_values(x), xp.linspace(0, 1, 0), xp.ones(4)[index]]:
        check(result, np.zeros(0), FLOAT)
    for result in (xp.argsort(flat), xp.nonzero(flat)[0], xp.argmax(x, axis=1), xp.arange(3, 3)):
        check(result, [], "int64")
    check(xp.sum(x, axis=0), [0.0] * 3, FLOAT)
    check(xp.prod(x, axis=0), [1.0] * 3, FLOAT)
    check(xp.all(x > 0, axis=0), [True] * 3)
    check(xp.any(x == 0), False)
    check(xp.mean(flat), NAN, FLOAT)
    check(xp.concat([x, xp.ones((1, 3)), x]), [[1.0] * 3], FLOAT)
    check(xp.cumulative_sum(flat, include_initial=True), [0.0], FLOAT)
    check(xp.searchsorted(flat, xp.ones(2)), [0, 0], "int64")
    for reduction in (xp.max, xp.argmin):
        with pytest.raises(ValueError):
            reduction(x, axis=0)


def test_ten_dimensions(rng):
    """No two neighbouring axes can be merged into one."""
    axes = (9, 7, 5, 3, 1, 8, 6, 4, 2, 0)
    a = rng.integers(-99, 99, (2, 3) * 5)
    b = rng.integers(-99, 99, (3, 1, 3, 1, 3, 1, 2, 1, 2, 1))
    x = xp.permute_dims(array(a), axes)
    exact = a.astype(object).transpose(axes)
    check(x * 2 + array(b), exact * 2 + b, "int64")
    check(xp.sum(x * array(b), axis=(0, 3, 4, 8)), (exact * b).sum((0, 3, 4, 8)), "int64")
    check(xp.cumulative_sum(x, axis=4), exact.cumsum(4), "int64")
    check(xp.take(x, array([2, 0]), axis=2), exact[:, :, [2, 0]], "int64")
    check(xp.reshape(x, (-1,)), list(exact.flat), "int64")
    x -= array(b)
    check(x, exact - b, "int64")


@pytest.mark.parametrize("n", [12, 200_003])
def test_last_duplicate_index_wins(rng, n):
    indices = rng.integers(-5, 5, n).tolist()
    want = [-1] * 11
    for position, index in enumerate(indices):
        want[index] = position
    x = xp.full(11, -1)
    x[array(indices)] = xp.arange(n)
    check(x, want, "int64")
    check(x[array(indices)], [want[i] for i in indices], "int64")
    x[array(indices)] += 1
    check(x, [v + (v >= 0) for v in want], "int64")


@pytest.mark.parametrize("bad", [10, -11, 2**32 + 1, -(2**40)])
def test_index_out_of_range_raises(bad):
    base = xp.arange(30)
    x, indices = base[10:20], array([0, bad, 3])
    with pytest.raises(IndexError):
        x[bad]
    with pytest.raises(IndexError):
        x[indices]
    with pytest.raises(IndexError):
        xp.take(x, indices)
    with pytest.raises(IndexError):
        x[indices] = -1
    check(base, range(30), "int64")
    check(x[array([-1, -9])], [19, 11], "int64")


# Integers


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint8", "uint64"])
def test_integer_division_by_zero_and_overflow(tile, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [v for v in (low, -7, -2, -1, 0, 1, 2, 7, high) if v >= low]
    pairs = list(itertools.product(values, repeat=2))
    x, y = (array(tile(column, dtype)) for column in zip(*pairs, strict=True))
    check(x // y, tile([wrap(a // b, dtype) if b else 0 for a, b in pairs], dtype))
    check(x % y, tile([a % b if b else 0 for a, b in pairs], dtype))
    check(x // 0, tile([0] * len(pairs), dtype))
    if low < 0:
        check(x // -1, tile([wrap(-a, dtype) for a, _ in pairs], dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_shifts_past_the_width(tile, dtype):
    info = np.iinfo(dtype)
    counts = [0, 1, info.bits - 1, info.bits, info.bits + 1, 32, 64, 65, 127]
    pairs = list(itertools.product([1, info.max, info.min, wrap(-3, dtype)], counts))
    x, y = (array(tile(column, dtype)) for column in zip(*pairs, strict=True))
    check(x << y, tile([wrap(a << b, dtype) for a, b in pairs], dtype))
    check(x >> y, tile([a >> b for a, b in pairs], dtype))
    check(x >> info.bits, tile([-1 if a < 0 else 0 for a, _ in pairs], dtype))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32"])
def test_integers_wrap_in_the_middle_of_a_chain(tile, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [low, low + 1, 3, high // 2 + 1, high - 1, high]
    x = array(tile(values, dtype))
    check((x + x) // 2, tile([wrap(2 * v, dtype) // 2 for v in values], dtype))
    check((x * x) >> 3, tile([wrap(v * v, dtype) >> 3 for v in values], dtype))
    check(x + 1 > x, tile([v != high for v in values], "bool"))
    check(-x < 2, tile([wrap(-v, dtype) < 2 for v in values], "bool"))
    check(xp.abs(x) < 0, tile([wrap(abs(v), dtype) < 0 for v in values], "bool"))
    check(xp.astype(x * 3, xp.int64), tile([wrap(3 * v, dtype) for v in values], "int64"))


def test_uint64_and_big_python_integers(tile):
    big = 2**63 + 11
    values = [0, 2**53 + 1, big - 1, big, 2**64 - 1]
    check(xp.asarray(values, dtype=xp.uint64), values, "uint64")
    check(xp.full(2, big, dtype=xp.uint64), [big, big], "uint64")
    x = array(tile(values, "uint64"))
    check(x + big, tile([(v + big) % 2**64 for v in values], "uint64"))
    check(x // 3, tile([v // 3 for v in values], "uint64"))
    check(x >= big, tile([v >= big for v in values], "bool"))
    check(xp.astype(x, FLOAT), tile([float(v) for v in values], FLOAT))
    check(xp.sort(x[4::-1]), values, "uint64")
    assert int(xp.max(x)) == 2**64 - 1
    with pytest.raises(OverflowError):
        x + 2**64


# Floating point


@pytest.mark.parametrize("dtype, gap", list(zip(FLOATS, [2.0**-13, 2.0**-30], strict=False)))
def test_product_is_rounded_before_it_is_added(tile, dtype, gap):
    """(1 + gap)(1 - gap) rounds to 1, so anything left over comes from a fused multiply-add."""
    a, b, c, d = (array(tile([v], dtype)) for v in (1 + gap, 1 - gap) * 2)
    for result in (a * b - 1, 1 - a * b, a * b + -1, a * b - c * d):
        check(result, tile([0.0], dtype))
    check(xp.sum(xp.abs(a * b - 1)), 0.0, dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_expressions_are_not_simplified(tile, dtype):
    x = array(tile([INF, -INF, NAN, -2.0, -0.0], dtype))
    check(x * 0, tile([NAN, NAN, NAN, -0.0, -0.0], dtype))
    check(x + 0, tile([INF, -INF, NAN, -2.0, 0.0], dtype))
    check(x - x, tile([NAN, NAN, NAN, 0.0, 0.0], dtype))
    check(x / x, tile([NAN, NAN, NAN, 1.0, NAN], dtype))
    check(x == x, tile([True, True, False, True, True], "bool"))
    big, one = array(tile([np.finfo(dtype).max], dtype)), array(tile([1], dtype))
    check((big + one) - big, tile([0.0], dtype))
    check(big * 2 * 0.5, tile([INF], dtype))
    check(xp.sqrt(big * big), tile([INF], dtype))


@pytest.mark.parametrize("n", [1001, 2**20 + 3])
def test_float32_divide_and_sqrt_are_correctly_rounded(rng, n):
    """For these two operations, rounding the float64 result again is exact."""
    a, b = (2 ** rng.uniform(-40, 40, (2, n))).astype("float32").astype("float64")
    x, y = array(a, "float32"), array(b, "float32")
    check(x / y, a / b, "float32")
    check(x / 7, a / 7, "float32")
    check(1 / y, 1 / b, "float32")
    check(xp.sqrt(x), np.sqrt(a), "float32")


@pytest.mark.parametrize("dtype", FLOATS)
def test_linspace_reaches_both_ends(rng, dtype):
    for (start, stop), n in itertools.product(rng.uniform(-9, 9, (8, 2)).tolist(), (2, 50, 4099)):
        got = np.asarray(xp.linspace(start, stop, n, dtype=getattr(xp, dtype)))
        check(got[[0, -1]], [start, stop], dtype)
        want = start + (stop - start) * np.arange(n) / (n - 1)
        assert_allclose(got, want, rtol=0, atol=64 * np.finfo(dtype).eps)
    check(xp.linspace(2, 5, 1), [2.0], FLOAT)
    check(xp.linspace(2, 3, 4, endpoint=False), [2.0, 2.25, 2.5, 2.75], FLOAT)


def test_arange_length_and_last_value():
    for args in [(0, 9, 3), (0, 10, 3), (9, -1, -5), (4, 1, 1), (2**62 + 1, 2**62 + 8, 3)]:
        check(xp.arange(*args), list(range(*args)), "int64")
    check(xp.arange(0, 2**42, 2**40 + 1), list(range(0, 2**42, 2**40 + 1)), "int64")
    check(xp.arange(1, -0.1, -0.25), [1.0, 0.75, 0.5, 0.25, 0.0], FLOAT)
    x = xp.arange(0, 100_000, 0.1)
    assert x.shape == (1_000_000,)
    assert_allclose(float(x[-1]), 99_999.9, rtol=1e-14 if HAS_FLOAT64 else 1e-6)


def test_two_thousand_updates_without_a_read():
    """Each step uses the last two, so the work doubles per step unless results are shared."""
    seeds = list(range(1, 68))
    x, y, total = array(seeds, "uint32"), array(seeds, "uint32"), xp.zeros(67, dtype=xp.uint32)
    a, b, want = seeds, seeds, [0] * 67
    for step in range(2000):
        x, y = y, (x * 5 + y) ^ step
        total += y
        a, b = b, [(p * 5 + q) % 2**32 ^ step for p, q in zip(a, b, strict=True)]
        want = [(t + q) % 2**32 for t, q in zip(want, b, strict=True)]
    check(y, b, "uint32")
    check(total, want, "uint32")


# The rest of Python


@pytest.mark.parametrize("code", ["i2", "u4", "i8", "f4", "f8", "c8"])
def test_big_endian_input(code):
    values = [1, 2, 300, 4001]
    host = np.array(values, ">" + code)
    x = xp.asarray(host)
    assert np.asarray(x).tolist() == values
    check(x + x, [2 * v for v in values], narrow(code))
    check(xp.asarray(host[::-1], dtype=COMPLEX), values[::-1], COMPLEX)
    assert host.tobytes() == np.array(values, ">" + code).tobytes()


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_pickle_round_trip(protocol):
    a = np.arange(12, dtype="int16").reshape(3, 4)
    x = array(a)
    arrays = [x, x.T, x[::-1, 1::2], x * 2 + 1, x > 4, x[:0, :], array(2.5)]
    wanted = [a, a.T, a[::-1, 1::2], a * 2 + 1, a > 4, a[:0, :], FLOAT.type(2.5)]
    blobs = [pickle.dumps(item, protocol) for item in arrays]
    x[...] = -1
    for blob, want in zip(blobs, wanted, strict=True):
        loaded = pickle.loads(blob)
        assert type(loaded) is type(x)
        check(loaded, want)
        loaded[...] = xp.zeros_like(loaded)
        check(loaded, np.zeros_like(want))
    check(x, np.full_like(a, -1))


def test_threads_run_the_same_operations_on_their_own_data():
    count, i = 6, np.arange(20_011)
    common, start = array(i) * 2 + 1, threading.Barrier(count, timeout=60)

    def work(k):
        n = len(i) - 1000 * k
        start.wait()
        own = xp.zeros(n, dtype=xp.int64)
        for step in range(1, 41):
            own += common[:n] * k
            check(xp.sum(own), step * k * n * n, "int64")
        return own

    with ThreadPoolExecutor(count) as pool:
        results = list(pool.map(work, range(1, count + 1)))
    for k, own in enumerate(results, 1):
        check(own, 40 * k * (2 * i[: -1000 * k] + 1))
