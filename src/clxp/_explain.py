"""Looking at deferred work."""

from __future__ import annotations

from clxp._arguments import require_array
from clxp._array import Array
from clxp._fusion.explain import describe


def explain(x: Array, /) -> str:
    """Return the pending expression of `x` and the OpenCL C that would run. Nothing is run."""
    return describe(require_array("explain", x)._storage)
