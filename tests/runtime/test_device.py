import asyncio
import copy
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from types import SimpleNamespace

import pyopencl as cl
import pytest

import clxp
from clxp._runtime import discovery
from tests.conftest import new_device
from tests.process import output_of, run_python


def test_import_opens_no_device():
    script = """
        import pyopencl
        pyopencl.get_platforms = pyopencl.Context = None
        import clxp
        print(clxp.result_type(clxp.int8, clxp.uint8))
    """
    assert output_of(script) == "int16"


def test_every_spelling_gives_the_same_device():
    for device in clxp.devices():
        number = [d for d in clxp.devices() if d.kind == device.kind].index(device)
        filters = [f"{device.kind}:{number}", f"OpenCL:{device.kind}:{number}"]
        for spec in (device, device.queue, device.queue.device, *filters):
            assert clxp.Device(spec) is device
        assert clxp.Device(device.name[1:].upper()).name.endswith(device.name[1:])
        assert copy.deepcopy(device) is device


def test_gpus_come_first():
    kinds = [device.kind for device in clxp.devices()]
    assert kinds == sorted(kinds, key=["gpu", "cpu", "accelerator"].index)


def described(name, platform, kind=cl.device_type.CPU, units=2, megahertz=0, extensions=""):
    hardware = SimpleNamespace(
        name=name,
        platform=SimpleNamespace(name=platform, version=f"OpenCL 3.0 {platform}"),
        driver_version="22.3",
        type=kind,
        host_unified_memory=True,
        max_compute_units=units,
        max_clock_frequency=megahertz,
        extensions=extensions,
    )
    return discovery.Candidate(hardware)


@pytest.mark.parametrize("extensions", ["", "cl_khr_fp64"])
def test_cpus_with_float64_come_first_and_a_software_renderer_after_them(extensions):
    # The figures of Intel's runtime, PoCL and rusticl are those that they report on one machine.
    best_first = [
        described("Iris Xe", "rusticl", cl.device_type.GPU),
        described("AMD EPYC", "Intel(R) OpenCL", extensions="cl_khr_fp64"),
        described("pthread-haswell", "PoCL", megahertz=2445, extensions="cl_khr_fp64"),
        described(
            "llvmpipe (LLVM 15.0.6, 256 bits)",
            "rusticl",
            units=8,
            megahertz=300,
            extensions=extensions,
        ),
    ]
    for listed in permutations(best_first):
        assert sorted(listed, key=discovery.Candidate.rank) == best_first
    assert best_first[2].rank() < described("fast", "a vendor", megahertz=9000).rank()


def test_a_driver_listed_twice_gives_its_devices_once(monkeypatch):
    once, platforms = discovery.listed_devices(), cl.get_platforms()
    monkeypatch.setattr(cl, "get_platforms", lambda: platforms * 2)
    assert discovery.listed_devices() == once


def test_a_driver_that_cannot_build_is_passed_over():
    script = """
        import clxp
        from clxp._runtime import discovery
        listed = discovery.listed_devices()[0]
        broken, working = discovery.Candidate(listed), discovery.Candidate(listed)
        source, discovery._PROBE = discovery._PROBE, "not OpenCL C"
        broken.open()
        discovery._PROBE = source
        discovery.candidates = lambda: (broken, working)
        print(len(clxp.devices()), clxp.default_device().queue == working.open(), broken.problem)
    """
    assert output_of(script, CLXP_DEVICE="").startswith("1 True ")


@pytest.mark.parametrize(
    "system, advice", [("linux", "pocl-opencl-icd"), ("darwin", "macOS"), ("win32", "graphics")]
)
def test_without_a_driver_the_error_says_what_to_install(system, advice):
    script = f"""
        import sys, clxp, pyopencl
        pyopencl.get_platforms = list
        sys.platform = {system!r}
        clxp.ones(3)
    """
    error = run_python(script).stderr.splitlines()[-1]
    assert error.startswith("RuntimeError: clxp found no working OpenCL driver") and advice in error


@pytest.mark.parametrize("spec", ["no such device", "gpu:63", ""])
def test_a_filter_without_a_match_lists_the_devices(spec):
    with pytest.raises(ValueError, match="no device matches") as error:
        clxp.Device(spec)
    assert clxp.default_device().name in str(error.value)


def test_the_environment_chooses_the_default_device():
    script = "import clxp\nprint(clxp.ones(1).device)"
    last = len(clxp.devices()) - 1
    assert output_of(script, CLXP_DEVICE=f"opencl:{last}") == repr(clxp.devices()[last])
    assert "CLXP_DEVICE is set to 'abacus'" in run_python(script, CLXP_DEVICE="abacus").stderr


@pytest.mark.parametrize(
    "name, valid",
    [
        ("CLXP_FUSION", "auto, always, never"),
        ("CLXP_KERNEL_STYLE", "auto, cpu, gpu"),
        ("CLXP_DISABLE_FLOAT64", "0, 1"),
        ("CLXP_IMPLICIT_TRANSFER", "allow, warn, raise"),
    ],
)
def test_a_misspelt_setting_lists_the_valid_values(name, valid):
    with pytest.raises(ValueError, match=f"{name}='alwys' is not one of: {valid}"):
        new_device(**{name: "alwys"})


def test_an_out_of_order_queue_is_refused():
    queue = clxp.default_device().queue
    flag = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    with pytest.raises(ValueError, match="in-order"):
        clxp.Device(cl.CommandQueue(queue.context, queue.device, flag))


def test_use_device_nests_and_stays_in_its_thread_or_task(device_with):
    usual, other = clxp.default_device(), device_with()

    async def choose(device):
        with clxp.use_device(device):
            await asyncio.sleep(0)
            return clxp.ones(1).device

    async def both():
        return await asyncio.gather(choose(other), choose(usual))

    with clxp.use_device(other) as chosen, ThreadPoolExecutor(1) as threads:
        assert chosen is other is clxp.ones(1).device
        assert threads.submit(clxp.default_device).result() is usual
        with clxp.use_device(usual):
            assert clxp.default_device() is usual
        assert clxp.default_device() is other
    assert clxp.default_device() is usual
    assert asyncio.run(both()) == [other, usual]
