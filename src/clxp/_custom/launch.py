"""Applying one of a user's functions to arrays: as a pending value, or as a write."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from clxp import _dtypes
from clxp._codegen.program import most_buffers
from clxp._codegen.user_ops import Role, UserLoop
from clxp._core import writes
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.eager_writes import write_windows
from clxp._core.evaluate import evaluate
from clxp._core.graph import Source, Storage
from clxp._core.results import (
    assign,
    constant,
    copy_of,
    positions,
    result,
    temporary,
    uninitialised,
)
from clxp._custom.lexer import mentioned
from clxp._custom.parameters import Parameter
from clxp._custom.source import Piece, size_name, without_size_calls
from clxp._dtypes import Scalar
from clxp._layout import Layout, Shape, broadcast, dense
from clxp._runtime.backend import Pool

#: What a variable is given. For an index, that is its stride along each axis.
Values: TypeAlias = Mapping[str, "Array | Scalar | Index"]


class Index(NamedTuple):
    """The number `dot(index, weights)` at each index."""

    weights: tuple[int, ...]


def counters(names: Iterable[str], preamble: str, code: str) -> list[Parameter]:
    """Return an int64 parameter for each of `names` that `code` may use."""
    used = mentioned(without_size_calls(preamble), without_size_calls(code))
    return [Parameter(name, "int64", _dtypes.int64) for name in names if name in used]


def raw_sizes(parameters: Iterable[Parameter]) -> list[str]:
    """Return the variables that hold the sizes of the raw ones among `parameters`."""
    return [size_name(parameter.name) for parameter in parameters if parameter.raw]


def variables(
    outputs: Sequence[Parameter], inputs: Sequence[Parameter], given: bool
) -> tuple[tuple[Parameter, Role], ...]:
    """Return parameters in the order of a loop's operands. `given` outputs have values already."""
    element = Role.UPDATE if given else Role.RESULT
    return (
        *[(p, Role.WRITES if p.raw else element) for p in outputs],
        *[(p, Role.READS) for p in inputs if p.raw],
        *[(p, Role.VALUE) for p in inputs if not p.raw],
    )


def _addressable(x: Array) -> Array:
    """Return `x`, or a copy that C can index: in C order, of a C type, and with an address."""
    dtype = _dtypes.computed_in(x.dtype)
    if not x.size:
        return uninitialised(dtype, dense((1,)), pool_of(x))
    if dtype == x.dtype and x._layout.is_contiguous(range(x.ndim)):
        return x
    return copy_of(x, dtype, dense(x.shape))


def _window(x: Array, shape: Shape) -> tuple[Storage, Layout]:
    return x._storage, Layout(shape, (0,) * len(shape), x._layout.offset)


class Step(NamedTuple):
    """A piece of a kernel, as an operation."""

    piece: Piece
    loop: UserLoop

    def run(self, values: Values, layout: Layout, pool: Pool) -> list[Array]:
        """Run over the indices of `layout`, with the lock held, and return the outputs.

        Those that `values` lacks are made, in that layout.
        """
        loop, shape = self.loop, layout.shape
        if len(loop.inputs) + 1 >= most_buffers(pool.backend):
            limit = most_buffers(pool.backend) - 2
            raise ValueError(
                f"{loop.name} has more than the {limit} parameters that the device takes"
            )
        outputs: list[Array] = []
        windows: list[tuple[Storage, Layout]] = []
        inputs: list[Source] = []
        for (parameter, role), (dtype, _) in zip(
            self.piece.variables, loop.function.arguments, strict=True
        ):
            value = values.get(parameter.name)
            if isinstance(value, Index):
                value = temporary(positions(value.weights, layout, pool))
            if role is Role.VALUE:
                assert value is not None
                inputs.append(
                    (value._storage, value._layout) if isinstance(value, Array) else value
                )
            elif not isinstance(value, Array):
                if role is Role.WRITES:
                    outputs.append(constant(0, dtype, layout, pool))
                elif loop.op.writes or not layout.size:
                    outputs.append(uninitialised(dtype, layout, pool))
            elif role is Role.READS:
                windows.append(_window(_addressable(value), shape))
            else:
                outputs.append(value)
        if not layout.size:
            return outputs
        if loop.op.writes:
            self._write(outputs, windows, inputs, layout)
            return outputs
        for storage, _ in windows:
            evaluate(storage.node)
        if not outputs:
            return [result(loop, [*windows, *inputs], layout, pool)]
        target = outputs[0]._storage, outputs[0]._layout
        writes.write(*target, loop, [target, *windows, *inputs])
        return outputs

    def _write(
        self,
        outputs: Sequence[Array],
        windows: Sequence[tuple[Storage, Layout]],
        inputs: Sequence[Source],
        layout: Layout,
    ) -> None:
        # A write walks its axes in C order, so they are put in the order of memory.
        order = layout.order()
        shape = layout.permuted(order).shape

        def turned(storage: Storage, view: Layout) -> tuple[Storage, Layout]:
            return storage, broadcast(view, layout.shape).permuted(order)

        raw = [role is Role.WRITES for role in self.loop.roles[: len(outputs)]]
        used = [_addressable(x) if is_raw else x for x, is_raw in zip(outputs, raw, strict=True)]
        targets = [
            _window(x, shape) if is_raw else turned(x._storage, x._layout)
            for x, is_raw in zip(used, raw, strict=True)
        ]
        write_windows(
            targets,
            self.loop,
            [turned(*source) if isinstance(source, tuple) else source for source in inputs],
            [turned(*window) for window in windows],
            in_step=[number for number, is_raw in enumerate(raw) if not is_raw],
        )
        for output, stand_in in zip(outputs, used, strict=True):
            if stand_in is not output and output.size:
                assign(output, stand_in)
