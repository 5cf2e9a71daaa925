"""What this chapter gives to the namespace."""

from clxp._sorting.sorts import *
from clxp._sorting.top_k import *
