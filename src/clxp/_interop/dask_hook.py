"""Telling dask of clxp's arrays, without importing dask."""

import sys
from importlib import import_module


def meet_dask() -> None:
    """Register clxp's arrays as chunks if `dask.array` is in use."""
    if "dask.array" in sys.modules:
        import_module("clxp._interop.dask_chunks")
