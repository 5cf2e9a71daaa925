"""Arrays in NumPy's `.npy` files."""

from clxp._interop.files.reading import load
from clxp._interop.files.writing import save

__all__ = ["load", "save"]
