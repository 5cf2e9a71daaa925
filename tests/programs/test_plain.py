"""Programs that a model wrote for NumPy, with no knowledge of clxp. Only the import changes."""

import ast
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import clxp as xp
from tests.support import HAS_FLOAT64

pytestmark = pytest.mark.skipif(not HAS_FLOAT64, reason="the programs compute in float64")

PROGRAMS = {path.stem: path for path in sorted(Path(__file__).with_name("plain").glob("*.py"))}
#: These give a matrix to LAPACK, or call `numpy.polynomial`.
USE_THE_HOST = {
    "energy_balance_climate",
    "population_genetics",
    "seir_epidemic",
    "spin_chain_quench",
    "tfidf_search",
    "vowel_acoustics",
}


class SameDraws:
    """Gives NumPy the numbers of clxp's generators, since a seed means others to its own."""

    def __init__(self, source):
        self.source = source

    def __getattr__(self, name):
        def draw(*args, **options):
            drawn = getattr(self.source, name)(*args, **options)
            return xp.asnumpy(drawn) if isinstance(drawn, xp.Array) else SameDraws(drawn)

        return draw


def run(name, namespace):
    """Return the profile of all but the last statement, and what that prints."""
    source = PROGRAMS[name].read_text("utf-8")
    assert source.count("numpy") == 1
    *work, last = ast.parse(source.replace("import numpy as np", "")).body
    printed = []
    names = {"np": namespace, "print": printed.append}
    with xp.profile() as profile:
        exec(compile(ast.Module(work, []), PROGRAMS[name], "exec"), names)
    exec(compile(ast.Module([last], []), PROGRAMS[name], "exec"), names)
    (results,) = printed
    return profile, results


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_gives_numpys_results_and_downloads_no_array(name, device_with):
    # In this style no host library stands in for a kernel.
    with xp.use_device(device_with(CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto")):
        profile, got = run(name, xp)
        numpys = {name: getattr(np, name) for name in ("polynomial", "fft", *vars(np))}
        _, want = run(name, SimpleNamespace(**numpys | {"random": SameDraws(xp.random)}))
    assert got.keys() == want.keys()
    for key, value in want.items():
        np.testing.assert_allclose(np.array(got[key]), value, 1e-7, 1e-9, strict=True, err_msg=key)
    if name not in USE_THE_HOST:
        # A branch, the length of a selection and the check of an index read a few bytes each.
        assert profile.host_calls == 0 and profile.bytes_to_host < 1000
