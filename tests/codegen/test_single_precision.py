"""Kernels for a device without float64 hold no double: no type, no constant and no literal.

The drivers at hand have float64 and accept them, so this reads the source.
"""

import gc
import re

import pytest

from clxp._codegen.c_types import cl_file
from clxp._codegen.operations import ElementwiseOp
from tests.support import CL_FILES

FILES = list(CL_FILES)
FILES.remove("_linear_algebra/matmul_tensor.cl")  # Only devices with float64 build it.

DOUBLE = re.compile(
    r"""(?<![\w.]) (?: 0[xX][\da-fA-F.]+[pP][-+]?\d+ | (?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?
    | \d+[eE][-+]?\d+ | M_(?!\w*_F\b)[A-Z\d_]+ | DBL_\w+ | HUGE_VAL | \w*double\d* ) (?![\w.])""",
    re.VERBOSE,
)
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
#: Macros that give a literal the suffix `f`, or drop it.
NARROWED = re.compile(r"\b(?:CONSTANT|WIDE)\([^()]*\)|(\bBY_WIDTH\([^(),]*),[^()]*\)")
#: Conditions that are known without float64. Every other branch is read.
KNOWN = {"HAS_FLOAT64": False, "cl_khr_fp64": False, "BITS == 64": False}
KNOWN |= {"BITS == 32": True}


def doubles_in(source):
    """Return what is of type double in the branches that may be compiled without float64."""
    found, branches = [], []
    for line in COMMENT.sub("", source).splitlines():
        directive, _, condition = line.strip().partition(" ")
        known = KNOWN.get(condition)
        if any(KNOWN.get(part) is False for part in condition.split(" && ")):
            known = False
        if directive in ("#if", "#ifdef", "#ifndef"):
            branches.append([None if directive == "#ifndef" else known])
        elif directive in ("#elif", "#else"):
            branches[-1].append(known)
        elif directive == "#endif":
            branches.pop()
        elif not any(own is False or True in earlier for *earlier, own in branches):
            found += DOUBLE.findall(NARROWED.sub(r"\1", line))
    return found


def test_the_reader_finds_doubles():
    source = """
        a * 0.5 + 1e3 + 0x1p4 + M_PI + convert_double2(a) + BY_WIDTH(1., 2.) /* 3.0 */
        a * 0.5f + 1e3f + 0x1.8p4f + 0x1e3 + M_PI_F + v.s0 + CONSTANT(4.0)
        #if BITS == 32
        .25
        #else
        5.0
        #endif
    """
    assert doubles_in(source) == ["0.5", "1e3", "0x1p4", "M_PI", "convert_double2", "1.", ".25"]


@pytest.mark.parametrize("name", FILES)
def test_files(name):
    assert doubles_in(cl_file(name)) == []


def test_expressions_of_elementwise_operations():
    ops = [op for op in gc.get_objects() if issubclass(type(op), ElementwiseOp)]
    assert {"add", "erf", "gather"} <= {op.name for op in ops}
    codes = [(op.name, code) for op in ops for code in op.expressions.values()]
    found = [(name, doubles_in(getattr(code, "expression", code))) for name, code in codes]
    assert [pair for pair in found if pair[1]] == []
