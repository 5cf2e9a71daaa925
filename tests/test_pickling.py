"""Arrays as pickles."""

import inspect
import pickle
import pickletools
import typing

import numpy as np
import pytest

import clxp as xp
from clxp._pickling import restore_array
from dev.catalogue import public_names
from tests.support import DTYPES, LAYOUTS, check, laid_out, sample


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)], ids=str)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_round_trip(rng, dtype, shape, protocol):
    a = sample(rng, shape, dtype)
    check(pickle.loads(pickle.dumps(xp.asarray(a), protocol)), a)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_elements_travel_out_of_band_in_one_transfer(rng, layout):
    a, x = laid_out(sample(rng, (20, 30, 4), "int32"), layout)
    buffers = []
    with xp.profile() as p:
        header = pickle.dumps(x, 5, buffer_callback=buffers.append)
        loaded = pickle.loads(header, buffers=[bytes(buffer) for buffer in buffers])
    assert len(header) < 200 and [buffer.raw().nbytes for buffer in buffers] == [a.nbytes]
    assert (p.bytes_to_host, p.bytes_to_device) == (a.nbytes, a.nbytes)
    assert loaded.strides == a.copy("K").strides
    check(loaded, a)


def test_a_loaded_array_is_writable_and_owns_its_memory():
    buffers = []
    x = xp.broadcast_to(xp.arange(2) + 1, (2, 2))
    header = pickle.dumps(x, 5, buffer_callback=buffers.append)
    received = bytearray(buffers[0])
    loaded = pickle.loads(header, buffers=[received])
    received[:] = bytes(len(received))
    loaded[0] = 7
    check(loaded, [[7, 7], [1, 2]], "int64")


def test_an_array_loads_on_the_receivers_default_device(device_with):
    sender = device_with(CLXP_IMPLICIT_TRANSFER="raise")
    data = pickle.dumps(xp.asarray([1, 2], device=sender, usm_type="shared"))
    assert pickle.loads(data).device == xp.default_device()
    with xp.use_device(device_with()):
        loaded = pickle.loads(data)
    assert (loaded.device, loaded.usm_type) == (device_with(), "shared")


def test_a_device_without_float64_refuses_instead_of_rounding(device_with):
    narrow = device_with(CLXP_DISABLE_FLOAT64="1")
    with xp.use_device(narrow), pytest.raises(ValueError, match="does not support float64"):
        restore_array(2, np.ones(1).tobytes(), "=f8", (1,), (0,), "device")


def test_formats():
    check(restore_array(1, np.int16([1, 2]), "device"), [1, 2], "int16")
    big_endian = bytes([0, 1, 0, 2, 0, 3, 0, 4])
    check(restore_array(2, big_endian, ">i2", (2, 2), (1, 0), "host"), [[1, 3], [2, 4]], "int16")
    with pytest.raises(ValueError, match="format 3; upgrade clxp"):
        restore_array(3)


def test_new_pickles_name_no_module_that_may_move():
    x, a = xp.asarray([3, 3, 5]), xp.eye(1, dtype=xp.float32)
    factorisations = (xp.linalg.qr, xp.linalg.svd, xp.linalg.eigh, xp.linalg.eig, xp.linalg.slogdet)
    values = [x, x[0], xp.random.default_rng(0), xp.finfo(a), xp.iinfo(x), xp.top_k(x, 1)]
    values += [xp.unique_all(x), xp.unique_counts(x), xp.unique_inverse(x)]
    values += [xp.ExecutionPlacementError("apart"), *(function(a) for function in factorisations)]
    values += [value for _, value in public_names(xp) if inspect.isfunction(value)]
    values += [xp.sin, xp.add, xp.add.reduce, xp.float32]
    data = pickle.dumps(values, 2)
    names = [name for op, name, _ in pickletools.genops(data) if op.name == "GLOBAL"]
    private = {name.split()[0] for name in names if name.startswith("clxp") and "._" in name}
    assert private == {"clxp._pickling"}
    assert list(map(type, pickle.loads(data))) == list(map(type, values))


@pytest.mark.parametrize(
    "fail",
    [
        lambda x: xp.add(x, None),
        lambda x: xp.from_dlpack(np.ones(8, "u1")[1:5].view("f4"), copy=False),
        lambda x: xp.ElementwiseKernel("T x", "T y", "y = nothing", "broken")(x),
    ],
    ids=["unsupported", "copy required", "build"],
)
def test_an_error_survives_with_its_notes(fail):
    with pytest.raises((TypeError, BufferError, RuntimeError)) as caught:
        fail(xp.ones(2))
    error = caught.value
    error.add_note("while testing")
    error.__cause__ = error.__context__ = None  # tblib would pickle those, which pyopencl cannot.
    data = pickle.dumps(error)
    loaded = pickle.loads(data)
    assert type(error) is getattr(xp, type(error).__name__) and type(error).__module__ == "clxp"
    assert (type(loaded), loaded.args, vars(loaded)) == (type(error), error.args, vars(error))


def test_public_paths_do_not_hide_sources():
    for value in (xp.sum, xp.einsum, xp.finfo, xp.linalg.qr, xp.Device, type(xp.finfo("f4"))):
        assert value.__name__ in inspect.getsource(value) and typing.get_type_hints(value)


def test_the_annotations_of_public_functions_can_be_evaluated():
    for name, value in public_names(xp):
        assert not inspect.isroutine(value) or typing.get_type_hints(value), name
