"""What this chapter gives to the namespace."""

from clxp._indexing.put import *
from clxp._indexing.take import *
