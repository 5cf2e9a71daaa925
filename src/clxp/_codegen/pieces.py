"""One launch for several maps, each over its own index space: an interior and its walls, say.

Pieces that differ only in shape, strides and offsets share their code.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from typing_extensions import override

from clxp._codegen import expression as ex
from clxp._codegen.c_types import cl_file, defines
from clxp._codegen.map import plan_map
from clxp._codegen.multi_reduce import private
from clxp._codegen.program import (
    Generated,
    Launch,
    Program,
    ScalarPacker,
    Spec,
    declare_pointers,
    declare_struct,
    preamble,
    program_for,
    replannable,
    scalar_field,
    scalar_parts,
)
from clxp._layout import Layout, Shape
from clxp._runtime.backend import Backend


class Wiring(NamedTuple):
    """Which of the launch's arguments a piece takes."""

    #: The launch's number for each of its buffers, and for each of its scalars.
    buffers: tuple[int, ...]
    scalars: tuple[int, ...]
    #: Each access whose offset varies from call to call, and the number of what is added to it.
    shifts: tuple[tuple[int, int], ...]


class Piece(NamedTuple):
    expression: ex.Expression
    shape: Shape
    accesses: Sequence[Layout]
    wiring: Wiring
    #: Whether it is worth code that knows its strides.
    is_large: bool


def pointers_of(codes: Sequence[tuple[Program, tuple[int, ...]]]) -> list[str]:
    """Return the buffer parameters of a kernel for several maps, given the numbers of each's."""
    return declare_pointers(
        (step, numbers[buffer])
        for program, numbers in codes
        for step, buffer in ex.with_buffers(program.spec.expression)
    )


def side_by_side(backend: Backend, programs: Sequence[Program]) -> str:
    """Return the source of several maps, as `map_tile_p0` with its `Args_p0`, and so on."""
    steps, parts = list[ex.Step](), []
    shared: dict[str, object] = {"IN_PIECES": 1}
    for code, program in enumerate(programs):
        macros = program.macros() | {"ARGS_BY_VALUE": 1}
        shared |= {name: macros.pop(name) for name in ("GROUP_SIZE", "PACK") if name in macros}
        steps += program.spec.expression
        parts.append(private(defines(macros) + program.own_source(), f"p{code}"))
    return "\n".join([preamble(backend, tuple(steps), shared), *parts])


class _Pieces(Generated):
    """The kernel of some codes. The first is the largest piece's, and the table has the others."""

    def __init__(self, backend: Backend, codes: tuple[tuple[Spec, Wiring], ...]) -> None:
        self._codes = [(program_for(backend, spec, Program), wiring) for spec, wiring in codes]
        self._pointers = pointers_of([(own, wiring.buffers) for own, wiring in self._codes])
        dtypes = {
            number: dtype
            for program, wiring in self._codes
            for number, (_, dtype) in zip(wiring.scalars, program.scalars, strict=True)
        }
        self._dtypes = [dtypes[number] for number in range(len(dtypes))]
        self._shifts = len({number for _, wiring in codes for _, number in wiring.shifts})
        self.varying = ScalarPacker(self._shifts, self._dtypes)
        largest = self._codes[0][0]
        size = 16 + largest.fixed.size + largest.varying.size + self.varying.size
        label = f"{ex.label(largest.spec.expression)}, in pieces"
        super().__init__(backend, "pieces", label, len(self._pointers) + 1, size)

    def _run(self, code: int, arguments: str) -> str:
        """Return the statement that runs one group of a code, on its own copy of `arguments`."""
        program, wiring = self._codes[code]
        lines = [f"Args_p{code} own = {arguments}"]
        for (step, dtype), number in zip(program.scalars, wiring.scalars, strict=True):
            lines += [f"own.s{step}{n} = given->s{number}{n}" for n in scalar_parts(dtype)]
        lines += [f"own.offset[{access}] += given->shift{n}" for access, n in wiring.shifts]
        buffers = "".join(f"b{number}, " for number in wiring.buffers)
        return f"{{ {'; '.join(lines)}; map_tile_p{code}({buffers}&own, group); }}"

    @property
    @override
    def source(self) -> str:
        fields = ["long small_groups, rows", "Args_p0 largest"]
        fields += [f"long shift{number}" for number in range(self._shifts)]
        fields += [scalar_field(f"s{number}", dtype) for number, dtype in enumerate(self._dtypes)]
        fields += self.varying.padding
        cases = [
            f"case {code}: {self._run(code, f'*(__global const Args_p{code} *)(from)')} break;"
            for code in range(1, len(self._codes))
        ]
        kernel = {
            "PIECES_KERNEL": f"{self.backend.style.upper()}_KERNEL",
            "ALL_BUFFERS": ", ".join(self._pointers),
            "GIVEN": "const Given value" if self.by_value else "__global const Given *given",
            "BIND_GIVEN": "const Given *given = &value" if self.by_value else "",
            "RUN_LARGEST(from, group)": self._run(0, "from"),
            "EACH_CODE(from, group)": " \\\n    ".join(cases),
        }
        maps = side_by_side(self.backend, [program for program, _ in self._codes])
        own = declare_struct("Given", fields), defines(kernel), cl_file("_codegen/pieces.cl")
        return "\n".join([maps, *own])


def _planned(backend: Backend, piece: Piece, small_rank: int) -> tuple[Spec, Launch, int, bytes]:
    """Return a piece's code, launch and work-groups, and its arguments with zeros for scalars."""
    strides = [access.strides for access in piece.accesses]
    rank = 0 if piece.is_large else small_rank
    launch = plan_map(
        backend, piece.expression, piece.shape, strides, [], False, as_piece=True, small_rank=rank
    )
    program, ((groups, fixed),) = launch.program, launch.passes
    assert isinstance(program, Program)
    offsets = struct.pack(f"{len(strides)}q", *[access.offset for access in piece.accesses])
    return program.spec, launch, groups, fixed + offsets.ljust(program.varying.size, b"\0")


@replannable
def plan_pieces(backend: Backend, pieces: Sequence[Piece]) -> Launch:
    """Plan several pieces, the largest first. None writes what another reads or writes.

    The launch's arguments are the shifts and then the scalars.
    """
    ranks = [sum(length > 1 for length in piece.shape) for piece in pieces if not piece.is_large]
    small_rank = max([1, *ranks])
    spec, launch, groups, largest = _planned(backend, pieces[0], small_rank)
    codes: dict[tuple[Spec, Wiring], int] = {}
    rows, arguments, small_groups = list[int](), b"", 0
    for piece in pieces[:0:-1]:
        own, _, count, packed = _planned(backend, piece, small_rank)
        code = codes.setdefault((own, piece.wiring), len(codes) + 1)
        rows += [small_groups, code, 3 * (len(pieces) - 1) + len(arguments) // 8]
        arguments += packed
        small_groups += count
    program = program_for(backend, ((spec, pieces[0].wiring), *codes), _Pieces)
    table = cache(partial(backend.constants, struct.pack(f"{len(rows)}q", *rows) + arguments))
    fixed = struct.pack("2q", small_groups, len(pieces) - 1) + largest
    passes = [(small_groups + groups, fixed)]
    return Launch(program, passes, launch.group_size, program.varying.pack, table)
