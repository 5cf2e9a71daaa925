"""The dtype objects and the functions that reason about them."""

import copy
import itertools
import pickle

import numpy as np
import pytest

import clxp as xp
from tests.support import DTYPES, check, narrow, of_kind

NAMES = ["bool", "float32", "float64", "complex64", "complex128"]
NAMES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@pytest.mark.parametrize("name", NAMES)
def test_dtypes_stand_for_numpys(name):
    ours, dtype = getattr(xp, name), np.dtype(name)
    assert ours == dtype and dtype == ours and ours == dtype.type and not ours != dtype  # noqa: SIM202
    assert [other for other in NAMES if ours == getattr(xp, other)] == [name]
    assert ours != None and None != ours and ours != "nothing"  # noqa: E711, SIM300
    assert {ours: 1}[dtype] == 1 and (ours.itemsize, str(ours)) == (dtype.itemsize, name)
    assert np.zeros(2, ours).dtype == np.result_type(ours) == dtype
    assert isinstance(ours, np.dtype) and np.isdtype(dtype, ours) and np.isdtype(ours, dtype)
    assert pickle.loads(pickle.dumps(ours)) is copy.deepcopy(ours) is ours
    assert type(ours(1)) is dtype.type and ours(1) == 1 and isinstance(ours(), ours)


def test_calling_a_dtype_casts_arrays_and_lists():
    x = xp.asarray([1.5, 2.5], dtype=xp.float32)
    check(xp.int16(x), [1, 2], "int16")
    check(xp.float32([1, 2]), [1, 2], "float32")
    check(xp.ones(1, dtype=xp.int8) * xp.float32(0.5), [0.5], "float32")


@pytest.mark.parametrize(
    "code",
    ["i += 0.5", "i /= 2", "i @= f", "xp.add(f, f, out=i)", "f[0] = 1j", "f += f * 1j"],
)
def test_a_refused_cast_says_so(code):
    with pytest.raises(TypeError, match="cast"):
        exec(code, {"xp": xp, "i": xp.eye(2, dtype=xp.int32), "f": xp.eye(2)})


@pytest.mark.parametrize("name", NAMES)
def test_isdtype(name):
    dtype = np.dtype(name)
    for kind, letters in KINDS.items():
        assert xp.isdtype(dtype, kind) is (dtype.kind in letters), kind
    assert [other for other in NAMES if xp.isdtype(dtype, np.dtype(other))] == [name]
    assert xp.isdtype(dtype, ("real floating", xp.int8)) is (dtype.kind == "f" or name == "int8")


def test_isdtype_refuses_an_unknown_kind():
    with pytest.raises(ValueError):
        xp.isdtype(xp.int8, "integer")


@pytest.mark.parametrize("first", DTYPES, ids=str)
def test_result_type_of_arrays(first):
    x = xp.empty(2, dtype=first)
    assert xp.result_type(x) == first
    for second in DTYPES:
        want = narrow(np.result_type(first, second))
        assert xp.result_type(x, second) == xp.result_type(xp.empty((), dtype=second), x) == want
    for scalar in (True, 1, 1.0, 1j):
        want = narrow(np.result_type(first, scalar))
        assert xp.result_type(x, scalar) == xp.result_type(scalar, x) == want


@pytest.mark.parametrize(
    "args, want",
    [
        (("int8", "uint8", "uint16"), "int32"),
        (("int64", "uint32"), "int64"),
        (("float64", "complex64"), "complex128"),
        (("bool", "uint8", 1), "uint8"),
        (("float32", 1, 1j), "complex64"),
    ],
    ids=str,
)
def test_result_type_of_dtypes_in_any_order(args, want):
    for order in itertools.permutations(np.dtype(a) if isinstance(a, str) else a for a in args):
        assert xp.result_type(*order) == want


def test_result_type_of_scalars_alone_is_a_default_dtype():
    assert (xp.result_type(1, True), xp.result_type(1, 2.5)) == (xp.int64, narrow("float64"))


def test_result_type_needs_an_array_or_a_dtype():
    with pytest.raises((TypeError, ValueError)):
        xp.result_type()


@pytest.mark.parametrize("source", NAMES)
def test_can_cast(source):
    for target in map(np.dtype, NAMES):
        assert xp.can_cast(np.dtype(source), target) is np.can_cast(source, target), target


def test_can_cast_an_array_follows_its_device(device_with):
    x = xp.ones(2, dtype=xp.float32, device=device_with(CLXP_DISABLE_FLOAT64="1"))
    assert xp.can_cast(x, xp.complex64)
    assert not xp.can_cast(x, xp.int64)
    assert not xp.can_cast(x, xp.float64)


@pytest.mark.parametrize("dtype", of_kind("iufc"), ids=str)
def test_finfo_and_iinfo(dtype):
    if dtype.kind in "iu":
        name, number, fields = "iinfo", int, ["min", "max"]
    else:
        name, number, fields = "finfo", float, ["min", "max", "eps", "smallest_normal"]
    want = getattr(np, name)(dtype)
    for info in (getattr(xp, name)(dtype), getattr(xp, name)(xp.empty(1, dtype=dtype))):
        assert (info.bits, info.dtype) == (want.bits, want.dtype)
        for field in fields:
            assert type(getattr(info, field)) is number
            assert getattr(info, field) == number(getattr(want, field))


@pytest.mark.parametrize("name, dtype", [("finfo", "int8"), ("iinfo", "f4"), ("iinfo", "bool")])
def test_limits_of_the_wrong_kind(name, dtype):
    with pytest.raises((TypeError, ValueError)):
        getattr(xp, name)(np.dtype(dtype))
