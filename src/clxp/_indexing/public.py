"""What this chapter gives to the namespace."""

from clxp._indexing.choosing import *
from clxp._indexing.diagonals import *
from clxp._indexing.grids import *
from clxp._indexing.iterators import *
from clxp._indexing.notation import *
from clxp._indexing.put import *
from clxp._indexing.raveling import *
from clxp._indexing.take import *
from clxp._indexing.triangles import *
