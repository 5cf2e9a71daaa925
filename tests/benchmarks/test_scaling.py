from dataclasses import replace

import pytest

import clxp
from benchmarks.scaling import GROUPS, Cost, Growth, main
from benchmarks.workloads import CPU_SIZE, GPU_SIZE, SMALLEST_SIZE, WORKLOADS

MIB = 2**20


@pytest.mark.parametrize(
    ("name", "seconds", "peak_bytes", "faults"),
    [
        ("add", 11, 100 * MIB, []),
        ("add", 20, 100 * MIB, ["time"]),
        ("add", 10, 200 * MIB, ["memory"]),
        ("matmul_f32", 35, 100 * MIB, []),
        ("matmul_f32", 100, 100 * MIB, ["time"]),
    ],
)
def test_growth_is_judged_by_the_algorithm(name, seconds, peak_bytes, faults):
    growth = Growth(name, Cost(10**6, 1, 10 * MIB), Cost(10**7, seconds, peak_bytes))
    assert growth.too_fast() == faults


@pytest.mark.parametrize("name", [w.name for w in WORKLOADS.values() if w.group in GROUPS])
def test_inputs_are_made_on_the_device_and_grow_with_the_size(device_with, name):
    device, on_host = device_with(CLXP_DISABLE_FLOAT64="0"), WORKLOADS[name].inputs(SMALLEST_SIZE)
    if on_host[0].dtype == "float64" and not device.has_float64:
        with pytest.raises(ValueError, match="does not support float64"):
            WORKLOADS[name].generate(clxp.random.default_rng(0), SMALLEST_SIZE)
        return
    with clxp.use_device(device), clxp.profile() as p:
        small, large = (
            WORKLOADS[name].generate(clxp.random.default_rng(0), n * SMALLEST_SIZE) for n in (1, 10)
        )
    assert p.bytes_to_device < 1000
    assert [(x.shape, x.dtype) for x in small] == [(x.shape, x.dtype) for x in on_host]
    assert large[0].size >= (3 if name == "gravity" else 9) * small[0].size


@pytest.mark.parametrize(("size", "side"), [(CPU_SIZE, 1024), (GPU_SIZE, 4096)])
def test_the_side_of_a_product_at_the_default_sizes(size, side):
    a, _ = WORKLOADS["matmul_f32"].generate(clxp.random.default_rng(0), size)
    assert a.shape == (side, side)


def test_memory_that_grows_too_fast_fails_the_command(monkeypatch, capsys):
    def wasteful(xp, x, y):
        return xp.empty((x.size, x.size // 2**8), dtype=xp.uint8)

    monkeypatch.setitem(WORKLOADS, "add", replace(WORKLOADS["add"], run=wasteful))
    assert main(["add", "--size", str(SMALLEST_SIZE), "--seconds", "0"]) == 1
    assert capsys.readouterr().out.endswith("memory\n")
