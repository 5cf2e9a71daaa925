"""What this subject gives to the namespace."""

from clxp._custom.elementwise import ElementwiseKernel
from clxp._custom.reduction import ReductionKernel

__all__ = ["ElementwiseKernel", "ReductionKernel"]
