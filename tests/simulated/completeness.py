"""This runs after all cases."""

from dev.offline.completeness import left_out
from tests.support import HAS_FLOAT64


def test_every_kernel_and_every_file_has_run(launched):
    """A new kernel needs a case in a file `cases*.py`."""
    assert not left_out(launched, "gpu", tensor_cores=HAS_FLOAT64)
