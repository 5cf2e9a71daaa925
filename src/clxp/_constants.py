"""Constants."""

import math
from typing import Final

__all__ = ["e", "euler_gamma", "inf", "nan", "newaxis", "pi"]

e: Final = math.e
euler_gamma: Final = 0.5772156649015329
inf: Final = math.inf
nan: Final = math.nan
newaxis: Final = None
pi: Final = math.pi
