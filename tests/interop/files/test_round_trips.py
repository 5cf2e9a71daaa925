"""What `save` writes and `load` reads, beside NumPy."""

import gzip
import io
import os
import tracemalloc
import warnings
import zipfile

import numpy as np
import pyopencl.cltypes
import pytest
from numpy.lib import format as npy

import clxp as xp
from tests.interop.files.streams import Sink, Trickle, npy_bytes
from tests.support import DTYPES, INF, LAYOUTS, NAN, check, laid_out, narrow, sample

RECORDS = [
    np.dtype([("a", "i1"), ("b", "f4", (2,)), ("c", [("d", "u2")])]),
    np.dtype([("a", "i1"), ("b", "i8")], align=True),
    np.dtype([("\u03c0", "f4"), ("\xe9", "i4")]),
    pyopencl.cltypes.float3,
]


def saved(x):
    file = io.BytesIO()
    xp.save(file, x)
    return file.getvalue()


@pytest.fixture
def small_chunks(monkeypatch):
    for module in ("reading", "writing"):
        monkeypatch.setattr(f"clxp._interop.files.{module}.CHUNK_BYTES", 100)


@pytest.mark.parametrize("dtype", [*DTYPES, np.dtype("float16")], ids=str)
def test_every_dtype_order_byte_order_and_version(rng, small_chunks, dtype):
    for shape in [(), (0,), (3, 0, 2), (1,), (5, 7, 3)]:
        for order in "CF":
            a = np.array(sample(rng, shape, dtype), order=order)
            for byte_order, version in zip("<><>", [(1, 0), (1, 0), (2, 0), (3, 0)], strict=True):
                x = xp.load(
                    io.BytesIO(npy_bytes(a.astype(dtype.newbyteorder(byte_order)), version))
                )
                check(x, a)
                assert x.flags.writeable and (not a.size or x.strides == a.strides)
            assert saved(x) == npy_bytes(a)


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
@pytest.mark.parametrize("dtype", RECORDS, ids=["nested", "padded", "unicode", "vector"])
def test_records(small_chunks, tmp_path, auto, dtype):
    a = np.arange(120).reshape(8, 15).astype(dtype)
    for stored in (a, a.T, a.astype(dtype.newbyteorder("S"))):
        want = stored.astype(dtype)
        for file in (io.BytesIO, Trickle):
            x = xp.load(file(npy_bytes(stored)), device=auto)
            assert x.dtype == dtype and (xp.asnumpy(x) == want).all()
    xp.save(tmp_path / "a", x[::-1, ::2])
    back = np.load(tmp_path / "a.npy")
    assert back.dtype == dtype and (back == a[::-1, ::2]).all()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(3, 4, 5), (2, 3, 60)], ids=str)
def test_any_strides_stored_or_pending(rng, auto, small_chunks, layout, shape):
    a, x = laid_out(sample(rng, shape, "int32"), layout, auto)
    assert saved(x) == npy_bytes(a)
    assert np.array_equal(np.load(io.BytesIO(saved(x + 1))), a + 1)
    assert saved(xp.broadcast_to(x[:, :1], shape)) == npy_bytes(np.broadcast_to(a[:, :1], shape))


def test_pending_scalars_and_reductions(auto, small_chunks):
    a = np.arange(600).reshape(200, 3)
    x = xp.asarray(a, device=auto)
    assert saved(xp.sum(x, axis=1)) == npy_bytes(a.sum(1))
    assert saved(x[3, 1]) == npy_bytes(a[3, 1, ...])
    assert saved(xp.asarray(True)) == npy_bytes(np.array(True))


@pytest.mark.parametrize(
    "kind", [str, os.fsencode, lambda path: path], ids=["str", "bytes", "Path"]
)
def test_paths_get_the_suffix(tmp_path, kind):
    for name in ("a", "b.npy", "c.dat", "d" * 250):
        xp.save(kind(tmp_path / name), xp.asarray([1, 2]))
    assert sorted(p.name for p in tmp_path.iterdir()) == [
        f"{stem}.npy" for stem in ("a", "b", "c.dat", "d" * 250)
    ]
    check(xp.load(kind(tmp_path / "a.npy")), [1, 2])


def test_arrays_follow_each_other_in_a_stream_that_moves_few_bytes(auto, small_chunks):
    arrays = [np.arange(900, dtype="i4").reshape(30, 30).T, np.zeros(0, "u1"), np.array(7)]
    pipe = Trickle()
    for a in arrays:
        xp.save(pipe, xp.asarray(a))
    assert pipe.data == b"".join(map(npy_bytes, arrays))
    for file in (pipe, io.BytesIO(pipe.data)):
        for a in arrays:
            check(xp.load(file, device=auto), a)
        with pytest.raises(EOFError, match="no data left"):
            xp.load(file)


def test_compressed_files_and_members_of_archives(tmp_path):
    with gzip.open(tmp_path / "a.gz", "wb") as file:
        xp.save(file, xp.asarray([1, 2]))
    with gzip.open(tmp_path / "a.gz") as file:
        check(xp.load(file), [1, 2])
    np.savez_compressed(tmp_path / "a.npz", name=[3, 4])
    with zipfile.ZipFile(tmp_path / "a.npz") as archive, archive.open("name.npy") as file:
        check(xp.load(file), [3, 4])


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
def test_header_from_python_2():
    text = b"{'descr': '|u1', 'fortran_order': False, 'shape': (2L,), }\n"
    data = npy.magic(1, 0) + len(text).to_bytes(2, "little") + text + b"\1\2"
    check(xp.load(io.BytesIO(data)), [1, 2], "uint8")


def test_device_and_usm_type(auto):
    x = xp.load(io.BytesIO(npy_bytes(np.arange(3))), device=auto, usm_type="host")
    assert (x.device, x.usm_type) == (auto, "host")


@pytest.mark.parametrize("stored", ["<f8", ">f8", "<c16", "g", "G"])
def test_wider_floats_warn_only_if_a_value_changes(device_with, stored):
    stored = np.dtype(stored)
    narrowest = np.dtype("float32" if stored.kind == "f" else "complex64")
    cases = [(device_with(CLXP_DISABLE_FLOAT64="1"), narrowest)]
    if np.finfo(stored).bits > 64:
        cases.append((None, narrow(np.promote_types(narrowest, "float64"))))
    exact = np.array([0.5, -0.0, INF, NAN], stored)
    for device, dtype in cases:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            check(xp.load(io.BytesIO(npy_bytes(exact)), device=device), exact.astype(dtype))
        for value in (1 + np.finfo(stored).eps, np.finfo(stored).max, np.finfo(stored).tiny):
            a = exact.copy()
            (a.imag if stored.kind == "c" else a)[-1] = value
            with pytest.warns(RuntimeWarning, match=f"rounded to {dtype}") as caught:
                x = xp.load(io.BytesIO(npy_bytes(a)), device=device)
            assert [w.filename for w in caught] == [__file__]
            with np.errstate(all="ignore"):
                check(x, a.astype(dtype))


def host_peak(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


LARGE, SMALL = 1 << 26, 20 << 20


@pytest.mark.parametrize("form", ["stored", "strided", "broadcast", "pending"])
def test_save_takes_little_memory(auto, form):
    row = xp.arange(LARGE // 4 // 1024, dtype=xp.int32, device=auto)
    x = xp.broadcast_to(row, (1024, row.size))
    if form != "broadcast":
        x = x + 1
    if form in ("stored", "strided"):
        x.finish()
    sink = Sink()
    with xp.profile() as p:
        assert host_peak(lambda: xp.save(sink, x[:, ::-1] if form == "strided" else x)) < SMALL
    assert p.peak_bytes < SMALL and sink.count == LARGE + 128


@pytest.mark.parametrize("dtype", ["<i4", ">i4"])
@pytest.mark.parametrize("seekable", [True, False])
def test_load_takes_little_memory(tmp_path, auto, dtype, seekable):
    a = np.arange(LARGE // 4, dtype=dtype)
    np.save(tmp_path / "a.npy", a)
    file = tmp_path / "a.npy" if seekable else Trickle(npy_bytes(a), step=1 << 20)
    loaded = []
    with xp.profile() as p:
        assert host_peak(lambda: loaded.append(xp.load(file, device=auto))) < SMALL
    assert p.peak_bytes < 1.25 * LARGE and np.array_equal(xp.asnumpy(loaded[0]), a)
