"""What this chapter gives to the namespace."""

from clxp._indexing.grids import *
from clxp._indexing.put import *
from clxp._indexing.take import *
from clxp._indexing.triangles import *
