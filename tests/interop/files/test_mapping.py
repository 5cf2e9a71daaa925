"""Arrays that live in a file."""

import io
from unittest import mock

import numpy as np
import pytest

import clxp as xp
from tests.interop.files.streams import npy_bytes
from tests.support import check

A = np.arange(6000, dtype="int32").reshape(20, 300)


@pytest.fixture(scope="module")
def cpu():
    default = xp.default_device()
    return default if default._backend.is_cpu else xp.Device("cpu")


@pytest.fixture
def path(tmp_path):
    np.save(tmp_path / "a.npy", A)
    return tmp_path / "a.npy"


def test_read_only_sees_the_file_change(path, cpu):
    with xp.profile() as p:
        x = xp.load(path, "r", device=cpu, usm_type="shared")
    assert (p.bytes_to_device, x.device, x.usm_type) == (0, cpu, "shared")
    before = x + 1
    np.load(path, "r+")[...] = -A
    check(before, A + 1)
    check(x + 1, 1 - A)
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1


@pytest.mark.parametrize("mode", ["r+", "c"])
def test_writes_reach_the_file_or_do_not(path, cpu, mode):
    x = xp.load(path, mmap_mode=mode, device=cpu)
    x += 1
    check(x, A + 1)
    assert np.array_equal(np.load(path), A + (mode == "r+"))


@pytest.mark.parametrize(
    "a",
    [
        A.T,
        A[0, 5, ...],
        A[:0],
        A.astype("f2"),
        A.astype("c8"),
        A.astype("i4,u1,i2"),
        A.astype("i4,i4,i4"),
    ],
    ids=["fortran", "0-d", "empty", "half", "complex", "packed", "record"],
)
def test_shapes_and_dtypes(path, cpu, a):
    np.save(path, a)
    x = xp.load(path, "r", device=cpu)
    assert (x.shape, x.dtype, x.flags.writeable) == (a.shape, a.dtype, False)
    assert (xp.asnumpy(x) == a).all()


@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_saving_onto_the_mapped_file(path, cpu, mode):
    x = xp.load(path, mode, device=cpu)
    xp.save(path, x[::-1, :2])
    assert np.array_equal(np.load(path), A[::-1, :2])
    check(x, A)


def test_what_cannot_be_mapped_says_why(path, cpu):
    with pytest.raises(ValueError, match="mmap_mode must be"):
        xp.load(path, "w+")
    with pytest.raises(ValueError, match="give mmap_mode a path"):
        xp.load(io.BytesIO(npy_bytes(A)), "r")
    discrete = mock.patch.object(cpu._backend, "is_cpu", False)
    with discrete, pytest.raises(ValueError, match="does not share the host's memory"):
        xp.load(path, "r", device=cpu)
    good = npy_bytes(A)
    for data, message in [
        (npy_bytes(A.astype(A.dtype.newbyteorder("S"))), "byte order"),
        (good[:-1], "is truncated"),
        (good[:8] + bytes([good[8] + 1]) + good[9:127] + b" " + good[127:], "misaligned"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=message):
            xp.load(path, "r+", device=cpu)
        assert path.read_bytes() == data


def test_floats_that_need_rounding_are_not_mapped(path, cpu):
    np.save(path, A.astype("f8"))
    narrow = mock.patch.object(cpu._backend.pools["device"], "has_float64", False)
    with narrow, pytest.raises(ValueError, match="does not have float64"):
        xp.load(path, "r", device=cpu)
