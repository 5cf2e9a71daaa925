"""The C functions that an expression calls: one section per dtype."""

from __future__ import annotations

from collections import defaultdict
from typing import Final

from clxp import _dtypes
from clxp._codegen import expression as ex
from clxp._codegen.c_types import (
    cast,
    cl_file,
    defines,
    in_dtype,
    scalar_type,
    tag,
    under_macros,
    value_types,
)
from clxp._codegen.multi_reduce import private
from clxp._codegen.operations import (
    OPERAND_NAMES,
    Calling,
    Cost,
    ElementwiseOp,
    Instance,
    Loop,
    PerLane,
)
from clxp._codegen.user_ops import UserLoop, UserReduction, wrapper_source
from clxp._dtypes import DType
from clxp._runtime.backend import Backend

# The codes of `AnyLoad`: a dtype's place in `NUMBERS`, or one of these.
POSITION_CODE: Final = len(_dtypes.NUMBERS)
SCALAR_CODE: Final = POSITION_CODE + 1


def function_name(loop: Loop) -> str:
    return f"{loop.name}_{tag(loop.dtype)}"


def _through_float32(loop: Loop, width: int) -> str:
    wide = loop.op.loops[_dtypes.float32]
    operands = zip(OPERAND_NAMES, loop.inputs, wide.inputs, strict=False)
    call = f"{function_name(wide)}({', '.join(cast(*operand, width) for operand in operands)})"
    return cast(call, wide.output, loop.output, width)


def _define(loop: Loop, width: int) -> str:
    code = loop.code or _through_float32(loop, width)
    names = OPERAND_NAMES[: len(loop.inputs)]
    kinds = ["window" if place < loop.op.windows else "v" for place in range(len(names))]
    types = [f"{kind}_{tag(dtype)}" for kind, dtype in zip(kinds, loop.inputs, strict=True)]
    parameters = ", ".join(f"{kind} {name}" for kind, name in zip(types, names, strict=True))
    head = f"v_{tag(loop.output)} {function_name(loop)}({parameters})"
    if isinstance(code, Instance):
        macros = {"OWN(name)": f"name##_of_{function_name(loop)}", **dict(code.macros)}
        own = f"{cl_file(code.library.split()[-1])}INLINE {head} {{ return {code.expression}; }}\n"
        return under_macros(macros, own)
    opaque = loop.code and loop.cost >= Cost.HEAVY and loop.dtype.kind in _dtypes.FLOATING
    linkage = "OPAQUE" if opaque else "INLINE"
    if not isinstance(code, PerLane) or width == 1:
        body = code if isinstance(code, str) else code.expression
        return f"{linkage} {head} {{ return {body}; }}\n"
    lane = f"{function_name(loop)}_lane"
    scalars = ", ".join(f"S {name}" for name in names)
    return (
        f"{linkage} S {lane}({scalars}) {{ return {code.expression}; }}\n"
        f"OPAQUE {head} {{ EACH_LANE_{len(names)}({lane}); }}\n"
    )


def _shared_files(code: Calling) -> tuple[str, ...]:
    return tuple(code.library.split()[: -1 if isinstance(code, Instance) else None])


def _any_load(dtype: DType, has_float64: bool) -> list[str]:
    def case(code: int, source: DType, value: str) -> str:
        converted = cast("x", source, dtype, 1)
        return f"    case {code}: {{ {scalar_type(source)} x = {value}; return {converted}; }}\n"

    cases = [case(POSITION_CODE, _dtypes.int64, "at")]
    for source in _dtypes.supported(has_float64):
        if not _dtypes.drops_imaginary(source, dtype):
            value = f"((__global const {scalar_type(source)} *)data)[at]"
            value += " != 0" if source.kind == "b" else ""
            cases.append(case(_dtypes.NUMBERS.index(source), source, value))
    half = "vload_half(at, (__global const half *)data)"
    cases.append(case(_dtypes.NUMBERS.index(_dtypes.float16), _dtypes.float32, half))
    return [
        "INLINE S read_any(__global const uchar *data, long at, int code)\n{\n",
        f"    switch (code) {{\n{''.join(cases)}    }}\n    return (S)0;\n}}\n",
        f"#define OWN_CODE {_dtypes.NUMBERS.index(dtype)}\n#define SCALAR_CODE {SCALAR_CODE}\n",
        cl_file("_codegen/generic.cl"),
    ]


def _any_apply(dtype: DType, family: tuple[ElementwiseOp, ...], width: int) -> str:
    cases = []
    for code, op in enumerate(family):
        loop = op.loops[dtype]
        operands = zip(OPERAND_NAMES, loop.inputs, strict=False)
        call = f"{function_name(loop)}({', '.join(cast(n, dtype, d, width) for n, d in operands)})"
        field = "value" if loop.output == dtype else "truth" if loop.output.kind == "b" else "real"
        cases.append(
            f"    case {code}: r.{field} = {call}; r.kind = HOLDS_{field.upper()}; break;\n"
        )
    return (
        "INLINE AnyResult apply_any(T a, T b, T c, int code)\n{\n"
        f"    AnyResult r = no_result();\n    switch (code) {{\n{''.join(cases)}    }}\n"
        "    return r;\n}\n"
    )


def user_loops(expression: ex.Expression) -> list[UserLoop]:
    """Return the operations of `expression` that bring their own C, each once."""
    found: list[Loop] = []
    for step in expression:
        if isinstance(step, ex.Apply):
            found.append(step.loop)
        elif isinstance(step, ex.Reduce) and isinstance(step.op, UserReduction):
            found += [step.op.identity, step.op.combine]
    return list({loop.wrapper: loop for loop in found if isinstance(loop, UserLoop)}.values())


def functions(expression: ex.Expression, width: int, backend: Backend) -> str:
    """Return the types and functions that `expression` needs, and nothing else."""
    loops: dict[Loop, None] = {}
    dtypes = {step.dtype for step in expression}
    extras: defaultdict[str, list[str]] = defaultdict(list)
    first, last = expression[0], expression[-1]
    if isinstance(first, ex.AnyLoad):
        dtypes |= {_dtypes.bool_, _dtypes.real_of(first.dtype)}
        extras[tag(first.dtype)] += _any_load(first.dtype, backend.has_float64)
    if isinstance(last, ex.AnyApply):
        loops |= dict.fromkeys(op.loops[last.dtype] for op in last.family)
        extras[tag(last.dtype)].append(_any_apply(last.dtype, last.family, width))
    for number, step in enumerate(expression):
        if isinstance(step, ex.Apply) and not isinstance(step.loop, UserLoop):
            loops[step.loop] = None
            dtypes |= {step.loop.dtype, *step.loop.inputs}
        elif isinstance(step, ex.Reduce) and isinstance(step.op, UserReduction):
            names = {"IDENTITY": step.op.identity.wrapper, "COMBINE": step.op.combine.wrapper}
            extras[tag(step.accumulator)] += [defines(names), cl_file(step.op.file)]
        elif isinstance(step, ex.Folding):
            assert step.accumulator in _dtypes.ALL
            dtypes.add(step.accumulator)
            source = defines(dict.fromkeys(step.op.defines, 1))
            source += cl_file(step.op.file) + cl_file("_codegen/state.cl")
            joint = isinstance(step, ex.Nested) or ex.has_joint_state(expression)
            extras[tag(step.accumulator)].append(private(source, f"r{number}") if joint else source)
    users = user_loops(expression)
    dtypes = dtypes.union(*(user.dtypes for user in users))
    windows = {tag(step.dtype) for step in expression if isinstance(step, ex.Window)}
    for loop in list(loops):
        if loop.code is None:
            loops[loop.op.loops[_dtypes.float32]] = None
            dtypes.add(_dtypes.float32)
    # Records of one size are one type here.
    by_tag = {tag(dtype): dtype for dtype in dtypes}
    used = [dtype for dtype in _dtypes.NUMBERS if dtype in dtypes]
    used += [by_tag[name] for name in sorted(by_tag) if by_tag[name].kind == _dtypes.RECORD]
    named = {function_name(loop): loop for loop in loops}
    sections = [value_types(used, width), *(wrapper_source(u, width, backend) for u in users)]
    # An operation may have windows of several dtypes.
    sections += [in_dtype(d, [cl_file("_codegen/window.cl")]) for d in used if tag(d) in windows]
    for dtype in used:
        own = [loop for loop in named.values() if tag(loop.dtype) == tag(dtype)]
        codes = [loop.code for loop in own]
        needs = sorted({_shared_files(code) for code in codes if isinstance(code, Calling)})
        libraries = list(dict.fromkeys(name for need in needs for name in need))
        if backend.quirks.has_wrong_vector_math and any("MENDED" in str(code) for code in codes):
            libraries.append("_codegen/pocl.cl")
        parts = [*map(cl_file, libraries), *(_define(loop, width) for loop in own)]
        parts += extras[tag(dtype)]
        if parts:
            sections.append(in_dtype(dtype, parts))
    return "".join(sections)
