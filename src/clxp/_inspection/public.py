"""What this chapter gives to the namespace."""

from clxp._inspection.explain import *
from clxp._inspection.pools import *
from clxp._inspection.printing import *
from clxp._inspection.profile import *
