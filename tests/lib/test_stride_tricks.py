import pytest

import clxp as xp
from tests.lines import agrees, each_line, fails_alike

pytestmark = pytest.mark.usefixtures("few_compiles")

NAMES = "s = np.lib.stride_tricks; strided, windows = s.as_strided, s.sliding_window_view; "


@each_line("""
windows(a, (2, 3)) | windows(v[::-1], 2) | windows([1, 2, 3], 2) | windows(t, (2, 2), (2, 2))
windows(a[:0], 2, 1) | w = windows(v, 2); v[1] = 5; w | windows(v, 4, writeable=True)[0, 1] = 5; v
strided(a.T) | strided(a, (2, 2)) | strided(a.T, (2, 2)) | strided(v, (3, 2), (8, 8))
strided(v, strides=(0,)) | strided(a, (3,), (20,))[:] = 0; a
""")
def test_result_is_numpys(code):
    agrees(NAMES + code)


@each_line("""
windows(v, 5) | windows(a, 2) | windows(v, -1) | windows(v, 4)[0] = 1; v
strided(v, writeable=False)[0] = 1; v
""")
def test_error_is_numpys(code):
    fails_alike(NAMES + code)


def test_what_numpy_leaves_unchecked_is_refused():
    x, tricks = xp.arange(4), xp.lib.stride_tricks
    with pytest.raises(ValueError, match="would reach bytes"):
        tricks.as_strided(x, (5,))
    with pytest.raises(ValueError, match="overlap"):
        tricks.sliding_window_view(x, 2, writeable=True)


@pytest.mark.parametrize("check_bounds", [False, True])
def test_bounds_are_always_checked(check_bounds):
    with pytest.raises(ValueError):
        xp.lib.stride_tricks.as_strided(xp.arange(3), (20,), (8,), check_bounds=check_bounds)
