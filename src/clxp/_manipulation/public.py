"""What this chapter gives to the namespace."""

from clxp._manipulation.differences import *
from clxp._manipulation.joining import *
from clxp._manipulation.padding import *
from clxp._manipulation.reinterpreting import *
from clxp._manipulation.repeating import *
from clxp._manipulation.stacking import *
from clxp._manipulation.views import *
