"""What can be learnt about users' C from its tokens, without compiling it."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Final, NamedTuple

_COMMENT_OR_TEXT: Final = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
_DIRECTIVE: Final = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_MACRO: Final = re.compile(r"^[ \t]*#[ \t]*(?:define|undef)[ \t]+(\w+)", re.MULTILINE)
_TOKEN: Final = re.compile(
    r"\.?\d(?:[eEpP][+-]|[\w.])*|\w+|->|\+\+|--|&&|\|\||##|<<=?|>>=?|[-+*/%&|^<>=!]=|\S"
)
_IDENTIFIER: Final = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_RESERVED: Final = re.compile(
    r"(u?(char|short|int|long)|float|double|half|bool)(2|3|4|8|16)?|auto|break|case|const|constant"
    r"|continue|default|do|else|enum|extern|false|for|generic|global|goto|if|inline|kernel|local"
    r"|pipe|private|read_only|read_write|register|restrict|return|signed|size_t|sizeof|static"
    r"|struct|switch|true|typedef|union|unsigned|void|volatile|while|write_only|defined"
)
# Members of types that are declared before a kernel's names are changed.
_FIXED_MEMBER: Final = re.compile(r"[xyzw]{1,4}|[sS][0-9a-fA-F]+|lo|hi|even|odd|real|imag")
_AFTER_DECLARED: Final = frozenset(["(", ";", ",", "=", "[", "{", "__attribute__"])


def is_name(text: str) -> bool:
    """Tell whether `text` can name a variable. Those that start with `_` are kept for clxp."""
    return bool(_IDENTIFIER.fullmatch(text)) and not _RESERVED.fullmatch(text)


def _bare(code: str) -> str:
    spliced = code.replace("\r\n", "\n").replace("\\\n", "")
    return _COMMENT_OR_TEXT.sub(lambda found: " " if found[0][0] == "/" else '""', spliced)


def tokens(code: str) -> list[str]:
    """Return the tokens of `code`, without comments, and with every string empty."""
    return _TOKEN.findall(_bare(code))


def _declared(stream: list[str]) -> list[str]:
    """Return the names that a list of declarations brings into the file's scope."""
    names = []
    depth, initialiser, enumeration = 0, False, False
    for before, token, after in zip(["", *stream], stream, [*stream[1:], ""], strict=False):
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
            enumeration &= depth > 0
        elif depth == 0 and token in ("=", ",", ";"):
            initialiser, enumeration = token == "=", False
        elif depth == 0 and token == "enum":
            enumeration = True
        elif token.isidentifier() and not (token[:2] == "__" or _RESERVED.fullmatch(token)):
            outermost = depth == 0 and not initialiser and after in _AFTER_DECLARED
            if outermost or (depth == 1 and enumeration and before in ("{", ",")):
                names.append(token)
    return names


class Names(NamedTuple):
    """The names in a kernel's C."""

    used: frozenset[str]
    macros: frozenset[str]
    #: What the preamble declares.
    declared: frozenset[str]
    #: Those of them that cannot be changed, since they are also members of built-in types.
    fixed: frozenset[str]
    #: Whether macros or files may declare more than is found here.
    incomplete: bool

    def may_define(self, name: str) -> bool:
        """Tell whether the preamble may give `name` a meaning."""
        return name in self.declared or name in self.macros or self.incomplete


def names_in(preamble: str, code: str) -> Names:
    """Return the names in a preamble, and in the `code` that follows it."""
    whole = _bare(f"{preamble}\n{code}")
    stream = _TOKEN.findall(whole)
    macros = frozenset(_MACRO.findall(whole))
    outside = _TOKEN.findall(_DIRECTIVE.sub("", _bare(preamble)))
    declared = frozenset(_declared(outside))
    members = {b for a, b in pairwise(stream) if a in (".", "->")}
    fixed = frozenset(filter(_FIXED_MEMBER.fullmatch, declared & members))
    # A macro that holds a whole declaration has a semicolon or a brace.
    hides = any(re.search("[;{]", line) for line in _DIRECTIVE.findall(whole))
    incomplete = (
        bool(declared & macros) or "include" in stream or (hides and _expands(outside, macros))
    )
    return Names(frozenset(stream), macros, declared - macros, fixed, incomplete)


def _expands(stream: list[str], macros: frozenset[str]) -> bool:
    """Tell whether one of `macros` is used outside all braces."""
    depth = 0
    for token in stream:
        depth += (token == "{") - (token == "}")
        if depth == 0 and token in macros:
            return True
    return False


def mentioned(preamble: str, code: str) -> frozenset[str]:
    """Return the tokens of `code` and of the macros that it may use."""
    return frozenset(tokens("\n".join([*_DIRECTIVE.findall(_bare(preamble)), code])))
