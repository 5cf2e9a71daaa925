import pytest


@pytest.fixture(params=["cpu", "gpu"])
def styled(request, device_with):
    """A device in each style, on which every expression gets a kernel of its own."""
    return device_with(CLXP_KERNEL_STYLE=request.param, CLXP_FUSION="always")


@pytest.fixture
def fusing(device_with):
    """A device in its natural style, on which every expression gets a kernel of its own."""
    return device_with(CLXP_FUSION="always")
