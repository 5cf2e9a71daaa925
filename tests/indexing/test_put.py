"""put, put_along_axis, place, extract, hstack, vstack, swapaxes, dot and vdot."""

import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree, to_device
from tests.support import check, laid_out_with_bases

pytestmark = pytest.mark.usefixtures("few_compiles")

A = np.arange(12, dtype="float32").reshape(3, 4)
MASK = A % 3 == 0
RECORD = np.dtype([("a", "i2"), ("b", "f4")])

WRITES = [
    ("put", np.array([0, 5, -1, 5]), np.float32([20, 21, 22, 23])),
    ("put", [[1, 2], [3, 1]], [30, 31, 32]),
    ("put", 4, np.float32([[8, 9]])),
    ("put", np.int8([-128, 14]), 7, "wrap"),
    ("put", np.uint8([99, 2]), [5, 6], "clip"),
    ("put", [-3, 99], [5, 6], "clip"),
    ("put", np.array([True, False]), [5, 6]),
    ("put", [], [1]),
    ("put", [1], []),
    ("put_along_axis", np.array([[1, 1], [0, -1], [2, 2]]), A[:, :2] + 50, 1),
    ("put_along_axis", np.array([[2], [2]]), np.float32([[40], [41]]), 0),
    ("put_along_axis", np.array([[1, 0, 2, 1]]), 9, -2),
    ("place", MASK, np.float32([40, 41, 42])),
    ("place", MASK.ravel().astype("int8"), np.arange(50, 70, dtype="float32")),
    ("place", MASK, 5),
    ("place", MASK & False, []),
]


@pytest.mark.parametrize("layout", ["C", "padded"])
@pytest.mark.parametrize("write", WRITES, ids=lambda write: write[0])
def test_writes(write, layout):
    name, *args = write
    a, x, host_base, base = laid_out_with_bases(A, layout)
    getattr(np, name)(a, *args)
    assert getattr(xp, name)(x, *map(to_device, args)) is None
    check(base, host_base)


def test_an_axis_in_put_and_none_in_put_along_axis():
    a, x = A.copy(), xp.asarray(A)
    xp.put(x, xp.asarray([3, 4]), xp.asarray([[-1], [-2], [-3]]), axis=1, mode="wrap")
    a[:, [3, 0]] = [[-1], [-2], [-3]]
    xp.put_along_axis(x.T, xp.asarray([1, 1]), values=[70, 71], axis=None)
    a.T.flat[1] = 71
    check(x, a)


def test_values_are_read_before_the_array_is_written():
    x = xp.asarray(A[0])
    xp.put_along_axis(x, xp.asarray([1, 2, 3, 0]), x)
    check(x, [3, 0, 1, 2], "float32")
    xp.place(x, x, x[::-1])
    check(x, [2, 0, 1, 0], "float32")
    xp.put(x, [1, 2, 3], x)
    check(x, [2, 2, 0, 1], "float32")


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda x: xp.put(x, xp.asarray([0, 12]), 1), IndexError, "index 12"),
        (lambda x: xp.put(x.T, [0, -13], 1), IndexError, "index -13"),
        (lambda x: xp.put(x[:0], [0], 1, "wrap"), IndexError, "length 0"),
        (lambda x: xp.put(x, [0], 1, "nearest"), ValueError, "mode"),
        (lambda x: xp.put(x, x, 1), TypeError, "integer"),
        (lambda x: xp.put(xp.broadcast_to(x, (2, 3, 4)), [0], 1), ValueError, "read-only"),
        (lambda x: xp.put_along_axis(x, xp.asarray([[0, 4]]), 1, 1), IndexError, "index 4"),
        (lambda x: xp.put_along_axis(x, [0], 1, 1), ValueError, "axes"),
        (lambda x: xp.put_along_axis(x, x > 0, 1, 1), IndexError, "integer"),
        (lambda x: xp.place(x, x[0], 1), ValueError, "size"),
        (lambda x: xp.place(x, x, []), ValueError, "empty"),
    ],
)
def test_a_refused_write_changes_nothing(call, error, message):
    x = xp.asarray(A)
    with pytest.raises(error, match=message):
        call(x)
    check(x, A)


@pytest.mark.parametrize(
    "name, args",
    [
        ("extract", (MASK, A)),
        ("extract", (A.T % 2, A)),
        ("extract", ([0, 1], A)),
        ("extract", ([1, 0, 0], A[0, :2])),
        ("extract", ([1, 0, 1], A[0, :2])),
        ("swapaxes", (A[None], 0, -1)),
        ("swapaxes", (A, 0, 2)),
        ("dot", (A, A.T)),
        ("dot", (A[None], A.reshape(1, 4, 3))),
        ("dot", (A[0] * 1j, A[1] * 1j)),
        ("dot", (A, np.float32(2))),
        ("dot", (A, A)),
        ("vdot", (A.T * 1j, A + 1j)),
        ("vdot", (A.T, A.T.copy())),
        ("vdot", (A, A[0])),
    ],
)
def test_results_are_numpys(name, args):
    agree(name, *args)


@pytest.mark.parametrize("name", ["hstack", "vstack"])
def test_stacking(name):
    ours, theirs = getattr(xp, name), getattr(np, name)
    for pieces in ([A, A], [A[0], MASK[0]], [A[0, 0], A[0, :1]], [A[None], A[None]]):
        check(ours([to_device(a) for a in pieces]), theirs(pieces))
    x = xp.asarray(A)
    check(ours(x, dtype="int32", casting="unsafe"), theirs(A).astype("int32"))
    with pytest.raises(TypeError, match="same_kind"):
        ours([x], dtype="int32")
    with pytest.raises(ValueError, match="at least one"):
        ours([])


@pytest.mark.parametrize("dtype", [RECORD, np.dtype("float16")], ids=["record", "float16"])
def test_records_and_float16_are_moved(dtype):
    a = A.astype(dtype)
    for ns, x in ((np, a), (xp, xp.asarray(a))):
        ns.put(x.T, [1, 7, 1], x[2, :2].copy())
        ns.put(x, 2, (5, 6) if dtype == RECORD else 5)
        ns.place(x, MASK, x[1, :3].copy())
        ns.put_along_axis(x, np.array([[3], [0], [1]]), x[:, 2:3].copy(), 1)
        moved = ns.hstack([ns.extract(~MASK, x), ns.swapaxes(ns.vstack([x, x[0]]), 0, 1)[1]])
        if ns is np:
            want = moved
    check(x, a)
    check(moved, want)


@pytest.mark.parametrize("style", ["cpu", "gpu"])
def test_a_write_whose_operands_are_all_constants(device_with, style):
    device = device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE=style)
    for size in (1, 1001):
        x = xp.zeros(size + 2, dtype="int32", device=device).finish()
        xp.place(x[1:-1], xp.ones(size, dtype=bool, device=device), 3)
        x[1:-1][xp.zeros(1, dtype="int64", device=device)] = 4
        assert x.tolist() == [0, 4, *[3] * (size - 1), 0]
