"""The devices to compile for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final, Literal


@dataclass(frozen=True)
class Chip:
    """What its driver reports, and what its compiler needs to know."""

    name: str
    compiler: Literal["amd", "intel", "strict"]
    compute_units: int
    group_size: int = 256
    local_bytes: int = 64 << 10
    argument_bytes: int = 1024
    has_float64: bool = True
    rounds_correctly: bool = True
    style: Literal["gpu", "cpu"] = "gpu"
    #: The 32-bit registers that a work-item can have.
    registers: int = 0
    #: The work-items of a wave on AMD. On Intel, the threads that can share a work-group.
    width: int = 0


CHIPS: Final = {
    chip.name: chip
    for chip in [
        Chip("gfx1030", "amd", 40, registers=256, width=32),
        Chip("gfx906", "amd", 60, registers=256, width=64),
        Chip("skl", "intel", 24, registers=128, width=56),
        Chip(
            "dg2-g10",
            "intel",
            512,
            group_size=1024,
            argument_bytes=2048,
            has_float64=False,
            rounds_correctly=False,
            registers=128,
            width=128,
        ),
        Chip("strict-gpu", "strict", 16, local_bytes=32 << 10),
        Chip("strict-cpu", "strict", 16, local_bytes=32 << 10, style="cpu"),
    ]
}
