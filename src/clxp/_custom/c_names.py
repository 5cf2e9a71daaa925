"""How dtypes are spelt in users' C."""

from __future__ import annotations

from typing import Final

from clxp import _dtypes
from clxp._codegen.c_types import component_type, word_of
from clxp._custom.lexer import is_name
from clxp._dtypes import DType
from clxp._runtime.type_names import registered_dtype, vector_names

_C_NAMES: Final = {
    **{dtype: component_type(dtype) for dtype in _dtypes.ALL},
    _dtypes.bool_: "bool",
    _dtypes.complex64: "cfloat_t",
    _dtypes.complex128: "cdouble_t",
}
_SIGNED_SPELLINGS: Final = {"char": 1, "short": 2, "int": 4, "long": 8, "long long": 8}
# NumPy's names come last, so that int8 or float16 is one number and not OpenCL's vector.
_DTYPES: Final = {
    **{name: dtype for dtype, name in _C_NAMES.items()},
    **{f"unsigned {name}": _dtypes.canonical(f"u{n}") for name, n in _SIGNED_SPELLINGS.items()},
    "long long": _dtypes.int64,
    "unsigned": _dtypes.uint32,
    "half": _dtypes.float16,
    **{name: dtype for dtype, name in _dtypes.NAMES.items()},
}


def dtype_named(name: str) -> DType | None:
    """Return the dtype that has this name in NumPy, in OpenCL C or in pyopencl's registry."""
    found = _DTYPES.get(name)
    if found is None and len(name) > 1 and (record := registered_dtype(name)) is not None:
        return _dtypes.canonical(record)
    return found


def needs_float64(dtype: DType) -> bool:
    """Tell whether `dtype` is a number or a vector that only a device with float64 computes on."""
    return _dtypes.narrow(dtype, False) != dtype or "double" in vector_names().get(dtype, "")


def c_type(dtype: DType) -> str:
    """Return the type that holds `dtype` in users' C: a name, or the definition of a struct."""
    return _C_NAMES.get(_dtypes.computed_in(dtype)) or vector_names().get(dtype) or _struct(dtype)


def _member(name: str, dtype: DType) -> str:
    base, lengths = dtype.base, "".join(f"[{length}]" for length in dtype.shape)
    if base == _dtypes.float16:
        return f"ushort {name}{lengths}"
    if base in _C_NAMES or base.names:
        return f"{_C_NAMES.get(base) or vector_names().get(base) or _struct(base)} {name}{lengths}"
    if base.kind in "mM":
        return f"long {name}{lengths}"
    return f"uchar {name}{lengths}[{base.itemsize}]"


def _struct(dtype: DType) -> str:
    """Return a struct with the dtype's offsets. A field that C cannot name is left as padding."""
    assert dtype.names and dtype.fields
    members, end = [], 0
    fields = sorted((dtype.fields[name][1], name) for name in dtype.names)
    for offset, name in fields:
        field = dtype.fields[name][0]
        if is_name(name) and offset >= end and field.itemsize:
            members += [f"uchar _gap{end}[{offset - end}]"] * (offset > end)
            members.append(_member(name, field))
            end = offset + field.itemsize
    members += [f"uchar _gap{end}[{dtype.itemsize - end}]"] * (dtype.itemsize > end)
    layout = f"__attribute__((packed, aligned({word_of(dtype).itemsize})))"
    return f"struct {layout} {{ {'; '.join(members)}; }}"
