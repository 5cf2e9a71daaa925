"""What this chapter gives to the namespace."""

from clxp._statistics.averages import *
from clxp._statistics.counting import *
from clxp._statistics.cumulative import *
from clxp._statistics.histograms import *
from clxp._statistics.joint_histograms import *
from clxp._statistics.medians import *
from clxp._statistics.nan_reductions import *
from clxp._statistics.quantiles import *
from clxp._statistics.reductions import *
from clxp._statistics.scaled_reductions import *
