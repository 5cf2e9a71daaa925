"""Lines that people write every day, alone and through dask and xarray."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import clxp as xp
from tests.support import HAS_FLOAT64, narrowed

pytestmark = pytest.mark.usefixtures("few_compiles")

GRID = narrowed(np.random.default_rng(3).random((6, 6)) + np.eye(6) * 3)
LABELS = np.array([2, 0, 2, 1, 0, 2])


def assert_same_on_both(compute):
    """`compute(np, grid, labels)` gives NumPy's values, as an array of the namespace."""
    want = compute(np, GRID.copy(), LABELS.copy())
    got = compute(xp, xp.asarray(GRID.copy()), xp.asarray(LABELS.copy()))
    assert isinstance(got, xp.Array), "the result left the device"
    assert np.shape(got) == np.shape(want)
    assert_allclose(np.asarray(got), want, atol=1e-12 if HAS_FLOAT64 else 1e-5)


@pytest.mark.parametrize(
    "line",
    [
        "np.zeros((2, 3), np.float32)",
        "np.sum(a, 0)",
        "np.diff(a, 2)",
        "np.std(a, ddof=1)",
        "np.sum(a, where=a > 1)",
        "np.squeeze(a[:1])",
        "np.where(k > 1)[0]",
        "np.float32(0.5) * a",
        "a * np.sqrt(2)",
        "np.exp([0.0, 1.0])",
        "round(a.mean(), 2)",
        "a[0].T",
        "a.flat[::7]",
        "a.take(k[1:4], 1).argsort()",
        "np.concatenate([np.cumsum(k), np.unique(k)])",
        "np.linalg.norm(np.fft.fft2(a))",
        "np.interp(a[0], np.arange(6.0), a[1])",
        "np.gradient(a, axis=0)",
        "np.corrcoef(a)",
        "np.add.at(a[0], k, 1) or a",
        "np.add.reduceat(a, [0, 2, 5])",
        "np.maximum.accumulate(a)",
        "np.add.outer(k, k)",
        "np.mgrid[0:2, 0:3]",
        "a[np.ix_(k, k)]",
    ],
)
def test_line(line):
    assert_same_on_both(lambda np, a, k: eval(line, {"np": np, "a": a, "k": k}))


def assign(x, index, value):
    x[index] = value
    return x


@pytest.mark.parametrize(
    "line",
    [
        "assign(a, k, 0.0)",
        "da.unique(k, return_inverse=True)[1]",
        "da.percentile(a[0], [25, 50])",
        "(a * (1 + 2j)).var(axis=0)",
        "da.linalg.solve(a, a[0])",
    ],
)
def test_dask(line):
    da = pytest.importorskip("dask.array")

    def compute(np, *arrays):
        a, k = (da.from_array(x, chunks=3, asarray=False) for x in arrays)
        return eval(line, {"da": da, "a": a, "k": k, "assign": assign}).compute(
            scheduler="synchronous"
        )

    assert_same_on_both(compute)


@pytest.mark.parametrize(
    "line",
    [
        "a.where(a > 1).fillna(np.float32(0))",
        "a.std('y', skipna=False)",
        "k.var(ddof=1)",
        "k.cumsum()",
        "a.differentiate('y')",
        "a.rolling(y=3).mean()",
        "a.where(a.y > 2)",
    ],
)
def test_xarray(line):
    xr = pytest.importorskip("xarray")

    def compute(_, grid, labels):
        a = xr.DataArray(grid, dims=("y", "x"), coords={"y": np.arange(6.0)})
        return eval(line, {"np": np, "a": a, "k": xr.DataArray(labels, dims="x")}).data

    assert_same_on_both(compute)
