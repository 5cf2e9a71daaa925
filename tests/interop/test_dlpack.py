import ctypes
import enum
import gc
import sys
import threading
import weakref

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

import clxp as xp
from clxp._core.exports import lent_to_device
from clxp._runtime.lock import LOCK
from tests.conftest import new_device
from tests.process import run_python
from tests.support import (
    DTYPES,
    HAS_FLOAT64,
    LAYOUTS,
    bytes_per_mapping,
    check,
    laid_out_with_bases,
    narrow,
    sample,
)

CPU, CUDA, OPENCL = (1, 0), (2, 0), 4
READ_ONLY, IS_COPIED = 1, 2
ON_CPU = xp.default_device().kind == "cpu"
#: A kind of memory that the host can address on the default device.
VISIBLE = "device" if ON_CPU else "shared"

each_version = pytest.mark.parametrize("version", [None, (1, 0)])


class Parsed:
    """The fields of a capsule, read at the offsets that dlpack.h gives them on 64-bit hosts."""

    def __init__(self, capsule):
        def api(name, *types):
            return ctypes.PYFUNCTYPE(*types)((name, ctypes.pythonapi))

        def read(kind, offset):
            return kind.from_address(self.address + offset).value

        self.capsule = capsule
        self.name = api("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)(capsule)
        pointer = api("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        self.address = pointer(capsule, self.name)
        if self.name == b"dltensor_versioned":
            self.major, self.flags = read(ctypes.c_uint32, 0), read(ctypes.c_uint64, 24)
            self.address += 32
        self.data, self.offset = read(ctypes.c_void_p, 0), read(ctypes.c_uint64, 40)
        self.device = read(ctypes.c_int32, 8), read(ctypes.c_int32, 12)
        self.code, self.bits = read(ctypes.c_uint8, 20), read(ctypes.c_uint8, 21)
        vector = ctypes.c_int64 * read(ctypes.c_int32, 16)
        self.shape, self.strides = [
            tuple(vector.from_address(at)) if (at := read(ctypes.c_void_p, offset)) else ()
            for offset in (24, 32)
        ]

    def buffer(self):
        return cl.Buffer.from_int_ptr(self.data, retain=True)

    def values(self, queue):
        """Read an OpenCL tensor as another library would: on a queue of its own."""
        dtype = np.dtype(f"{'iuf  cb'[self.code]}{self.bits // 8}")
        raw = np.empty(self.buffer().size, np.uint8)
        cl.enqueue_copy(cl.CommandQueue(queue.context, queue.device), raw, self.buffer())
        strides = [stride * dtype.itemsize for stride in self.strides] or None
        return np.ndarray(self.shape, dtype, raw, self.offset, strides)

    def write(self, queue, values):
        other = cl.CommandQueue(queue.context, queue.device)
        cl.enqueue_copy(other, self.buffer(), values, dst_offset=self.offset)
        other.finish()


class Wrapper:
    """Another library's array, which hands DLPack on to the array that it holds."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, **keywords):
        return self.inner.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


class Old(Wrapper):
    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__()


class OnCuda(Wrapper):
    """A producer on a GPU, which reaches the CPU only by a copy."""

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        assert dl_device == CPU and stream is None
        if copy is False:
            raise BufferError("the producer refuses")
        return self.inner.__dlpack__(max_version=max_version, copy=True)

    def __dlpack_device__(self):
        return enum.Enum("Type", {"CUDA": 2}).CUDA, 0


@pytest.fixture(scope="module")
def discrete():
    """A device that fuses, and whose memory the host cannot address. A CPU is made to act so."""
    device = new_device(CLXP_FUSION="auto")
    if device.kind == "cpu":
        device._backend.pools["device"].host_visible = False
    return device


@pytest.fixture(params=["visible", "discrete"])
def place(request, auto, discrete):
    """The arguments that put an array in either kind of memory."""
    return (
        {"device": auto, "usm_type": VISIBLE}
        if request.param == "visible"
        else {"device": discrete}
    )


def visible(values, device=None):
    return xp.asarray(np.asarray(values, "int32"), device=device, usm_type=VISIBLE)


def defers(x):
    with xp.profile() as p:
        result = x + 1
    return p.kernels == 0 and "Kernel" in xp.explain(result)


@pytest.mark.parametrize("usm_type", ["device", "shared", "host"])
def test_the_device_is_the_cpu_where_the_host_can_address_the_memory(usm_type):
    x = xp.asarray(np.arange(4, dtype="int32"), usm_type=usm_type)
    kind, index = x.__dlpack_device__()
    assert isinstance(kind, enum.Enum) and type(index) is int
    assert Parsed(x.__dlpack__()).device == (kind, index)
    if ON_CPU or usm_type != "device":
        assert (kind, index) == CPU
        moved = bytes_per_mapping(x)
        with xp.profile() as p:
            view = np.from_dlpack(x, copy=False)
            view[0] = 9
            x += 1
        assert view.tolist() == [10, 2, 3, 4]
        assert (p.bytes_to_host, bool(p.bytes_to_device)) == (2 * moved, bool(moved))
    else:
        assert kind == OPENCL and x.queue.device.platform.get_devices()[index] == x.queue.device


@pytest.mark.parametrize("shape", [(), (1,), (3, 5), (0,), (2, 0, 3)])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_and_shape_goes_out_and_comes_back(rng, place, dtype, shape):
    a = sample(rng, shape, dtype)
    x = xp.from_dlpack(a, device=place["device"])
    check(x, a)
    x = xp.asarray(x, **place)
    assert_array_equal(np.from_dlpack(x, device="cpu"), a, strict=True)
    check(xp.from_dlpack(Wrapper(x), device=x.device), a)
    parsed = Parsed(x.__dlpack__())
    assert parsed.shape == shape
    if parsed.device != CPU and a.size:
        assert_array_equal(parsed.values(x.queue), a, strict=True)
    elif parsed.device != CPU:
        assert parsed.data is None


@each_version
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_exported_in_place(rng, place, layout, version):
    a, x, base, whole = laid_out_with_bases(sample(rng, (3, 4, 5), "int16"), layout, **place)
    parsed = Parsed(x.__dlpack__(max_version=version, copy=False))
    view = np.from_dlpack(x) if parsed.device == CPU else None
    base += 1
    whole += 1
    got = parsed.values(x.queue) if view is None else view
    assert_array_equal(got, a, strict=True)
    assert got.strides == a.strides


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_imported(rng, layout):
    a = laid_out_with_bases(sample(rng, (3, 4, 5), "int16"), layout)[0]
    check(xp.from_dlpack(a), a)
    if ON_CPU:
        shared = xp.from_dlpack(a, copy=False)
        a += 1
        check(shared, a)


@pytest.mark.parametrize("version", [None, (0, 0), (0, 8), (1, 0), (1, 3), (2, 0)])
def test_the_capsule_is_versioned_if_the_consumer_can_take_it(place, version):
    parsed = Parsed(xp.arange(3, **place).__dlpack__(max_version=version))
    if version and version[0]:
        assert (parsed.name, parsed.major, parsed.flags) == (b"dltensor_versioned", 1, 0)
    else:
        assert parsed.name == b"dltensor"


def test_a_read_only_array_is_flagged_or_else_copied(place):
    x = xp.broadcast_to(xp.arange(3, **place), (2, 3))
    parsed = Parsed(x.__dlpack__(max_version=(1, 0)))
    assert (parsed.flags, parsed.strides) == (READ_ONLY, (0, 1))
    assert Parsed(x.__dlpack__(max_version=(1, 0), copy=True)).flags == IS_COPIED
    assert not xp.from_dlpack(x).flags.writeable
    assert not xp.from_dlpack(Wrapper(x)).flags.writeable
    assert Parsed(x.__dlpack__()).data != parsed.data
    check(xp.from_dlpack(Old(x)), [[0, 1, 2]] * 2)
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__(copy=False)


def test_a_copy_is_flagged_and_leaves_the_array_alone(place):
    x = xp.asarray(np.arange(3), **place)
    parsed = Parsed(x.__dlpack__(max_version=(1, 0), copy=True))
    host = np.from_dlpack(x, device="cpu", copy=True)
    assert (parsed.flags, parsed.device) == (IS_COPIED, x.__dlpack_device__())
    assert defers(x)
    x += 1
    host[0] = 7
    check(x, [1, 2, 3])
    assert host.tolist() == [7, 1, 2]
    if parsed.device != CPU:
        assert parsed.values(x.queue).tolist() == [0, 1, 2]


def test_a_discrete_device_reaches_the_cpu_by_a_copy_alone(discrete):
    x = xp.asarray(np.arange(3), device=discrete)
    assert x.__dlpack_device__()[0] == OPENCL
    with xp.profile() as p:
        parsed = Parsed(x.__dlpack__(max_version=(1, 0), dl_device=CPU))
    assert (parsed.flags, parsed.device, p.bytes_to_host) == (IS_COPIED, CPU, x.nbytes)
    assert defers(x)
    with pytest.raises(BufferError, match="copy=False"):
        x.__dlpack__(dl_device=CPU, copy=False)


def test_streams(discrete):
    x = xp.arange(3, device=discrete)
    for stream in (None, -1, x.queue):
        assert Parsed(x.__dlpack__(stream=stream)).values(x.queue).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="pyopencl queue"):
        x.__dlpack__(stream=1)
    with pytest.raises(ValueError, match="must be None"):
        x.__dlpack__(stream=-1, dl_device=CPU)


@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"dl_device": CUDA}, BufferError),
        ({"dl_device": (1, 1)}, BufferError),
        ({"dl_device": (OPENCL, 99)}, BufferError),
        ({"dl_device": "cpu"}, TypeError),
        ({"max_version": 1}, TypeError),
        ({"max_version": (1.0, 0)}, TypeError),
        ({"copy": "yes"}, TypeError),
        ({"stream": 2}, ValueError),
    ],
)
def test_a_refused_export_exposes_nothing(place, keywords, error):
    x = xp.asarray(np.arange(3), **place)
    with pytest.raises(error):
        x.__dlpack__(**keywords)
    assert defers(x)


def test_deferral_is_invisible_through_a_host_export():
    x = visible(range(4)) + 1
    before = x * 2
    view = np.from_dlpack(x)
    view[0] = 10
    during, total, first = x * 2, xp.sum(x), x[0]
    view[:] = [5, 6, 7, 8]
    check(before, [2, 4, 6, 8], "int32")
    check(during, [20, 4, 6, 8], "int32")
    assert (int(total), int(first)) == (19, 10)
    x += 1
    assert view.tolist() == [6, 7, 8, 9]
    x[...] = x[::-1]
    assert view.tolist() == [9, 8, 7, 6]
    x[...] = 0
    x[1:3] = 4
    assert view.tolist() == [0, 4, 4, 0]
    view[3] = -1
    del view
    check(x, [0, 4, 4, -1], "int32")


def test_a_large_write_has_finished_when_it_returns():
    x = xp.zeros(1 << 22, dtype="int32", usm_type=VISIBLE)
    view = np.from_dlpack(x)
    for step in range(1, 4):
        x += 1
        assert view[-1] == view.min() == step


def test_deferral_is_invisible_through_an_opencl_export(discrete):
    x = xp.arange(4, device=discrete) + 1
    before = x * 2
    tensor = Parsed(x.__dlpack__())
    with xp.profile() as p:
        tensor.write(x.queue, np.array([10]))
        during = x * 2
        tensor.write(x.queue, np.array([5]))
        x += 1
    assert p.bytes_to_host == p.bytes_to_device == 0
    assert tensor.values(x.queue).tolist() == [6, 3, 4, 5]
    check(before, [2, 4, 6, 8])
    check(during, [20, 4, 6, 8])


def test_an_opencl_export_and_a_host_mapping_may_overlap(discrete):
    x = xp.arange(3, device=discrete)
    with x.map_to_host() as view:
        view[0] = 7
        tensor = Parsed(x.__dlpack__())
        assert tensor.values(x.queue).tolist() == [7, 1, 2]
    tensor.write(x.queue, np.array([8]))
    check(x, [8, 1, 2])
    with x.map_to_host() as view:
        view[1] = view[0]
    assert tensor.values(x.queue).tolist() == [8, 8, 2]
    with x.map_to_host() as view:
        del tensor
        x += 1
        view[2] = 0
    check(x, [9, 9, 0])
    assert defers(x)


def test_a_host_export_outlives_a_host_mapping(auto):
    x = visible(range(3), auto)
    with x.map_to_host() as mapped:
        view = np.from_dlpack(x)
        assert np.shares_memory(view, mapped)
    x += 1
    assert view.tolist() == [1, 2, 3]


@each_version
def test_deferral_resumes_when_the_last_export_dies(place, version):
    x = xp.asarray(np.arange(4), **place)
    first, second = x.__dlpack__(max_version=version), x[1:].__dlpack__(max_version=version)
    assert not defers(x)
    del first
    assert not defers(x)
    del second
    assert defers(x)


def test_a_view_of_a_consumer_keeps_the_export_alive(auto):
    x = visible(range(4), auto)
    part = np.from_dlpack(x)[2:]
    x += 1
    assert part.tolist() == [3, 4]
    del part
    assert defers(x)


def test_exported_memory_outlives_the_array_and_no_longer(place):
    x = xp.asarray(np.arange(1000), **place)
    storage, queue = weakref.ref(x._storage), x.queue
    held = np.from_dlpack(x) if x.__dlpack_device__() == CPU else Parsed(x.__dlpack__())
    del x
    gc.collect()
    others = [xp.full(1000, -1, **place).finish() for _ in range(4)]
    assert_array_equal(held.values(queue) if isinstance(held, Parsed) else held, np.arange(1000))
    del held
    others[0].finish()
    assert storage() is None


def test_exports_in_a_loop_do_not_pile_up(place):
    x = xp.asarray(np.arange(10_000), **place)
    with xp.profile() as p:
        for step in range(30):
            (x + step).__dlpack__()
    assert p.peak_bytes < 4 * x.nbytes


def test_dropping_an_export_runs_no_python_code(place):
    capsule = xp.arange(3, **place).__dlpack__()
    events = []
    gc.collect()
    sys.setprofile(lambda frame, event, argument: events.append(event))
    del capsule
    sys.setprofile(None)
    assert "call" not in events


def test_an_export_may_die_in_the_middle_of_an_operation(auto):
    x = visible(range(3), auto)
    capsule = x.__dlpack__()
    with LOCK, lent_to_device([x._storage.node]):
        del capsule
        x[1:] += 1
    check(x, [0, 2, 3], "int32")
    assert defers(x)


def test_exports_may_die_on_other_threads():
    x = visible(np.zeros(100))
    failures = []

    def export_and_drop():
        try:
            for _ in range(100):
                x.__dlpack__()
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=export_and_drop)
    thread.start()
    for _ in range(100):
        x[1:] += 1
    thread.join()
    assert not failures
    check(x, [0] + [100] * 99, "int32")


def test_exit_with_living_exports_is_clean():
    process = run_python(
        """
        import numpy as np, clxp as xp

        class Late:
            def __del__(self):
                print(self.view[-1])

        late = Late()
        late.view = np.from_dlpack(xp.arange(1000, usm_type="shared"))
        late.cycle = late
        capsules = [xp.arange(3).__dlpack__(max_version=v) for v in (None, (1, 0))]
        xp.arange(3).__dlpack__()
        """
    )
    assert (process.returncode, process.stdout.strip(), process.stderr) == (0, "999", "")


@pytest.mark.parametrize("copy", [None, False])
def test_clxp_to_clxp_shares_the_storage_and_stays_pending(place, copy):
    x = xp.arange(6, **place) * 2
    with xp.profile() as p:
        y = xp.from_dlpack(x[::2], copy=copy)
    assert p.kernels == 0 and defers(y)
    assert (y.device, y.usm_type) == (x.device, x.usm_type)
    y += 1
    check(x, [1, 2, 5, 6, 9, 10])


@pytest.mark.parametrize("wrapper", [Wrapper, Old])
@pytest.mark.parametrize("copy", [None, False, True])
def test_an_export_of_clxp_is_recognised_behind_a_wrapper(place, wrapper, copy):
    x = xp.arange(6, **place)
    with xp.profile() as p:
        y = xp.from_dlpack(wrapper(x[::-2]), copy=copy)
    moved = bytes_per_mapping(x) if "usm_type" in place else 0
    assert p.bytes_to_host == moved and (moved or not p.bytes_to_device)
    assert y.device == x.device and defers(y)
    x += 1
    check(y, [5, 3, 1] if copy else [6, 4, 2])


def test_clxp_to_clxp_copies_when_told_or_moved(auto):
    x = xp.arange(3, device=auto)
    context = cl.Context([auto.queue.device])
    elsewhere = xp.Device(cl.CommandQueue(context))
    copied, moved = xp.from_dlpack(x, copy=True), xp.from_dlpack(x, device=elsewhere)
    x += 1
    assert (copied.device, moved.device) == (auto, elsewhere)
    check(copied, [0, 1, 2])
    check(moved, [0, 1, 2])
    with pytest.raises(BufferError, match="from_dlpack cannot") as caught:
        xp.from_dlpack(x, device=elsewhere, copy=False)
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize("producer", [lambda a: a, Old, OnCuda])
@pytest.mark.parametrize("copy", [None, True])
def test_foreign_memory_is_copied_and_released(auto, producer, copy):
    a = np.arange(4)
    alive = weakref.ref(a)
    with xp.use_device(auto):
        x = xp.from_dlpack(producer(a), copy=copy)
    a[0] = 9
    del a
    assert alive() is None
    assert x.device == auto and x.flags.writeable and defers(x)
    check(x, [0, 1, 2, 3])


def test_copy_false_aliases_host_memory_or_raises():
    a = np.arange(4)
    if not ON_CPU:
        with pytest.raises(BufferError, match="host memory"):
            xp.from_dlpack(a, copy=False)
        return
    x = xp.from_dlpack(a, copy=False)
    doubled = x * 2
    a[0] = 9
    x += 1
    assert a.tolist() == [10, 2, 3, 4]
    assert np.shares_memory(np.from_dlpack(x), a)
    check(doubled, [0, 2, 4, 6])
    a.flags.writeable = False
    assert not xp.from_dlpack(a, copy=False).flags.writeable
    del a
    gc.collect()
    check(x, [10, 2, 3, 4])


def test_a_round_trip_through_numpy_may_alias_its_own_source():
    x = visible(range(5))
    y = xp.from_dlpack(np.from_dlpack(x), copy=not ON_CPU)
    x[1:] = y[:-1]
    check(x, [0, 0, 1, 2, 3], "int32")
    check(y, [0, 0, 1, 2, 3] if ON_CPU else range(5), "int32")


def test_float64_narrows_on_a_device_without_it(device_with):
    a = np.array([0.1, 2.0])
    check(xp.from_dlpack(a), a, narrow("float64"))
    assert (xp.from_dlpack(a).dtype == a.dtype) == HAS_FLOAT64
    narrowing = device_with(CLXP_DISABLE_FLOAT64="1")
    check(xp.from_dlpack(a, device=narrowing), a, "float32")
    with pytest.raises(BufferError, match="float32 from float64"):
        xp.from_dlpack(a, device=narrowing, copy=False)


def test_what_cannot_be_imported():
    class OldOnCuda(Old):
        def __dlpack__(self, stream=None):
            parsed = Parsed(self.inner.__dlpack__())
            ctypes.c_int32.from_address(parsed.address + 8).value = CUDA[0]
            return parsed.capsule

        def __dlpack_device__(self):
            return CUDA

    class Broken(Wrapper):
        def __dlpack__(self, **keywords):
            return None

    a = np.arange(3)
    with pytest.raises(AttributeError, match="__dlpack__, got list"):
        xp.from_dlpack([1, 2])
    with pytest.raises(TypeError, match="copy must be"):
        xp.from_dlpack(a, copy=1)
    with pytest.raises(BufferError, match="the producer refuses"):
        xp.from_dlpack(OnCuda(a), copy=False)
    with pytest.raises(BufferError, match="move it to the CPU"):
        xp.from_dlpack(OldOnCuda(a))
    with pytest.raises(BufferError, match="unused DLPack capsule"):
        xp.from_dlpack(Broken(a))
