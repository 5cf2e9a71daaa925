"""Reads and writes with integer arrays and masks, and iteration."""

import numpy as np
import pytest

import clxp as xp
from tests.support import DTYPES, INTEGERS, LAYOUTS, check, laid_out, laid_out_with_bases, sample

s_, A = np.s_, np.array
SHAPE = (4, 5, 6)
MASK = np.random.default_rng(1).random(SHAPE) < 0.5
ROWS, MIDDLE, COLUMNS = A([True, False, True, True]), np.arange(5) % 2 == 0, np.arange(6) > 3
NOTHING = A([], "int64")
KEYS = {
    "first axis": A([3, 0, -1, 0]),
    "middle axis": s_[:, A([4, -5])],
    "last axis": s_[..., A([[5, 0], [1, 1]])],
    "every axis": (A([0, 3]), A([-1, 2]), A([5, 5])),
    "outer product": np.ix_([3, 1], [0, 4, 2], [5, 0]),
    "neighbours": s_[::-1, A([[1], [3]]), A([0, 2, 4])],
    "split by a slice": s_[A([1, 2]), 1:4, A([0, 5])],
    "split by None": s_[:, A([1, 2]), None, A([0, 5])],
    "split by an empty ellipsis": s_[:, A([1, 2]), ..., A([0, 5])],
    "integer beside": s_[:, 2, A([0, 5, 1])],
    "integer apart": s_[2, :, A([0, 5, 1])],
    "0-d apart": s_[A(2), :, A([0, 5, 1])],
    "0-d alone": s_[:, A(-2)],
    "0-d on every axis": (A(1), A(2), A(3)),
    "new axes": s_[None, A([1, 0]), None, ..., None],
    "list": [2, -1, 2],
    "nested list": s_[:, [[0], [4]], [1, 2]],
    "inner tuple": s_[(1, 2), (3, 4)],
    "range": s_[:, range(1, 4)],
    "empty list": s_[:, []],
    "empty array": (NOTHING, NOTHING),
    "empty broadcast": (NOTHING[:, None], A([1, 2])),
    "empty slice": s_[A([1, 2]), 3:3],
    "mask": MASK,
    "mask of nothing": np.zeros(SHAPE, bool),
    "mask of everything": np.ones(SHAPE, bool),
    "mask of rows": ROWS,
    "mask of two leading axes": MASK[..., 0],
    "mask of the middle axis": s_[::2, MIDDLE],
    "mask of two trailing axes": s_[..., MASK[0]],
    "mask as a list": s_[:, :, COLUMNS.tolist()],
    "two masks": (ROWS, MIDDLE),
    "mask and array": s_[ROWS, :, A([[0], [5]])],
    "mask and integer": s_[1, :, COLUMNS],
    "mask and None": s_[None, ROWS, None],
    "True": True,
    "False": False,
    "NumPy's True": s_[:, np.True_],
    "0-d mask": A(True),
    "false 0-d mask": s_[..., A(False)],
    "bools and an array": s_[True, :, A([1, 2]), True],
}


def on(device, key):
    """Return `key` with its NumPy arrays moved to `device`."""
    if isinstance(key, tuple):
        return tuple(on(device, entry) for entry in key)
    return xp.asarray(key, device=device) if isinstance(key, np.ndarray) else key


def write(a, key, values):
    """Do `a[key] = values` in row-major order, which NumPy does not promise for duplicates."""
    places = np.arange(a.size).reshape(a.shape)[key]
    a.flat[np.ravel(places)] = np.broadcast_to(values, np.shape(places)).ravel()


def check_key(rng, device, shape, layout, key, device_key, dtype="int32"):
    note = f"for {key!r} on {shape}, {layout}"
    a, x, host_base, base = laid_out_with_bases(sample(rng, shape, dtype), layout, device)
    picked = np.shape(a[key])
    check(x[device_key], a[key], note=note)
    smaller = [n if rng.random() < 0.6 else 1 for n in picked[rng.integers(len(picked) + 1) :]]
    for values in (sample(rng, picked, dtype), sample(rng, smaller, dtype)):
        write(a, key, values)
        x[device_key] = xp.asarray(values, device=device)
        check(base, host_base, note=f"{note}, values of shape {values.shape}")
    a[key] = x[device_key] = 1
    check(base, host_base, note=f"{note}, a scalar")


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
def test_read_and_write(rng, auto, key):
    for layout in LAYOUTS:
        check_key(rng, auto, SHAPE, layout, key, on(auto, key))
    check_key(rng, auto, SHAPE, "C", key, key)


def random_key(rng, shape, device):
    """Return a key for NumPy and the same for clxp. Its index arrays may fail to broadcast."""

    def choice(options):
        return options[rng.integers(len(options))]

    def array(a):
        forms = [a, laid_out(a, choice(LAYOUTS), device)[1], xp.asarray(a, device=device)]
        return a, choice([*forms, a.tolist()] if a.size else forms)

    common = [choice([1, 2, 2, 3, 3, 0]) for _ in range(choice([1, 1, 2, 3]))]
    pairs, axis, ellipsis = [], 0, False
    while axis < len(shape) and (ellipsis or not pairs or rng.random() < 0.9):
        n = shape[axis]
        kind = choice(["int", "slice", "slice", "array", "array", "array", "0-d", "mask", "other"])
        if kind == "other":
            entry = choice([None, None, True, True, False, None if ellipsis else ...])
            if entry is ...:
                ellipsis, axis = True, rng.integers(axis, len(shape) + 1)
            pairs.append((entry, entry))
            continue
        if kind == "mask":
            count = rng.integers(1, len(shape) - axis + 1)
            pairs.append(array(rng.random(shape[axis : axis + count]) < 0.6))
            axis += count - 1
        elif kind == "slice" or n == 0:
            ends = [None, None, None, *range(-n - 1, n + 2)]
            pairs.append((slice(choice(ends), choice(ends), choice([None, None, 2, -1, -2])),) * 2)
        elif kind == "int":
            pairs.append((int(rng.integers(-n, n)),) * 2)
        else:
            dtype = choice(INTEGERS)
            own = [m if rng.random() < 0.7 else 1 for m in common[rng.integers(len(common)) :]]
            low = 0 if dtype.kind == "u" else -n
            pairs.append(array(rng.integers(low, n, own if kind == "array" else (), dtype)))
        axis += 1
    return tuple(host for host, _ in pairs), tuple(entry for _, entry in pairs)


@pytest.mark.parametrize("seed", range(20))
def test_random_keys(auto, seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        shape = tuple(rng.choice([0, 1, *[2, 3, 4, 5] * 4], rng.integers(1, 6)).tolist())
        key, device_key = random_key(rng, shape, auto)
        try:
            np.empty(shape)[key]
        except IndexError:
            x = xp.zeros(shape, device=auto)
            with pytest.raises(IndexError):
                x[device_key]
            with pytest.raises(IndexError):
                x[device_key] = 1
        else:
            check_key(rng, auto, shape, rng.choice(LAYOUTS), key, device_key)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(rng, auto, dtype):
    for key in (KEYS["split by a slice"], MASK):
        check_key(rng, auto, SHAPE, "C", key, on(auto, key), dtype)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_an_axis_longer_than_the_index_dtype_can_count(auto, dtype):
    a, info = np.arange(40_000), np.iinfo(dtype)
    key = A([0, min(info.max, 39_999), max(info.min, -40_000), -1 if info.min else 1], dtype)
    x = xp.asarray(a, device=auto)
    check(x[on(auto, key)], a[key])
    check(xp.reshape(x, (-1, 200))[on(auto, A([127], dtype)), 3], [25_403], "int64")
    a[key] = x[on(auto, key)] = -1
    check(x, a)


def test_ragged_sizes(rng):
    for n in (1, 15, 17, 255, 257, 4095, 4097, 32_769, 300_007):
        for key in (rng.integers(-n, n, n), rng.random(n) < 0.5, np.arange(n) == n - 1):
            check_key(rng, None, (n,), "C", key, on(None, key))


@pytest.mark.parametrize("shape", [(33_000, 3), (3, 33_000), (301, 259)], ids=str)
def test_large_matrices(rng, auto, shape):
    m, n = shape
    rows, columns = rng.integers(-m, m, m + 1), rng.integers(-n, n, n + 1)
    keys = [rows, s_[:, columns], (rows[:, None], columns), rng.random(shape) < 0.3]
    for key in [*keys, rows[1:] > 0, s_[:, columns[1:] > 0]]:
        check_key(rng, auto, shape, "C", key, on(auto, key))


def test_zero_dimensional_and_empty_targets(rng, auto):
    for shape, key in [
        *[((), key) for key in (True, False, A(True), A(False), (None, True), (..., True, True))],
        *[((0, 3), key) for key in (NOTHING, s_[:, [2, 0]], np.zeros((0, 3), bool), True)],
    ]:
        check_key(rng, auto, shape, "C", key, on(auto, key))


def test_index_arrays_on_many_axes(rng, auto):
    shape = (2, 3) * 6
    key = tuple(rng.integers(-n, n, 7) for n in shape)
    check_key(rng, auto, shape, "F", key, on(auto, key))
    key = tuple(rng.integers(-n, n, 7) if n == 2 else s_[::-1] for n in shape)
    check_key(rng, auto, shape, "C", key, on(auto, key))


def test_floats_move_bit_for_bit():
    bits = A([0x7FC01234, 0xFFC00001, 0x80000000, 0x00000001], "uint32")
    x, y = xp.asarray(bits.view("float32")), xp.zeros(4, dtype=xp.float32)
    y[[3, 2, 1, 0]] = x[[0, 1, 2, 3]]
    assert xp.asnumpy(y).view("uint32").tolist() == bits[::-1].tolist()


# Duplicates


@pytest.mark.parametrize(
    "length, count, distinct",
    [(1, 300, 1), (7, 5000, 7), (5000, 70_001, 5000), (5_000_000, 9, 3), (5_000_000, 4099, 40)],
)
def test_the_last_duplicate_wins(rng, length, count, distinct):
    places = rng.choice(rng.choice(length, distinct, replace=False), count)
    key = places - length * rng.integers(0, 2, count)
    want, values = np.full(length, -1, "int32"), np.arange(count, dtype="int32")
    x = xp.asarray(want)
    np.maximum.at(want, places, values)
    x[xp.asarray(key)] = xp.asarray(values)
    check(x, want)


def test_duplicates_are_ordered_by_position_and_not_by_memory(rng, auto):
    key, values = rng.integers(0, 9, (33, 35)), sample(rng, (33, 35, 3), "complex64")
    for layout in ("F", "reversed"):
        a, x = laid_out(np.zeros((9, 3), "complex64"), "C", auto)
        write(a, key, values)
        x[laid_out(key, layout, auto)[1]] = laid_out(values, layout, auto)[1]
        check(x, a, note=layout)


def test_an_operator_updates_a_duplicate_once():
    x = xp.asarray([10, 20, 30])
    x[[0, 0, -3, 2]] += 1
    x[x > 15] *= 2
    check(x, [11, 40, 62], "int64")


# Values, copies and overlap


@pytest.mark.parametrize("key", [[2, 0], [True, False, True]], ids=str)
def test_values_are_converted(auto, key):
    a, x = laid_out(np.zeros((3, 2), "int16"), "C", auto)
    floats = A([[[1.75, -2.5], [3, 4]]], "float32")
    for value in (2.75, True, [5, 6], ([7], [8]), np.int8(-3), A(9), floats, A([True, False])):
        for given in (value, on(auto, value)):
            x[...] = a[...] = 0
            a[key], x[key] = value, given
            check(x, a, note=repr(value))


def test_one_value_fills_a_mask():
    x = xp.arange(5)
    x[x > 2] = xp.asarray([-1])
    x[x == 1] = x[2]
    check(x, [0, 2, 2, -1, -1], "int64")


@pytest.mark.parametrize("key", [[0, 1], [True, True], True, A(0), s_[:, [0, 1]]], ids=str)
def test_a_gather_is_a_copy(auto, key):
    a, x = laid_out(A([[1, 2], [3, 4]]), "C", auto)
    x[on(auto, key)][...] = 0
    check(x, a)


@pytest.mark.parametrize("n", [9, 100_003])
def test_a_gather_keeps_the_values_it_was_built_from(rng, n):
    a, order, chosen = sample(rng, n, "int32"), rng.permutation(n), rng.random(n) < 0.5
    x, indices, mask = xp.asarray(a), xp.asarray(order), xp.asarray(chosen)
    host_indices = order.copy()
    gathered, masked, from_host = x[indices], x[mask], x[host_indices]
    later = x[indices] + 1
    x[...] = indices[...] = host_indices[...] = 0
    mask[...] = False
    check(later, a[order] + 1)
    check(gathered, a[order])
    check(from_host, a[order])
    check(masked, a[chosen])


@pytest.mark.parametrize("n", [9, 100_003])
def test_a_scatter_reads_its_operands_at_the_call(rng, n):
    a, order, chosen = sample(rng, n, "int32"), rng.permutation(n), rng.random(n) < 0.5
    x, values, indices, mask = (xp.asarray(v) for v in (np.zeros_like(a), a, order, chosen))
    before = x + 1
    x[indices] = values
    between = x + 1
    x[mask] = 7
    values[...] = indices[...] = 0
    mask[...] = True
    scattered = a[np.argsort(order)]
    check(x, np.where(chosen, 7, scattered))
    check(between, scattered + 1)
    check(before, np.ones_like(a))


@pytest.mark.parametrize("n", [9, 100_003])
@pytest.mark.parametrize(
    "operands",
    [
        lambda x, i: (i, x),
        lambda x, i: (i, x[::-1]),
        lambda x, i: (i, x + 1),
        lambda x, i: (i, x[3, ...]),
        lambda x, i: (x, i),
        lambda x, i: (x, x),
        lambda x, i: (x[: len(x) // 2], 0),
        lambda x, i: (i > 0, x[:-1]),
        lambda x, i: (x > 0, x[:0:-1]),
        lambda x, i: (x[::-1] > 3, 0),
        lambda x, i: (x > 3, x[3, ...]),
    ],
)
def test_keys_and_values_that_overlap_the_target(rng, operands, n):
    a, order = rng.permutation(n).astype("int32"), rng.permutation(n).astype("int32")
    x = xp.asarray(a)
    key, value = operands(a.copy(), order)
    a[key] = value
    key, value = operands(x, xp.asarray(order))
    x[key] = value
    check(x, a)


@pytest.mark.parametrize("n", [9, 100_003])
def test_a_mask_that_is_a_view_of_its_target(rng, n):
    a = rng.random(n) < 0.5
    x, y = xp.asarray(a), xp.asarray(a)
    x[x[::-1]] = False
    y[1:][y[:-1]] = True
    check(x, a & ~a[::-1])
    check(y, a | np.append(False, a[:-1]))


def test_pending_and_broadcast_operands(rng):
    a, i = sample(rng, (19, 1), "int32"), rng.integers(0, 99, 17)
    x, indices = xp.asarray(a), xp.asarray(i)
    check(xp.broadcast_to(x, (19, 5))[indices % 19, 2:], np.tile(a, 3)[i % 19])
    pending, want = x - x.T, a - a.T
    check(pending[pending > 0], want[want > 0])
    pending, view = x - x.T, want[:, 0]
    column = pending[:, 0]
    pending[indices % 19, xp.broadcast_to(xp.asarray(0), (17,))] = want[i % 19, 0] = 5
    check(column, view)
    check(pending, want)


# Errors

BAD_KEYS = {
    "too high": A([0, 4]),
    "too low": A([0, -5]),
    "second array": (A([0, 1]), A([0, 5])),
    "within the storage": s_[0, 0, A([1, 6])],
    "wraps at 32 bits": A([0, 2**32 + 1]),
    "overflows times a stride": A([0, 2**62]),
    "lowest int64": A([0, -(2**63)]),
    "highest int64": A([0, 2**63 - 1]),
    "uint64 that looks like -1": A([0, 2**64 - 1], "uint64"),
    "uint64 with the top bit": A([0, 2**63 + 1], "uint64"),
    "uint32 that looks like -1": A([0, 2**32 - 1], "uint32"),
    "uint8 that looks like -1": A([0, 255], "uint8"),
    "0-d": A(4),
    "0-d uint64": (A([0]), A(2**64 - 1, "uint64")),
    "list": [0, 4],
    "huge in a list": [0, 2**70],
    "integer beside an array": (A([0, 1]), 5),
    "huge beside an array": (A([0, 1]), 2**70),
    "array beside a mask": (ROWS, A([0, 1, 5])),
    "no broadcast": (A([0, 1]), A([0, 1, 2])),
    "mask that does not broadcast": (ROWS, A([0, 1])),
    "too many": (A([0]),) * 4,
    "short mask": ROWS[:3],
    "long mask": MIDDLE,
    "mask of length one": A([True]),
    "transposed mask": MASK[..., 0].T,
    "mask with too many axes": MASK[..., None],
    "floats": A([0, 1], "float32"),
    "empty floats": A([], "float32"),
    "list of floats": [0.0, 1.0],
    "list of slices": [s_[:], s_[:]],
    "two ellipses": (..., A([0]), ...),
}


@pytest.mark.parametrize("key", BAD_KEYS.values(), ids=BAD_KEYS)
def test_bad_keys(rng, auto, key):
    _, x, host_base, base = laid_out_with_bases(sample(rng, SHAPE, "int32"), "padded", auto)
    for given in (key, on(auto, key)):
        with pytest.raises(IndexError):
            x[given]
        for value in (0, x[0, 0, :1]):
            with pytest.raises(IndexError):
                x[given] = value
    check(base, host_base)


@pytest.mark.parametrize("position", [0, 4096, 70_000])
def test_one_bad_index_among_many(position):
    i, a = np.arange(70_001), np.zeros(70_001, "int32")
    i[position] = len(i)
    x, indices = xp.asarray(a), xp.asarray(i)
    with pytest.raises(IndexError):
        x[indices]
    with pytest.raises(IndexError):
        x[indices] = 1
    check(x, a)
    check(x[indices[1:4096]], a[1:4096])


def test_any_index_into_an_empty_axis_is_bad():
    x, key = xp.zeros((0, 3)), xp.asarray([0])
    with pytest.raises(IndexError):
        x[key]
    with pytest.raises(IndexError):
        x[key] = 1


@pytest.mark.parametrize("key", [A([0, 2]), A([True, False, True])], ids=str)
def test_bad_values(auto, device_with, key):
    x, other = xp.ones(3, dtype=xp.int8, device=auto), device_with()
    for value, error in [
        (xp.zeros(3, dtype=xp.int8, device=auto), ValueError),
        (xp.zeros(0, dtype=xp.int8, device=auto), ValueError),
        (xp.zeros((2, 2), dtype=xp.int8, device=auto), (ValueError, TypeError)),
        ([1, 2, 3], ValueError),
        (128, OverflowError),
        (1j, TypeError),
        ([1j, 1j], TypeError),
        (xp.zeros(2, dtype=xp.int8, device=other), xp.ExecutionPlacementError),
    ]:
        with pytest.raises(error):
            x[on(auto, key)] = value
    with pytest.raises(xp.ExecutionPlacementError):
        x[on(other, key)]
    with pytest.raises(xp.ExecutionPlacementError):
        x[on(other, key)] = 0
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(x, (3, 3))[on(auto, key)] = 0
    check(x, [1, 1, 1], "int8")


# Transfers and iteration


def test_common_writes_download_nothing(rng):
    a = sample(rng, (70, 61), "int32")
    x, mask, rows = xp.asarray(a), xp.asarray(a % 3 == 0), xp.asarray(a[:, 0] > 0)
    host_mask, host_rows = xp.asnumpy(mask), xp.asnumpy(rows)
    with xp.profile() as p:
        for y, m, r in [(x, mask, rows), (a, host_mask, host_rows)]:
            y[m] = 1
            y[r] = 2
            y[y < 0] = 3
            y[3, -4] = 4
            y[5, 6] = y[3, -4]
        x.finish()
    assert p.bytes_to_host == 0
    check(x, a)


def test_iteration_gives_elements_or_views(rng):
    a, x = laid_out(sample(rng, (3, 4), "int32"), "reversed")
    for element, want in zip(x[:, 1], a[:, 1], strict=True):
        check(element, want)
        check(element + 1, want + 1)
        element[...] = 0
        assert int(element) == 0
    check(x, a)
    for k, row in enumerate(x):
        row[...] = a[k] = k
    check(x, a)
    assert list(x[:0, 0]) == []
    with pytest.raises(TypeError):
        iter(x[0, 0])


def test_iteration_downloads_once(rng):
    a = sample(rng, 300, "int32")
    elements = iter(xp.asarray(a))
    with xp.profile() as start:
        first = int(next(elements))
    with xp.profile() as remainder:
        rest = [int(element) for element in elements]
    assert [first, *rest] == a.tolist()
    assert start.bytes_to_host <= a.nbytes
    assert (remainder.bytes_to_host, remainder.kernels) == (0, 0)


@pytest.mark.parametrize("how", ["item", "view", "operator", "indices", "mask", "mapping"])
def test_iteration_sees_writes_made_during_the_loop(how):
    x, seen = xp.asarray([1, 2, 3, 4]), []
    for k, element in enumerate(x):
        seen.append(element)
        if k != 1:
            continue
        if how == "item":
            x[1], x[2] = 0, 9
        elif how == "view":
            x[::-1][1] = 9
        elif how == "operator":
            x += xp.asarray([5, 5, 6, 0])
        elif how == "mapping":
            with x.map_to_host() as a:
                a[:3] = 9
        else:
            x[[0, 1, 2] if how == "indices" else x < 4] = 9
    x[...] = 0
    assert [int(element) for element in seen] == [1, 2, 9, 4]
    check(sum(seen), 16, "int64")


def spaced(ns, length, kind, place):
    """Return three indices for an axis, along one of two axes or both. Most are evenly spaced."""
    vector = [
        ns.arange(3),
        ns.arange(length - 1, length - 4, -1),
        ns.arange(-1, 2),
        ns.arange(9)[1:4] - 1,
        ns.arange(3) * 0 + 2,
        ns.asarray([2, -1, 2]),
        ns.asarray([0, 1, 3]),
    ][kind]
    return [vector, vector[:, None], ns.broadcast_to(vector, (3, 3))][place]


@pytest.mark.parametrize("layout", ["C", "F", "reversed"])
def test_evenly_spaced_indices(rng, auto, layout):
    with xp.use_device(auto):
        for _ in range(60):
            a, x = laid_out(rng.integers(-99, 99, (4, 5, 6), "int32"), layout)
            picks = [(n, rng.integers(7), rng.integers(3)) for n in a.shape]
            whole = rng.permutation(3)[: rng.integers(3)]
            host, key = (
                tuple(slice(None) if n in whole else spaced(ns, *picks[n]) for n in range(3))
                for ns in (np, xp)
            )
            check(x[key], a[host])
            x[key] *= 3
            a[host] *= 3
            check(x, a)
            values = rng.integers(-99, 99, a[host].shape, "int32")
            x[key] += xp.asarray(values)
            a[host] += values
            check(x, a)
