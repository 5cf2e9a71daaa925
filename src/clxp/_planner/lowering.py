"""Writing the visits of a fusion as the steps of a kernel."""

from __future__ import annotations

from typing import NamedTuple

from clxp import _dtypes
from clxp._codegen import expression as ex
from clxp._codegen.operations import Fold, Loop
from clxp._codegen.user_ops import UserLoop
from clxp._layout import Layout
from clxp._planner.fusion import Fusion, Visit
from clxp._planner.subgraph import Edge


class Access(NamedTuple):
    """One walk over a node's storage, or over positions. `value` adds to the layout's offset."""

    slot: int | None
    layout: Layout
    value: int


def _is_window(loop: Loop, place: int) -> bool:
    if isinstance(loop, UserLoop):
        return loop.roles[place].is_pointer
    return loop.op.windowed and place == 0


class Lowering:
    """The steps of one kernel, and the slots, layouts and values behind their arguments."""

    def __init__(self, fusion: Fusion) -> None:
        self.fusion, self.subgraph = fusion, fusion.subgraph
        self.steps: list[ex.Step] = []
        self.buffers: dict[int, int] = {}
        self.accesses: list[Access] = []
        self.scalars: list[int] = []
        self.windows: set[int] = set()
        #: The reductions and what follows from them. Other values of a result last for one phase.
        self._carried: dict[Edge, int] = {}
        self._unstored = {0, *fusion.side_outputs}
        of_terms: dict[Edge, int] = {}
        for number, phase in enumerate(fusion.phases()):
            self._per_term = number % 2 == 0
            self._numbers = of_terms if self._per_term else {}
            self._numbers |= self._carried
            if number and self._per_term:
                self._add(ex.Again(_dtypes.bool_))
            self._write_phase(phase)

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
            strides.append((number, fusion.term_stride(visit.slot, Edge(*access))))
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
        assert isinstance(loop, Loop)
        if (own := Edge(visit.slot, visit.layout, 0)) in self._numbers:
            return
        operands = tuple(
            self._window(edge, wanted) if _is_window(loop, place) else self._operand(edge, wanted)
            for place, (edge, wanted) in enumerate(zip(edges, loop.inputs, strict=True))
        )
        self._numbers[own] = number = self._add(ex.Apply(loop.output, loop, operands))
        if not self._per_term and any(edge in self._carried for edge in edges):
            self._carried[own] = number
        if loop.op.writes:
            if isinstance(loop, UserLoop):
                self._store_results(loop, edges, number)
            self._access(own)  # It stores nothing there, but its layout orders the loops.
        else:
            self._store(visit, number)

    def _store(self, visit: Visit, number: int) -> None:
        if visit.slot in self._unstored:
            self._unstored.remove(visit.slot)
            access = self._access(Edge(visit.slot, visit.layout, 0))
            self._add(ex.Store(self.steps[number].dtype, self._buffer(visit.slot), access, number))

    def _store_results(self, loop: UserLoop, edges: list[Edge], number: int) -> None:
        for place, (edge, role) in enumerate(zip(edges, loop.roles, strict=True)):
            if role.is_result:
                assert edge.slot is not None
                part = self._add(ex.Part(loop.inputs[place], number, place))
                dtype = self.subgraph.stored[edge.slot]
                self._add(ex.Store(dtype, self._buffer(edge.slot), self._access(edge), part))

    def _add(self, step: ex.Step) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def _buffer(self, slot: int) -> int:
        return self.buffers.setdefault(slot, len(self.buffers))

    def _access(self, edge: Edge) -> int:
        assert edge.layout is not None
        self.accesses.append(Access(edge.slot, edge.layout, edge.value))
        return len(self.accesses) - 1

    def _window(self, edge: Edge, dtype: _dtypes.DType) -> int:
        assert edge.slot is not None
        self.windows.add(edge.slot)
        return self._add(ex.Window(dtype, self._buffer(edge.slot), self._access(edge)))

    def _operand(self, edge: Edge, dtype: _dtypes.DType) -> int:
        if edge not in self._numbers:
            step: ex.Step
            if edge.layout is None:
                self.scalars.append(edge.value)
                step = ex.Constant(dtype)
            elif edge.slot is None:
                step = ex.Position(_dtypes.int64, self._access(edge))
            else:
                stored = self.subgraph.stored[edge.slot]
                step = ex.Load(stored, self._buffer(edge.slot), self._access(edge))
            self._numbers[edge] = self._add(step)
        return self._numbers[edge]
