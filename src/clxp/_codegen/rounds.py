"""One launch for many small maps that follow each other, as in a loop over elements or rows."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from typing_extensions import override

from clxp._codegen import expression as ex
from clxp._codegen.c_types import cl_file, defines
from clxp._codegen.pieces import pointers_of, side_by_side
from clxp._codegen.program import Generated, Launch, Program, Spec, program_for
from clxp._runtime.backend import Backend


class Round(NamedTuple):
    launch: Launch
    #: The whole launch's number for each of its buffers.
    buffers: tuple[int, ...]
    #: How many other arguments it takes.
    arguments: int

    @property
    def code(self) -> tuple[Spec, tuple[int, ...]]:
        assert isinstance(self.launch.program, Program)
        return self.launch.program.spec, self.buffers


class _Rounds(Generated):
    def __init__(self, backend: Backend, key: tuple[Any, ...]) -> None:
        self._codes = [(program_for(backend, spec, Program), own) for spec, own in key[1:]]
        self._pointers = pointers_of(self._codes)
        label = f"{ex.label(self._codes[0][0].spec.expression)}, in rounds"
        # The arguments of any number of rounds go in a buffer.
        size = backend.limits.argument_bytes
        super().__init__(backend, "rounds", label, len(self._pointers), size)

    @property
    @override
    def source(self) -> str:
        cases = [
            f"case {code}: ROUND(p{code}, map_tile_p{code}({names}&own, 0)); break;"
            for code, (_, buffers) in enumerate(self._codes)
            for names in ["".join(f"b{number}, " for number in buffers)]
        ]
        kernel = {
            "ROUNDS_KERNEL": f"{self.backend.style.upper()}_KERNEL",
            "ALL_BUFFERS": ", ".join(self._pointers),
            "EACH_CODE": " \\\n    ".join(cases),
        }
        maps = side_by_side(self.backend, [program for program, _ in self._codes])
        return "\n".join([maps, defines(kernel), cl_file("_codegen/rounds.cl")])


def group_of(launch: Launch) -> object:
    """Return what the rounds of one launch have in common. Only a map by one work-group has it."""
    program = launch.program
    if not isinstance(program, Program) or ex.is_generic(program.spec.expression):
        return None
    if program.spec.template.kernel != "map" or launch.passes[0][0] != 1:
        return None
    return launch.group_size, dict(program.spec.macros).get("PACK")


def in_rounds(rounds: Sequence[Round]) -> Launch:
    """Return the launch whose arguments are those of each round in turn."""
    codes = {code: n for n, code in enumerate(dict.fromkeys([own.code for own in rounds]))}
    starts = accumulate([own.arguments for own in rounds], initial=0)
    parts = [
        (
            struct.pack("q", codes[own.code]) + own.launch.passes[0][1],
            own.launch.pack,
            slice(at, at + own.arguments),
        )
        for own, at in zip(rounds, starts, strict=False)
    ]

    def pack(*arguments: Any) -> bytes:
        return b"".join([fixed + varying(*arguments[own]) for fixed, varying, own in parts])

    first = rounds[0].launch
    program = program_for(first.program.backend, (_Rounds, *codes), _Rounds)
    return Launch(program, [(1, struct.pack("q", len(rounds)))], first.group_size, pack)
