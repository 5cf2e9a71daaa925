"""What this chapter gives to the namespace."""

from clxp._manipulation.applying import *
from clxp._manipulation.axes import *
from clxp._manipulation.bits import *
from clxp._manipulation.differences import *
from clxp._manipulation.editing import *
from clxp._manipulation.joining import *
from clxp._manipulation.overlap import *
from clxp._manipulation.padding import *
from clxp._manipulation.reinterpreting import *
from clxp._manipulation.repeating import *
from clxp._manipulation.shapes import *
from clxp._manipulation.splitting import *
from clxp._manipulation.stacking import *
from clxp._manipulation.views import *
