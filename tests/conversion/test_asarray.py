"""What asarray accepts, what it infers, and when it copies."""

import array
import weakref

import numpy as np
import pytest

import clxp as xp
from tests.support import (
    DTYPES,
    INF,
    LAYOUTS,
    NAN,
    check,
    edge_values,
    laid_out,
    narrowed,
    sample,
)


@pytest.mark.parametrize(
    "value",
    [
        *[True, 3, -(2**63), 2.5, -0.0, NAN, 1 - 2j, np.int8(3), np.float32(0.1), np.True_],
        *[[], [[]], [[], []], (1, 2), [True, False], [True, 2], [1, INF], [1, 2.5, 3j]],
        *[[[1, 2], (3, 4)], range(0), range(9, -4, -3), [range(2), range(2, 4)]],
        *[[np.arange(2, dtype="int16")] * 3, [np.float32(1), np.float32(2)], [np.ones(2), [3, 4]]],
    ],
    ids=repr,
)
def test_python_values(value):
    check(xp.asarray(value), narrowed(value))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_survives_the_round_trip(dtype):
    a = edge_values(dtype)
    check(xp.asarray(a), a)
    check(xp.asarray(a.tolist(), dtype=dtype), a)
    check(xp.asarray(a.astype(dtype.newbyteorder())), a)


@pytest.mark.parametrize("n", [0, 1, 4097, 2**23 + 3])
def test_sizes(rng, n):
    a = sample(rng, n, "int32")
    check(xp.asarray(a), a)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("source", ["numpy", "clxp"])
def test_strides_and_order(rng, source, layout):
    a, x = laid_out(sample(rng, (3, 4, 5), "int16"), layout)
    value = a if source == "numpy" else x
    for order in "CFAK":
        result = xp.asarray(value, order=order, copy=True)
        check(result, a)
        if order != "A" or a.flags.forc:
            assert result.strides == np.array(a, order=order).strides, order
    assert xp.asarray(value, order="F").flags.f_contiguous
    assert xp.asarray(value, order="C").flags.c_contiguous


def test_unusual_numpy_arrays():
    records = np.array([(1, 2), (3, 4)], [("a", "u1"), ("b", "i4")])
    read_only = np.arange(4)
    read_only.flags.writeable = False
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(6), 3)
    for a in (records["b"], read_only, windows, np.broadcast_to(np.arange(3), (2, 3))):
        x = xp.asarray(a)
        check(x, a)
        x[0, ...] = -1
        check(x[1:, ...], a[1:])


def test_buffer_protocol():
    check(xp.asarray(array.array("h", [1, -2])), [1, -2], "int16")
    check(xp.asarray(bytearray(b"\x01\xff")), [1, 255], "uint8")
    check(xp.asarray(memoryview(b"abcd")[::2]), [97, 99], "uint8")
    check(xp.asarray(memoryview(np.eye(2, dtype="float32"))), np.eye(2), "float32")


def test_sequences_that_hold_device_arrays(device_with):
    x = xp.asarray([1, 2], dtype=xp.int16)
    check(xp.asarray([x, x * 2]), [[1, 2], [2, 4]], "int16")
    check(xp.asarray([[x[0], x[1]], [x[1], x[0]]]), [[1, 2], [2, 1]], "int16")
    check(xp.asarray([x, np.float32([3, 4])]), [[1, 2], [3, 4]], "float32")
    check(xp.asarray((x, [3, 4]), dtype=xp.int8), [[1, 2], [3, 4]], "int8")
    device = device_with()
    assert xp.asarray([x.to_device(device)] * 2).device == device
    with pytest.raises(ValueError):
        xp.asarray([x, x[:1]])


def test_dtype_converts():
    a = np.array([1.75, -2.5, 0], "float32")
    for value in (a, a.tolist(), xp.asarray(a)):
        for dtype in ("int16", "bool", "complex64"):
            check(xp.asarray(value, dtype=dtype), a.astype(dtype))


def test_64_bit_floats_narrow_on_a_device_without_them(device_with):
    device = device_with(CLXP_DISABLE_FLOAT64="1")
    for value, dtype in [(0.1, "float32"), ([0.1j], "complex64"), ([2**40], "int64")]:
        check(xp.asarray(value, device=device), value, dtype)
        check(xp.asarray(np.array(value), device=device), value, dtype)


@pytest.mark.parametrize("copy", [None, True])
@pytest.mark.parametrize("usm_type", ["device", "shared", "host"])
def test_host_memory_is_copied(copy, usm_type):
    a = np.arange(5000)
    x = xp.asarray(a, copy=copy, usm_type=usm_type)
    a[0] = -1
    x[1] = -2
    check(x[:3], [0, -2, 2], "int64")
    assert a[:3].tolist() == [-1, 1, 2]


def test_copy_false_aliases_host_memory_or_raises():
    a = np.arange(5000)
    if xp.default_device().kind == "gpu":
        with pytest.raises(ValueError):
            xp.asarray(a, copy=False)
        return
    x = xp.asarray(a, copy=False)
    before = x + 1
    a[0] = 50
    check(x[0], 50, "int64")
    x += 1
    assert a[:3].tolist() == [51, 2, 3]
    check(before, np.arange(1, 5001))
    host = weakref.ref(a)
    del a
    assert host() is not None


@pytest.mark.parametrize("copy", [None, False, True])
def test_a_device_array_is_copied_only_on_request(copy):
    x = xp.asarray([1, 2, 3])
    y = xp.asarray(x[::-1], copy=copy)
    y[0] = 9
    check(x, [1, 2, 3 if copy else 9], "int64")
    check(y, [9, 2, 1], "int64")


def test_copy_false_raises_where_a_copy_is_needed():
    x = xp.ones((2, 3), dtype=xp.int32)
    for value, options in [
        ([1, 2], {}),
        (1.5, {}),
        (np.ones(3, "int32"), {"dtype": xp.int64}),
        (np.ones(3, np.dtype("int32").newbyteorder()), {}),
        (x, {"dtype": xp.int64}),
        (x, {"order": "F"}),
        (x, {"usm_type": "host"}),
    ]:
        with pytest.raises(ValueError):
            xp.asarray(value, copy=False, **options)


def test_a_device_array_keeps_its_placement_unless_told_otherwise(device_with):
    device = device_with()
    x = xp.asarray([1, 2], device=device, usm_type="host")
    copy = xp.asarray(x, copy=True)
    assert (copy.device, copy.usm_type) == (device, "host")
    moved = xp.asarray(x, device=xp.default_device(), usm_type="device")
    assert (moved.device, moved.usm_type) == (xp.default_device(), "device")
    check(moved, [1, 2], "int64")


@pytest.mark.parametrize(
    "value, word",
    [
        *[(value, "ragged") for value in ([[1, 2], [3]], [1, [2]], [np.ones(2), np.ones(3)])],
        *[(value, "str") for value in ("12", ["a", "b"], [1, "2"], np.array(["a"]))],
        *[(value, "object") for value in (None, [1, None], {1: 2}, np.array([1], object))],
    ],
    ids=repr,
)
def test_bad_input_is_named(value, word):
    with pytest.raises((TypeError, ValueError), match=f"(?i){word}"):
        xp.asarray(value)


@pytest.mark.parametrize(
    "value, dtype",
    [(2**64, None), ([1, -(2**63) - 1], None), (128, "int8"), ([[-1]], "uint8"), (2**63, "int64")],
)
def test_python_integers_that_do_not_fit(value, dtype):
    with pytest.raises(OverflowError):
        xp.asarray(value, dtype=dtype)


def test_more_than_32_dimensions():
    with pytest.raises(ValueError):
        xp.asarray(np.ones((1,) * 33))
