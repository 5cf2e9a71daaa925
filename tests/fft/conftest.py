import dataclasses

import pytest

from clxp.fft import _launch
from tests.conftest import new_device


@pytest.fixture(scope="session")
def kernels(device_with):
    """A device that transforms with kernels, even if it is a CPU."""
    return device_with(CLXP_KERNEL_STYLE="gpu")


@pytest.fixture(scope="session")
def small_device():
    """Like `kernels`, with the least limits that clxp supports."""
    device = new_device(CLXP_KERNEL_STYLE="gpu")
    backend = device._backend
    backend.limits = dataclasses.replace(backend.limits, group_size=64, local_bytes=16384)
    return device


@pytest.fixture(params=["cpu", "gpu"])
def device(request, device_with):
    return device_with(CLXP_KERNEL_STYLE=request.param)


@pytest.fixture
def specialised(monkeypatch, kernels, small_device):
    """Give small work the kernels of large work, whatever was recorded for it."""
    monkeypatch.setattr(_launch, "_SPECIALISED_POINTS", 0)
    for device in (kernels, small_device):
        monkeypatch.setattr(device._backend, "plans", {})
