"""Users' own elementwise kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsIndex

from clxp._cache import remembered
from clxp._codegen.user_ops import UserLoop
from clxp._core.array import Array, as_scalar
from clxp._core.evaluate import evaluate
from clxp._custom.check import check
from clxp._custom.launch import Index, Step, counters, raw_sizes, variables
from clxp._custom.parameters import Parameter, bind, kernel_name, parse, require_code
from clxp._custom.source import Piece, Source, size_name
from clxp._dtypes import DType
from clxp._layout import (
    Layout,
    as_index,
    check_shape,
    dense,
    result_layout,
)
from clxp._runtime.lock import LOCK


class _Definition(NamedTuple):
    name: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    operation: str
    preamble: str


@remembered
def _typed(
    definition: _Definition, types: tuple[tuple[str, DType], ...], given: bool
) -> tuple[Source, Step]:
    """Return the kernel for one signature. Equal kernels share it, and so all their programs."""
    name, inputs, outputs, operation, preamble = definition
    extras = counters(["i", size_name("_ind"), *raw_sizes(inputs + outputs)], preamble, operation)
    piece = Piece("operation", operation, variables(outputs, [*inputs, *extras], given))
    source = Source(preamble, [piece], dict(types))
    return source, Step(piece, UserLoop(name, source.functions[0]))


class ElementwiseKernel:
    """A kernel that runs `operation`, statements of OpenCL C, once for each element.

    `in_params` and `out_params` list parameters as in `"T x, float32 y, raw T table"`. A type of
    one letter stands for its arguments' dtype. `preamble` is C that comes before the kernel.
    The signature is CuPy's, so there is a `reduce_dims`; it has no effect.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
    ) -> None:
        inputs, outputs = parse(in_params, out_params)
        code = require_code("operation", operation), require_code("preamble", preamble)
        self._definition = _Definition(kernel_name(name), inputs, outputs, *code)
        self._no_return = no_return
        self._return_tuple = return_tuple

    @property
    def name(self) -> str:
        """What profiles and error messages call the kernel."""
        return self._definition.name

    def __repr__(self) -> str:
        return f"<ElementwiseKernel {self.name}>"

    def __call__(self, *args: Any, size: SupportsIndex | None = None) -> Any:
        """Run on the inputs, which all the outputs may follow. Return the output, or a tuple.

        The arrays that are not `raw` are broadcast together. If there is none, `size` is the
        number of elements.
        """
        definition = self._definition
        name, inputs, outputs = definition[:3]
        call = bind(name, inputs, outputs, args)
        bound = list(zip(inputs + outputs, [*call.inputs, *call.outputs], strict=False))
        arrays = [x for parameter, x in bound if isinstance(x, Array) and not parameter.raw]
        layout = self._layout(arrays, call.outputs, size)
        source, step = _typed(definition, tuple(call.types.items()), bool(call.outputs))
        values: dict[str, Any] = {parameter.name: value for parameter, value in bound}
        values["i"] = Index(dense(layout.shape).strides)
        values[size_name("_ind")] = count = layout.size
        for parameter in inputs + outputs:
            if parameter.raw:
                raw = values.get(parameter.name)
                values[size_name(parameter.name)] = count if raw is None else raw.size
        with LOCK:
            check(name, source, call.pool.backend)
            results = step.run(values, layout, call.pool)
            if not source.may_wait:
                evaluate(results[0]._storage.node)
        if self._no_return:
            return None
        results = results if call.outputs else list(map(as_scalar, results))
        return tuple(results) if self._return_tuple or len(results) > 1 else results[0]

    def _layout(
        self, arrays: Sequence[Array], given: Sequence[Array], size: SupportsIndex | None
    ) -> Layout:
        name, outputs = self.name, self._definition.outputs
        if size is not None:
            if arrays:
                raise ValueError(f"{name}: size is only for calls in which every array is raw")
            return dense(check_shape((as_index(size, "size"),)))
        if not arrays:
            raise ValueError(f"{name}: no array says how many elements there are; pass size=")
        if not given and any(parameter.raw for parameter in outputs):
            raise ValueError(f"{name}: the size of a raw output is unknown; pass the outputs too")
        layout = result_layout(tuple([x._layout[:2] for x in arrays]))
        for parameter, output in zip(outputs, given, strict=False):
            if not parameter.raw and output.shape != layout.shape:
                raise ValueError(
                    f"{name}: the output {parameter.name} has shape {output.shape}, "
                    f"but the arguments broadcast to {layout.shape}"
                )
        return layout
