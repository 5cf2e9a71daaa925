"""The benchmarks' scikit-learn and SciPy pipelines give NumPy's answers, and stay on the device."""

import numpy as np
import pytest

import clxp
from benchmarks.accuracy import find_mismatch
from benchmarks.pipelines import PIPELINES
from tests.support import narrowed

# 1,953 rows: 1% of them is more than the few values that a fit reads back at any size.
SIZE = 2**15


def run(name, device):
    inputs = [narrowed(a) for a in PIPELINES[name].inputs(SIZE)]
    operands = [clxp.asarray(a, device=device) for a in inputs]
    with clxp.profile() as profile:
        result = PIPELINES[name].run(clxp, *operands)
        result.finish()
    for operand, a in zip(operands, inputs, strict=True):
        assert np.array_equal(clxp.asnumpy(operand), a), "the pipeline changed its input"
    return inputs, result, profile


def check_against_numpy(name, inputs, result):
    wide = [a.astype("float64") if a.dtype.kind == "f" else a for a in inputs]
    expected = PIPELINES[name].run(np, *wide)
    assert find_mismatch(PIPELINES[name].match, clxp.asnumpy(result), expected, inputs) is None


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_matches_numpy(name):
    inputs, result, _ = run(name, clxp.default_device())
    check_against_numpy(name, inputs, result)


@pytest.mark.parametrize(
    "name", ["scaler", "pca", "ridge", "gmm", "describe", "ttest", "logsumexp"]
)
def test_the_data_stays_on_a_gpu(name, device_with):
    device = device_with(CLXP_KERNEL_STYLE="gpu")
    inputs, result, profile = run(name, device)
    assert result.device == device
    assert profile.bytes_to_host < sum(a.nbytes for a in inputs) / 100
    check_against_numpy(name, inputs, result)
