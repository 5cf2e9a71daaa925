"""Refusing users' C that a driver may miscompile, where no macro can avoid the fault."""

from __future__ import annotations

import re
from typing import Final

from clxp._codegen.user_ops import Role
from clxp._custom.c_names import c_type
from clxp._custom.lexer import tokens
from clxp._custom.source import Source
from clxp._runtime.quirks import Quirks

_MAY_BRING_STRUCTS: Final = frozenset(["struct", "union", "cfloat_t", "cdouble_t", "include"])
_ORDERINGS: Final = frozenset(["<", ">", "<=", ">="])
# The types, their conversions and limits, and literals that have the suffix or may be too large.
_OF_LONG: Final = re.compile(
    r"(\w+_)?long\d*(_\w+)?|ptrdiff_t|intptr_t|\d\w*l|\d{10,}|0x[0-9a-f]{9,}", re.IGNORECASE
)


def _may_compare_widened(source: Source) -> bool:
    """Inputs do not count: they are constant, and clxp has hidden their widening."""
    arguments = [argument for function in source.functions for argument in function.arguments]
    outputs = [own.dtype for own in arguments if own.role not in (Role.VALUE, Role.READS)]
    types = map(c_type, [*source.types.values(), *outputs])
    words = set(tokens("\n".join([*source.texts.values(), *types])))
    return bool(words & _ORDERINGS) and any(map(_OF_LONG.fullmatch, words))


def fault_within_reach(source: Source, quirks: Quirks) -> str | None:
    """Say why the driver cannot be trusted with `source`, if its tokens allow a known fault."""
    if quirks.loses_struct_writes and _MAY_BRING_STRUCTS & set(tokens(source.unit.source)):
        return (
            "this version of Mesa's rusticl loses writes to structs, so it takes no kernel with a "
            "struct, a union, a record, a complex number or an #include; use Mesa 26 or another "
            "driver"
        )
    if quirks.miscompares_widened and _may_compare_widened(source):
        return (
            "this version of Mesa's rusticl miscompares an int that was widened to a long, so it "
            "takes no kernel that has both a long and <, >, <= or >=; use Mesa 24.1.3 or later, or "
            "another driver"
        )
    return None
