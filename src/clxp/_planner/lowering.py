"""Writing the visits of a fusion as the steps of a kernel."""

from __future__ import annotations

from functools import reduce
from typing import Final, NamedTuple

from clxp import _dtypes
from clxp._codegen import expression as ex
from clxp._codegen.operations import (
    COPY,
    WHERE,
    Cost,
    ElementwiseOp,
    Fold,
    Loop,
    Result,
    Update,
    WindowOp,
)
from clxp._codegen.user_ops import UserLoop
from clxp._dtypes import int64
from clxp._layout import Layout, Shape, dense
from clxp._planner.subgraph import Edge, is_window
from clxp._planner.walk import Visit, Walk

_EITHER: Final = ElementwiseOp("either", 2, {"i": "a | b"}, family=None).loops[int64]
_NOT_NEGATIVE: Final = ElementwiseOp(
    "not_negative", 1, {"i": "TRUTH(a >= N(0))"}, result=Result.BOOL, family=None
).loops[int64]
_MASKED: Final = WindowOp("masked", (_dtypes.bool_,), cost=Cost.CHEAP)


class _Mask(NamedTuple):
    """A piece of an inlay: its first index in the `whole` space, and the step that finds it."""

    corner: list[int]
    whole: Shape
    inside: int


class Lowering:
    """The steps of one kernel, and the slots, layouts and values behind their arguments."""

    def __init__(self, fusion: Walk) -> None:
        self.fusion, self.subgraph = fusion, fusion.subgraph
        self.types = self.subgraph.graph.types
        self.steps: list[ex.Step] = []
        self.buffers: dict[int, int] = {}
        self.accesses: list[Edge] = []
        self.scalars: list[int] = []
        self.windows: set[int] = set()
        #: The reductions and what follows from them. Other values of a result last for one phase.
        self._carried: dict[Edge, int] = {}
        self._side_outputs = set(fusion.side_outputs)
        self._mask: _Mask | None = None
        self._starts = set(fusion.starts())
        #: Where each value that is yet to be stored goes.
        self._places: dict[Edge, list[Edge]] = {}
        for place, source in fusion.targets:
            self._places.setdefault(source, []).append(place)
        of_terms: dict[Edge, int] = {}
        for number, phase in enumerate(fusion.phases()):
            self._per_term = number % 2 == 0
            self._numbers = of_terms if self._per_term else {}
            self._numbers |= self._carried
            if number and self._per_term:
                self._add(ex.Again(_dtypes.bool_))
            self._write_phase(phase)
        for source, places in self._places.items():
            for place in places:
                assert place.slot is not None
                self._write(place, self._operand(source, self.types[place.slot].dtype))

    def _write_phase(self, visits: list[Visit]) -> None:
        folds = [visit for visit in visits if self.fusion.reduces(visit)]
        for visit in visits[: len(visits) - len(folds)]:
            (self._nest if visit.slot in self.fusion.nests else self._apply)(visit)
        # All terms come before the first `Reduce`, and all stores of results after the last.
        reductions = [self._reduction(visit) for visit in folds]
        numbers = [self._add(step) for step in reductions]
        for visit, number in zip(folds, numbers, strict=True):
            self._carried[Edge(visit.slot, visit.layout, 0)] = number
            self._store(visit, number)

    def _reduction(self, visit: Visit) -> ex.Reduce:
        fold = self.subgraph.pending[visit.slot].operation
        assert isinstance(fold, Fold)
        term = self._operand(self.fusion.visits[visit][0], fold.dtype)
        return ex.Reduce(fold.output, fold.op, fold.dtype, term)

    def _nest(self, visit: Visit) -> None:
        fusion, outer = self.fusion, self._numbers
        first, first_access, self._numbers = len(self.steps), len(self.accesses), {}
        for inner in fusion.visits_within(visit.slot):
            self._apply(inner)
        fold, strides, rank = self._reduction(visit), [], fusion.rank(visit.slot)
        # To the kernel's loops, such an access is a window that opens at the first term.
        for number, access in enumerate(self.accesses[first_access:], first_access):
            strides.append((number, fusion.term_stride(visit.slot, access)))
            assert access.layout is not None
            shape, steps, offset = access.layout
            self.accesses[number] = access._replace(
                layout=Layout(shape[:rank], steps[:rank], offset)
            )
            if access.slot is not None:
                self.windows.add(access.slot)
        terms, lanes, _ = fusion.nests[visit.slot]
        step = ex.Nested(
            fold.dtype, fold.op, fold.accumulator, fold.operand, first, terms, lanes, tuple(strides)
        )
        self._numbers = outer
        outer[Edge(visit.slot, visit.layout, 0)] = number = self._add(step)
        self._store(visit, number)

    def _apply(self, visit: Visit) -> None:
        loop, edges = self.subgraph.pending[visit.slot].operation, self.fusion.visits[visit]
        if (own := Edge(visit.slot, visit.layout, 0)) in self._numbers:
            return
        if visit in self.fusion.inlays:
            self._numbers[own] = self._inlay(visit)
            self._store(visit, self._numbers[own])
            return
        loop = COPY.loops[loop.output] if isinstance(loop, Update) else loop
        assert isinstance(loop, Loop)
        operands = tuple(
            self._window(edge, wanted) if is_window(loop, place) else self._operand(edge, wanted)
            for place, (edge, wanted) in enumerate(zip(edges, loop.inputs, strict=True))
        )
        # Without their copies, more pieces of a kernel have the same code.
        is_same = loop.op is COPY and self.steps[operands[0]].dtype == loop.output
        if is_same and not (self.fusion.folds or self.fusion.nests):
            number = operands[0]
        else:
            number = self._add(ex.Apply(loop.output, loop, operands))
        self._numbers[own] = number
        if not (self._per_term or self._mask) and any(edge in self._carried for edge in edges):
            self._carried[own] = number
        if loop.op.writes:
            if isinstance(loop, UserLoop):
                self._store_results(loop, edges, number)
            del self._places[own]
            self._access(own._replace(slot=None))  # Its layout orders the loops.
        else:
            self._store(visit, number)

    def _inlay(self, visit: Visit) -> int:
        """Compute each piece of an update everywhere, and choose the one that has the element."""
        outer, whole, chosen = (self.fusion, self._numbers, self._starts), visit.layout.shape, None
        dtype = self.types[visit.slot].dtype
        for piece in self.fusion.inlays[visit]:
            ((place, source),) = piece.targets
            assert place.layout is not None
            steps = dense(whole).strides
            corner = [place.layout.offset // s % n for n, s in zip(whole, steps, strict=True)]
            inside = self._inside(corner, piece.shape, whole)
            self._mask = _Mask(corner, whole, inside)
            self.fusion, self._numbers, self._starts = piece, {}, set()
            for inner in piece.visits_within(None):
                self._apply(inner)
            value = self._operand(source, dtype)
            self.fusion, self._numbers, self._starts = outer
            self._mask = None
            if chosen is not None:
                value = self._add(ex.Apply(dtype, WHERE.loops[dtype], (inside, value, chosen)))
            chosen = value
        assert chosen is not None
        return chosen

    def _inside(self, corner: list[int], shape: Shape, whole: Shape) -> int:
        """Return the step that tells whether an index is in a box, which is not all of `whole`."""
        distances = []
        for axis, (first, length) in enumerate(zip(corner, shape, strict=True)):
            # Neither the distance from the box's start nor that to its end is negative inside.
            ends = [(1, -first)] * (first > 0) + [(-1, first + length - 1)] * (
                first + length < whole[axis]
            )
            for stride, offset in ends:
                strides = tuple([stride * (other == axis) for other in range(len(whole))])
                distances.append(
                    self._operand(Edge(None, Layout(whole, strides, offset), 0), int64)
                )
        either = reduce(lambda a, b: self._add(ex.Apply(int64, _EITHER, (a, b))), distances)
        return self._add(ex.Apply(_dtypes.bool_, _NOT_NEGATIVE, (either,)))

    def _store(self, visit: Visit, number: int) -> None:
        own = Edge(visit.slot, visit.layout, 0)
        if visit.slot in self._side_outputs and not self._mask:
            self._side_outputs.remove(visit.slot)
            self._write(own, number)
        if visit in self._starts:
            for place in self._places.pop(own, ()):
                self._write(place, number)

    def _write(self, place: Edge, number: int) -> None:
        assert place.slot is not None
        dtype = self.types[place.slot].dtype
        self._add(ex.Store(dtype, self._buffer(place.slot), self._access(place), number))

    def _store_results(self, loop: UserLoop, edges: list[Edge], number: int) -> None:
        for place, (edge, role) in enumerate(zip(edges, loop.roles, strict=True)):
            if role.is_result:
                assert edge.slot is not None
                part = self._add(ex.Part(loop.inputs[place], number, place))
                dtype = self.types[edge.slot].dtype
                self._add(ex.Store(dtype, self._buffer(edge.slot), self._access(edge), part))

    def _add(self, step: ex.Step) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def _buffer(self, slot: int) -> int:
        return self.buffers.setdefault(slot, len(self.buffers))

    def _access(self, edge: Edge) -> int:
        assert edge.layout is not None
        if self._mask:
            (corner, whole, _), (_, strides, offset) = self._mask, edge.layout
            offset -= sum([first * stride for first, stride in zip(corner, strides, strict=True)])
            edge = edge._replace(layout=Layout(whole, strides, offset))
        self.accesses.append(edge)
        return len(self.accesses) - 1

    def _window(self, edge: Edge, dtype: _dtypes.DType) -> int:
        assert edge.slot is not None
        self.windows.add(edge.slot)
        key = edge._replace(value=~edge.value)  # The edge itself stands for its value.
        if key not in self._numbers:
            step = ex.Window(dtype, self._buffer(edge.slot), self._access(edge))
            self._numbers[key] = self._add(step)
        return self._numbers[key]

    def _operand(self, edge: Edge, dtype: _dtypes.DType) -> int:
        if edge not in self._numbers:
            step: ex.Step
            if edge.layout is None:
                self.scalars.append(edge.value)
                step = ex.Constant(dtype)
            elif edge.slot is None:
                step = ex.Position(_dtypes.int64, self._access(edge))
            elif self._mask:
                stored = self.types[edge.slot].dtype
                operands = self._window(edge, stored), self._mask.inside
                step = ex.Apply(stored, _MASKED.loops[stored], operands)
            else:
                stored = self.types[edge.slot].dtype
                step = ex.Load(stored, self._buffer(edge.slot), self._access(edge))
            self._numbers[edge] = self._add(step)
        return self._numbers[edge]
