import pytest

import clxp as xp


@pytest.fixture
def unfused(device_with):
    """Make the default a device on which each sampler is compiled once, whatever surrounds it."""
    with xp.use_device(device_with(CLXP_FUSION="never")):
        yield
