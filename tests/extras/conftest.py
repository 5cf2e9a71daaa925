import pytest

import clxp as xp


@pytest.fixture(autouse=True)
def few_compiles(auto):
    with xp.use_device(auto):
        yield
