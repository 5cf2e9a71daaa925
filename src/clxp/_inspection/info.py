"""The inspection namespace."""

from __future__ import annotations

from typing import Any

from clxp import _dtypes
from clxp._data_types.functions import isdtype
from clxp._dtypes import DType
from clxp._layout import MAX_DIMENSIONS
from clxp._runtime.device import Device, DeviceLike, default_device, devices


def _has_float64(device: DeviceLike | None) -> bool:
    return (default_device() if device is None else Device(device)).has_float64


class Info:
    """What clxp and its devices support."""

    def capabilities(self) -> dict[str, Any]:
        """Return which optional parts of the standard there are."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MAX_DIMENSIONS,
        }

    def default_device(self) -> Device:
        """Return the device on which arrays are made when none is named."""
        return default_device()

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """Return the dtypes that are inferred on a device."""
        has_float64 = _has_float64(device)
        return {
            "real floating": _dtypes.narrow(_dtypes.float64, has_float64),
            "complex floating": _dtypes.narrow(_dtypes.complex128, has_float64),
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """Return the dtypes of a device by name, all or those of some kind."""
        held = _dtypes.supported(_has_float64(device))
        return {_dtypes.NAMES[d]: d for d in held if kind is None or isdtype(d, kind)}

    def devices(self) -> tuple[Device, ...]:
        """Return the working devices of this machine, best first."""
        return devices()


def __array_namespace_info__() -> Info:
    """Return the object that tells what clxp and its devices support."""
    return Info()
