"""The benchmarks' whole applications give NumPy's results, in few launches."""

import pytest

import clxp as xp
from benchmarks.applications import APPLICATIONS
from benchmarks.cases import prepare
from benchmarks.more_applications import MORE_APPLICATIONS
from benchmarks.workloads import SMALLEST_SIZE

ALL = APPLICATIONS | MORE_APPLICATIONS

MOST_LAUNCHES = {
    "cavity_flow": 60,
    "lattice_boltzmann": 24,
    "maxwell": 62,
    "reaction_diffusion": 24,
    "train_network": 90,
    "attention": 6,
    "warp_and_edges": 14,
    "orbits": 30,
}


@pytest.mark.parametrize("name", ALL)
def test_an_application_equals_numpy(name):
    case = prepare(ALL[name], SMALLEST_SIZE)
    result = case.workload.run(xp, *map(xp.asarray, case.inputs))
    assert case.find_mismatch(xp.asnumpy(result)) is None


@pytest.mark.parametrize("name", APPLICATIONS)
def test_an_application_takes_few_launches_on_a_gpu(device_with, name):
    case = prepare(APPLICATIONS[name], SMALLEST_SIZE)
    with xp.use_device(device_with(CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="always")):
        inputs = [xp.asarray(x) for x in case.inputs]
        case.workload.run(xp, *inputs).finish()
        with xp.profile() as p:
            result = case.workload.run(xp, *inputs).finish()
    assert case.find_mismatch(xp.asnumpy(result)) is None
    assert p.kernels <= MOST_LAUNCHES[name]
