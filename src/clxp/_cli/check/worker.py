"""The process that meets the driver. It notes each step in a file, which outlasts a crash."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from typing import Any, Final

import clxp
from clxp._cli.check.families import run_family
from clxp._runtime import discovery
from clxp._runtime.settings import device_filter

#: The job that only describes the device.
DEVICE: Final = "device"
_PASSED_OVER: Final = """a better device was passed over, as "not used" says, and was not checked
to check only the one in use, name it with --device"""


def _description(device: clxp.Device) -> list[tuple[str, str]]:
    backend = device._backend
    hardware = backend.hardware
    limits = ", ".join(f"{name}={value}" for name, value in asdict(backend.limits).items())
    passed_over = [own for own in discovery.candidates() if own.problem]
    return [
        ("device", f"{device.name} ({device.kind}, {hardware.version.strip()})"),
        (
            "driver",
            f"{device.platform} {device.driver_version} ({hardware.platform.version.strip()})",
        ),
        ("limits", limits),
        ("kernels", f"{backend.style} style, with{'' if device.has_float64 else 'out'} float64"),
        *[("not used", f"{own.name} ({own.platform}): {own.problem}") for own in passed_over],
    ]


def main(job: str, path: str) -> None:
    with open(path, "a", encoding="utf-8") as notes:

        def note(kind: str, content: Any) -> None:
            print(json.dumps([kind, content]), file=notes, flush=True)

        try:
            device = clxp.default_device()
        except (RuntimeError, ValueError) as error:
            sys.exit("\n".join([str(error), *getattr(error, "__notes__", [])]))
        note("device", repr(device))
        if job == DEVICE:
            note("description", _description(device))
            # Devices are tried best first, so one that has a problem is the one that was meant.
            if not device_filter() and any(own.problem for own in discovery.candidates()):
                note("wrong", _PASSED_OVER)
            note("end", [0, 0])
        else:
            run_family(job, note)
