import numpy as np
import pytest

import clxp as xp
from tests.fft.oracle import MANY_AXES, ONE_AXIS, check_transform, signal
from tests.support import COMPLEX, FLOAT, LAYOUTS, check, laid_out


@pytest.mark.parametrize("name", ONE_AXIS)
@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_lengths_axes_and_norms(rng, device, name, norm):
    a = signal(rng, name, (6, 37, 5), FLOAT)
    x = xp.asarray(a, device=device)
    for axis in (0, 1, -1):
        for n in (None, 1, 2, 4, 9, 41, 82):
            check_transform(name, a, x, n=n, axis=axis, norm=norm)


@pytest.mark.parametrize("name", MANY_AXES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"norm": "ortho"},
        {"axes": (2, 0), "norm": "forward"},
        {"axes": [-2]},
        {"s": (3, 8), "axes": (0, 1)},
        {"s": (-1, 9, 3), "axes": (1, 2, 0)},
        {"s": (7, -1), "axes": (0, 2)},
    ],
    ids=str,
)
def test_many_axes(rng, device, name, options):
    a = signal(rng, name, (4, 5, 6), np.float32)
    check_transform(name, a, xp.asarray(a, device=device), **options)


def test_sizes_without_axes_are_those_of_the_last_axes(rng, device):
    x = xp.asarray(signal(rng, "fftn", (2, 3, 4), np.float32), device=device)
    check(xp.fft.fftn(x, s=(5, 2)), xp.asnumpy(xp.fft.fftn(x, s=(5, 2), axes=(1, 2))))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["ifft", "rfft", "hfft"])
def test_layouts(rng, device, name, layout):
    a, x = laid_out(signal(rng, name, (4, 6, 8), np.float32), layout, device)
    for axis in range(3):
        check_transform(name, a, x, axis=axis)


def test_real_rows_at_an_even_offset(rng, device):
    a = signal(rng, "rfft", (3, 20), np.float32)
    check_transform("rfft", a[1:, 2:14], xp.asarray(a, device=device)[1:, 2:14], n=16)


def test_broadcast_and_pending_input(rng, device):
    a = signal(rng, "rfft", (6,), np.float32)
    x = xp.broadcast_to(xp.asarray(a, device=device) * 2, (4, 6))
    for axis in (0, 1):
        check_transform("rfft", np.broadcast_to(a * 2, (4, 6)), x, axis=axis)


@pytest.mark.parametrize("name", ONE_AXIS + MANY_AXES)
def test_real_and_integer_input(device, name):
    a = np.arange(12).reshape(3, 4) % 5
    check_transform(name, a.astype("f4"), xp.asarray(a.astype("f4"), device=device))
    function = getattr(xp.fft, name)
    want = function(xp.asarray(a.astype(FLOAT), device=device))
    check(function(xp.asarray(a.astype("int8"), device=device)), xp.asnumpy(want))


@pytest.mark.parametrize("name", ONE_AXIS)
def test_empty_arrays(device, name):
    a = np.zeros((0, 4), np.float32)
    x = xp.asarray(a, device=device)
    check_transform(name, a, x)
    padded = getattr(xp.fft, name)(x, n=2, axis=0)
    check(padded, np.zeros((2, 4)), padded.dtype)


def test_no_axes_give_a_complex_copy():
    check(xp.fft.fftn(xp.asarray(2.0)), 2, COMPLEX)
    check(xp.fft.ifftn(xp.ones(2), axes=()), [1, 1], COMPLEX)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize("n", [8, 9, 37])
def test_nan_stays_in_its_row(rng, device, name, n):
    a = signal(rng, name, (4, n), np.float32)
    a[1, 1] = np.nan
    got = xp.asnumpy(getattr(xp.fft, name)(xp.asarray(a, device=device), n=n))
    assert np.isnan(got).any(axis=1).tolist() == [False, True, False, False]


@pytest.mark.parametrize("n", [8, 9, 37, 74])
def test_the_end_bins_of_a_real_signal_are_real(rng, device, n):
    spectrum = xp.fft.rfft(xp.asarray(signal(rng, "rfft", (n,), np.float32), device=device))
    assert not xp.asnumpy(spectrum)[[0] if n % 2 else [0, -1]].imag.any()


def test_the_result_follows_the_kind_of_memory(device):
    assert xp.fft.fft(xp.ones(4, device=device, usm_type="shared")).usm_type == "shared"


@pytest.mark.parametrize("name", ONE_AXIS)
@pytest.mark.parametrize("axis", [0, 2])
def test_many_lines_on_the_host_are_one_call(rng, device_with, name, axis):
    device = device_with(CLXP_KERNEL_STYLE="cpu")
    a = signal(rng, name, (67, 3, 2700), np.float32)
    x = xp.asarray(a, device=device)
    if device.kind == "cpu":
        with xp.profile() as p:
            getattr(xp.fft, name)(x, axis=axis).finish()
        assert (p.host_calls, p.kernels, p.bytes_to_host, p.bytes_to_device) == (1, 0, 0, 0)
    check_transform(name, a, x, axis=axis)


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda x: xp.fft.rfft(x * 1j), TypeError, "rfft needs a real array"),
        (lambda x: xp.fft.fft(x, n=0), ValueError, "at least one point, got 0"),
        (lambda x: xp.fft.fft(x, n=2.0), TypeError, "n must be an integer"),
        (lambda x: xp.fft.fft(x[:, :0]), ValueError, r"axis 1 of shape \(2, 0\)"),
        (lambda x: xp.fft.irfft(x[:, :1]), ValueError, "at least one point"),
        (lambda x: xp.fft.fft(x, axis=2), IndexError, "out of bounds"),
        (lambda x: xp.fft.fft(x[0, 0]), IndexError, "out of bounds"),
        (lambda x: xp.fft.ifft(x, norm="none"), ValueError, "norm must be"),
        (lambda x: xp.fft.fftn(x, s=(2,), axes=(0, 1)), ValueError, "one size per axis"),
        (lambda x: xp.fft.fftn(x, s=(2, -2), axes=(0, 1)), ValueError, "got -2"),
        (lambda x: xp.fft.rfftn(x, axes=()), ValueError, "at least one axis"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call(xp.ones((2, 3)))
