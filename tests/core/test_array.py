"""The attributes and methods of Array."""

import copy
import itertools
import math
import operator
import pickle

import array_api_compat as compat
import numpy as np
import pytest

import clxp as xp
from tests.support import (
    DTYPES,
    INF,
    LAYOUTS,
    NAN,
    bytes_per_mapping,
    check,
    laid_out,
    laid_out_with_bases,
    sample,
)

USM_TYPES = ["device", "shared", "host"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(), (5,), (3, 4), (2, 3, 4)], ids=str)
def test_attributes(layout, shape):
    a, x = laid_out(np.ones(shape, "int16"), layout)
    for name in ("shape", "ndim", "size", "dtype", "strides", "itemsize", "nbytes"):
        assert getattr(x, name) == getattr(a, name), name
    for name in ("c_contiguous", "f_contiguous", "writeable"):
        assert getattr(x.flags, name) is x.flags[name.upper()] is getattr(a.flags, name), name
    assert (x.flags["C"], x.flags["F"]) == (a.flags["C"], a.flags["F"])
    assert x.flags.writable is x.flags["WRITABLE"] is a.flags.writeable


def test_namespace():
    x = xp.ones(2)
    assert xp.__array_api_version__ == "2025.12"
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2025.12") is xp
    with pytest.raises(ValueError):
        x.__array_namespace__(api_version="1999.01")


@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)], ids=str)
def test_array_api_compat_understands_an_array(device_with, shape):
    x = xp.ones(shape, dtype=xp.float32) + 1
    assert compat.array_namespace(x, 1.5, None) is xp
    assert compat.is_array_api_obj(x) and not compat.is_numpy_array(x)
    assert (compat.device(x), compat.size(x)) == (x.device, math.prod(shape))
    assert compat.is_writeable_array(x) and not compat.is_lazy_array(x)
    moved = compat.to_device(x, device_with())
    assert compat.device(moved) == device_with() != x.device
    check(moved, np.full(shape, 2), "float32")


def test_constants():
    assert (xp.e, xp.pi, xp.inf, xp.newaxis) == (math.e, math.pi, INF, None)
    assert math.isnan(xp.nan)


def test_every_result_is_an_array():
    x = xp.arange(3)
    assert {type(y) for y in (x, x[0], x[0] + 1, xp.sum(x), x[0] > 1, next(iter(x)))} == {xp.Array}


def test_arrays_are_not_hashable():
    with pytest.raises(TypeError):
        hash(xp.ones(2))


# Conversions


@pytest.mark.parametrize(
    "value, dtype",
    [
        *[(True, "bool"), (False, "bool"), (-3, "int8"), (2**64 - 1, "uint64"), (0, "int32")],
        *[(-2.75, "float32"), (-0.0, "float32")],
    ],
)
def test_python_scalars(value, dtype):
    x = xp.asarray([0, value], dtype=dtype)[1, ...]
    for convert in (bool, int, float, complex):
        assert repr(convert(x)) == repr(convert(value))
    assert repr(x.item()) == repr(x.tolist()) == repr(value)


def test_conversions_of_special_values():
    assert bool(xp.asarray(NAN)) and bool(xp.asarray(1j)) and not bool(xp.asarray(0j))
    assert complex(xp.asarray(1.5 - 2j)) == 1.5 - 2j
    assert "abc"[xp.asarray(2, dtype=xp.uint8)] == "c"
    assert xp.asarray([[7]]).item() == 7


@pytest.mark.parametrize(
    "convert, value, error",
    [
        (int, NAN, ValueError),
        (int, INF, OverflowError),
        (int, 1j, TypeError),
        (float, 1j, TypeError),
        (operator.index, 1.0, TypeError),
        (operator.index, [1, 2], TypeError),
        (float, [1, 2], TypeError),
        (bool, [1, 2], ValueError),
        (bool, [], ValueError),
        (operator.methodcaller("item"), [1, 2], ValueError),
        (len, 1, TypeError),
        (list, 1, TypeError),
    ],
)
def test_impossible_conversions(convert, value, error):
    x = xp.asarray(value)
    with pytest.raises(error):
        convert(x)


def test_length_iteration_and_tolist():
    a = np.arange(6).reshape(3, 2)
    x = xp.asarray(a)
    assert (len(x), len(x.T), len(x[:0, :])) == (3, 2, 0)
    assert x.T.tolist() == a.T.tolist()
    for row, want in zip(x, a, strict=True):
        check(row, want)
    assert [int(v) for v in x[::-1, 1]] == [5, 3, 1]


@pytest.mark.parametrize("usm_type", USM_TYPES)
@pytest.mark.parametrize("convert", [xp.asnumpy, np.array])
def test_host_copies_are_writable_and_independent(convert, usm_type):
    x = xp.asarray([1, 2, 3], usm_type=usm_type)
    a = convert(x)
    assert type(a) is np.ndarray
    a[0] = 7
    x[1] = 8
    check(x, [1, 8, 3], "int64")
    assert a.tolist() == [7, 2, 3]


def test_numpy_conversion_options():
    x = xp.asarray([1, 2])
    np.testing.assert_array_equal(np.asarray(x, dtype="float32"), np.float32([1, 2]), strict=True)
    with pytest.raises(ValueError):
        np.asarray(x, copy=False)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, None])
def test_copies_and_pickles_are_independent(duplicate):
    x = xp.asarray([1, 2, 3], dtype=xp.int16)
    y = duplicate(x[::-1]) if duplicate else pickle.loads(pickle.dumps(x[::-1]))
    x[0], y[0] = 7, 8
    check(x, [7, 2, 3], "int16")
    check(y, [8, 2, 1], "int16")


# Printing


@pytest.mark.parametrize(
    "value, dtype, text",
    [
        ([1, 2], "float32", "Array([1., 2.], dtype=float32)"),
        (3, "int8", "Array(3, dtype=int8)"),
        ([[1, 2], [3, 40]], "uint8", "Array([[ 1,  2],\n       [ 3, 40]], dtype=uint8)"),
        ([NAN, -INF], "float32", "Array([ nan, -inf], dtype=float32)"),
    ],
)
def test_repr(value, dtype, text):
    assert repr(xp.asarray(value, dtype=dtype)) == text


def test_repr_of_an_empty_array_gives_its_shape():
    assert "(0, 3)" in repr(xp.ones((0, 3)))


@pytest.mark.parametrize("shape", [(1_000_000,), (1000, 1000), (2, 500_000), (100,) * 3], ids=str)
def test_repr_downloads_only_what_it_prints(rng, shape):
    a = sample(rng, shape, "int32")
    x = xp.asarray(a)
    with xp.profile() as p:
        text = repr(x)
    assert "".join(np.array2string(a, separator=",").split()) in "".join(text.split())
    assert p.bytes_to_host < a.nbytes // 100


# Placement


def test_to_device(device_with):
    device, x = device_with(), xp.asarray([[1, 2], [3, 4]], usm_type="shared")
    moved = (x * 2).T.to_device(device)
    assert (moved.device, moved.usm_type) == (device, "shared")
    assert x.device != device
    check(moved + xp.ones(2, dtype=xp.int64, device=device), [[3, 7], [5, 9]], "int64")
    check(moved.to_device(x.device) + x, [[3, 8], [7, 12]], "int64")
    check(x.to_device(x.device), [[1, 2], [3, 4]], "int64")


def test_to_device_sees_queued_work(device_with):
    x = xp.asarray(np.zeros(2**21, "int32"))
    for step in range(1, 6):
        x += 1
        check(x.to_device(device_with()), np.full(2**21, step, "int32"))


@pytest.mark.parametrize("first, second", list(itertools.product(USM_TYPES, repeat=2)))
def test_mixed_usm_types_give_device_over_shared_over_host(first, second):
    x, y = xp.asarray([1, 2], usm_type=first), xp.asarray([3, 5], usm_type=second)
    assert (x + y).usm_type == min(first, second, key=USM_TYPES.index)
    assert {z.usm_type for z in (x + 1, x[::-1], x[0], xp.sum(x), xp.astype(x, xp.int8))} == {first}
    check(x + y, [4, 7], "int64")


@pytest.mark.parametrize("usm_type", USM_TYPES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_map_to_host_reads_and_writes_a_view(rng, layout, usm_type):
    a = sample(rng, (4, 5), "int32")
    host, x, host_base, base = laid_out_with_bases(a, layout, usm_type=usm_type)
    with x.map_to_host() as mapped:
        np.testing.assert_array_equal(mapped, a, strict=True)
        mapped[1:, ::2] = host[1:, ::2] = -5
    check(base, host_base)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_map_to_host_of_scalars_and_empty_arrays(dtype):
    for a in (np.ones((), dtype), np.ones((0, 2), dtype)):
        with xp.asarray(a).map_to_host() as mapped:
            np.testing.assert_array_equal(mapped, a, strict=True)


@pytest.mark.parametrize("usm_type", USM_TYPES)
def test_a_mapping_and_operations_see_each_other_at_once(usm_type):
    x = xp.arange(4, usm_type=usm_type) + 1
    before = x * 10
    with x.map_to_host() as mapped:
        mapped[0] = 7
        inside = x * 10
        mapped[1] = 8
        x += 1
        assert mapped.tolist() == [8, 9, 4, 5]
        mapped[3] = 0
    check(x, [8, 9, 4, 0], "int64")
    check(before, [10, 20, 30, 40], "int64")
    check(inside, [70, 20, 30, 40], "int64")


def test_a_mapping_ends_cleanly_on_an_exception():
    x = xp.asarray([1, 2])
    with pytest.raises(KeyError), x.map_to_host() as mapped:
        mapped[0] = 7
        raise KeyError
    check(x + 1, [8, 3], "int64")


def test_the_mapping_of_a_read_only_array_is_read_only():
    with xp.broadcast_to(xp.asarray([1, 2]), (2, 2)).map_to_host() as mapped:
        assert mapped.tolist() == [[1, 2], [1, 2]]
        assert not mapped.flags.writeable


@pytest.mark.parametrize("usm_type", ["shared", "host"])
def test_mapping_host_visible_memory_moves_no_bytes(usm_type):
    x = xp.asarray(np.arange(100_000), usm_type=usm_type)
    x.finish()
    with xp.profile() as p, x.map_to_host() as mapped:
        mapped += 1
    assert p.bytes_to_host == p.bytes_to_device == bytes_per_mapping(x)
    check(x, np.arange(1, 100_001))


def test_formatting_and_membership():
    assert f"{xp.asarray(1.5):.2f} {xp.asarray(7):>3} {xp.arange(2)}" == "1.50   7 [0 1]"
    with pytest.raises(TypeError, match="0-d"):
        format(xp.ones(2), ".2f")
    assert 3 in xp.asarray([[1, 2], [3, 4]])
    assert 5 not in xp.asarray([[1, 2], [3, 4]])


def test_divmod():
    x = xp.asarray([-7, 2])
    assert [part.tolist() for part in divmod(x, 3)] == [[-3, 0], [2, 2]]
    assert [part.tolist() for part in divmod(3, x)] == [[-1, 1], [-4, 1]]
