"""The functions for files and for the host that this room gives to the namespace."""

from clxp._interop.files import *
from clxp._interop.host_functions import *
