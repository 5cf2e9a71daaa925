"""Compiling users' C by itself, so that its errors are raised at the call and in its own terms."""

from __future__ import annotations

import re
from typing import Final

from clxp import _dtypes
from clxp._codegen.user_ops import units_source
from clxp._core.results import uninitialised
from clxp._core.storage import buffers_of
from clxp._custom.driver_faults import fault_within_reach
from clxp._custom.source import PREFIX, Source
from clxp._layout import dense
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.kernel import Kernel
from clxp._runtime.lock import locked
from clxp._runtime.programs import BuildError, ReleasableProgram

_PLACE: Final = re.compile(r"\b(\w+):(\d+):\d+")
_SHOWN: Final = re.compile(r"^<kernel>:\d+:\d+: error: .*\n(.*)", re.MULTILINE)
_MOST_LINES_SHOWN: Final = 3
_COMPLEX_HINT: Final = "Complex numbers have no operators: use cadd, csub, cmul and cdiv."
_AMBIGUOUS_HINT: Final = (
    "In OpenCL C, abs is for integers and fabs for floats, and the arguments of a built-in "
    "function have one type: write max(x, (T)0)."
)


def _report(name: str, source: Source, backend: Backend, log: str) -> str:
    log = PREFIX.sub("", log)
    quoted: dict[str, None] = {}
    for label, number in _PLACE.findall(log):
        if lines := source.texts.get(label, "").rstrip().splitlines():
            line = min(int(number), len(lines))
            quoted[f"  {label}, line {line}: {lines[line - 1].strip()}"] = None
    # NVIDIA's compiler ignores #line, but shows the line that it means.
    for shown in [] if quoted else _SHOWN.findall(log):
        found = [
            (len(line.strip()), f"  {label}, line {number}: {line.strip()}")
            for label, text in source.texts.items()
            for number, line in enumerate(text.splitlines(), 1)
            if line.strip() and line.strip() in shown
        ]
        if found:
            quoted[max(found)[1]] = None
    parts = [f"the kernel {name!r} does not compile:", *list(quoted)[:_MOST_LINES_SHOWN]]
    parts += [f"{backend.name} says:", log]
    if "invalid operands" in log and re.search(r"c(float|double)_t", log):
        parts.append(_COMPLEX_HINT)
    if "is ambiguous" in log:
        parts.append(_AMBIGUOUS_HINT)
    return "\n".join(parts)


@locked
def _build(name: str, source: Source, backend: Backend, kernel: str) -> ReleasableProgram:
    try:
        program = ReleasableProgram(backend.compiler, units_source([source.unit]) + kernel)
        program.built()
        return program
    except BuildError as error:
        raise BuildError(_report(name, source, backend, error.log), error.log) from None


def check(name: str, source: Source, backend: Backend) -> None:
    """Raise a `BuildError` unless the backend's driver compiles and links every function."""
    if source in backend.plans:
        return
    if fault := fault_within_reach(source, backend.quirks):
        raise BuildError(f"cannot build the kernel {name!r} for {backend.name}: {fault}")
    # A function that is declared but not defined is an error only if a kernel needs it.
    calls = []
    for function in source.functions:
        pointers = [
            "_memory" if argument.role.is_pointer else f"(void *)(_values + _at[{k}])"
            for k, argument in enumerate(function.arguments)
        ]
        calls.append(f"{function.symbol}({', '.join(pointers)});")
    kernel = (
        "__kernel void _check(__global ulong *_memory, __global const int *_at)\n{\n"
        f"ulong _values[{_dtypes.MAX_RECORD_BYTES}];\n_values[_at[0]] = *_memory;\n"
        f"{' '.join(calls)}\n*_memory = _values[_at[1]];\n}}\n"
    )
    _build(name, source, backend, kernel)
    backend.remember(source, True)


def measure(name: str, source: Source, pool: Pool) -> int:
    """Return the size on the pool's device of the type that `source` measures."""
    backend = pool.backend
    size: int | None = backend.plans.get(source)
    if size is None:
        head = "__kernel void measure(__global int *_size, long _unused)"
        program = _build(name, source, backend, f"{head} {{ *_size = {source.size_symbol}; }}\n")
        answer = uninitialised(_dtypes.int32, dense(()), pool)
        with buffers_of(answer._storage) as buffers:
            Kernel(backend, program, "measure", "sizeof", 1, 8).launch(1, 1, buffers, bytes(8))
        size = int(answer)
        backend.remember(source, size)
    return size
