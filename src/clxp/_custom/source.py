"""From a kernel's pieces of C to a unit that can share a program with any other.

A unit stands before all of the engine's C, so it sees none of its names. What the unit declares
is renamed by macros, and all its macros end with it, so nothing after it sees its names either.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Final, NamedTuple

from clxp import _dtypes
from clxp._codegen.c_types import component_type, scalar_type, word_of
from clxp._codegen.operations import Cost
from clxp._codegen.user_ops import Argument, Function, Role, Unit
from clxp._custom.c_names import c_type
from clxp._custom.lexer import Names, names_in, tokens
from clxp._custom.parameters import Parameter, dtype_of
from clxp._custom.vectorise import vectorised
from clxp._dtypes import DType

#: What renaming puts before a name.
PREFIX: Final = re.compile(r"user_[0-9a-f]{12}_")
_SIZE_CALL: Final = re.compile(r"\b(\w+)[ \t]*\.[ \t]*size[ \t]*\([ \t]*\)")
_COMPLEX_NAMES: Final = re.compile(r"\bc(float|double)_t\b")
_OPERATORS: Final = frozenset("+ - * / % ? [ & | ^ << >> < > += -= *= /=".split())  # noqa: SIM905
_LOOP_COST: Final = 4 * Cost.HEAVY


def size_name(name: str) -> str:
    """Return the variable that `name.size()` stands for."""
    return f"_size_of_{name}"


def without_size_calls(code: str) -> str:
    """Return `code` with a variable for each `name.size()`, as C has no methods."""
    return _SIZE_CALL.sub(lambda found: size_name(found[1]), code)


class Piece(NamedTuple):
    """C that a user passed as the argument `label`, as the body of a function."""

    label: str
    code: str
    #: The outputs come first.
    variables: tuple[tuple[Parameter, Role], ...]
    #: If so, `code` is an expression, and the value of the first variable.
    is_expression: bool = False

    def statements(self, c_name: str, directive: str = "") -> str:
        """Return the code as statements, given the first variable's type in C."""
        code = f"{directive}{without_size_calls(self.code)}\n;"
        if not self.is_expression:
            return code
        return f"{c_name} _value =\n{code} {self.variables[0][0].name} = _value;"


class Source:
    """A kernel's C, for one meaning of its placeholders."""

    def __init__(
        self,
        preamble: str,
        pieces: Sequence[Piece],
        types: Mapping[str, DType],
        measured: str = "",
    ) -> None:
        """With `measured`, the unit ends in a constant, `size_symbol`, for that type's size."""
        self.texts = {"preamble": preamble} | {piece.label: piece.code for piece in pieces}
        self._preamble = without_size_calls(preamble)
        self._names = names = names_in(preamble, "\n".join(piece.code for piece in pieces))
        self.types = dict(types)
        for piece in pieces:
            records = [p for p, _ in piece.variables if p.dtype is not None and p.dtype.names]
            self.types |= {p.type: dtype_of(p, types) for p in records if _is_struct(p, types)}
        key = repr((preamble, pieces, [(n, c_type(d), d.str) for n, d in types.items()], measured))
        self._prefix = f"user_{hashlib.sha256(key.encode()).hexdigest()[:12]}_"
        self.size_symbol = f"{self._prefix}_size"
        #: Whether nothing can tell when, or beside what, the code runs.
        self.may_wait = not (names.incomplete or names.fixed or "printf" in names.used)

        parts = [self._function(piece) for piece in pieces]
        parts += [f"enum {{ {self.size_symbol} = sizeof({measured}) }};\n"] * bool(measured)
        source = self._enclosed("".join(parts))
        libraries = ["_custom/prelude.cl"]
        libraries += ["_custom/complex.cl"] * bool(_COMPLEX_NAMES.search(source))
        libraries += ["_custom/atomics.cl"] * ("atomicAdd" in names.used - names.declared)
        self.unit = Unit(source, tuple(libraries))
        self.functions = [self._describe(piece) for piece in pieces]

    def _is_users(self, type_: str) -> bool:
        """Tell whether the preamble defines this type."""
        name, names = type_.removeprefix("struct "), self._names
        found = name in names.declared or name in names.macros or name != type_
        return len(type_) > 1 and (found or (names.incomplete and name in tokens(self._preamble)))

    def _c_name(self, parameter: Parameter) -> str:
        if parameter.type in self.types:
            return parameter.type
        return c_type(dtype_of(parameter, self.types))

    def _enclosed(self, functions: str) -> str:
        names: Names = self._names
        ours = {name: dtype for name, dtype in self.types.items() if not self._is_users(name)}
        renamed = sorted((names.declared - names.fixed) | ours.keys())
        macros = sorted({*renamed, *names.macros, "__device__"})
        lines = [f'#pragma push_macro("{name}")' for name in macros]
        lines += [f"#undef {name}\n#define {name} {self._prefix}{name}" for name in renamed]
        lines += ["#undef __device__", "#define __device__"]
        lines += [f"typedef {c_type(dtype)} {name};" for name, dtype in ours.items()]
        lines += ['#line 1 "preamble"', self._preamble, "", '#line 1 "generated"']
        for name, dtype in self.types.items():
            if name not in ours:
                claim = f"{self._prefix}{name.split()[-1]}_must_have_the_{dtype.itemsize}_bytes"
                fits = f"sizeof({name}) == {dtype.itemsize}"
                lines.append(f"typedef char {claim}_of_its_dtype[{fits} ? 1 : -1];")
        lines.append(functions)
        lines += [f'#undef {name}\n#pragma pop_macro("{name}")' for name in macros]
        return "\n".join([*lines, "#pragma OPENCL FP_CONTRACT OFF", ""])

    def _function(self, piece: Piece) -> str:
        heads, before, after = [], [], []
        for k, (parameter, role) in enumerate(piece.variables):
            dtype = _dtypes.computed_in(dtype_of(parameter, self.types))
            name, own = parameter.name, self._c_name(parameter)
            const = "" if role.is_result or role is Role.WRITES else "const "
            if role.is_pointer:
                heads.append(f"__global void *_{k}")
                before.append(f"__global {const}{own} *const {name} = _{k};")
                continue
            if dtype.kind == _dtypes.RECORD:
                word, count = word_of(dtype), dtype.itemsize // word_of(dtype).itemsize
                heads.append(f"{component_type(word)} *_{k}")
                each = f"for (int _w = 0; _w < {count}; ++_w)"
                members = f"{component_type(word)} _words[{count}]; {own} _value;"
                before.append(f"union {{ {members} }} _u{k}; {each} _u{k}._words[_w] = _{k}[_w];")
                load = f"_u{k}._value"
                store = f"{load} = {name}; {each} _{k}[_w] = _u{k}._words[_w];"
            else:
                heads.append(f"{scalar_type(dtype)} *_{k}")
                load = f"_unpaired(*_{k})" if dtype.kind == "c" else f"*_{k}"
                store = f"*_{k} = _paired({name});" if dtype.kind == "c" else f"*_{k} = {name};"
            before.append(f"{const}{own} {name} = {load};")
            after += [store] * role.is_result
        result = self._c_name(piece.variables[0][0])
        return "\n".join(
            [
                f"_ENTRY void {self._prefix}_{piece.label}({', '.join(heads)})\n{{",
                *before,
                "#define return goto _done\ndo {",
                piece.statements(result, f'#line 1 "{piece.label}"\n'),
                '} while (0);\n#line 1 "generated"\n#undef return\n_done:;',
                *after,
                "}\n",
            ]
        )

    def _describe(self, piece: Piece) -> Function:
        names, types = self._names, self.types
        dtypes = [dtype_of(parameter, types) for parameter, _ in piece.variables]
        roles = [role for _, role in piece.variables]
        stream = tokens(piece.statements("_Result"))
        variables = {
            parameter.name: None if role.is_pointer else c_type(dtype)
            for (parameter, role), dtype in zip(piece.variables, dtypes, strict=True)
        }
        c_types = {n: c_type(dtype) for n, dtype in types.items()} | {"_Result": c_type(dtypes[0])}
        redefined = names.used if names.incomplete else names.macros | names.declared
        return Function(
            self.unit,
            f"{self._prefix}_{piece.label}",
            tuple(map(Argument, dtypes, roles)),
            _cost(stream, names),
            vectorised(stream, variables, c_types, redefined),
        )


def _is_struct(parameter: Parameter, types: Mapping[str, DType]) -> bool:
    return c_type(dtype_of(parameter, types)).startswith("struct")


def _cost(stream: Sequence[str], names: Names) -> int:
    """Guess the time that statements take, on the scale of `Cost`."""
    cheap = ("if", "fabs", "fmax", "fmin", "max", "min", "abs", "fma", "clamp", "isnan")
    calls = [a for a, b in pairwise(stream) if b == "(" and a.isidentifier()]
    heavy = sum(name not in cheap or name in names.declared for name in calls)
    heavy += any(token in names.macros for token in stream)
    loops = sum(token in ("for", "while", "goto") for token in stream)
    operators = sum(token in _OPERATORS for token in stream)
    return max(1, operators + heavy * Cost.HEAVY + loops * _LOOP_COST)
