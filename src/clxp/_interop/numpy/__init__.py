"""NumPy's protocols."""

from clxp._interop.numpy import functions, ufuncs

__all__ = ["functions", "ufuncs"]
