import numpy as np
import pytest

import clxp as xp
from tests.support import check

A = np.arange(12).reshape(3, 4)


@pytest.mark.parametrize(
    "width, options",
    [
        (1, {}),
        (((0, 1), (2, 3)), {"constant_values": ((4, 5), (6, 7))}),
        (0, {"mode": "wrap"}),
        *[((9, 8), {"mode": mode}) for mode in ("edge", "reflect", "symmetric", "wrap")],
    ],
    ids=str,
)
def test_pad(auto, width, options):
    for a in (A, A[:1]):
        check(xp.pad(xp.asarray(a, device=auto), width, **options), np.pad(a, width, **options))


def test_errors():
    with pytest.raises(ValueError, match="negative"):
        xp.pad(xp.asarray(A), -1)
    with pytest.raises(ValueError, match="empty axis"):
        xp.pad(xp.asarray(A[:0]), 1, "edge")
    with pytest.raises(ValueError, match=r"pad_width must be .* 2 axes, got shape \(3,\)"):
        xp.pad(xp.asarray(A), (1, 2, 3))
    with pytest.raises(ValueError, match="constant_values must be"):
        xp.pad(xp.asarray(A), 1, constant_values=(1, 2, 3))
    with pytest.raises(ValueError, match="'mode'; it has constant, edge"):
        xp.pad(xp.asarray(A), 1, "mode")


def test_repeating_the_edges_does_not_wait_for_the_device(auto):
    x = xp.asarray(A, device=auto)
    with xp.profile() as p:
        xp.pad(x, 2, "reflect")
    assert p.bytes_to_host == 0


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_a_repeated_call_follows_its_view(auto, mode):
    a = np.arange(30).reshape(5, 6)
    x = xp.asarray(a, device=auto)
    for start in (0, 2, 1):
        key = np.s_[start : start + 3, start : start + 4]
        check(xp.pad(x[key], (2, 1), mode), np.pad(a[key], (2, 1), mode))
