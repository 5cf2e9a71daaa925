"""The C side of dtypes: their names, their macros and casts between them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources
from math import gcd
from typing import Any, Final

from clxp import _dtypes
from clxp._cache import remembered
from clxp._dtypes import DType

_SIGNED: Final = {1: "char", 2: "short", 4: "int", 8: "long"}
_KIND_MACROS: Final = {"b": "BOOL", "i": "SIGNED", "u": "UNSIGNED", "f": "FLOAT", "c": "COMPLEX"}


@cache
def cl_file(path: str) -> str:
    """Return a file of OpenCL C, by its path in the package."""
    return resources.files("clxp").joinpath(path).read_text("utf-8")


def defines(macros: Mapping[str, object]) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in macros.items())


def under_macros(macros: Mapping[str, object], source: str) -> str:
    undefines = "".join(f"#undef {name.partition('(')[0]}\n" for name in macros)
    return f"{defines(macros)}{source}{undefines}"


def tag(dtype: DType) -> str:
    """Return the suffix of a dtype's C names. It is no keyword, and no driver's macro."""
    return f"{dtype.kind}{8 * dtype.itemsize}"


def component_type(dtype: DType) -> str:
    """Return the C type of a real dtype or a record, or of either part of a complex dtype."""
    size = _dtypes.real_of(dtype).itemsize
    if dtype.kind == _dtypes.RECORD:
        return f"s_{tag(dtype)}"
    if dtype.kind in _dtypes.FLOATING and dtype != _dtypes.float16:
        return "float" if size == 4 else "double"
    return _SIGNED[size] if dtype.kind == "i" else "u" + _SIGNED[size]


def scalar_type(dtype: DType) -> str:
    return component_type(dtype) + ("2" if dtype.kind == "c" else "")


def word_of(record: DType) -> DType:
    """Return the unsigned integer in units of which a record is moved."""
    return _dtypes.canonical(f"u{gcd(record.itemsize, 8)}")


def struct_code(dtype: DType) -> str:
    """Return the `struct` module's code for one scalar argument."""
    if dtype.kind == _dtypes.RECORD:
        return f"0{struct_code(word_of(dtype))}{dtype.itemsize}s"
    if dtype.kind == "c":
        return 2 * _dtypes.real_of(dtype).char
    return {_dtypes.int64: "q", _dtypes.uint64: "Q"}.get(dtype, dtype.char)


def struct_values(scalar: Any, dtype: DType) -> tuple[Any, ...]:
    """Return what is packed under the `struct_code` of `dtype`."""
    if dtype.kind == "c":
        return scalar.real, scalar.imag
    return (scalar.tobytes() if dtype.kind == _dtypes.RECORD else scalar,)


@remembered
def _macros(dtype: DType) -> dict[str, object]:
    if dtype == _dtypes.float16:
        return _macros(_dtypes.uint16) | {"TAG": tag(dtype)}
    if dtype.kind == _dtypes.RECORD:
        word = component_type(word_of(dtype))
        return {"TAG": tag(dtype), "KIND": "KIND_RECORD", "S": scalar_type(dtype), "WORD": word} | {
            "WORDS": dtype.itemsize // word_of(dtype).itemsize
        }
    size = _dtypes.real_of(dtype).itemsize
    macros: dict[str, object] = {
        "TAG": tag(dtype),
        "KIND": "KIND_" + _KIND_MACROS[dtype.kind],
        "S": scalar_type(dtype),
        "REAL": component_type(dtype),
        "SIGNED": _SIGNED[size],
        "BITS": 8 * size,
    }
    if dtype.kind in _dtypes.FLOATING:
        prefix = "FLT" if size == 4 else "DBL"
        macros |= {f"REAL_{name}": f"{prefix}_{name}" for name in ("MAX", "MIN", "EPSILON")}
        macros |= {"CONSTANT(x)": "x##f" if size == 4 else "x"}
        return macros | {"LOWEST": "-INFINITY", "HIGHEST": "INFINITY"}
    name = component_type(dtype).upper().replace("SHORT", "SHRT")
    return macros | {
        "LOWEST": f"{name}_MIN" if dtype.kind == "i" else 0,
        "HIGHEST": 1 if dtype.kind == "b" else f"{name}_MAX",
    }


def in_dtype(dtype: DType, parts: Iterable[str]) -> str:
    """Surround C source with the macros that describe `dtype`."""
    # The names of a record's fields are the user's text, and stay out of the source.
    title = _dtypes.NAMES.get(dtype, "record")
    return f"\n/* {title} */\n{under_macros(_macros(dtype), ''.join(parts))}"


def value_types(dtypes: Iterable[DType], width: int) -> str:
    """Return the C that defines each dtype's value type, its loads and stores, and its casts."""
    sections = {}
    for dtype in dtypes:
        file = "_codegen/record.cl" if dtype.kind == _dtypes.RECORD else "_codegen/dtype.cl"
        sections[tag(dtype)] = in_dtype(dtype, [cl_file(file)])
        if dtype == _dtypes.float16:
            for lanes in dict.fromkeys(["", str(width) * (width > 1)]):
                macro = f"#define AS_WIDE(name) JOIN(name, {lanes})\n"
                sections[f"half{lanes}"] = f"{macro}{cl_file('_codegen/half.cl')}#undef AS_WIDE\n"
    return "".join(sections.values())


def cast(x: str, source: DType, target: DType, width: int) -> str:
    """Return the C that converts the variable `x`, a scalar or a vector of `width` lanes."""
    if source == target:
        return x
    lanes = "" if width == 1 else str(width)
    if source == _dtypes.float16:
        return cast(f"from_half{lanes}({x})", _dtypes.float32, target, width)
    if target == _dtypes.float16:
        if source == _dtypes.float64:
            return f"to_half{lanes}(rounded_to_odd{lanes}({x}))"
        return f"to_half{lanes}({cast(x, source, _dtypes.float32, width)})"
    own, wanted = component_type(source) + lanes, component_type(target) + lanes
    if target.kind == "b":
        parts = [f"{x}.x", f"{x}.y"] if source.kind == "c" else [x]
        truth = " | ".join(f"({part} != ({own})0)" for part in parts)
        return f"(convert_{wanted}({truth}) & ({wanted})1)"
    if target.kind == "c":
        make = f"({scalar_type(target)})" if width == 1 else f"make_{tag(target)}"
        if source.kind == "c":
            return f"{make}(convert_{wanted}({x}.x), convert_{wanted}({x}.y))"
        return f"{make}(convert_{wanted}({x}), ({wanted})0)"
    if source.kind != "f" or target.kind == "f":
        return f"convert_{wanted}({x})"

    # C leaves NaN and values out of range undefined. Here they give what x86 gives NumPy: the
    # least value of the signed integer through which the conversion goes.
    def through(value: str, name: str, bits: int) -> str:
        limit = f"({own})0x1p{bits - 1}f"
        return f"convert_{name}{lanes}(fabs({value}) < {limit} ? {value} : -{limit})"

    if target == _dtypes.uint64:
        half = f"({own})0x1p63f"
        lowered = through(f"({x} >= {half} ? {x} - {half} : {x})", "long", 64)
        return f"(as_{wanted}({lowered}) ^ (convert_{wanted}({x} >= {half}) << 63))"
    if target in (_dtypes.int64, _dtypes.uint32):
        return f"convert_{wanted}({through(x, 'long', 64)})"
    return f"convert_{wanted}({through(x, 'int', 32)})"
