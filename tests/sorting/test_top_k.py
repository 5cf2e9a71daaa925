import numpy as np
import pytest

import clxp as xp
from tests.support import INF, NAN, check, laid_out

pytestmark = pytest.mark.usefixtures("few_compiles")


def check_top(a, x, k, axis=-1):
    for mode, keys in (("smallest", a), ("largest", -a if a.dtype.kind == "f" else ~a)):
        indices = np.take(np.argsort(keys, axis, kind="stable"), range(k), axis).astype("int64")
        got = xp.top_k(x, k, axis=axis, mode=mode)
        check(got.indices, indices)
        check(got.values, np.take_along_axis(a, indices, axis))


@pytest.mark.parametrize("axis, k", [(-1, 2), (0, 3), (1, 0), (None, 7)])
def test_axes(rng, axis, k):
    check_top(*laid_out(rng.integers(0, 9, (3, 4, 5)).astype("float32"), "reversed"), k, axis)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int64", "bool"])
def test_long_rows_break_ties_as_a_stable_sort(rng, dtype):
    a = rng.integers(0, 2000, (3, 10_007)).astype(dtype)
    a[1].sort()
    check_top(a, xp.asarray(a), 20)


def test_nan_comes_last_even_after_infinities():
    a = np.full((3, 8192), NAN, "float32")
    a[0, [8000, 5000, 6000, 7000]] = -INF, INF, -0.0, 0.0
    a[1, ::3] = np.arange(2731) % 500
    check_top(a, xp.asarray(a), 6)


def test_long_rows_are_not_sorted_or_read_back(rng):
    x = xp.asarray(rng.random(1 << 20, "float32"))
    with xp.profile() as p:
        values = xp.top_k(x, 5).values.finish()
    assert p.peak_bytes < x.nbytes // 4 and not p.bytes_to_host
    check(values, np.sort(xp.asnumpy(x))[:-6:-1])


def test_bad_arguments():
    x = xp.ones(3)
    for k in (-1, 4):
        with pytest.raises(ValueError, match="k must be from 0"):
            xp.top_k(x, k)
    with pytest.raises(ValueError, match="mode"):
        xp.top_k(x, 1, mode="most")
    with pytest.raises(TypeError, match="no order"):
        xp.top_k(x * 1j, 1)
