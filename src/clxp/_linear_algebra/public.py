"""What this chapter gives to the namespace."""

from clxp._linear_algebra.dots import *
from clxp._linear_algebra.einsum import *
from clxp._linear_algebra.products import *
from clxp._linear_algebra.vectors import *
