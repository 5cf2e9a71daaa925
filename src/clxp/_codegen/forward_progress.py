"""Which devices can run kernels whose groups wait for the results of earlier groups."""

from __future__ import annotations

from clxp._runtime.backend import Backend


def can_chain(backend: Backend) -> bool:
    """Tell whether a group that has started is known to go on while others wait for it.

    OpenCL does not promise that, so every chained kernel has a variant that takes more launches.
    """
    return backend.style == "gpu" and backend.quirks.makes_progress
