"""Describing what evaluating a node would do, without doing it."""

from __future__ import annotations

from collections.abc import Iterator

from clxp._codegen.operations import Call, Fold
from clxp._core.arguments import require_array
from clxp._core.array import Array
from clxp._core.graph import Node, Storage
from clxp._core.known import known_of
from clxp._core.snapshot import snapshot
from clxp._planner import tiers
from clxp._runtime.lock import locked

__all__ = ["explain"]

_GENERIC_NOTE = "small, so it runs on generic kernels, one per operation, until it is hot"


class _Listing:
    """Names nodes as it lists them."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[Node, str] = {}

    def _define(self, node: Node, text: str) -> str:
        name = self._names[node] = f"v{len(self._names)}"
        self.lines.append(f"  {name}: {node.dtype}{list(node.layout.shape)} = {text}")
        return name

    def _operands(self, node: Node) -> Iterator[str]:
        sources = iter(node.sources)
        for (has_node, walk), value in zip(node.signature.readings, node.values, strict=True):
            if has_node:
                source = next(sources)
                name = self._names.get(source) or self._define(source, "stored")
                yield f"view({name}, {list(walk[0])})" if walk else name
            elif not isinstance(node.operation, Call):
                yield "positions" if walk else repr(value)

    def add(self, node: Node) -> None:
        operation = node.operation
        assert operation is not None
        arguments = [*self._operands(node)]
        if isinstance(operation, Fold):
            arguments.append(f"last_axes={operation.axes}")
        self._define(node, f"{operation.name}({', '.join(arguments)})")


@locked
def _describe(storage: Storage) -> str:
    """Return the pending operations of a storage, kernel by kernel, and then each one's source."""
    root = storage.node
    if root.operation is None:
        return "Stored: nothing is pending."
    structure, nodes, values = snapshot([root])
    known, listing, sources = known_of(root.pool.backend, structure), _Listing(), list[str]()
    variant = known.variant(known.referred(nodes), nodes, values)
    _, planned = variant.planned(generic=False, cautious=False)
    programs = [plan.launch.program for step in planned.steps for plan in step.plans]
    fusion = root.pool.backend.settings.fusion
    is_fused = fusion == "always" or not tiers.not_yet_due(programs, known.elements)
    for step in planned.steps:
        if step.call:
            listing.lines.append("Routine:")
            listing.add(nodes[next(iter(step.outputs))])
        for plan in step.plans:
            title = f"Kernel {len(sources) + 1}"
            listing.lines.append(f"{title}:" if is_fused else f"{title} ({_GENERIC_NOTE}):")
            for slot in dict.fromkeys([*plan.computes, *step.outputs]):
                listing.add(nodes[slot])
            sources.append(f"/* {title} */\n{plan.launch.program.source}")
    return "\n".join([*listing.lines, "", *sources])


def explain(x: Array, /) -> str:
    """Return the pending expression of `x` and the OpenCL C that would run. Nothing is run."""
    return _describe(require_array("explain", x)._storage)
