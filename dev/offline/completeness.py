"""Finding the kernels that a set of launches leaves out."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import Final

import clxp
from clxp._codegen.c_types import cl_file

TENSOR_CORES: Final = "_linear_algebra/matmul_tensor.cl"

_PACKAGE: Final = Path(clxp.__file__).parent
_HEAD: Final = re.compile(r"^(\w*KERNEL|__kernel)\b[^{;]*?\bvoid\s+(\w+)\s*\(", re.MULTILINE)


def left_out(launched: Collection[tuple[str, str]], style: str, tensor_cores: bool) -> list[str]:
    """Return the style's files and kernels that are missing from pairs of a name and a source.

    A file or a kernel counts for the GPU style unless it is marked as a CPU's.
    """
    missing, wants_cpu = [], style == "cpu"
    for path in sorted(_PACKAGE.rglob("*.cl")):
        file = path.relative_to(_PACKAGE).as_posix()
        if file == TENSOR_CORES and not tensor_cores:
            continue
        text, is_cpus = cl_file(file), file.endswith(("_cpu.cl", "/pocl.cl"))
        ran = {name for name, source in launched if text in source}
        heads = _HEAD.findall(text)
        names = {name for kind, name in heads if (is_cpus or kind == "CPU_KERNEL") == wants_cpu}
        if not ran and is_cpus == wants_cpu:
            missing.append(file)
        else:
            missing += [f"{file}: {name}" for name in sorted(names - ran)]
    return missing
