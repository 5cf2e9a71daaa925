"""The benchmarks' scikit-learn and SciPy pipelines give NumPy's answers, and stay on the device."""

import numpy as np
import pytest

import clxp
from benchmarks.accuracy import find_mismatch
from benchmarks.pipelines import PIPELINES
from tests.support import narrowed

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
