"""What this chapter gives to the namespace."""

from clxp._elementwise.arithmetic import *
from clxp._elementwise.binary_parts import *
from clxp._elementwise.classes import *
from clxp._elementwise.closeness import *
from clxp._elementwise.comparison import *
from clxp._elementwise.complex_parts import *
from clxp._elementwise.floating import *
from clxp._elementwise.integers import *
from clxp._elementwise.logic import *
from clxp._elementwise.polar import *
from clxp._elementwise.powers import *
from clxp._elementwise.rounding import *
from clxp._elementwise.selection import *
from clxp._elementwise.transcendental import *
from clxp._elementwise.ufuncs import *
