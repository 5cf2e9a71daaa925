"""From the structure of an expression to the kernel that evaluates it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from clxp._codegen import expression as ex
from clxp._codegen import generic
from clxp._codegen.map import plan_map
from clxp._codegen.operations import Fold
from clxp._codegen.program import Launch
from clxp._codegen.reduce import UnsuitedError, plan_reduction
from clxp._codegen.scan import plan_scan
from clxp._codegen.user_ops import UserReduction
from clxp._layout import Layout, Shape
from clxp._planner.fusion import Fusion
from clxp._planner.lowering import Access, Lowering
from clxp._planner.nesting import nested_fusion
from clxp._planner.row_fusion import horizontal_group, row_fusion
from clxp._planner.subgraph import Edge, Structure, Subgraph
from clxp._runtime.backend import Backend


class Split(NamedTuple):
    """The slots to store before an expression can run, and those that may fuse horizontally."""

    slots: list[int]
    horizontal: list[int]


@dataclass(slots=True)
class Plan:
    """One launch, in terms of a snapshot's slots and values."""

    launch: Launch
    #: The slot of each buffer argument. The root comes last.
    buffers: list[int]
    accesses: list[Access]
    scalars: list[int]
    nbytes: int
    #: The nodes that the launch stores besides the root.
    side_outputs: list[int] = field(default_factory=list)
    #: The pending nodes below the root, operands first, and those of them that stay in use.
    interior: list[int] = field(default_factory=list)
    in_use: list[int] = field(default_factory=list)
    elements: int = 0
    #: Whether an element of the root is written only after all reads at its own index.
    reads_in_step: bool = True
    #: The slots that are reached through windows, and so anywhere.
    windows: set[int] = field(default_factory=set)
    #: What to do if the device cannot run the kernel. Smaller groups would add in another order.
    instead: Split | None = None

    @property
    def operations(self) -> int:
        return len(self.interior) + 1


def _launch(
    backend: Backend,
    expression: ex.Expression,
    folds: list[Fold],
    shape: Shape,
    accesses: list[Access],
    codes: list[int],
    generic: bool,
) -> Launch:
    strides = [(a.layout.strides + (0,) * len(shape))[: len(shape)] for a in accesses]
    if not folds:
        return plan_map(backend, expression, shape, strides, codes, generic)
    if folds[0].running:
        return plan_scan(backend, expression, folds[0], shape, strides, codes)
    return plan_reduction(backend, expression, folds, shape, strides, codes)


def _plan_of(backend: Backend, fusion: Fusion, generic: bool) -> Plan:
    lowered, subgraph = Lowering(fusion), fusion.subgraph
    interior, nodes, steps = subgraph.order[:0:-1], subgraph.pending, tuple(lowered.steps)
    axes = len(fusion.folded_shape()) if fusion.folds else 0
    folds = [fold._replace(axes=axes) for fold in fusion.folds]
    return Plan(
        _launch(backend, steps, folds, fusion.shape, lowered.accesses, [], generic),
        list(lowered.buffers),
        lowered.accesses,
        lowered.scalars,
        nodes[0].nbytes,
        side_outputs=sorted(fusion.side_outputs),
        interior=interior,
        in_use=[slot for slot in interior if nodes[slot].held or nodes[slot].wanted],
        elements=fusion.elements,
        reads_in_step=not folds or fusion.start().per_term,
        windows=lowered.windows,
    )


def _fused(backend: Backend, subgraph: Subgraph, cut: bool) -> Plan | Split:
    fusion = Fusion(backend, subgraph, cut)
    if fusion.first and (rows := row_fusion(backend, fusion, cut)):
        with suppress(UnsuitedError):
            return replace(_plan_of(backend, rows, generic=False), instead=Split(fusion.first, []))
    fusion = nested_fusion(backend, fusion, cut) or fusion
    if fusion.first:
        return Split(fusion.first, horizontal_group(subgraph, fusion.first))
    plan = _plan_of(backend, fusion, generic=False)
    if fusion.nests and fusion.folds:
        plan.instead = Split(list(fusion.nests), [])
    return plan


def _generic(backend: Backend, subgraph: Subgraph) -> Plan:
    node = subgraph.pending[0]
    operation = node.operation
    if isinstance(operation.op, UserReduction) or not getattr(operation, "has_family", True):
        # These have few combinations of dtypes, so only their layouts are left open.
        return _plan_of(backend, Fusion(backend, subgraph, cut=False), generic=True)
    folds = [operation] if isinstance(operation, Fold) else []
    unused = [Edge(None, None, 0)] * (0 if folds else generic.OPERANDS - len(node.edges))
    edges = node.edges + unused
    shape = (edges[0].layout or node.layout).shape
    nowhere = Layout(shape, (0,) * len(shape))
    operands = [
        generic.SCALAR
        if layout is None
        else generic.POSITION
        if slot is None
        else subgraph.stored[slot]
        for slot, layout, _ in edges
    ]
    expression, codes = generic.generic_expression(operation, operands)
    accesses = [Access(e.slot, e.layout or nowhere, e.value if e.layout else 0) for e in edges]
    accesses.append(Access(0, node.layout, 0))
    return Plan(
        _launch(backend, expression, folds, shape, accesses, codes, generic=True),
        # Operands that read no memory still need a buffer, so they name the root's.
        [access.slot or 0 for access in accesses],
        accesses,
        [0 if edge.layout else edge.value for edge in edges],
        node.nbytes,
        reads_in_step=not folds,
    )


def fused_plan(backend: Backend, structure: Structure, cut: bool) -> Plan | Split:
    """Return the one kernel for an expression, or the slots that must be stored before it."""
    return _fused(backend, Subgraph(structure), cut)


def generic_plan(backend: Backend, structure: Structure) -> Plan:
    """Return the generic kernel for one operation on stored operands."""
    return _generic(backend, Subgraph(structure))
