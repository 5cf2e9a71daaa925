"""logsumexp, cumulative_logsumexp and reduce_hypot."""

from itertools import product

import numpy as np
import pytest

import clxp as xp
from tests.support import FLOAT, FLOATS, INF, NAN, check, check_ulps, laid_out

pytestmark = [
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
    pytest.mark.usefixtures("few_compiles"),
]


@pytest.fixture(params=["auto", "gpu"])
def device(request, device_with):
    return device_with(CLXP_FUSION="auto", CLXP_KERNEL_STYLE=request.param)


def exactly(method, a, axis, **options):
    return method(a.astype(np.longdouble), axis, **options).astype(a.dtype)


def check_all(a, x, axis, scale=0):
    check_ulps(xp.logsumexp(x, axis=axis), exactly(np.logaddexp.reduce, a, axis), 6, scale=scale)
    running = exactly(np.logaddexp.accumulate, a, axis)
    check_ulps(xp.cumulative_logsumexp(x, axis=axis), running, 6, scale=scale)
    check_ulps(xp.reduce_hypot(x, axis=axis), exactly(np.hypot.reduce, a, axis), 6)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_special_values(device, dtype):
    info = np.finfo(dtype)
    values = [-INF, INF, NAN, 0, -3, -50, 1000, info.max / 2, -info.max, info.smallest_subnormal]
    a = np.array(list(product(values, repeat=3)), dtype)
    check_all(a, xp.asarray(a, device=device), 1)


def test_special_values_far_apart(device):
    a = np.full((700, 5), -INF, "float32")
    a[650], a[3] = [-INF, INF, NAN, 5, INF], [-INF, NAN, INF, 1e30, INF]
    check_all(a, xp.asarray(a, device=device), 0)
    b = np.where(a == -INF, 0, a)
    check_all(b, xp.asarray(b, device=device), 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng, n: np.linspace(0, 1, n),
        lambda rng, n: np.linspace(1, 60, n),
        lambda rng, n: np.full(n, -np.log(n)),
        lambda rng, n: rng.normal(0, 5, n),
        lambda rng, n: np.geomspace(1e-30, 1e30, n),
    ],
)
def test_float32_stays_accurate_at_length(device, rng, make):
    a = make(rng, 300_000).astype("float32")
    check_all(a, xp.asarray(a, device=device), 0, scale=np.abs(a[0]) + 1)


@pytest.mark.parametrize("layout", ["F", "strided"])
def test_axes(rng, layout):
    a, x = laid_out(rng.uniform(1, 9, (3, 37, 5)).astype("float32"), layout)
    for axis in (None, (0, 2), ()):
        want = exactly(np.logaddexp.reduce, a, axis, keepdims=True)
        check_ulps(xp.logsumexp(x, axis=axis, keepdims=True), want, 4)
        check_ulps(xp.reduce_hypot(-x, axis=axis), exactly(np.hypot.reduce, a, axis), 4)


def test_no_terms_and_initial_values():
    x = xp.zeros((2, 0), dtype=xp.float32)
    check(xp.logsumexp(x, axis=1), [-INF, -INF], "float32")
    check(xp.reduce_hypot(x), 0, "float32")
    out = xp.zeros(2, dtype=xp.float32)
    assert xp.cumulative_logsumexp(out[:1] + 3, include_initial=True, out=out) is out
    check(out, [-INF, 3], "float32")


def test_dtypes():
    check(xp.reduce_hypot(xp.asarray([3, 4])), 5, FLOAT)
    check(xp.reduce_hypot(xp.asarray([3, 4], dtype=xp.int8)), 5, "float32")
    check(xp.reduce_hypot(xp.asarray([3000, 4000]), dtype="float16"), 5000, "float16")
    for function in (xp.logsumexp, xp.cumulative_logsumexp, xp.reduce_hypot):
        with pytest.raises(TypeError, match="not defined for complex"):
            function(xp.asarray([1j]))
        with pytest.raises(TypeError, match="real floating"):
            function(xp.ones(2), dtype=xp.int32)


def test_they_fuse(device_with):
    a = np.linspace(0, 3, 600, dtype="float32")
    x = xp.asarray(a, device=device_with(CLXP_FUSION="always"))
    with xp.profile() as p:
        y = (xp.logsumexp(x[:, None] * x, axis=1) * 2).finish()
    assert p.kernels <= 2 and p.peak_bytes < a.size * a.nbytes // 10
    check_ulps(y, exactly(np.logaddexp.reduce, a[:, None] * a, 1) * 2, 4)
