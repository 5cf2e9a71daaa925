"""What this chapter gives to the namespace."""

from clxp._data_types.functions import *
from clxp._data_types.scalar_types import *
