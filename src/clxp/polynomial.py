"""NumPy's own package, for programs that import it or its modules by their path."""

import sys

from numpy import polynomial

for _name in (
    "chebyshev",
    "hermite",
    "hermite_e",
    "laguerre",
    "legendre",
    "polynomial",
    "polyutils",
):
    sys.modules[f"{__name__}.{_name}"] = getattr(polynomial, _name)
sys.modules[__name__] = polynomial
