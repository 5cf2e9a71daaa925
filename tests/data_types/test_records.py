"""Structured and vector dtypes: they are moved, and never computed on."""

import pickle

import numpy as np
import pytest
from pyopencl import cltypes

import clxp as xp
from tests.support import LAYOUTS, laid_out

PACKED = np.dtype([("a", "i4"), ("b", "f4"), ("c", "u1")])
NESTED = np.dtype([("at", [("x", "f4"), ("y", "f2")]), ("ids", "i2", (3,))], align=True)
RECORDS = {"float4": cltypes.float4, "packed": PACKED, "nested": NESTED}


def records(rng, shape, dtype):
    # Bytes below 64 spell no NaN, which would differ from itself.
    data = rng.integers(0, 64, np.prod(shape) * dtype.itemsize, "uint8")
    return data.view(dtype).reshape(shape)


def same(x, want):
    np.testing.assert_array_equal(xp.asnumpy(x), want, strict=True)


@pytest.fixture(params=RECORDS.values(), ids=RECORDS)
def dtype(request):
    return request.param


def test_creation(rng, dtype):
    a = records(rng, (3,), dtype)
    same(xp.asarray(a), a)
    same(xp.zeros((2, 3), dtype=dtype), np.zeros((2, 3), dtype))
    same(xp.ones_like(xp.empty(2, dtype=dtype)), np.ones(2, dtype))
    same(xp.full(20, a[1], dtype=dtype), np.full(20, a[1]))
    same(xp.asarray(a.tolist(), dtype=dtype), a)
    same(xp.asarray(a.astype(dtype.newbyteorder(">"))), a)
    same(xp.stack(list(xp.asarray(a))), a)
    same(pickle.loads(pickle.dumps(xp.asarray(a))), a)


@pytest.mark.parametrize("layout", [LAYOUTS[0], "reversed", "permuted"])
def test_reading_and_writing(rng, auto, dtype, layout):
    a, x = laid_out(records(rng, (5, 19), dtype), layout, auto)
    mask = rng.random(a.shape) < 0.5
    same(x[2, 3], a[2, 3, ...])
    same(x[mask], a[mask])
    same(xp.take(x, xp.asarray([4, 4, 0], device=auto), axis=0), a[[4, 4, 0]])
    same(xp.roll(xp.concat([x, x[::2]]), 3), np.roll(np.concatenate([a, a[::2]]), 3))
    for target in (a, x):
        target[1:] = target[:-1]
        target[0, 0], target[4, 1], target[:, 2] = 3, a[3, 3].item(), a[2, 2].copy()
        target[[0, 3], [7, 8]] = target[1, :2]
        target[mask] = target[0, 5]
    same(x, a)
    x.fill(0)
    same(x, np.zeros_like(a))


def test_a_large_copy_is_one_kernel(rng, dtype):
    a = records(rng, (301, 300), dtype)
    x = xp.asarray(a)
    with xp.profile() as p:
        y = xp.asarray(x.T, order="C").finish()
    assert p.kernels == 1
    same(y, a.T)


REFUSED = """x + x | x * 2 | x / x | -x | x < x | xp.logical_not(x) | xp.sin(x) | x ** 2 | xp.sum(x)
| xp.max(x) | xp.mean(x) | xp.any(x) | xp.cumulative_sum(x) | xp.unique_values(x)
| xp.nonzero(x) | xp.searchsorted(x, x) | xp.isin(x, x) | x @ x | xp.vecdot(x, x) | xp.diff(x)
| xp.fft.fft(x) | xp.linalg.vector_norm(x) | xp.astype(x, xp.float32) | xp.clip(x, 0, 1)
| xp.astype(xp.ones(2), x.dtype) | xp.concat([x, xp.ones(2)]) | xp.arange(2, dtype=x.dtype)
| xp.astype(x, NESTED) | xp.special.erf(x)"""


@pytest.mark.parametrize("call", [call.strip() for call in REFUSED.split("|")])
def test_computing_is_refused(call):
    with pytest.raises(TypeError, match="records"):
        eval(call, {"xp": xp, "x": xp.zeros(2, dtype=PACKED), "NESTED": NESTED})


@pytest.mark.parametrize("refused", ["V8", [("a", "O")], [], [("a", "u1", 2000)], "U3"], ids=str)
def test_dtypes_that_are_no_records(refused):
    with pytest.raises(TypeError, match=r"does not support dtype|1 to 1024 bytes"):
        xp.zeros(2, dtype=np.dtype(refused))


def test_names_of_fields_never_reach_a_kernel():
    x = xp.zeros(3, dtype=np.dtype([("*/ surprise", "i4")]))
    assert "surprise" not in xp.explain(x).partition("/* Kernel 1 */")[2]
    same(x, np.zeros(3, x.dtype))


def test_a_single_record_is_a_copy_that_refuses_writes():
    x = xp.zeros(3, dtype=PACKED)
    for record in (x[1], next(iter(x))):
        with pytest.raises(ValueError, match="single record"):
            record["a"] = 1
    x[0, ...]["a"] = 7
    x[0], x[1] = x[1], x[0]
    assert x["a"].tolist() == [0, 7, 0]


def test_fill_takes_a_tuple():
    x = xp.empty(2, dtype=NESTED)
    x.fill(((1, 2), (3, 4, 5)))
    same(x, np.array([((1, 2), (3, 4, 5))] * 2, NESTED))
