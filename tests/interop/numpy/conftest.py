import pytest


@pytest.fixture(scope="session")
def strict(device_with):
    """A device from which NumPy can pull no copy."""
    return device_with(CLXP_FUSION="auto", CLXP_IMPLICIT_TRANSFER="raise")


@pytest.fixture(scope="session")
def lenient(device_with):
    return device_with(CLXP_FUSION="auto", CLXP_IMPLICIT_TRANSFER="allow")
