"""C for several reductions in one kernel. Each keeps its own file, and so its own arithmetic."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Final

from clxp._codegen import expression as ex
from clxp._codegen.c_types import tag

_DECLARED: Final = re.compile(
    r"^(?:(?:INLINE|OPAQUE) \S+ (\w+)\(|(?:typedef .*|}) (\w+);$)", re.MULTILINE
)
_DEFINED: Final = re.compile(r"^#define (\w+)", re.MULTILINE)


def private(source: str, suffix: str) -> str:
    """Return `source` with `suffix` after each of its functions and types, and no macro left."""
    names = dict.fromkeys(function or kind for function, kind in _DECLARED.findall(source))
    renames = "".join(f"#define {name} {name}_{suffix}\n" for name in names)
    macros = dict.fromkeys([*names, *_DEFINED.findall(source)])
    return renames + source + "".join(f"#undef {name}\n" for name in macros)


def joint_state(reductions: Mapping[int, ex.Folding], width: int) -> str:
    """Return one reduction, in the form of `_statistics/sum.cl`, that runs several side by side.

    They are given by the numbers of their steps, and are `private` under `r<number>`.
    """

    def struct(name: str, types: list[str]) -> str:
        fields = "".join(f"{kind} r{n}; " for kind, n in zip(types, reductions, strict=True))
        return f"typedef struct IN_WORDS {{ {fields}}} {name};\n"

    def function(name: str, parameters: str, arguments: str, result: str = "State") -> str:
        calls = [f"{name}_r{n}({arguments.replace('#', f'.r{n}')})" for n in reductions]
        return (
            f"INLINE {result} {name}({parameters}) {{ return ({result}){{{', '.join(calls)}}}; }}\n"
        )

    parts = [
        struct("State", [f"State_r{n}" for n in reductions]),
        struct("Terms", [f"v_{tag(step.accumulator)}" for step in reductions.values()]),
        struct("Results", [f"v_{tag(step.dtype)}" for step in reductions.values()]),
        function("identity", "void", ""),
        function("accumulate", "State s, Terms x, int step", "s#, x#, step"),
        function("close_block", "State s, VECTOR(long) first, long pace", "s#, first, pace"),
        function("combine", "State a, State b", "a#, b#"),
        function("finish", "State s", "s#", "Results"),
    ]
    if width > 1:
        parts += [
            function("choose_lanes", "int at, int count, State a, State b", "at, count, a#, b#"),
            function("combine_neighbours", "State a, State b", "a#, b#"),
        ]
    return "".join(parts)
