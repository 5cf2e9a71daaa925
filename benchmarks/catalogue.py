"""Every workload, in the order of a run."""

from benchmarks.applications import APPLICATIONS, MEDIUM_APPLICATIONS
from benchmarks.extensions import EXTENSIONS
from benchmarks.more_applications import MORE_APPLICATIONS
from benchmarks.numpy_functions import NUMPY_FUNCTIONS
from benchmarks.pipelines import PIPELINES
from benchmarks.programs import PROGRAMS
from benchmarks.variants import SIZES, VARIANTS
from benchmarks.workloads import WORKLOADS, Workload


def all_workloads() -> dict[str, Workload]:
    applications = APPLICATIONS | MEDIUM_APPLICATIONS | MORE_APPLICATIONS
    beyond_the_standard = EXTENSIONS | NUMPY_FUNCTIONS | PIPELINES
    return WORKLOADS | PROGRAMS | applications | VARIANTS | SIZES | beyond_the_standard
