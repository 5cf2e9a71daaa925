"""`real` and `imag` are views, also of an array that is still pending."""

import numpy as np
import pytest

import clxp as xp
from tests.interop.numpy.cases import lines
from tests.support import LAYOUTS, check, laid_out, sample

WRITES = """
ns.real(z)[0] = 5 | z.imag[:] = 0 | np.imag(z)[::-1, 1] = re[:, 0] | z.real += 1 | z.imag = re
re *= 2 | z += 1j | z[...] = z[::-1] * 2 | z[1, 2] = 7j | im[1, 2] = 7 | re[re > 0] = 0
im[[2, 0], [1, 1]] = ns.asarray([8, 9]) | ns.negative(im, out=re) | re.T[1].fill(3)
re.view("i4")[0] = 0 | ns.put(im, [0, 5], 1) | z[0, 0, ...].real[...] = 9 | z.view("f4")[0] = 1
re[...], im[...] = im.copy(), re.copy() | z += 1; z.real[0] = 2; z *= 2
"""


@pytest.mark.parametrize("pending", [False, True])
@pytest.mark.parametrize("code", lines(WRITES))
def test_writes_show_on_every_side(rng, code, pending):
    a = sample(rng, (3, 4), "complex64")
    results = []
    for ns, z in ((xp, xp.asarray(a)), (np, a.copy())):
        z = -z if pending else z
        re, im = z.real, ns.imag(z)
        before = re - im
        exec(code, {"np": np, "ns": ns, "z": z, "re": re, "im": im})
        results.append([re + im, re, im, z, before])
    for got, want in zip(*results, strict=True):
        check(got, want)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(), (0, 2), (3, 4)], ids=str)
def test_the_views_have_numpys_values_and_strides(rng, shape, layout):
    a, z = laid_out(sample(rng, shape, "complex64"), layout)
    for part in ("real", "imag"):
        got, want = getattr(z, part), getattr(a, part)
        check(got, want)
        check(getattr((-z)[..., None], part), getattr((-a)[..., None], part))
        assert not a.size or (got.strides == want.strides and np.shares_memory(got, z))


def test_a_part_of_a_pending_array_can_be_exported_and_iterated():
    def parts():
        z = xp.asarray([1 + 2j, 3 + 4j], dtype=xp.complex64) * 2
        return z, z.imag

    z, im = parts()
    with im.map_to_host() as view:
        view[0] = 0
    check(z, [2, 6 + 8j], "complex64")
    z, im = parts()
    xp.copy_async(im, np.float32([1, 2])).wait()
    check(z, [2 + 1j, 6 + 2j], "complex64")
    z, im = parts()
    xp.asarray(xp.to_pyopencl(im))[1] = 0
    check(z, [2 + 4j, 6], "complex64")
    z, im = parts()
    values = iter(im)
    assert float(next(values)) == 4
    z += 1j
    assert float(next(values)) == 9


def test_a_real_array_is_its_own_real_part():
    x = xp.ones(2)
    assert xp.real(x) is x.real is np.real(x) is x
    with pytest.raises(ValueError, match="read-only"):
        xp.imag(x)[0] = 1


def test_reading_the_parts_of_a_pending_array_fuses(rng, auto):
    a = sample(rng, 1 << 17, "complex64")
    z = xp.asarray(a, device=auto)
    with xp.profile() as p:
        w = xp.exp(z * 0.01)
        total = float(xp.sum(w.real**2 + w.imag**2))
    assert total == pytest.approx(np.sum(np.abs(np.exp(a * 0.01)) ** 2), rel=1e-5)
    assert p.kernels <= 2 and p.peak_bytes < z.nbytes // 100
