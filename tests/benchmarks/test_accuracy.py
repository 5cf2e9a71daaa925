import numpy as np
import pytest

from benchmarks.accuracy import Match, find_mismatch
from benchmarks.cases import prepare
from benchmarks.workloads import WORKLOADS


@pytest.fixture(scope="module")
def gaussian():
    return prepare(WORKLOADS["gaussian"], 100_000)


def test_float32_rounding_is_accepted(gaussian):
    assert gaussian.expected.dtype == np.float64
    assert gaussian.find_mismatch(gaussian.workload.run(np, *gaussian.inputs)) is None


@pytest.mark.parametrize("error", [1e-3, np.nan, np.inf])
def test_one_wrong_element_is_rejected(gaussian, error):
    result = gaussian.expected.astype(np.float32)
    result[-1] += error
    assert "relative error" in gaussian.find_mismatch(result)


@pytest.mark.parametrize(("error", "accepted"), [(2e-4, True), (1e-3, False)])
def test_a_rough_match_allows_ten_times_the_error(error, accepted):
    result = np.ones(3, np.float32)
    assert find_mismatch(Match.CLOSE, result, np.ones(3) + error, [result])
    assert (find_mismatch(Match.ROUGH, result, np.ones(3) + error, [result]) is None) == accepted


def test_wrong_shape_or_dtype_is_rejected(gaussian):
    assert "shape" in gaussian.find_mismatch(gaussian.expected.astype(np.float32)[None])
    assert "dtype" in gaussian.find_mismatch(gaussian.expected)


def test_a_whole_column_may_change_its_sign_but_no_single_element():
    expected = np.arange(1.0, 13.0).reshape(4, 3)
    result = expected * [1, -1, 1]
    assert find_mismatch(Match.UP_TO_SIGN, result, expected, [expected]) is None
    result[0, 1] *= -1
    assert "relative error" in find_mismatch(Match.UP_TO_SIGN, result, expected, [expected])


def test_only_near_ties_may_differ_and_only_rarely():
    expected = np.zeros(100_000, dtype=np.int64)
    result = expected.copy()
    result[0] = 1
    assert find_mismatch(Match.EXACT, result, expected, []) == "1 of 100000 elements differ"
    assert find_mismatch(Match.NEAR_TIES, result, expected, []) is None
    result[:100] = 1
    assert find_mismatch(Match.NEAR_TIES, result, expected, []) is not None


@pytest.mark.parametrize(
    ("order", "accepted"),
    [([1, 2, 0], True), ([2, 1, 0], True), ([1, 1, 0], False), ([0, 1, 2], False)],
)
def test_argsort_may_order_ties_either_way(order, accepted):
    keys = np.array([2.0, 1.0, 1.0])
    mismatch = find_mismatch(Match.SORTS_INPUT, np.array(order), np.argsort(keys), [keys])
    assert (mismatch is None) == accepted
