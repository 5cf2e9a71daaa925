"""Running the families on a pretended chip, to learn the sources that clxp writes for it.

Nothing is built, launched, allocated or copied, so the work can have any size. All that the host
reads back is zeros.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any
from unittest import mock

import pyopencl as cl

import clxp as xp
from clxp._runtime import programs
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.programs import Compiler
from clxp._runtime.transfer import Transfers
from dev.offline.chips import Chip
from dev.offline.families import FAMILIES


@dataclass
class Program:
    """A source, the family that met it first, and the work-group of each kernel launched."""

    source: str
    options: str = ""
    family: str = ""
    groups: dict[str, int] = field(default_factory=dict)

    def all_kernels(self) -> list[cl.Kernel]:
        return []


class _OnHostError(Exception):
    """The host's libraries take this call, and no kernel."""


def _properties(chip: Chip) -> dict[str, object]:
    extensions = ["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"]
    floats = cl.device_fp_config
    rounding = floats.CORRECTLY_ROUNDED_DIVIDE_SQRT * chip.rounds_correctly
    return {
        "name": chip.name,
        "type": cl.device_type.CPU if chip.style == "cpu" else cl.device_type.GPU,
        "extensions": " ".join(extensions + ["cl_khr_fp64"] * chip.has_float64),
        "single_fp_config": floats.DENORM
        | floats.INF_NAN
        | floats.ROUND_TO_NEAREST
        | floats.FMA
        | rounding,
        "max_compute_units": chip.compute_units,
        "max_work_group_size": chip.group_size,
        "max_work_item_sizes": [chip.group_size] * 3,
        "local_mem_size": chip.local_bytes,
        "max_parameter_size": chip.argument_bytes,
        "native_vector_width_float": 16 if chip.style == "cpu" else 1,
        "global_mem_size": 16 << 30,
        "max_mem_alloc_size": 4 << 30,
    }


@contextmanager
def _pretending(chip: Chip, found: dict[str, Program]) -> Iterator[None]:
    def obtain(compiler: Compiler, source: str) -> Program:
        return found.setdefault(source, Program(source, compiler._options))

    def launch(backend: Backend, kernel: Any, label: str, groups: int, size: int, *_: Any) -> None:
        program, name = kernel
        program.groups[name] = max(size, program.groups.get(name, 0))

    # The CPU is PoCL's, since that driver is given the most source.
    platform = "PoCL" if chip.style == "cpu" else chip.compiler.capitalize()
    replaced: list[tuple[object, dict[str, Any]]] = [
        (cl.Device, _properties(chip)),
        (cl.Platform, {"name": platform, "version": f"OpenCL 1.2 {platform}"}),
        (Compiler, {"obtain": obtain, "is_cached": lambda *_: True}),
        (programs, {"make_kernel": lambda program, name, *_: (program, name)}),
        (Backend, {"launch": launch, "launches_directly": False}),
        (Pool, {"allocate": lambda _, nbytes: SimpleNamespace(size=nbytes)}),
        (Transfers, {"upload": lambda *_: None, "download": lambda _, to, *__: to.fill(0)}),
        (Transfers, {"start_read": lambda *a: a[-1], "finish_read": lambda _, n: bytearray(n)}),
        (Transfers, {"mapped": mock.Mock(side_effect=_OnHostError)}),
    ]
    with ExitStack() as stack:
        for owner, attributes in replaced:
            stack.enter_context(mock.patch.multiple(owner, **attributes))
        yield


def _new_device(like: cl.CommandQueue, chip: Chip, fusion: str) -> xp.Device:
    settings = {"CLXP_FUSION": fusion, "CLXP_KERNEL_STYLE": "auto", "CLXP_DISABLE_FLOAT64": "0"}
    with mock.patch.object(os, "environ", os.environ | settings):
        device = xp.Device(cl.CommandQueue(like.context, like.device))
    device._backend.has_float64_mma = has_tensor_cores(chip)
    return device


def has_tensor_cores(chip: Chip) -> bool:
    """Only NVIDIA's GPUs get that product, but its portable form is checked as plain C."""
    return chip.compiler == "strict" and chip.style == "gpu"


def collect(chip: Chip, families: Iterable[str]) -> list[Program]:
    """Return each program that these families launch on the chip, once."""
    found: dict[str, Program] = {}
    queue = xp.default_device().queue
    with _pretending(chip, found):
        for family in families:
            with xp.use_device(
                _new_device(queue, chip, "never" if family == "generic" else "always")
            ):
                for call in FAMILIES[family]():
                    with suppress(_OnHostError):
                        results = call()
                        for result in results if isinstance(results, tuple | list) else [results]:
                            result.finish()
            for program in found.values():
                program.family = program.family or family
    return [program for program in found.values() if program.groups]
