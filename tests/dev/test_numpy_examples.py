"""NumPy's documented examples, run on clxp."""

import pytest

import clxp as xp
from dev import numpy_examples
from tests.support import HAS_FLOAT64

pytestmark = pytest.mark.usefixtures("few_compiles")


@pytest.mark.skipif(not HAS_FLOAT64, reason="the examples compute in float64")
def test_examples_agree():
    lines = numpy_examples.compared(["pad", "interp", "einsum", "linalg.norm", "r_"])
    assert len(lines) > 50
    assert [line for line in lines if line.verdict != "agree"] == []


@pytest.mark.parametrize("stand_in, verdict", [(xp.fliplr, "differ"), (None, "raise")])
def test_a_wrong_answer_and_an_error_are_told_apart(monkeypatch, stand_in, verdict):
    monkeypatch.setattr(xp, "flipud", stand_in)
    assert {line.verdict for line in numpy_examples.compared(["flipud"])} == {"agree", verdict}
