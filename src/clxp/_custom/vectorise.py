"""Rewriting scalar floating-point C for vectors of 16 lanes.

CPU drivers do not vectorise a loop that calls a math function, and the scalar functions are ten
times slower. So code that only declares, assigns, branches and calls those functions is rewritten
here, with each of C's implicit conversions spelt out. Anything else runs lane by lane. The code
has been compiled as it is before the result is used, so nothing here reports errors.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Container, Mapping, Sequence
from typing import Final, NamedTuple

from clxp._codegen.user_ops import Vectorised

_FLOATS: Final = ("float", "double")
# Besides those, a value is an integer, which is only ever converted, or a mask of int lanes.
_INTEGER: Final = "integer"
_MASK: Final = "mask"
#: A variable of this type holds 0 or 1 in lanes of uchar.
BOOL: Final = "bool"

_FUNCTIONS: Final = re.compile(
    r"a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p)?|r?sqrt|cbrt|erfc?|pow|hypot|fabs|fma"
    r"|f?max|f?min|clamp|fdim|copysign|floor|ceil|trunc|rint|round"
)
_PREDICATES: Final = ("isnan", "isinf", "isfinite", "signbit")
_MENDED_ON_POCL: Final = frozenset(["sin", "cos", "tan", "tanh", "pow"])
_DECIMAL: Final = r"(\d+\.\d*|\.\d+)([eE][+-]?\d+)?|\d+[eE][+-]?\d+"
_MATH_CONSTANT: Final = r"M_(E|PI|PI_[24]|[12]_PI|2_SQRTPI|SQRT2|SQRT1_2|LN2|LN10|LOG2E|LOG10E)"
_CONSTANTS: Final = {
    _INTEGER: re.compile(r"\d{1,18}"),
    "float": re.compile(rf"({_DECIMAL})[fF]|{_MATH_CONSTANT}_F|INFINITY|NAN|FLT_(MAX|MIN|EPSILON)"),
    "double": re.compile(rf"{_DECIMAL}|{_MATH_CONSTANT}|DBL_(MAX|MIN|EPSILON)"),
}
# Binary operators, from the loosest to the tightest.
_LEVELS: Final = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/"))
_ASSIGNMENTS: Final = ("=", "+=", "-=", "*=", "/=")
# Both sides of a branch are computed, which stops paying in long code.
_MOST_TOKENS: Final = 2000


class _UnsupportedError(Exception):
    """The code must run lane by lane."""


class _Value(NamedTuple):
    code: str
    type: str
    #: For a constant, its C as a scalar.
    scalar: str = ""


def _require(condition: object) -> None:
    if not condition:
        raise _UnsupportedError


def _mask(value: _Value) -> str:
    if value.type == _MASK:
        return value.code
    return f"convert_int16({value.code} != {_zero(value.type)})"


def _zero(type_: str) -> str:
    _require(type_ != _INTEGER)
    return "(uchar16)0" if type_ == BOOL else f"({type_}16)0"


def _converted(value: _Value, type_: str) -> str:
    if value.type == type_:
        return value.code
    if type_ == BOOL:
        return f"convert_uchar16(-{_mask(value)})"
    _require(type_ in _FLOATS)
    if value.scalar:  # Intel's compiler does not fold the conversion of a constant vector.
        return f"(({type_}16)(({type_})({value.scalar})))"
    return f"convert_{type_}16({'-' * (value.type == _MASK)}{value.code})"


def _common(*values: _Value) -> str:
    floats = [type_ for type_ in _FLOATS if any(value.type == type_ for value in values)]
    _require(floats)
    return floats[-1]


def _chosen(mask: str, type_: str, a: str, b: str) -> str:
    lanes = {"float": "int16", "double": "long16", BOOL: "char16"}[type_]
    return f"select({b}, {a}, convert_{lanes}({mask}))"


def _binary(a: _Value, operator: str, b: _Value) -> _Value:
    if operator in ("&&", "||"):
        return _Value(f"({_mask(a)} {operator[0]} {_mask(b)})", _MASK)
    type_ = _common(a, b)
    code = f"({_converted(a, type_)} {operator} {_converted(b, type_)})"
    return _Value(code, type_) if operator in "+-*/" else _Value(f"convert_int16{code}", _MASK)


class _Rewriter:
    """A recursive-descent parser that writes vector code as it reads."""

    def __init__(
        self, tokens: Sequence[str], variables: Mapping[str, _Value], types: Mapping[str, str]
    ) -> None:
        self.lines: list[str] = []
        self._left = ["", *reversed(tokens)]
        self._variables = ChainMap(dict(variables))
        self._types = {"float": "float", "double": "double", BOOL: BOOL, **types}

    def _take(self, *wanted: str) -> str:
        """Consume and return the next token if it is one of `wanted`, else return ""."""
        return self._left.pop() if self._left[-1] in wanted else ""

    def _next(self) -> str:
        _require(self._left[-1])
        return self._left.pop()

    def _is_type(self, token: str) -> bool:
        return token in self._types and token not in self._variables

    def _define(self, type_: str, code: str) -> _Value:
        name = f"t{len(self.lines)}"
        lanes = {_MASK: "int", BOOL: "uchar"}.get(type_, type_)
        self.lines.append(f"{lanes}16 {name} = {code};")
        return _Value(name, type_)

    def statement(self, mask: str) -> None:
        """Read one statement, which takes effect in the lanes of `mask`, or in all."""
        if self._take("{"):
            self._variables = self._variables.new_child()
            while not self._take("}"):
                self.statement(mask)
            self._variables = self._variables.parents
        elif self._take("if"):
            _require(self._take("("))
            condition = self._define(_MASK, _mask(self._expression())).code
            _require(self._take(")"))
            outer = f" & {mask}" if mask else ""
            self.statement(f"({condition}{outer})")
            if self._take("else"):
                self.statement(f"(~{condition}{outer})")
        elif self._take("const") or self._is_type(self._left[-1]):
            self._declaration()
        elif not self._take(";"):
            self._assignment(mask)

    def _declaration(self) -> None:
        type_ = self._types.get(self._next(), "")
        _require(type_ in (*_FLOATS, BOOL))
        while True:
            name = self._next()
            _require(name.isidentifier())
            value = _converted(self._expression(), type_) if self._take("=") else _zero(type_)
            self._variables[name] = self._define(type_, value)
            if not self._take(","):
                break
        _require(self._take(";"))

    def _assignment(self, mask: str) -> None:
        name, operator = self._next(), self._take(*_ASSIGNMENTS)
        _require(name in self._variables and operator)
        target, value = self._variables[name], self._expression()
        _require(self._take(";") and target.type != _INTEGER)
        if operator != "=":
            value = _binary(target, operator[0], value)
        code = _converted(value, target.type)
        code = _chosen(mask, target.type, code, target.code) if mask else code
        self.lines.append(f"{target.code} = {code};")

    def _expression(self) -> _Value:
        condition = self._operators(0)
        if not self._take("?"):
            return condition
        a = self._expression()
        _require(self._take(":"))
        b = self._expression()
        type_ = _common(a, b)
        choice = _chosen(_mask(condition), type_, _converted(a, type_), _converted(b, type_))
        return _Value(choice, type_)

    def _operators(self, level: int) -> _Value:
        if level == len(_LEVELS):
            return self._unary()
        value = self._operators(level + 1)
        while operator := self._take(*_LEVELS[level]):
            value = _binary(value, operator, self._operators(level + 1))
            # Compilers limit how deeply brackets nest.
            value = self._define(value.type, value.code)
        return value

    def _unary(self) -> _Value:
        token = self._next()
        if token == "!":
            return _Value(f"(~{_mask(self._unary())})", _MASK)
        if token in ("-", "+"):
            value = self._unary()
            _require(value.type in _FLOATS or value.scalar)
            scalar = value.scalar and f"({token}{value.scalar})"
            return _Value(f"({token}{value.code})", value.type, scalar)
        if token == "(":
            cast = self._types[self._next()] if self._is_type(self._left[-1]) else ""
            inner = None if cast else self._expression()
            _require(self._take(")") and cast != _INTEGER)
            return inner or _Value(_converted(self._unary(), cast), cast)
        if token in self._variables:
            return self._variables[token]
        for type_, pattern in _CONSTANTS.items():
            if pattern.fullmatch(token):
                lanes = "long" if type_ == _INTEGER else type_
                return _Value(f"(({lanes}16)({token}))", type_, token)
        return self._call(token)

    def _call(self, name: str) -> _Value:
        _require((_FUNCTIONS.fullmatch(name) or name in _PREDICATES) and self._take("("))
        arguments = [self._expression()]
        while self._take(","):
            arguments.append(self._expression())
        type_ = _common(*arguments)
        _require(self._take(")") and all(a.type == type_ or a.type == _INTEGER for a in arguments))
        call = f"{name}({', '.join(_converted(argument, type_) for argument in arguments)})"
        if name in _PREDICATES:
            return _Value(f"convert_int16({call})", _MASK)
        return _Value(call, type_)


def _kind(c_type: str) -> str | None:
    if c_type in (*_FLOATS, BOOL):
        return c_type
    return _INTEGER if re.fullmatch("u?(char|short|int|long)", c_type) else None


def vectorised(
    tokens: Sequence[str],
    arguments: Mapping[str, str | None],
    types: Mapping[str, str],
    redefined: Container[str],
) -> Vectorised | None:
    """Return vector code for statements, or None if they must run lane by lane.

    `arguments` has the C type of each variable, in order, or None for a pointer. `types` has the
    C type of each placeholder. Names in `redefined` may not mean what they do in OpenCL.
    """
    kinds = {name: _kind(c_type or "") for name, c_type in arguments.items()}
    if None in kinds.values() or len(tokens) > _MOST_TOKENS or any(t in redefined for t in tokens):
        return None
    variables = {name: _Value(f"a{k}", kind or "") for k, (name, kind) in enumerate(kinds.items())}
    known = {name: kind for name, c_type in types.items() if (kind := _kind(c_type))}
    rewriter = _Rewriter(["{", *tokens, ";", "}"], variables, known)
    try:
        rewriter.statement("")
    except (_UnsupportedError, RecursionError):
        return None
    statements = "\n    ".join(rewriter.lines)
    return Vectorised(statements, "double16" in statements, not _MENDED_ON_POCL.isdisjoint(tokens))
