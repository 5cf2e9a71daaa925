"""An expression as C: functions that read its operands, compute it and write its results.

The `.cl` templates decide which elements a work-item visits, and call these for each. A map
has one set of them, `each_*`. A reduction has a second, `then_*`, for the work on its result. A
kernel with several passes has both for each, and a struct of the values that they carry along.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from clxp._codegen import expression as ex
from clxp._codegen.c_types import cast, cl_file, defines, tag
from clxp._codegen.functions import function_name
from clxp._codegen.multi_reduce import joint_state, private
from clxp._codegen.operations import Loop
from clxp._codegen.user_ops import Role, UserLoop
from clxp._dtypes import RECORD, DType, computed_in

#: Besides 0 and 1, a stride that the kernel learns from its arguments.
ANY_STRIDE: Final = -1

_PLACE: Final = "BUFFERS, ARGS, const INDEX *at, INDEX j"
_LANES_IN_USE: Final = "int first, count"
# The templates name the carried values alike, so their calls need not.
_CARRYING: Final = {
    "each": "#define each_compute(args, in) each_carrying(carried, STEP, args, in)\n",
    "then": "#define then_compute(args, in, result) then_carrying(carried, 0, args, in, result)\n",
}


def _function(head: str, lines: Iterable[str]) -> str:
    return f"INLINE {head}\n{{\n" + "".join(f"    {line}\n" for line in lines) + "}\n\n"


def _struct(name: str, fields: Sequence[str]) -> str:
    return f"typedef struct IN_WORDS {{ {'; '.join(fields or ['char unused'])}; }} {name};\n"


def scalar_argument(number: int, dtype: DType) -> str:
    name = f"args->s{number}"
    value = f"(s_{tag(dtype)})({name}[0], {name}[1])" if dtype.kind == "c" else name
    return f"splat_{tag(dtype)}({value})"


@dataclass
class _Kernel:
    """What the phases of one kernel share."""

    expression: ex.Expression
    width: int
    #: The per-term values that a work-item keeps for a later pass, in an array for each.
    held: Collection[int]
    #: Whether loads are calls, which keeps the code short.
    compact: bool
    #: The steps that have run per term. A later pass repeats those that are not held.
    per_term: set[int] = field(default_factory=set)


class _Phase:
    """Collects the C of the steps that run together."""

    def __init__(self, name: str, kernel: _Kernel, strides: Sequence[int], packed: bool) -> None:
        self.name = name
        self.kernel, self.expression, self.width = kernel, kernel.expression, kernel.width
        self.strides = strides
        self.packed = packed
        self.parameters = f"ARGS, {name}_inputs in"
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.reads: list[str] = []
        self.computes: list[str] = []
        self.writes: list[str] = []
        self.packed_reads: list[str] = []
        self.packed_writes: list[str] = []
        self.aligned: list[str] = []
        self.nests: list[str] = []
        #: The steps that it computes, those of earlier phases that it uses, and its reductions.
        self.own: set[int] = set()
        self.borrowed: set[int] = set()
        self.reductions: dict[int, ex.Reduce] = {}

    def index(self, access: int) -> tuple[str, str]:
        """Return how far from its offset an access is at lane 0, and its stride between lanes."""
        known = self.strides[access]
        axis = f"{self.name.upper()}_AXIS"
        stride = f"args->stride[{axis}].of[{access}]" if known == ANY_STRIDE else str(known)
        return f"at[{access}] + j * {stride}", stride

    def place(self, access: int) -> tuple[str, str]:
        """Likewise with the offset."""
        index, stride = self.index(access)
        return f"args->offset[{access}] + ({index})", stride

    def address(self, buffer: int, access: int) -> tuple[str, str, str]:
        """Return a pointer to the offset, and `index`. A GPU adds those in one instruction."""
        return f"b{buffer} + args->offset[{access}]", *self.index(access)

    def carried(self, number: int) -> str:
        return f"carried->v{number}{'[step]' if number in self.kernel.held else ''}"

    def operand(self, number: int, dtype: DType, for_user: bool = False) -> str:
        step = self.expression[number]
        if number in self.own:
            pass
        elif number in self.kernel.per_term and number not in self.kernel.held:
            self.add(number, step)
        else:
            self.borrowed.add(number)
            self.value(number, step.dtype, self.carried(number))
        value = cast(f"v{number}", step.dtype, dtype, self.width)
        # Users' C may make a complex product of any numbers. `dtype.cl` says why that matters.
        is_number = dtype.kind != RECORD and not isinstance(step, ex.Window)
        if self.width == 1 and is_number and (for_user or dtype.kind == "c"):
            return f"hidden_{tag(dtype)}({value})"
        return value

    def value(self, number: int, dtype: DType, code: str) -> None:
        self.own.add(number)
        self.computes.append(f"const v_{tag(dtype)} v{number} = {code};")

    def input(self, number: int, dtype: DType, code: str) -> None:
        self.inputs.append(f"v_{tag(dtype)} v{number}")
        self.reads.append(f"in.v{number} = {code};")
        self.value(number, dtype, f"in.v{number}")

    def output(self, name: str, type_name: str, code: str) -> None:
        self.outputs.append(f"{type_name} {name}")
        self.computes.append(f"out.{name} = {code};")

    def apply_user(self, number: int, loop: UserLoop, operands: Sequence[int]) -> None:
        arguments = [
            f"v{n}.data + v{n}.at" if role.is_pointer else self.operand(n, dtype, for_user=True)
            for n, dtype, role in zip(operands, loop.inputs, loop.roles, strict=True)
            if role is not Role.RESULT
        ]
        if self.width > 1 and _LANES_IN_USE not in self.inputs:
            self.inputs.append(_LANES_IN_USE)
            self.reads.append("in.first = first, in.count = count;")
        arguments.append("in.first, in.count" if self.width > 1 else "0, 1")
        call = f"{loop.wrapper}({', '.join(arguments)})"
        self.computes.append(f"const {loop.wrapper}_results u{number} = {call};")
        if not loop.op.writes:
            dtype = loop.output
            self.value(number, dtype, cast(f"u{number}.r0", computed_in(dtype), dtype, self.width))

    def can_share(self, step: ex.Apply) -> bool:
        """Tell whether neighbouring elements can share the work of a generator."""
        first = self.expression[step.operands[0]]
        is_run = isinstance(first, ex.Position) and self.strides[first.access] == 1
        return step.loop.op.generates and is_run

    def generate(self, number: int, loop: Loop, operands: Sequence[int]) -> None:
        """Make a generator's values as if they were loaded, so that they come four at a time."""
        position, kind = self.expression[operands[0]], tag(loop.output)
        assert isinstance(position, ex.Position)
        at, _ = self.place(position.access)
        arguments = ", ".join([at, *map(scalar_argument, operands[1:], loop.inputs[1:])])
        self.input(number, loop.output, f"{function_name(loop)}({arguments})")
        self.aligned.append(f"({at}) % PACK == 0")
        self.packed_reads += [
            f"v_{kind} made{number}[PACK];",
            f"{loop.name}_packed_{kind}({arguments}, made{number});",
            f"EACH_PACKED(in[l].v{number} = made{number}[l]);",
        ]

    def nest(self, number: int, step: ex.Nested) -> None:
        """Make a nested reduction's value as if it were loaded. Its terms are a phase."""
        strides, accesses = dict(step.strides), range(len(self.strides))
        inner = _Phase("each", self.kernel, [strides.get(k, 0) for k in accesses], packed=True)
        for earlier in range(step.first, number):
            inner.add(earlier, self.expression[earlier])
        inner.output("term", "Terms", f"(Terms){{{inner.operand(step.operand, step.accumulator)}}}")
        sizes = defines({"NESTED_TERMS": step.terms, "NESTED_LANES": step.lanes})
        source = (
            joint_state({number: step}, 1)
            + inner.source()
            + sizes
            + cl_file("_codegen/nested_gpu.cl")
        )
        self.nests.append(private(source, f"n{number}"))
        at = ", ".join(self.index(k)[0] if k in strides else "0" for k in accesses)
        self.reads.append(f"const INDEX at{number}[] = {{{at}}};")
        call = f"nested_n{number}(PASS, at{number}).r{number}"
        self.input(number, step.dtype, call)
        moved = [" + l * ".join(self.index(k)) if k in strides else "0" for k in accesses]
        self.packed_reads += [
            '_Pragma("unroll") for (int l = 0; l < PACK; ++l)',
            f"{{ const INDEX at{number}[] = {{{', '.join(moved)}}}; in[l].v{number} = {call}; }}",
        ]

    def add(self, number: int, step: ex.Step) -> None:
        kind = tag(step.dtype)
        match step:
            case ex.Constant():
                self.value(number, step.dtype, scalar_argument(number, step.dtype))
            case ex.Apply(_, UserLoop() as loop, operands):
                self.apply_user(number, loop, operands)
            case ex.Nested():
                self.nest(number, step)
            case ex.Part(_, operand, place):
                self.value(number, step.dtype, f"u{operand}.r{place}")
            case ex.Apply(_, loop, operands) if self.packed and self.can_share(step):
                self.generate(number, loop, operands)
            case ex.Apply(_, loop, operands):
                # Its reads coalesce only if neighbours take neighbouring elements.
                self.aligned += ["0"] * loop.op.reads_around
                arguments = ", ".join(map(self.operand, operands, loop.inputs))
                self.value(number, step.dtype, f"{function_name(loop)}({arguments})")
            case ex.Position(_, access):
                at, stride = self.place(access)
                self.input(number, step.dtype, f"({at}) + LANE_NUMBERS * (long){stride}")
                self.packed_reads.append(f"EACH_PACKED(in[l].v{number} = {at} + l * {stride});")
            case ex.Window(_, buffer, access):
                at, stride = self.place(access)
                window = f"window_{kind}"
                self.own.add(number)
                self.inputs.append(f"{window} v{number}")
                self.reads.append(
                    f"in.v{number} = ({window}){{b{buffer}, {at}, {stride}, first, count}};"
                )
                self.computes.append(f"const {window} v{number} = in.v{number};")
                code = f"(({window}){{b{buffer}, {at} + l * {stride}, 0, 0, 1}})"
                self.packed_reads.append(f"EACH_PACKED(in[l].v{number} = {code});")
            case ex.Load(_, buffer, access):
                start, at, stride = self.address(buffer, access)
                load = (
                    "load_compact" if self.kernel.compact and step.dtype.kind != RECORD else "load"
                )
                self.input(
                    number, step.dtype, f"{load}_{kind}({start}, {at}, {stride}, first, count)"
                )
                if stride == "1":
                    self.aligned.append(f"ALIGNED({kind}, {start} + ({at}))")
                    self.packed_reads.append(f"READ_PACKED({kind}, v{number}, {start} + ({at}));")
                else:
                    code = f"load_{kind}({start}, {at} + l * {stride}, 0, 0, 1)"
                    self.packed_reads.append(f"EACH_PACKED(in[l].v{number} = {code});")
            case ex.Store(_, buffer, access, operand):
                start, at, stride = self.address(buffer, access)
                name, pointer = f"v{number}", f"{start} + ({at})"
                self.output(name, f"v_{kind}", self.operand(operand, step.dtype))
                self.writes.append(
                    f"store_{kind}({start}, {at}, {stride}, first, count, out.{name});"
                )
                self.aligned.append(f"ALIGNED({kind}, {pointer})" if stride == "1" else "0")
                self.packed_writes.append(f"WRITE_PACKED({kind}, {name}, {pointer});")
            case ex.AnyLoad(_, buffer, access):
                at, stride = self.place(access)
                choice = f"args->code[{access}], {scalar_argument(number, step.dtype)}"
                code = f"load_any(b{buffer}, {at}, {stride}, first, count, {choice})"
                self.input(number, step.dtype, code)
            case ex.AnyApply(_, _, buffer, access):
                at, stride = self.place(access)
                arguments = ", ".join(self.operand(n, step.dtype) for n in range(number))
                self.output("any", "AnyResult", f"apply_any({arguments}, args->code[{access}])")
                self.writes.append(f"store_any(b{buffer}, {at}, {stride}, first, count, out.any);")

    def reduce(self, then: _Phase, joint: bool) -> None:
        """Hand the terms of this phase's reductions on, and their results to `then`."""
        terms = [self.operand(step.operand, step.accumulator) for step in self.reductions.values()]
        if joint:
            self.output("term", "Terms", f"(Terms){{{', '.join(terms)}}}")
            then.parameters += ", Results results"
            for number, step in self.reductions.items():
                then.value(number, step.dtype, f"results.r{number}")
        else:
            ((number, step),) = self.reductions.items()
            self.output("term", f"v_{tag(step.accumulator)}", terms[0])
            then.parameters += f", v_{tag(step.dtype)} result"
            then.value(number, step.dtype, "result")

    def source(self, carried: Collection[int] = ()) -> str:
        name, inputs, outputs = self.name, f"{self.name}_inputs", f"{self.name}_outputs"
        lanes = f"{_PLACE}, int first, int count"
        kept = [f"{self.carried(n)} = v{n};" for n in carried if n in self.own - self.borrowed]
        computes = [f"{outputs} out;", *self.computes, *kept, "return out;"]
        parts = [
            *self.nests,
            _struct(inputs, self.inputs) + _struct(outputs, self.outputs) + "\n",
            _function(
                f"{inputs} {name}_read({lanes})", [f"{inputs} in;", *self.reads, "return in;"]
            ),
            _function(f"void {name}_write({lanes}, {outputs} out)", self.writes),
        ]
        if carried:
            head = f"{outputs} {name}_carrying(Carried *carried, int step, {self.parameters})"
            parts += [_function(head, computes), _CARRYING[name]]
        else:
            parts.append(_function(f"{outputs} {name}_compute({self.parameters})", computes))
        if self.packed:
            aligned = "\n        && ".join(self.aligned) or "0"
            parts += [
                _function(f"bool can_pack({_PLACE})", [f"return {aligned};"]),
                _function(f"void read_packed({_PLACE}, {inputs} *in)", self.packed_reads),
                _function(f"void write_packed({_PLACE}, const {outputs} *out)", self.packed_writes),
            ]
        return "".join(parts)


def _carried_values(kernel: _Kernel, numbers: Sequence[int]) -> str:
    """Return the struct of the values that outlive their phase, and how to pick one row's."""
    tags = {number: tag(kernel.expression[number].dtype) for number in numbers}
    picks = [
        f"{{ s_{kind} x[WIDTH]; to_lanes_{kind}(c.v{n}, x); c.v{n} = splat_{kind}(x[lane]); }}"
        for n, kind in tags.items()
    ]
    fields = [f"v_{kind} v{n}{'[HELD]' * (n in kernel.held)}" for n, kind in tags.items()]
    struct = _struct("Carried", fields) + f"#define STEP {'step' if kernel.held else 0}\n"
    pick = _function("Carried of_lane(Carried c, int lane)", [*picks, "return c;"])
    return struct + (pick if kernel.width > 1 else "")


def body(
    expression: ex.Expression,
    strides: Sequence[int],
    width: int,
    macros: Mapping[str, object],
    files: Sequence[str],
) -> str:
    """Return the C of `expression`, given what is known of each access's stride between lanes.

    With several LANES it also has functions that move consecutive elements at once. With HELD, no
    pass repeats what an earlier one did for a term. `files` follow the functions of each pass.
    """
    held = set[int]().union(*ex.between_passes(expression)) if macros.get("HELD") else ()
    kernel = _Kernel(expression, width, held, "COMPACT" in macros)
    packed = macros.get("LANES", 1) != 1
    phases, joint = [_Phase("each", kernel, strides, packed)], ex.has_joint_state(expression)
    nests = [range(s.first, n) for n, s in enumerate(expression) if isinstance(s, ex.Nested)]
    for number, step in enumerate(expression):
        if isinstance(step, ex.Again):
            kernel.per_term |= phases[-2].own - phases[-2].borrowed
            phases.append(_Phase("each", kernel, strides, packed))
        elif isinstance(step, ex.Reduce):
            phases[-1].reductions[number] = step
            if not isinstance(expression[number + 1], ex.Reduce):
                phases.append(_Phase("then", kernel, strides, packed=False))
                phases[-2].reduce(phases[-1], joint)
        elif not any(number in nest for nest in nests):
            phases[-1].add(number, step)
    if len(phases) == 1:
        return phases[0].source()

    carried = sorted({number for phase in phases for number in phase.borrowed})
    passes = [
        (joint_state(each.reductions, width) if joint else "")
        + each.source(carried)
        + then.source(carried)
        + "".join(map(cl_file, files))
        for each, then in zip(phases[::2], phases[1::2], strict=False)
    ]
    values = _carried_values(kernel, carried)
    if len(phases) == 2:
        return values + passes[0]
    calls = "; ".join(f"run_pass_{number} arguments" for number in range(len(passes)))
    return "".join(
        [
            values,
            *[private(source, str(number)) for number, source in enumerate(passes)],
            f"#define EACH_PASS(arguments) {calls}\n#define WRITES_TERMS {len(phases) % 2}\n",
            phases[-1].source(carried) if len(phases) % 2 else "",
        ]
    )
