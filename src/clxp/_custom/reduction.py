"""Users' own reductions: a map, a fold and another map, which the planner joins as any others."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, Final, NamedTuple

import numpy as np

from clxp import _dtypes
from clxp._cache import remembered
from clxp._codegen.user_ops import UserLoop, UserReduction
from clxp._core.array import Array, as_scalar, wrap
from clxp._core.evaluate import evaluate
from clxp._core.graph import View
from clxp._core.replay import replayed
from clxp._core.results import temporary
from clxp._core.storage import defer
from clxp._custom.check import check, measure
from clxp._custom.launch import Index, Step, counters, raw_sizes, variables
from clxp._custom.lexer import mentioned, names_in
from clxp._custom.parameters import (
    Call,
    Parameter,
    bind,
    kernel_name,
    parse,
    parse_type,
    require_code,
    require_supported,
    require_text,
)
from clxp._custom.source import Piece, Source, size_name
from clxp._dtypes import DType
from clxp._layout import (
    Axes,
    Shape,
    as_axes,
    dense,
    reduced_shape,
    result_layout,
)
from clxp._manipulation.views import reshape
from clxp._runtime.backend import Pool
from clxp._runtime.lock import LOCK
from clxp._runtime.type_names import vector_names
from clxp._statistics.folds import prepared_fold

_INDICES: Final = ("i", "_i", "_j", "_J")
_TERMS: Final = size_name("_in_ind")
_RESULTS: Final = size_name("_out_ind")

_Types = tuple[tuple[str, DType], ...]


class _Definition(NamedTuple):
    name: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    #: The value that is reduced.
    state: Parameter
    map_expr: str
    reduce_expr: str
    post_map_expr: str
    identity: str
    preamble: str


class _Typed(NamedTuple):
    source: Source
    map: Step
    identity: Step
    post_map: Step
    op: UserReduction


@remembered
def _probe(preamble: str, types: _Types, type_: str) -> Source:
    return Source(preamble, [], dict(types), measured=type_)


@remembered
def _typed(d: _Definition, types: _Types, scalars: tuple[Parameter, ...], given: bool) -> _Typed:
    """Return the kernel for one signature. Equal kernels share it, and so all their programs."""
    state = d.state
    if state.dtype is not None:
        state = state._replace(dtype=_dtypes.computed_in(state.dtype))
    elif dict(types)[state.type] == _dtypes.float16:
        state = Parameter(state.name, "float32", _dtypes.float32)
    a, b = state._replace(name="a"), state._replace(name="b")
    sizes = [_TERMS, _RESULTS, *raw_sizes(d.inputs)]
    seen_by_map = [*d.inputs, *counters([*_INDICES, *sizes], d.preamble, d.map_expr)]
    late = mentioned(d.preamble, d.post_map_expr) - {"a"}
    seen_by_post = [a, *[p for p in d.inputs if p.name in late and (p.raw or p in scalars)]]
    seen_by_post += counters(["_i", *sizes], d.preamble, d.post_map_expr)
    # A struct is zeroed by other words than a number or a vector.
    dtype = dict(types)[state.type] if state.dtype is None else state.dtype
    is_struct = dtype.kind in "cV" and dtype not in vector_names()
    identity = "{0}" if is_struct and d.identity.strip() == "0" else d.identity
    pieces = [
        Piece("map_expr", d.map_expr, variables([state], seen_by_map, False), True),
        Piece("identity", identity, variables([state], [], False), True),
        Piece("post_map_expr", d.post_map_expr, variables(d.outputs, seen_by_post, given)),
        Piece("reduce_expr", d.reduce_expr, variables([state], [a, b], False), True),
    ]
    source = Source(d.preamble, pieces, dict(types))
    names = [f"{d.name}_map", f"{d.name}_identity", f"{d.name}_post_map", d.name]
    map_, start, post, combine = map(Step, pieces, map(UserLoop, names, source.functions))
    op = UserReduction(d.name, "_custom/fold.cl", 1, identity=start.loop, combine=combine.loop)
    return _Typed(source, map_, start, post, op)


def _spread(shape: Shape, axes: Sequence[int]) -> list[int]:
    """Return the weights that count in C order over `axes`, and are zero on the other axes."""
    weights = dict(zip(axes, dense(tuple([shape[axis] for axis in axes])).strides, strict=True))
    return [weights.get(axis, 0) for axis in range(len(shape))]


def _indices(shape: Shape, kept: Sequence[int], reduced: Sequence[int]) -> dict[str, Index]:
    orders = range(len(shape)), kept, [*reduced, *kept], reduced
    return {n: Index(tuple(_spread(shape, axes))) for n, axes in zip(_INDICES, orders, strict=True)}


class ReductionKernel:
    """A kernel that maps each element, reduces the values over some axes, and maps each result.

    `map_expr` is an expression of the inputs. `reduce_expr` combines two values `a` and `b`; it
    must be associative and commutative, and `identity` must be neutral in it. `post_map_expr` is
    statements that set the outputs from `a`. The values have `reduce_type`, by default the first
    output's type. The rest is as for `ElementwiseKernel`.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: str | int,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
    ) -> None:
        inputs, outputs = parse(in_params, out_params)
        for output in outputs:
            if output.raw or output.name == "a":
                raise ValueError(
                    f"a reduction's output cannot be raw or be named a: {out_params!r}"
                )
        state = outputs[0]._replace(name="_state")
        if reduce_type is not None:
            state = parse_type(require_text("reduce_type", reduce_type).split(), "_state")
        self._definition = _Definition(
            kernel_name(name),
            inputs,
            outputs,
            state,
            require_code("map_expr", map_expr),
            require_code("reduce_expr", reduce_expr),
            require_code("post_map_expr", post_map_expr),
            str(identity) if type(identity) is int else require_code("identity", identity),
            require_code("preamble", preamble),
        )
        #: The number of arguments of a call that only defers, if there can be one.
        defers = inputs and len(outputs) == 1 and not any(p.raw for p in inputs)
        self._replayable = len(inputs) if defers else None
        if state.dtype is None and all(state.type != p.type for p in inputs + outputs):
            word = state.type.removeprefix("struct ")
            if len(state.type) == 1 or not names_in(preamble, "").may_define(word):
                raise ValueError(
                    f"reduce_type {state.type!r} is no dtype, no parameter's placeholder, and no "
                    "type of the preamble (whose name has several letters)"
                )

    @property
    def name(self) -> str:
        """What profiles and error messages call the kernel."""
        return self._definition.name

    def __repr__(self) -> str:
        return f"<ReductionKernel {self.name}>"

    def __call__(
        self,
        *args: Any,
        out: Array | None = None,
        axis: Axes | None = None,
        keepdims: bool = False,
    ) -> Any:
        """Reduce over `axis`, or over all axes. Return the output, or a tuple of several.

        The inputs that are not `raw` are broadcast together. All the outputs may follow them, and
        a single one may be `out` instead.
        """
        plain = (
            out is None and (axis is None or type(axis) is int) and len(args) == self._replayable
        )
        if plain and all(type(x) is Array for x in args):
            return as_scalar(replayed(_run_plainly, args, self, axis, bool(keepdims)))
        return self._run(args, out, axis, keepdims)

    def _run(
        self, args: tuple[Any, ...], out: Array | None, axis: Axes | None, keepdims: bool
    ) -> Any:
        name, inputs, outputs = self._definition[:3]
        if out is not None:
            if len(outputs) > 1 or len(args) != len(inputs):
                raise TypeError(f"{name}: out is for a single output that is not an argument too")
            args = (*args, out)
        call = bind(name, inputs, outputs, args)
        bound = list(zip(inputs, call.inputs, strict=True))
        arrays = [x for parameter, x in bound if isinstance(x, Array) and not parameter.raw]
        if not arrays:
            raise ValueError(
                f"{name}: there is nothing to reduce, as every input is raw or a scalar"
            )
        layout = result_layout(tuple([x._layout[:2] for x in arrays]))
        shape = layout.shape
        reduced = tuple(sorted(as_axes(axis, len(shape))))
        kept = [axis for axis in range(len(shape)) if axis not in reduced]
        short = reduced_shape(shape, reduced, keepdims=False)
        final = reduced_shape(shape, reduced, keepdims)
        values: dict[str, Any] = {parameter.name: value for parameter, value in bound}
        values |= {size_name(p.name): values[p.name].size for p in inputs if p.raw}
        values |= {_TERMS: prod(shape), _RESULTS: prod(short), **_indices(shape, kept, reduced)}
        for parameter, output in zip(outputs, call.outputs, strict=False):
            if output.shape != final:
                raise ValueError(
                    f"{name}: the output {parameter.name} has shape {output.shape}, "
                    f"but the result has {final}"
                )
            values[parameter.name] = reshape(output, short)

        pool = call.pool
        with LOCK:
            typed = self._typed(call)
            if prod(shape):
                (terms,) = typed.map.run(values, layout, pool)
                total = _fold(typed.op, temporary(terms), reduced, pool)
            else:
                (total,) = typed.identity.run({}, dense(short), pool)
            values |= {"a": temporary(total), "_i": Index(dense(short).strides)}
            made = typed.post_map.run(values, total._layout, pool)
            if not typed.source.may_wait:
                evaluate(made[0]._storage.node)
        results = call.outputs or [as_scalar(reshape(x, final)) for x in made]
        return tuple(results) if len(results) > 1 else results[0]

    def _typed(self, call: Call) -> _Typed:
        definition, types = self._definition, tuple(call.types.items())
        name, state = definition.name, definition.state
        if state.dtype is not None:
            require_supported(state.dtype, call.pool)
        elif state.type not in call.types:
            size = measure(name, _probe(definition.preamble, types, state.type), call.pool)
            types += ((state.type, _dtypes.canonical(np.dtype([("bytes", "u1", size or 1)]))),)
        bound = zip(definition.inputs, call.inputs, strict=True)
        scalars = tuple([parameter for parameter, x in bound if not isinstance(x, Array)])
        typed = _typed(definition, types, scalars, bool(call.outputs))
        check(name, typed.source, call.pool.backend)
        return typed


def _run_plainly(*given: Any) -> Any:
    *args, kernel, axis, keepdims = given
    return kernel._run(tuple(args), None, axis, keepdims)


def _fold(op: UserReduction, terms: Array, axes: tuple[int, ...], pool: Pool) -> Array:
    fold, read, result = prepared_fold(op, terms.dtype, terms._layout, axes)
    return wrap(defer(fold, (View(terms._storage.node, read),), result, pool), result)
