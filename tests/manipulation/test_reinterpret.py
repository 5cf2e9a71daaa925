"""Views as another dtype, fields, and `as_strided`."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from pyopencl import cltypes

import clxp as xp
from clxp._planner import policy
from tests.support import check

POINT = np.dtype([("x", "f4"), ("y", "f4"), ("id", "i4")])
PACKED = np.dtype([("tag", "u1"), ("value", "f4"), ("pair", "i2", (2,))])
NESTED = np.dtype([("head", [("a", "i4"), ("b", "i4")]), ("grid", "i4", (2, 3))])


def records(rng, shape, dtype):
    """Return records whose bytes are small, so that every float among them is finite."""
    return rng.integers(1, 60, (*shape, dtype.itemsize), "uint8").view(dtype)[..., 0]


def buffer_of(x):
    return x._storage.node.buffer.int_ptr


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float16", "int64", "complex64", POINT])
@pytest.mark.parametrize("key", [..., np.s_[::-2], np.s_[1, 6:], np.s_[:, :6], np.s_[:0]])
def test_view_has_numpys_shape_strides_and_values(auto, dtype, key):
    a = np.arange(48, dtype="int32").reshape(4, 12)
    got, want = (xp.asarray(a, device=auto) + 0)[key].view(dtype), a[key].view(dtype)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert got.strides == want.strides or not want.size
    assert xp.asnumpy(got).tobytes() == want.tobytes()


def test_view_of_one_item_size_takes_any_layout(auto):
    a = np.arange(12, dtype="float32").reshape(3, 4)
    x = xp.asarray(a, device=auto)
    check(x.T[::-1].view("int32"), a.T[::-1].view("int32"))
    check(x[1, 2, ...].view("int32"), a[1, 2, ...].view("int32"))
    assert x.view()._storage is x.view("int32").view("float32")._storage is x._storage
    assert not xp.broadcast_to(x, (2, 3, 4)).view("int32").flags.writeable


@pytest.mark.parametrize(
    "key, dtype, error, words",
    [
        (np.s_[0, 0, ...], "int8", ValueError, "0-d"),
        (np.s_[:, ::2], "int8", ValueError, "contiguous"),
        (np.s_[:, :3], "int64", ValueError, "do not divide the last axis"),
        (..., [("a", "u1", (3,))], ValueError, "do not divide an item"),
        (np.s_[:, 1:3], "int64", ValueError, "multiples of 8"),
        (..., np.dtype("f4").newbyteorder(), TypeError, "byte order"),
        (..., "U1", TypeError, "does not support"),
    ],
)
def test_impossible_views(key, dtype, error, words):
    with pytest.raises(error, match=words):
        xp.zeros((2, 4), dtype=xp.int32)[key].view(dtype)


@pytest.mark.parametrize("size", [8, 1 << 17])
def test_writes_reach_aliases_and_spare_earlier_reads(auto, size):
    a = np.arange(size, dtype="int32")
    x = xp.asarray(a, device=auto)
    halves, same = x.view("int16"), a.view("int16")
    writes = [(0, ..., 3), (1, 1, 5), (1, np.s_[::2], 9), (0, [2, 0], 7), (1, ..., -1)]
    for side, key, value in writes:
        before = [(y + 1, b + 1) for y, b in [(x, a), (halves, same)] * 2]
        (x, halves)[side][key] = (a, same)[side][key] = value
        for got, want in [*before, (x, a), (halves, same)]:
            check(got, want)


def test_an_alias_source_is_read_in_full_first(auto):
    a = np.arange(1 << 17, dtype="int32")
    x = xp.asarray(a, device=auto)
    for y in (x, a):
        y[...] = y.view("uint32")[::-1]
        y[np.arange(y.size - 1, -1, -1)] = y.view("uint32")
        y[1:] += y.view("int16")[: y.size - 1]
    check(x, a)


def test_a_reader_of_a_dead_view_is_spared_and_then_the_storage_is_ordinary(auto):
    x = xp.asarray(np.ones(4, "int32"), device=auto)
    reader = x.view("uint32") + 1
    x[...] = 5
    check(reader, [2] * 4, "uint32")
    with xp.profile() as p:
        x += 1
    assert p.kernels == 0
    check(x, [6] * 4, "int32")


def test_iteration_sees_a_write_through_an_alias(auto):
    x, seen = xp.asarray(np.zeros(3, "int32"), device=auto), []
    for value in x:
        seen.append(int(value))
        x.view("uint32")[2] = 7
    assert seen == [0, 0, 7]


@pytest.mark.parametrize("usm_type", ["device", "shared"])
def test_an_export_holds_for_all_aliases(auto, usm_type):
    x = xp.asarray(np.arange(5, dtype="int16"), device=auto, usm_type=usm_type)
    early = x[:4].view("int32")
    pending = x + 1
    with early.map_to_host() as mapped:
        late = x.view("uint16")
        mapped[0] = 0x00090009
        read = late + 1
        x[2:] = 0
        assert mapped[1] == 0
        mapped[0] = 0x00020002
    check(pending, [1, 2, 3, 4, 5], "int16")
    check(read, [10, 10, 3, 4, 5], "uint16")
    with xp.profile() as p:
        results = [x + 1, late + 1]
    assert p.kernels == 0
    assert [y.tolist() for y in results] == [[3, 3, 1, 1, 1]] * 2


def test_views_of_aliased_host_memory():
    if xp.default_device().kind != "cpu":
        with pytest.raises(ValueError, match="in place"):
            xp.asarray(np.zeros(4, "uint8"), copy=False)
        return
    host = np.zeros(4, "int32")
    xp.asarray(host.view("uint8"), copy=False).view("int32")[1:] = 3
    assert host.tolist() == [0, 3, 3, 3]
    with pytest.raises(ValueError, match="multiples of 4"):
        xp.asarray(host.view("uint8")[1:5], copy=False).view("int32")


def test_fields_fuse_into_one_kernel(rng, device_with, monkeypatch):
    monkeypatch.setattr(policy, "RETAINED_BYTES", 64)
    a = np.zeros(100, POINT)
    a["x"], a["y"] = rng.random((2, 100))
    p = xp.asarray(a, device=device_with(CLXP_FUSION="always"))
    with xp.profile() as counted:
        total = p["x"] * p["x"]
        xp.empty(1, device=p.device)
        total = (total + p["y"] * p["y"]).finish()
    assert counted.kernels == 1
    check(total, a["x"] * a["x"] + a["y"] * a["y"])


@pytest.mark.parametrize(
    "dtype, path, is_view",
    [
        (POINT, ["id"], True),
        (cltypes.float4, ["y"], True),
        (cltypes.float4, ["s3"], True),
        (NESTED, ["grid"], True),
        (NESTED, ["head", "b"], True),
        (PACKED, ["tag"], True),
        (PACKED, ["value"], False),
        (PACKED, ["pair"], False),
    ],
)
def test_fields_read_and_write_as_in_numpy(rng, auto, dtype, path, is_view):
    a = records(rng, (3, 5), np.dtype(dtype))
    x = xp.asarray(a, device=auto)
    ours, theirs = x[::-1, 1:].T, a[::-1, 1:].T
    *outer, name = path
    for step in outer:
        ours, theirs = ours[step], theirs[step]
    check(ours[name], theirs[name])
    assert ours[name].flags.writeable == is_view
    assert (buffer_of(ours[name]) == buffer_of(x)) == is_view
    for value in (2, np.arange(theirs[name].shape[-1], dtype="uint8")):
        ours[name] = theirs[name] = value
        assert xp.asnumpy(x).tobytes() == a.tobytes()
    ours[name], theirs[name] = ours[name][::-1], theirs[name][::-1].copy()
    assert xp.asnumpy(x).tobytes() == a.tobytes()
    assert ours[:0][name].shape == theirs[:0][name].shape


def test_bad_fields():
    p = xp.asarray(np.zeros(2, PACKED))
    with pytest.raises(ValueError, match="'z'; the fields are tag, value, pair"):
        p["z"]
    with pytest.raises(IndexError):
        xp.zeros(2)["x"]
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(p, (2, 2))["value"] = 1


@pytest.mark.parametrize(
    "value, dtype",
    [
        ([(1, 2.5, 3), (4, 5, 6)], POINT),
        ([[(1, 2.5, 3)], [(4, 5, 6)]], POINT),
        ((1, 2.5, 3), POINT),
        ([((1, 2), [[1, 2, 3], [4, 5, 6]])], NESTED),
        ([], POINT),
        (7, POINT),
        (cltypes.make_float4(1, 2, 3, 4), None),
        (np.ones(1, POINT)[0], None),
        (list(np.ones(2, POINT)), None),
        ([np.ones(1, POINT)[0], (1, 2, 3)], POINT),
        (np.ones((2, 3), np.dtype([("a", "u1"), ("b", "i4")], align=True)).T, None),
        (np.ones(2, POINT.newbyteorder()), None),
    ],
)
def test_asarray_makes_records(auto, value, dtype):
    x, want = xp.asarray(value, dtype=dtype, device=auto), np.asarray(value, dtype)
    assert (x.shape, x.dtype) == (want.shape, want.dtype.newbyteorder("="))
    assert (xp.asnumpy(x) == want).all()


def test_records_on_the_host(auto):
    x = xp.asarray([(1, 2.5, 3), (4, 5, 6)], dtype=POINT, device=auto)
    assert x.tolist() == [(1, 2.5, 3), (4, 5, 6)] and x[1].item() == (4, 5, 6)
    assert xp.asarray([x, x[::-1]]).tolist() == [x.tolist(), x.tolist()[::-1]]
    with pytest.raises(TypeError, match="records"):
        xp.asarray([np.ones(1, POINT), np.ones(1, PACKED)])
    with pytest.raises(TypeError, match="records"):
        xp.asarray(np.ones(1, POINT), dtype=xp.float32)
    with pytest.raises(BufferError, match="no records"):
        x.__dlpack__()


def test_float16_on_the_host(auto):
    a = np.array([0.1, 65504], "float16")
    x = xp.from_dlpack(a, device=auto)
    assert x.tolist() == a.tolist() and x[0].item() == a[0].item()
    np.testing.assert_array_equal(np.from_dlpack(x, device="cpu"), a, strict=True)


def test_methods_that_delegate(auto):
    a = np.arange(6, dtype="int32").reshape(2, 3)
    x = xp.asarray(a, device=auto)
    x.put([0, 7], [9, 8], mode="wrap")
    a.put([0, 7], [9, 8], mode="wrap")
    check(x.swapaxes(0, 1), a.swapaxes(0, 1))
    check(x.dot(x[0]), a.dot(a[0]))


def _pending(ns, a):
    return [a * 2, (a[:, :1] + a[0]) * 2, ns.sum(a[:, :, None] * a[0], axis=2, dtype=a.dtype)]


def test_random_strides_on_pending_arrays(rng, auto):
    a = rng.integers(0, 9, (4, 6), "int32")
    x = xp.asarray(a, device=auto)
    for trial in range(90):
        base = _pending(np, a)[trial % 3].reshape(-1)
        shape, steps = rng.integers(1, 4, 2), rng.integers(-5, 6, 2)
        reach = steps * (shape - 1)
        start = rng.integers(-reach[reach < 0].sum(), a.size - reach[reach > 0].sum())
        want = as_strided(base[start:], shape, 4 * steps)
        got = xp.as_strided(_pending(xp, x)[trial % 3], shape, 4 * steps, offset=4 * start)
        check(got + 1, want + 1)
        if len(set(as_strided(np.arange(24)[start:], shape, 8 * steps).flat)) < want.size:
            assert not got.flags.writeable


def test_overlap_with_as_many_elements_as_the_storage(device_with):
    a = np.arange(6, dtype="int32").reshape(2, 3)
    x = xp.asarray(a, device=device_with(CLXP_FUSION="always"))
    for make in (lambda y: y * 2, lambda y: y.cumsum(1, y.dtype)):
        got, want = xp.as_strided(make(x), (2, 3), (4, 4)), as_strided(make(a), (2, 3), (4, 4))
        check(got.sum(0), want.sum(0))
        check(got, want)


def test_as_strided_writes_and_reaches_beyond_its_view(auto):
    x = xp.arange(9, dtype=xp.int32, device=auto)
    xp.as_strided(x[4:5], (3,), (16,), offset=-16)[...] = -1
    check(x, [-1, 1, 2, 3, -1, 5, 6, 7, -1], "int32")
    assert not xp.as_strided(x, (3,), (4,), writeable=False).flags.writeable
    assert xp.as_strided(x, (0, 99), (4, 4)).shape == (0, 99)
    check(xp.as_strided(x, (1, 2), (1 << 70, 4)), [[-1, 1]], "int32")


@pytest.mark.parametrize(
    "shape, strides, options, words",
    [
        ((10,), (4,), {}, "bytes 0 to 40 of an array that has 36"),
        ((2,), (-4,), {}, "bytes -4 to 4"),
        ((), (), {"offset": 36}, "bytes 36 to 40"),
        ((2,), (2,), {}, "multiples of the item size"),
        ((2, 2), (4,), {}, "one stride for each axis"),
        ((2, 2), (4, 4), {"writeable": True}, "may overlap"),
    ],
)
def test_as_strided_refuses(shape, strides, options, words):
    with pytest.raises(ValueError, match=words):
        xp.as_strided(xp.zeros(9, dtype=xp.int32), shape, strides, **options)
