"""What this chapter gives to the namespace."""

from clxp._numerics.calculus import *
from clxp._numerics.convolution import *
from clxp._numerics.fitting import *
from clxp._numerics.interpolation import *
from clxp._numerics.polynomials import *
from clxp._numerics.windows import *
