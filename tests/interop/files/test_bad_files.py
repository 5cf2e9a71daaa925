"""Files and arguments that `load` and `save` refuse."""

import gzip
import io
import pickle

import numpy as np
import pytest
from numpy.lib import format as npy

import clxp as xp
from tests.interop.files.streams import Trickle, npy_bytes

GOOD = npy_bytes(np.arange(6, dtype="i4"))


def with_header(text, data=bytes(64)):
    return npy.magic(2, 0) + len(text).to_bytes(4, "little") + text.encode() + data


def claiming(shape="(2,)", descr="'<i4'", data=bytes(64)):
    return with_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}", data)


@pytest.fixture(params=["path", "memory", "pipe"])
def load(request, tmp_path):
    def from_bytes(data):
        if request.param == "path":
            (tmp_path / "a.npy").write_bytes(data)
            return xp.load(tmp_path / "a.npy")
        return xp.load(io.BytesIO(data) if request.param == "memory" else Trickle(data, 1 << 20))

    return from_bytes


def test_truncation_at_every_byte(load):
    for length in range(1, len(GOOD)):
        with pytest.raises(ValueError, match="is truncated"):
            load(GOOD[:length])
    with pytest.raises(EOFError):
        load(b"")


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((2**30,), "4,294,967,296 bytes, but 9,000,000 follow"),
        ((2**29, 2**29), "is truncated, or its header is wrong"),
        ((2**32, 2**32), "too big"),
        ((0, 10**30), "too big"),
        ((-1,), "negative dimensions"),
        ((-2, -2), "negative dimensions"),
        ((1,) * 33, "at most 32 dimensions"),
    ],
)
def test_false_sizes_allocate_little(load, shape, message):
    with xp.profile() as p, pytest.raises(ValueError, match=message):
        load(claiming(shape, data=bytes(9_000_000)))
    assert p.peak_bytes < 10_000_000


def test_invalid_headers(load):
    texts = ["", "[]", "{}", "{[]: 1}", "{'a': (", "print(1)", "(" * 5000, "-" * 9000 + "1", "\0"]
    shapes = ["(2.0,)", "(True,)", "[2]", "None"]
    descrs = ["'q9'", "3", "()", "[('a',)]", "[('a', 'i4', (-1,))]", f"[('a', 'i4', ({2**70},))]"]
    files = [*map(with_header, texts), *map(claiming, shapes), *(claiming(descr=d) for d in descrs)]
    for data in files:
        with pytest.raises(ValueError, match="has an invalid header") as caught:
            load(data)
        assert len(str(caught.value)) < 500


def test_other_formats(load):
    for data, message in [
        (pickle.dumps([1]), "is a pickle"),
        (gzip.compress(GOOD), "is compressed"),
        (b"1,2\n", "is not a .npy file"),
        (npy.magic(4, 0) + GOOD[8:], "version 4.0"),
        (npy.magic(2, 0) + b"\xff" * 99, "claims a header of 4,294,967,295 bytes"),
    ]:
        with pytest.raises(ValueError, match=message):
            load(data)


def test_an_archive_needs_a_file_that_can_seek():
    archive = io.BytesIO()
    np.savez(archive, a=[1])
    with pytest.raises(ValueError, match="only from a file that can seek"):
        xp.load(Trickle(archive.getvalue(), 1 << 20))


def test_dtypes_that_are_no_numbers(load):
    for dtype, message in [
        ("O", "pickle"),
        ([("a", "O")], "pickle"),
        ("U3", "strings"),
        ("S3", "strings"),
        ("M8[s]", "dates"),
        ("m8[s]", "time spans"),
        ("V4", "does not support dtype"),
        ([("a", "u1", (2000,))], "a record takes"),
    ]:
        with pytest.raises(TypeError, match=message):
            load(npy_bytes(np.zeros(2, dtype)))


def test_bad_arguments(tmp_path):
    x = xp.zeros(2)
    for call, message in [
        (lambda: xp.save(tmp_path / "a", ["a"]), "needs numbers"),
        (lambda: xp.save(x, tmp_path / "a"), "a path or a binary file object first, got Array"),
        (lambda: xp.save(io.StringIO(), x), "mode 'wb'"),
        (lambda: xp.load(io.StringIO()), "mode 'rb'"),
        (lambda: xp.load(3), "a path or a binary file object"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()
    with pytest.raises(FileNotFoundError, match=r"missing.a\.npy"):
        xp.save(tmp_path / "missing" / "a", x)
    assert not list(tmp_path.iterdir())


def test_files_that_would_block():
    class Busy(io.RawIOBase):
        def read(self, _):
            return None

        write = read

    with pytest.raises(BlockingIOError, match="blocking mode"):
        xp.load(Busy())
    with pytest.raises(BlockingIOError, match="blocking mode"):
        xp.save(Busy(), xp.zeros(2))
