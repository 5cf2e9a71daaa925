"""The vendors' compilers, and what they say that a kernel takes."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Final, NamedTuple

from dev.offline.chips import Chip

_CLANG: Final = ("clang-15", "-x", "cl", "-cl-std=CL1.2", "-fno-caret-diagnostics")
_DEVICE_LIBRARIES: Final = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
#: Debian's packages for each compiler, with a program or a folder that each installs.
_PACKAGES: Final = {
    "amd": {"clang-15": "clang-15", "lld-15": "ld.lld-15", "rocm-device-libs": _DEVICE_LIBRARIES},
    "intel": {"intel-opencl-icd": "ocloc", "binutils": "readelf"},
    "strict": {"clang-15": "clang-15"},
}
_CHATTER: Final = re.compile(" (remark|warning|note): ")
_MOST_SECONDS: Final = 300
# The waves of an AMD work-group are spread over this many SIMD units.
_AMD_SIMDS: Final = 4


class CompileError(Exception):
    """The compiler refused, crashed or hung."""


class Usage(NamedTuple):
    """What a kernel takes."""

    local_bytes: int
    #: The 32-bit registers of a work-item. Intel's compiler picks 32, 64 or 128.
    registers: int
    #: A work-item's spills, with the private arrays that are not in registers.
    spilled_bytes: int
    largest_group: int


def missing_packages(chip: Chip) -> list[str]:
    parts = _PACKAGES[chip.compiler].items()
    return [name for name, part in parts if not (shutil.which(part) or Path("/", part).is_dir())]


def _run(folder: Path, *command: str) -> str:
    try:
        process = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=_MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise CompileError(f"{command[0]} took over {_MOST_SECONDS} s") from None
    log = process.stdout + process.stderr
    if process.returncode:
        said = "\n".join(line for line in log.splitlines() if not _CHATTER.search(line))
        raise CompileError(f"{command[0]} ended with status {process.returncode}\n{said[:2000]}")
    return log


def _numbers(label: str, text: str) -> list[int]:
    return [int(number) for number in re.findall(rf" {re.escape(label)}: +(\d+)", text)]


def _amd(chip: Chip, folder: Path, options: str) -> dict[str, Usage]:
    log = _run(
        folder,
        *(*_CLANG, *options.split(), "-O3", "--target=amdgcn-amd-amdhsa", f"-mcpu={chip.name}"),
        *(f"--rocm-device-lib-path={_DEVICE_LIBRARIES}", "-Wl,--no-undefined"),
        *("-Rpass-analysis=kernel-resource-usage", "kernel.cl"),
    )
    labels = "LDS Size [bytes/block]", "VGPRs", "ScratchSize [bytes/lane]", "Occupancy [waves/SIMD]"
    usages = {}
    for part in log.split("Function Name: ")[1:]:
        if _numbers(labels[0], part):  # Other functions than kernels have no local memory.
            local, registers, spilled, waves = (_numbers(label, part)[0] for label in labels)
            largest = waves * _AMD_SIMDS * chip.width
            usages[part.split()[0]] = Usage(local, registers, spilled, largest)
    return usages


def _intel(chip: Chip, folder: Path, options: str) -> dict[str, Usage]:
    _run(
        folder,
        *("ocloc", "compile", "-file", "kernel.cl", "-device", chip.name, "--format", "zebin"),
        *("-options", f"-cl-std=CL1.2 {options}", "-output", "binary", "-output_no_suffix"),
    )
    if symbols := re.findall(r" UND (\w+)", _run(folder, "readelf", "--syms", "--wide", "binary")):
        raise CompileError(f"undefined symbols: {', '.join(symbols)}")
    # The binary describes its kernels in a section of YAML.
    binary = (folder / "binary").read_bytes().decode("latin-1")
    described = binary.partition("\nkernels:\n")[2].partition("\nkernels_misc_info:")[0]
    usages = {}
    for part in re.split(r"(?m)^  - name: +", described)[1:]:
        (lanes,), (rows,) = _numbers("simd_size", part), _numbers("grf_count", part)
        per_thread = part.partition("per_thread_memory_buffers:")[2].split("- type:")[1:]
        spilled = sum(
            _numbers("size", own)[0] // (1 if "is_simt_thread" in own else lanes)
            for own in per_thread
        )
        # A row of the register file has eight words, and a thread that takes more has fewer peers.
        largest = lanes * chip.width * chip.registers // rows
        local = sum(_numbers("slm_size", part))
        usages[part.split()[0]] = Usage(local, rows * 8 // lanes, spilled, largest)
    return usages


def _strict(chip: Chip, folder: Path, options: str) -> dict[str, Usage]:
    # C99 allows the macro that is named `return` in users' kernels.
    errors = "-pedantic-errors", "-Werror=implicit-function-declaration", "-Wno-keyword-macro"
    # clxp's own options would silence every warning.
    _run(folder, *_CLANG, "--target=spir64", "-fsyntax-only", *errors, "kernel.cl")
    return {}


def compiled(chip: Chip, source: str, options: str) -> dict[str, Usage]:
    """Return what each kernel takes. The check as plain OpenCL C tells nothing of that."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.cl").write_text(source)
        compiler = {"amd": _amd, "intel": _intel, "strict": _strict}[chip.compiler]
        return compiler(chip, Path(folder), options)
