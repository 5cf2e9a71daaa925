"""Fill torch.compile's cache on disk for one workload. Several such processes can run at once.

The arguments are the workload's name, PyTorch's device, and the inputs' shapes and dtypes as JSON.
"""

import json
import sys
from importlib import import_module
from typing import Any

from benchmarks.catalogue import all_workloads
from benchmarks.libraries import import_torch


def main(name: str, device: str, inputs: str) -> None:
    torch, xp = import_torch()

    def compile_only(graph: Any, examples: list[Any]) -> Any:
        # A kernel's first launch tunes it and saves the choice, which a busy GPU would spoil.
        import_module("torch._inductor").compile(graph, examples)
        return graph.forward

    operands = [
        torch.zeros(shape, dtype=getattr(torch, dtype), device=device)
        for shape, dtype in json.loads(inputs)
    ]
    torch.compile(all_workloads()[name].run, backend=compile_only, dynamic=False)(xp, *operands)


if __name__ == "__main__":
    main(*sys.argv[1:])
