"""The benchmarks' scikit-learn and SciPy pipelines give NumPy's answers, and stay on the device."""

import numpy as np
import pytest
import sklearn
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_curve, silhouette_score

import clxp
from benchmarks.accuracy import find_mismatch
from benchmarks.pipelines import PIPELINES
from tests.support import FLOAT, narrowed

# 1,953 rows: 1% of them is more than the few values that a fit reads back at any size.
SIZE = 2**15
STAY_ON_THE_DEVICE = {"scaler", "pca", "ridge", "gmm", "describe", "ttest", "logsumexp"}


# One style for all, so that they share compiled kernels. In this one no host library stands in.
@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_matches_numpy_and_downloads_little(name, device_with):
    pipeline, device = PIPELINES[name], device_with(CLXP_KERNEL_STYLE="gpu")
    inputs = [narrowed(a) for a in pipeline.inputs(SIZE)]
    operands = [clxp.asarray(a, device=device) for a in inputs]
    with clxp.use_device(device), clxp.profile() as profile:
        result = pipeline.run(clxp, *operands)
        result.finish()

    wide = [a.astype("float64") if a.dtype.kind == "f" else a for a in inputs]
    expected = pipeline.run(np, *wide)
    assert result.device == device
    assert find_mismatch(pipeline.match, clxp.asnumpy(result), expected, inputs) is None
    for operand, a in zip(operands, inputs, strict=True):
        assert np.array_equal(clxp.asnumpy(operand), a), "the pipeline changed its input"
    if name in STAY_ON_THE_DEVICE:
        assert profile.bytes_to_host < sum(a.nbytes for a in inputs) / 100


CALLS = {
    "roc_curve": lambda x, labels: roc_curve(labels, x[:, 0]),
    "KernelRidge": lambda x, labels: [KernelRidge(kernel="rbf").fit(x, x[:, 0]).predict(x)],
    "silhouette_score": lambda x, labels: [silhouette_score(x, labels)],
}


@pytest.mark.parametrize("dispatch", [False, True])
@pytest.mark.parametrize("name", CALLS)
def test_calls_that_use_numpys_own_spellings(name, dispatch, rng, few_compiles):
    x, labels = rng.normal(size=(40, 3)).astype(FLOAT), rng.integers(0, 2, 40)
    with sklearn.config_context(array_api_dispatch=dispatch):
        found = CALLS[name](clxp.asarray(x), clxp.asarray(labels))
    for got, want in zip(found, CALLS[name](x, labels), strict=True):
        np.testing.assert_allclose(np.array(got), want, atol=1000 * np.finfo(FLOAT).eps)
