"""From the nodes that join a kernel to its launch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from clxp._codegen import expression as ex, generic
from clxp._codegen.map import plan_map
from clxp._codegen.operations import COPY, Fold, Loop
from clxp._codegen.pieces import Piece, Wiring, plan_pieces
from clxp._codegen.program import Launch
from clxp._codegen.reduce import plan_reduction
from clxp._codegen.scan import plan_scan
from clxp._codegen.user_ops import UserReduction
from clxp._dtypes import DType
from clxp._layout import Layout, Shape
from clxp._planner import pieces, policy
from clxp._planner.lowering import Lowering
from clxp._planner.subgraph import Edge, Graph, Pending
from clxp._planner.walk import Walk
from clxp._runtime.backend import Backend


@dataclass(slots=True)
class Plan:
    """One launch, in terms of a snapshot's slots and values."""

    launch: Launch
    #: The slot of each buffer argument.
    buffers: list[int]
    #: Each other argument is one of the values plus a constant.
    arguments: list[tuple[int, int]]
    #: The pending nodes that it computes, operands first.
    computes: list[int]
    #: The bytes that it must move, if it reaches each element once.
    traffic: int
    #: Whether it must have the work-groups that it was planned for, or add in another order.
    is_rigid: bool = False


@dataclass(slots=True)
class Step:
    """Launches after which some nodes are stored. Only the last may read what it overwrites."""

    #: Each such node, and the node whose buffer it takes, if it gets no new one.
    outputs: dict[int, int | None]
    plans: list[Plan]
    #: The node whose own function does the work, in place of any plans.
    call: Pending | None = None
    #: The outputs that leave their value in the buffer that they took, and stay pending.
    effects: set[int] = field(default_factory=set)
    #: The nodes that were computed and stay pending, and those whose memory is free afterwards.
    computed: list[int] = field(default_factory=list)
    freed: list[int] = field(default_factory=list)


class _Lowered(NamedTuple):
    expression: ex.Expression
    accesses: list[Edge]
    #: The slots that are reached through windows, and so anywhere.
    windows: set[int]


def _layouts(accesses: Sequence[Edge]) -> list[Layout]:
    return [access.layout for access in accesses if access.layout is not None]


def _traffic(graph: Graph, parts: Sequence[_Lowered]) -> int:
    reached: Counter[int] = Counter()
    for _, accesses, windows in parts:
        for (slot, _, _), (shape, strides, _) in zip(accesses, _layouts(accesses), strict=True):
            if slot is not None:
                elements = prod([n for n, stride in zip(shape, strides, strict=True) if stride])
                reached[slot] += prod(shape) if slot in windows else elements
    types = graph.types
    return sum(min(n * types[s].dtype.itemsize, types[s].nbytes) for s, n in reached.items())


def _plan(
    backend: Backend,
    walk: Walk,
    lowered: _Lowered,
    buffers: list[int],
    scalars: list[int],
    codes: list[int],
    generic: bool,
) -> Plan:
    expression, accesses, _ = lowered
    shape: Shape = walk.shape
    layouts = _layouts(accesses)
    strides = [(layout.strides + (0,) * len(shape))[: len(shape)] for layout in layouts]
    folds = [fold._replace(axes=len(walk.folded_shape())) for fold in walk.folds]
    if not folds:
        launch = plan_map(backend, expression, shape, strides, codes, generic)
    elif folds[0].running:
        launch = plan_scan(backend, expression, folds[0], shape, strides, codes)
    else:
        launch = plan_reduction(backend, expression, folds, shape, strides, codes)
    arguments = [(edge.value, own.offset) for edge, own in zip(accesses, layouts, strict=True)]
    arguments += [(value, 0) for value in scalars]
    traffic, is_rigid = _traffic(walk.subgraph.graph, [lowered]), ex.has_joint_state(expression)
    return Plan(launch, buffers, arguments, walk.joined(), traffic, is_rigid)


def fused_plan(backend: Backend, walk: Walk, generic: bool = False) -> Plan:
    """Return the kernel of a walk. A `generic` one assumes nothing of the layouts."""
    own = Lowering(walk)
    lowered = _Lowered(tuple(own.steps), own.accesses, own.windows)
    return _plan(backend, walk, lowered, list(own.buffers), own.scalars, [], generic)


def generic_plan(backend: Backend, walk: Walk) -> Plan:
    """Return the generic kernel for a walk with one target, and one operation or none."""
    graph, ((place, source),) = walk.subgraph.graph, walk.targets
    if walk.visits:
        ((visit, edges),) = walk.visits.items()
        operation = graph.pending[visit.slot].operation
    else:
        assert place.slot is not None
        operation, edges = COPY.loops[graph.types[place.slot].dtype], [source]
    assert isinstance(operation, Loop | Fold)
    if isinstance(operation.op, UserReduction) or not getattr(operation, "has_family", True):
        # These have few combinations of dtypes, so only their layouts are left open.
        return fused_plan(backend, walk, generic=True)
    unused = [Edge(None, None, 0)] * (0 if walk.folds else generic.OPERANDS - len(edges))
    edges, nowhere = edges + unused, Layout(walk.shape, (0,) * len(walk.shape))
    operands = [
        generic.SCALAR
        if layout is None
        else generic.POSITION
        if slot is None
        else graph.types[slot].dtype
        for slot, layout, _ in edges
    ]
    expression, codes = generic.generic_expression(operation, operands)
    accesses = [*[edge if edge.layout else Edge(None, nowhere, 0) for edge in edges], place]
    assert place.slot is not None
    # Operands that read no memory still need a buffer, so they name the result's.
    buffers = [place.slot if edge.slot is None else edge.slot for edge in accesses]
    scalars = [0 if edge.layout else edge.value for edge in edges]
    return _plan(
        backend, walk, _Lowered(expression, accesses, set()), buffers, scalars, codes, True
    )


def plan_in_pieces(backend: Backend, walks: Sequence[Walk]) -> Plan | None:
    """Return the kernel of several pieces, the largest first, unless it has too much code."""
    if len(walks) == 1:
        return fused_plan(backend, walks[0])
    buffers, shifts, scalars = dict[int, int](), dict[int, int](), dict[tuple[int, DType], int]()
    parts, lowered = [], []
    for walk in walks:
        own = Lowering(walk)
        dtypes = [step.dtype for step in own.steps if isinstance(step, ex.Constant)]
        moving = [(number, edge.value) for number, edge in enumerate(own.accesses) if edge.value]
        wiring = Wiring(
            tuple([buffers.setdefault(slot, len(buffers)) for slot in own.buffers]),
            tuple(
                [scalars.setdefault(s, len(scalars)) for s in zip(own.scalars, dtypes, strict=True)]
            ),
            tuple([(number, shifts.setdefault(value, len(shifts))) for number, value in moving]),
        )
        steps, is_large = tuple(own.steps), pieces.is_large(walk, walks[0])
        parts.append(Piece(steps, walk.shape, _layouts(own.accesses), wiring, is_large))
        lowered.append(_Lowered(steps, own.accesses, own.windows))
    codes = {(part.expression, part.wiring, part.is_large) for part in parts}
    if sum(len(steps) for steps, _, _ in codes) > policy.MOST_STEPS:
        return None
    graph = walks[0].subgraph.graph
    arguments = [(value, 0) for value in (*shifts, *[value for value, _ in scalars])]
    computes = sorted({s for walk in walks for s in walk.joined()}, key=graph.rank.__getitem__)
    launch = plan_pieces(backend, parts)
    return Plan(launch, list(buffers), arguments, computes, _traffic(graph, lowered))
