"""A write reaches its array or raises, and then changes nothing. It never vanishes."""

import numpy as np
import pytest
from scipy import ndimage

import clxp as xp
from tests.interop.numpy.cases import lines
from tests.support import check

THROUGH_A_COPY = """
np.asarray(x).fill(4) | np.asanyarray(x)[0] = 4 | np.asarray(x, x.dtype)[...] = 4
np.ascontiguousarray(x).fill(4) | np.array(x, copy=None).fill(4) | np.asarray(x[0, ...]).fill(4)
np.asarray(x).setflags(write=True) | np.asarray(x[:1]).setflags(write=True)
np.lib.stride_tricks.as_strided(x, (2,), (8,)).fill(1) | ndimage.maximum_filter(x + 1, 3, output=x)
"""


@pytest.mark.parametrize("code", lines(THROUGH_A_COPY))
def test_the_copy_that_stands_in_for_an_array_is_read_only(code):
    x = xp.zeros(4, dtype=xp.float32)
    with pytest.raises(ValueError, match=r"read-only|WRITEABLE"):
        exec(code, {"np": np, "ndimage": ndimage, "x": x})
    check(x, np.zeros(4, "float32"))


def test_what_numpy_would_copy_anyway_is_writable():
    x = xp.zeros(3, dtype=xp.float32)
    copies = [np.array(x), np.asarray(x, "int8"), np.asarray(x[0]), np.require(x, None, "W")]
    assert [a.flags.writeable for a in copies] == [True] * 4


def test_a_read_only_copy_keeps_dtype_order_and_values():
    records = np.zeros((2, 3), np.dtype([("a", "u1"), ("b", "f4")], align=True), order="F")
    records["b"] = [1, 2, 3]
    got = np.asarray(xp.asarray(records))
    assert (got.dtype, got.strides) == (records.dtype, records.strides)
    assert got.tolist() == records.tolist()


@pytest.mark.filterwarnings("ignore:you are shuffling")
@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_numpys_shuffles_lose_no_row(make):
    a = np.arange(12).reshape(6, 2)
    x = xp.asarray(a)
    with pytest.raises(TypeError, match=r"clxp\.random"):
        (lambda mix: mix(x))(make(0).shuffle)
    check(x, a)
    assert make(0).permutation(x).tolist() == make(0).permutation(a).tolist()
    assert make(0).permutation(x[:, 0]).tolist() == make(0).permutation(a[:, 0]).tolist()
    make(0).shuffle(x[:, 0])
    make(0).shuffle(a[:, 0])
    x[0], a[0] = x[1], a[1]
    for rows in (x, a):
        rows.__setitem__(2, rows[3])
    check(x, a)


@pytest.mark.parametrize(
    "code",
    lines("""
xp.sum(x, out=x[0]) | np.copyto(x[0], 5) | x[0].real = 1 | x[0].fill(1) | xp.put(x[0], 0, 5)
xp.place(x[0], True, 5) | xp.unstack(x)[1][...] = 1
xp.ReductionKernel("T x", "T y", "x", "cadd(a, b)", "y = a", "0")(x, out=x[0])
"""),
)
def test_a_write_that_is_meant_for_the_array_behind_an_element_is_refused(code):
    with pytest.raises((TypeError, ValueError), match=r"x\[i, \.\.\.\]"):
        exec(code, {"np": np, "xp": xp, "x": xp.zeros(2, dtype=xp.complex64)})


def test_numpys_as_strided_finds_the_memory_that_the_strides_promise():
    a = np.arange(24, dtype="int32").reshape(6, 4)
    for key in [np.s_[:, 1], np.s_[::-1, 2], np.s_[0, :1]]:
        got, want = (
            np.lib.stride_tricks.as_strided(v, (4, 3), v.strides * 2)
            for v in (xp.asarray(a)[key], a[key])
        )
        assert got.tolist() == want.tolist()


@pytest.mark.parametrize(
    "view",
    [
        lambda t: xp.broadcast_to(t, (2,)),
        lambda t: xp.broadcast_arrays(t, xp.ones(2))[0],
        lambda t: xp.as_strided(t, (2,), (0,)),
        lambda t: xp.reshape(t, (1,)),
    ],
)
def test_a_view_of_a_scalar_keeps_its_value(view):
    t = xp.sum(xp.asarray([1, 2]))
    seen = view(t)
    t[...] = -1
    assert set(seen.tolist()) == {3}


def test_a_row_picked_by_a_scalar_is_a_view():
    x = xp.asarray([[1, 2], [3, 4]])
    x[xp.argmax(x[:, 0])][:] = 0
    check(x, [[1, 2], [0, 0]])
