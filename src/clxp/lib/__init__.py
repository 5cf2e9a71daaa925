"""What NumPy keeps in `numpy.lib`."""

from clxp.lib import stride_tricks

__all__ = ["stride_tricks"]
