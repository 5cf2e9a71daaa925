"""A kernel's parameters, and the matching of a call's arguments to them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Final, NamedTuple

import numpy as np

from clxp import _dtypes
from clxp._core.arguments import chosen_pool, common_pool, not_an_array, require_writable
from clxp._core.array import Array
from clxp._custom.c_names import dtype_named, needs_float64
from clxp._custom.lexer import is_name, tokens
from clxp._dtypes import DType, Scalar
from clxp._runtime.backend import Pool

_WORK_ITEM_FUNCTION: Final = re.compile(
    r"get_(global|local)_(id|linear_id|size)|get_group_id|get_num_groups|(work_group_)?barrier"
)


class Parameter(NamedTuple):
    """One parameter. Without a `dtype`, its `type` is a placeholder or the name of a record."""

    name: str
    type: str
    dtype: DType | None
    raw: bool = False


def require_text(what: str, value: object) -> str:
    """Return `value` if it is a string."""
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a string, got {type(value).__name__}")
    return value


def require_code(what: str, value: object) -> str:
    """Return `value` if it is C that does not depend on how elements are dealt to work-items."""
    code = require_text(what, value)
    for name, after in pairwise(tokens(code)):
        if after == "(" and _WORK_ITEM_FUNCTION.fullmatch(name):
            raise ValueError(
                f"{what} calls {name}, but a work-item here handles any number of elements; "
                "use i for an element's index, or launch the code through pyopencl"
            )
    return code


def kernel_name(name: object) -> str:
    """Return `name` if a kernel may have it."""
    text = require_text("name", name)
    if not (text.isascii() and text.isidentifier()):
        raise ValueError(f"a kernel's name must be a C identifier, got {text!r}")
    return text


def parse_type(words: Sequence[str], name: str, raw: bool = False) -> Parameter:
    """Return the parameter `name`, whose type is spelt by `words`."""
    type_ = " ".join(words)
    dtype = dtype_named(type_)
    if dtype is None and not is_name(type_.removeprefix("struct ")):
        raise ValueError(f"{type_!r} is neither a type nor a placeholder")
    return Parameter(name, type_, dtype, raw)


def _parse_one(text: str) -> Parameter:
    *words, name = text.split() or [""]
    raw = "raw" in words
    words = [word for word in words if word not in ("raw", "const")]
    if "*" in text:
        raise ValueError(f"parameter {text.strip()!r} is a pointer; write 'raw T x' for 'T *x'")
    if not words:
        raise ValueError(f"a parameter is a type and a name, as in 'T x', got {text.strip()!r}")
    if not is_name(name) or name == "i":
        raise ValueError(
            f"{name!r} cannot name a parameter: that takes a C identifier that is no keyword, "
            "is not 'i' and does not start with '_'"
        )
    return parse_type(words, name, raw)


def parse(in_params: object, out_params: object) -> tuple[tuple[Parameter, ...], ...]:
    """Return the inputs and the outputs."""
    texts = require_text("in_params", in_params), require_text("out_params", out_params)
    inputs, outputs = [tuple(map(_parse_one, t.split(","))) if t.strip() else () for t in texts]
    if not outputs:
        raise ValueError("a kernel needs at least one output")
    taken = {parameter.type for parameter in inputs + outputs}
    for parameter in inputs + outputs:
        if parameter.name in taken:
            raise ValueError(f"the name {parameter.name!r} is used twice in the parameters")
        taken.add(parameter.name)
    return inputs, outputs


class Call(NamedTuple):
    """The checked arguments of a call."""

    inputs: list[Array | Scalar]
    #: Empty unless they were given.
    outputs: list[Array]
    #: The dtype that each placeholder stands for.
    types: dict[str, DType]
    pool: Pool


def dtype_of(parameter: Parameter, types: Mapping[str, DType]) -> DType:
    """Return the dtype of a parameter, given those of the placeholders."""
    return types[parameter.type] if parameter.dtype is None else parameter.dtype


def _match(kernel: str, parameter: Parameter, dtype: DType, types: dict[str, DType]) -> None:
    wanted = parameter.dtype
    if wanted is None:
        if len(parameter.type) > 1 and dtype.kind != _dtypes.RECORD:
            raise TypeError(
                f"{kernel}: {parameter.type!r} names no dtype, so it stands for a record, but "
                f"{parameter.name} is {dtype}; a placeholder for any dtype is one letter"
            )
        wanted = types.setdefault(parameter.type, dtype)
    if wanted != dtype:
        meaning = f", which is {wanted} here" if parameter.dtype is None else ""
        raise TypeError(
            f"{kernel}: {parameter.name} is declared {parameter.type}{meaning}, but got {dtype}; "
            "convert it with clxp.astype"
        )


def _scalar(kernel: str, parameter: Parameter, value: Any, dtype: DType) -> Scalar:
    if dtype.kind == _dtypes.RECORD:
        if isinstance(value, np.void | np.ndarray):
            _match(kernel, parameter, _dtypes.canonical(value.dtype), {parameter.type: dtype})
        return _dtypes.convert_scalar(value, dtype)
    number = _dtypes.python_scalar(value)
    fractional = isinstance(number, float) and not number.is_integer()
    if number is None or (fractional and dtype.kind in _dtypes.INTEGRAL):
        raise TypeError(f"{kernel}: {parameter.name} is {dtype}, which cannot hold {value!r}")
    converted = _dtypes.convert_scalar(number, dtype)
    return float(dtype.type(converted)) if dtype == _dtypes.float16 else converted


def _is_record(value: object) -> bool:
    # pyopencl's make_float4 and its kin return arrays without axes.
    return isinstance(value, np.void | np.ndarray) and not value.ndim and bool(value.dtype.names)


def _types_from_scalars(
    kernel: str, scalars: Sequence[tuple[Parameter, Any]], types: dict[str, DType], pool: Pool
) -> None:
    """Settle the placeholders that no array does."""
    open_ = dict.fromkeys(p.type for p, _ in scalars if p.dtype is None and p.type not in types)
    for type_ in open_:
        own = [(p, value) for p, value in scalars if p.type == type_ and type(value) is not tuple]
        dtypes = tuple([_dtypes.canonical(v.dtype) for _, v in own if hasattr(v, "dtype")])
        plain = [_dtypes.python_scalar(v) for _, v in own if not hasattr(v, "dtype")]
        kinds: tuple[type, ...] = tuple(map(type, plain))
        if own:
            dtype = _dtypes.common(dtypes, pool.has_float64, kinds)
            _match(kernel, own[0][0], dtype, types)


def bind(
    kernel: str, inputs: Sequence[Parameter], outputs: Sequence[Parameter], args: Sequence[Any]
) -> Call:
    """Check the arguments of a call, and find what its placeholders stand for."""
    parameters = [*inputs, *outputs]
    if len(args) not in (len(inputs), len(parameters)):
        raise TypeError(
            f"{kernel} takes {len(inputs)} arguments, or {len(parameters)} with its outputs, "
            f"but got {len(args)}"
        )
    types: dict[str, DType] = {}
    arrays, scalars = [], []
    for place, (parameter, value) in enumerate(zip(parameters, args, strict=False)):
        if isinstance(value, Array):
            _match(kernel, parameter, value.dtype, types)
            arrays.append(value)
        elif parameter.raw or place >= len(inputs):
            raise not_an_array(kernel, value, f"a clxp array for {parameter.name}")
        elif _dtypes.python_scalar(value) is not None or _is_record(value) or type(value) is tuple:
            scalars.append((parameter, value))
        else:
            raise not_an_array(kernel, value, f"a clxp array or a scalar for {parameter.name}")
    pool = common_pool(arrays) if arrays else chosen_pool(None)
    if scalars:
        _types_from_scalars(kernel, scalars, types, pool)
    for parameter in parameters:
        if parameter.dtype is None and parameter.type not in types:
            raise TypeError(
                f"{kernel}: no argument says what {parameter.type}, the type of {parameter.name}, "
                "stands for; pass the outputs too, or declare it with a dtype's name"
            )
        require_supported(dtype_of(parameter, types), pool)
    values = [
        value if isinstance(value, Array) else _scalar(kernel, p, value, dtype_of(p, types))
        for p, value in zip(inputs, args, strict=False)
    ]
    given = list(args[len(inputs) :])
    for output in given:
        require_writable(output)
    return Call(values, given, types, pool)


def require_supported(dtype: DType, pool: Pool) -> None:
    """Refuse a dtype that the device cannot compute on."""
    if not pool.has_float64 and needs_float64(dtype):
        raise ValueError(f"{pool.backend.device} does not support float64, which {dtype} needs")
