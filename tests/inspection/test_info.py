"""The inspection namespace."""

import numpy as np
import pytest

import clxp as xp
from tests.support import COMPLEX, DTYPES, FLOAT

info = xp.__array_namespace_info__()


def defaults(real, complex_):
    integer = np.dtype("int64")
    names = ["real floating", "complex floating", "integral", "indexing"]
    return dict(zip(names, [real, complex_, integer, integer], strict=True))


def test_capabilities():
    capabilities = info.capabilities()
    assert capabilities["max dimensions"] == 32
    assert capabilities["boolean indexing"] is True
    assert capabilities["data-dependent shapes"] is True


def test_devices():
    devices = info.devices()
    assert devices == tuple(xp.devices())
    assert info.default_device() == xp.default_device() == xp.empty(1).device
    assert devices.count(info.default_device()) == 1
    assert xp.empty(1, device=devices[0]).device == devices[0]


def test_default_dtypes():
    assert info.default_dtypes() == defaults(FLOAT, COMPLEX)


def test_dtypes_are_listed_by_name():
    assert all(dtype == getattr(xp, name) for name, dtype in info.dtypes().items())
    assert len(info.dtypes()) == (13 if xp.zeros(1).dtype == xp.float64 else 11)


@pytest.mark.parametrize(
    "kind, letters",
    [
        ("bool", "b"),
        ("signed integer", "i"),
        ("unsigned integer", "u"),
        ("integral", "iu"),
        ("real floating", "f"),
        ("complex floating", "c"),
        ("numeric", "iufc"),
        (("bool", "real floating"), "bf"),
    ],
)
def test_dtypes_of_a_kind(kind, letters):
    assert info.dtypes(kind=kind) == {d.name: d for d in DTYPES if d.kind in letters}


def test_an_unknown_kind():
    with pytest.raises(ValueError):
        info.dtypes(kind="integer")


def test_a_device_without_float64(device_with):
    device = device_with(CLXP_DISABLE_FLOAT64="1")
    names = {dtype.name for dtype in DTYPES} - {"float64", "complex128"}
    assert set(info.dtypes(device=device)) == names
    assert info.default_dtypes(device=device) == defaults(xp.float32, xp.complex64)
    with xp.use_device(device):
        assert info.default_device() == device
        assert set(info.dtypes()) == names
        assert info.default_dtypes() == defaults(xp.float32, xp.complex64)
