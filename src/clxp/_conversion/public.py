"""What this chapter gives to the namespace."""

from clxp._conversion.arrays import *
from clxp._conversion.asarray import *
from clxp._conversion.pinned import *
from clxp._conversion.to_numpy import *
