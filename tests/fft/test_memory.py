"""The buffers that a transform by kernels takes, beside its result."""

import numpy as np
import pytest

import clxp as xp
from clxp.fft import _launch, _tiles
from tests.conftest import new_device
from tests.fft.oracle import check_transform, signal


@pytest.fixture(scope="module")
def short_lines():
    """A device on which a pass takes at most four points, so that small work needs many."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_tiles, "longest_line", lambda *_, **__: 4)
        yield new_device(CLXP_KERNEL_STYLE="gpu")


def results_held(rng, device, name, shape, usm_type="device", **options):
    """Check a transform, and return its peak memory in units of its result."""
    a = signal(rng, name, shape, np.float32)
    x = xp.asarray(a, device=device, usm_type=usm_type)
    check_transform(name, a, x, **options)
    with xp.profile() as p:
        y = getattr(xp.fft, name)(x, **options).finish()
    return p.peak_bytes / y.nbytes


@pytest.mark.parametrize("inner", [1, 3])
@pytest.mark.parametrize("passes", [1, 2, 3, 4, 5])
def test_any_number_of_passes_share_one_scratch_buffer(rng, short_lines, passes, inner):
    n = 4**passes
    held = results_held(rng, short_lines, "fft", (2, n, inner), axis=1)
    assert held == (1 if passes <= 2 else 2)
    assert results_held(rng, short_lines, "rfft", (2, 2 * n, inner), axis=1) <= 2
    assert results_held(rng, short_lines, "irfft", (2, n + 1, inner), axis=1) <= 2


@pytest.mark.parametrize("passes", [1, 2, 3, 4, 5])
def test_later_axes_overwrite_the_result_of_the_first(rng, short_lines, passes):
    held = results_held(rng, short_lines, "fftn", (4**passes, 3, 4))
    assert held == (1 if passes == 1 else 2)


def test_a_result_in_host_memory_holds_no_earlier_pass(rng, short_lines):
    assert results_held(rng, short_lines, "fft", (16,), "host") == 2
    assert results_held(rng, short_lines, "fftn", (16, 4), "host") == 2


def test_specialised_passes_run_in_place_too(rng, short_lines, monkeypatch):
    monkeypatch.setattr(_launch, "_SPECIALISED_POINTS", 0)
    monkeypatch.setattr(short_lines._backend, "plans", {})
    assert results_held(rng, short_lines, "ifft", (70, 12)) == 1
