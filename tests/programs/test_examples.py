"""Every example runs. Each checks its own result."""

from pathlib import Path

import pytest

from tests.process import output_of

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example(example):
    assert output_of(str(example))
