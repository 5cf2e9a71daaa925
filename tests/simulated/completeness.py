"""This runs after all cases."""

import re

from clxp._codegen.c_types import cl_file
from tests.support import CL_FILES, HAS_FLOAT64


def test_every_kernel_and_every_file_has_run(launched):
    """A new kernel needs a case in a file `cases*.py`."""
    missing = []
    for file in CL_FILES:
        if file.endswith("_cpu.cl") or file == "_codegen/pocl.cl":
            continue
        if file == "_linear_algebra/matmul_tensor.cl" and not HAS_FLOAT64:
            continue
        text = cl_file(file)
        ran = {name for name, source in launched if text in source}
        heads = re.findall(r"^(\w*KERNEL|__kernel)\b[^{;]*?\bvoid\s+(\w+)\s*\(", text, re.MULTILINE)
        names = {name for kind, name in heads if kind != "CPU_KERNEL"}
        missing += [f"{file}: {name}" for name in names - ran] if ran else [file]
    assert not missing
