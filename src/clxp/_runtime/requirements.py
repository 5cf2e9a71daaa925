"""What OpenCL makes optional, mostly in its embedded profile, and clxp cannot do without."""

from __future__ import annotations

import re
import sys
from typing import Final

import pyopencl as cl

_IEEE_FLOATS: Final = cl.device_fp_config.ROUND_TO_NEAREST | cl.device_fp_config.INF_NAN


def unmet_by(device: cl.Device) -> str | None:
    """Say what the device lacks, if anything."""
    # Before OpenCL 1.1 the query fails, and from then on the answer is "OpenCL C 1.1" or later.
    is_old = device.version.startswith("OpenCL 1.0") or re.match(
        r"OpenCL C 1\.[01]\b", device.opencl_c_version
    )
    has = {
        "a compiler for OpenCL C 1.2": device.compiler_available and not is_old,
        "64-bit integers": "EMBEDDED" not in device.profile
        or "cles_khr_int64" in device.extensions,
        "floats that round to nearest, with infinities and NaNs": (
            device.single_fp_config & _IEEE_FLOATS == _IEEE_FLOATS
        ),
        "the host's byte order": bool(device.endian_little) == (sys.byteorder == "little"),
    }
    lacking = [what for what, is_there in has.items() if not is_there]
    return f"clxp needs {' and '.join(lacking)}" if lacking else None
