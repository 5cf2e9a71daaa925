"""The creation functions other than asarray, and the keywords that all of them share."""

import itertools

import numpy as np
import pytest

import clxp as xp
from tests.support import (
    COMPLEX,
    DTYPES,
    FLOAT,
    FLOATS,
    INF,
    LAYOUTS,
    NAN,
    check,
    check_ulps,
    edge_values,
    laid_out,
    narrowed,
    of_kind,
    sample,
)

FROM_SHAPE = {"empty": (), "zeros": (), "ones": (), "full": (3,)}
MAKERS = {
    "empty": lambda **options: xp.empty(3, **options),
    "zeros": lambda **options: xp.zeros(3, **options),
    "ones": lambda **options: xp.ones(3, **options),
    "full": lambda **options: xp.full(3, 2, **options),
    "empty_like": lambda **options: xp.empty_like(xp.ones(3), **options),
    "zeros_like": lambda **options: xp.zeros_like(xp.ones(3), **options),
    "ones_like": lambda **options: xp.ones_like(xp.ones(3), **options),
    "full_like": lambda **options: xp.full_like(xp.ones(3), 2, **options),
    "arange": lambda **options: xp.arange(3, **options),
    "linspace": lambda **options: xp.linspace(0, 1, 3, **options),
    "eye": lambda **options: xp.eye(3, **options),
    "asarray": lambda **options: xp.asarray([1, 2, 3], **options),
}
every_maker = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


# Constant arrays


@pytest.mark.parametrize("shape", [(), 0, 5, (2, 0, 3), [2, 3], np.int64(4), (1,) * 32, 2**21 + 1])
def test_shapes(shape):
    check(xp.zeros(shape), np.zeros(shape, FLOAT))
    check(xp.ones(shape), np.ones(shape, FLOAT))
    check(xp.full(shape, 2.5), np.full(shape, 2.5, FLOAT))
    x = xp.empty(shape)
    x[...] = 4
    check(x, np.full(shape, 4, FLOAT))
    assert all(type(n) is int for n in x.shape)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_dtypes(dtype):
    x = xp.empty(19, dtype=dtype)
    assert x.dtype == xp.empty_like(x).dtype == dtype
    for result in (xp.zeros(19, dtype=dtype), xp.zeros_like(x)):
        check(result, np.zeros(19, dtype))
    for result in (xp.ones(19, dtype=dtype), xp.ones_like(x)):
        check(result, np.ones(19, dtype))
    for value in edge_values(dtype):
        check(xp.full(19, value.item(), dtype=dtype), np.full(19, value))
    check(xp.full_like(x, value.item()), np.full(19, value))


@pytest.mark.parametrize("value", [True, 7, -(2**63), -0.0, NAN, INF, 1 - 2j])
def test_full_infers_its_dtype(value):
    check(xp.full(3, value), narrowed(np.full(3, value)))


def test_full_takes_an_array():
    fill = xp.asarray([1, 2, 3], dtype=xp.int16)
    rows, corner = xp.full((2, 3), fill), xp.full(2, fill[2, ...], dtype=xp.float32)
    like = xp.full_like(xp.ones((2, 3), dtype=xp.int32), fill)
    fill[...] = 0
    rows[0, 0] = 9
    check(rows, [[9, 2, 3], [1, 2, 3]], "int16")
    check(corner, [3, 3], "float32")
    check(like, [[1, 2, 3]] * 2, "int32")
    with pytest.raises(ValueError):
        xp.full((2, 4), fill)


@pytest.mark.parametrize("value, dtype", [(128, "int8"), (-1, "uint32"), (2**64, None)])
def test_a_fill_value_that_does_not_fit(value, dtype):
    with pytest.raises(OverflowError):
        xp.full(3, value, dtype=dtype)


@pytest.mark.parametrize("name", FROM_SHAPE)
def test_bad_shapes(name):
    for shape in (-1, (2, -3), (1,) * 33):
        with pytest.raises(ValueError):
            getattr(xp, name)(shape, *FROM_SHAPE[name])
    for shape in (2.0, (2, 1.5), "3"):
        with pytest.raises(TypeError):
            getattr(xp, name)(shape, *FROM_SHAPE[name])


def test_equal_constants_do_not_share_memory():
    x, y = xp.zeros(4), xp.zeros(4)
    x[1] = 5
    check(x, [0, 5, 0, 0], FLOAT)
    check(y, [0, 0, 0, 0], FLOAT)


# Shared keywords


@pytest.mark.parametrize("name", FROM_SHAPE)
def test_order(name):
    function, args = getattr(xp, name), ((2, 3, 4), *FROM_SHAPE[name])
    assert function(*args, dtype="i2").strides == (24, 8, 2)
    assert function(*args, dtype="i2", order="C").strides == (24, 8, 2)
    assert function(*args, dtype="i2", order="F").strides == (2, 4, 12)
    with pytest.raises(ValueError):
        function(*args, order="Z")


@pytest.mark.parametrize("name", FROM_SHAPE)
def test_order_of_like_functions(name):
    ours, theirs, args = getattr(xp, f"{name}_like"), getattr(np, f"{name}_like"), FROM_SHAPE[name]
    for layout in LAYOUTS:
        a, x = laid_out(np.ones((2, 3, 4), "int16"), layout)
        assert ours(x, *args).strides == theirs(a, *args).strides, layout
        for order in "CFAK":
            want = theirs(a, *args, order=order).strides
            assert ours(x, *args, order=order).strides == want, (layout, order)


@pytest.mark.parametrize("name", FROM_SHAPE)
def test_like_functions_inherit_placement(device_with, name):
    device = device_with()
    x = xp.ones(3, device=device, usm_type="shared")
    result = getattr(xp, f"{name}_like")(x, *FROM_SHAPE[name])
    assert (result.device, result.usm_type) == (device, "shared")


@every_maker
def test_device_and_queue(device_with, make):
    device = device_with()
    queue = xp.empty(1, device=device).queue
    assert make().device == xp.default_device()
    assert make(device=device).device == device
    assert make(queue=queue).queue == make(device=queue).queue == queue
    assert make(device=device, queue=queue).device == device
    with xp.use_device(device):
        assert make().device == device
    with pytest.raises(TypeError):
        make(device=xp.default_device(), queue=queue)


@every_maker
def test_usm_type(make):
    assert make().usm_type == "device"
    for usm_type in ("device", "shared", "host"):
        assert make(usm_type=usm_type).usm_type == usm_type
    with pytest.raises(ValueError):
        make(usm_type="managed")


@every_maker
def test_ways_to_spell_a_dtype(make):
    for dtype in ("f4", "float32", np.float32, xp.float32):
        assert make(dtype=dtype).dtype == xp.float32
    for dtype in ("U3", object, "no such dtype"):
        with pytest.raises((TypeError, ValueError)):
            make(dtype=dtype)


def test_python_types_as_dtypes():
    for kind, dtype in [(bool, "bool"), (int, "int64"), (float, FLOAT), (complex, COMPLEX)]:
        assert xp.zeros(2, dtype=kind).dtype == dtype


@every_maker
def test_a_device_without_float64(device_with, make):
    device = device_with(CLXP_DISABLE_FLOAT64="1")
    with xp.use_device(device):
        assert make().dtype in (xp.float32, xp.int64)
    for dtype in (xp.float64, xp.complex128):
        with pytest.raises(ValueError):
            make(dtype=dtype, device=device)


# Ranges


@pytest.mark.parametrize(
    "args",
    [
        *[(0,), (5,), (-3,), (2, 9), (9, 2), (2, 9, 3), (9, -2, -4), (0, 1, 5), (2**21 + 1,)],
        *[(2**62, 2**62 + 9, 2), (-(2**63), 2**63 - 1, 2**62 + 1)],
    ],
    ids=str,
)
def test_arange_of_integers(args):
    check(xp.arange(*args), list(range(*args)), "int64")


@pytest.mark.parametrize("args", [(4.0,), (0.5, 4), (1, -1, -0.25), (0, 1, 0.1), (1.0, 0)], ids=str)
def test_arange_of_floats(args):
    check_ulps(xp.arange(*args), narrowed(np.arange(*args)), 2)


@pytest.mark.parametrize("dtype", of_kind("iuf"), ids=str)
def test_arange_dtypes(auto, dtype):
    check(xp.arange(3, 120, 7, dtype=dtype, device=auto), np.arange(3, 120, 7), dtype)
    check(xp.arange(120, stop=3, step=-7, dtype=dtype, device=auto), np.arange(120, 3, -7), dtype)


def test_arange_at_the_top_of_uint64():
    check(xp.arange(2**64 - 3, 2**64, dtype=xp.uint64), list(range(2**64 - 3, 2**64)), "uint64")


def test_bad_ranges():
    with pytest.raises((ValueError, ZeroDivisionError)):
        xp.arange(0, 5, 0)
    for stop in (INF, NAN):
        with pytest.raises(ValueError):
            xp.arange(stop)
    with pytest.raises(ValueError):
        xp.linspace(0, 1, -1)
    with pytest.raises(TypeError):
        xp.linspace(0, 1, 2.5)


@pytest.mark.parametrize("dtype", of_kind("fc"), ids=str)
@pytest.mark.parametrize("endpoint", [True, False])
def test_linspace(dtype, endpoint):
    start, stop = (0.1 - 3j, -7.3 + 0.7j) if dtype.kind == "c" else (0.1, -7.3)
    for n in (0, 1, 2, 7, 100_003):
        x = xp.linspace(start, stop, n, dtype=dtype, endpoint=endpoint)
        check_ulps(x, np.linspace(start, stop, n, endpoint=endpoint).astype(dtype), 4, scale=8)
        if n:
            check(x[0], start, dtype)
        if n > 1 and endpoint:
            check(x[-1], stop, dtype)


def test_linspace_infers_its_dtype():
    check(xp.linspace(0, 4, 3), [0, 2, 4], FLOAT)
    check(xp.linspace(0, 4j, num=3), [0, 2j, 4j], COMPLEX)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_views_of_a_range_hold_the_same_bits_as_the_whole(dtype):
    whole = xp.asnumpy(xp.linspace(0.1, 7.3, 600, dtype=dtype))
    view = xp.reshape(xp.linspace(0.1, 7.3, 600, dtype=dtype), (20, 30)).T[::-3, 1::2]
    check(view, whole.reshape(20, 30).T[::-3, 1::2])


# Matrices and grids


@pytest.mark.parametrize("shape", [(0,), (4,), (3, 5), (5, 3), (2, 0), (300, 301)], ids=str)
def test_eye(shape):
    for k in (0, 1, -2, 1000, -(2**40)):
        check(xp.eye(*shape, k=k), np.eye(*shape, k=k, dtype=FLOAT))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_eye_and_triangles_in_every_dtype(auto, dtype):
    x = xp.eye(3, 4, k=1, dtype=dtype, order="F", device=auto)
    check(x, np.eye(3, 4, k=1, dtype=dtype))
    assert x.flags.f_contiguous
    a = np.resize(edge_values(dtype)[::-1], (6, 7))
    check(xp.tril(xp.asarray(a, device=auto)), np.tril(a))
    check(xp.triu(xp.asarray(a, device=auto)), np.triu(a))


@pytest.mark.parametrize("name", ["tril", "triu"])
def test_triangles(rng, auto, name):
    ours, theirs = getattr(xp, name), getattr(np, name)
    for shape, layout in itertools.product([(4, 6), (2, 5, 3), (0, 3)], LAYOUTS):
        a, x = laid_out(sample(rng, shape, "int32"), layout, auto)
        for k in (0, 2, -1, 99, -99):
            check(ours(x, k=k), theirs(a, k=k), note=f"{layout}, k={k}")
    a = sample(rng, (300, 301), "float32")
    check(ours(xp.asarray(a) * 2, k=3).T, theirs(a * 2, k=3).T)
    check(ours(xp.arange(3)), theirs(np.arange(3)))


@pytest.mark.parametrize("indexing", ["xy", "ij"])
@pytest.mark.parametrize("sizes", [(), (3,), (3, 4), (2, 3, 4), (2, 0)], ids=str)
def test_meshgrid(rng, sizes, indexing):
    vectors = [sample(rng, n, "int16") for n in sizes]
    grids = xp.meshgrid(*map(xp.asarray, vectors), indexing=indexing)
    assert isinstance(grids, tuple)
    for grid, want in zip(grids, np.meshgrid(*vectors, indexing=indexing), strict=True):
        check(grid, want)


def test_meshgrid_returns_independent_arrays():
    x = xp.arange(2)
    columns, rows = xp.meshgrid(x, x)
    columns[0, 0] = 7
    x[1] = 9
    check(columns, [[7, 1], [0, 1]], "int64")
    check(rows, [[0, 0], [1, 1]], "int64")
    with pytest.raises(ValueError):
        xp.meshgrid(x, x, indexing="yx")


def test_a_sequence_as_fill_value_is_read_in_the_wanted_dtype():
    check(xp.full(2, [2**63, 2], dtype="u8"), [2**63, 2], "uint64")
    check(xp.full_like(xp.zeros(2, dtype="u8"), [2**63, 2]), [2**63, 2], "uint64")
