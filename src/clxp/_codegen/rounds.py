"""One launch for many small maps that follow each other, as in a loop over elements or rows."""

from __future__ import annotations

import struct
from typing import Any

from typing_extensions import override

from clxp._codegen import expression as ex
from clxp._codegen.c_types import cl_file, defines
from clxp._codegen.program import (
    Generated,
    Launch,
    Program,
    Spec,
    declare_struct,
    preamble,
    program_for,
    scalar_field,
    scalar_parts,
)
from clxp._runtime.backend import Backend


class _Rounds(Generated):
    def __init__(self, backend: Backend, key: tuple[Spec]) -> None:
        self._once = once = program_for(backend, key[0], Program)
        pointers = len({buffer for _, buffer in ex.with_buffers(once.spec.expression)})
        label = f"{ex.label(once.spec.expression)}, in rounds"
        # The arguments of any number of rounds go in a buffer.
        super().__init__(backend, "rounds", label, pointers, backend.limits.argument_bytes)

    @property
    @override
    def source(self) -> str:
        once, takes = self._once, []
        for step, dtype in once.scalars:
            takes += [f"own.s{step}{n} = round->s{step}{n}" for n in scalar_parts(dtype)]
        scalars = [scalar_field(f"s{step}", dtype) for step, dtype in once.scalars]
        macros = once.macros() | {"ARGS_BY_VALUE": 1, "IN_PIECES": 1}
        kernel = f"{self.backend.style.upper()}_KERNEL"
        parts = (
            preamble(self.backend, once.spec.expression, macros),
            once.own_source(),
            declare_struct("Round", ["long offset[ACCESSES]", *scalars]),
            declare_struct("Given", ["long rounds", "Args first"]),
            defines({"ROUNDS_KERNEL": kernel, "TAKE_SCALARS": "; ".join(takes)}),
            cl_file("_codegen/rounds.cl"),
        )
        return "\n".join(parts)


def can_repeat(launch: Launch) -> bool:
    """Tell whether a launch is a map by one work-group, whose rounds a barrier can order."""
    program = launch.program
    if not isinstance(program, Program) or ex.is_generic(program.spec.expression):
        return False
    return program.spec.template.kernel == "map" and launch.passes[0][0] == 1


def in_rounds(once: Launch, rounds: int) -> Launch:
    """Return the launch whose arguments are those of `once`, for each round in turn."""
    program, pack_one = once.program, once.pack
    assert isinstance(program, Program)
    fixed = struct.pack("q", rounds) + once.passes[0][1] + bytes(program.varying.size)

    def pack(*arguments: Any) -> bytes:
        return b"".join(map(pack_one, *[arguments[n::size] for n in range(size)]))

    size = len(program.spec.strides) + len(program.scalars)
    whole = program_for(program.backend, (program.spec,), _Rounds)
    return Launch(whole, [(1, fixed)], once.group_size, pack)
