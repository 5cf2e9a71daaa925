"""`save` replaces a file all at once."""

import errno
import io
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

import clxp as xp
from tests.support import check


@pytest.fixture
def old(tmp_path):
    np.save(tmp_path / "a.npy", [1, 2])
    return tmp_path / "a.npy"


@pytest.mark.parametrize(
    "step", ["clxp._interop.files.writing.asnumpy", "os.fsync", "pathlib.Path.replace"]
)
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()], ids=repr)
def test_a_failure_leaves_the_old_file_and_nothing_else(old, step, error):
    for path in (old, old.with_name("new")):
        with mock.patch(step, side_effect=error), pytest.raises(type(error)):
            xp.save(path, xp.asarray([3, 4, 5]))
    assert list(old.parent.iterdir()) == [old] and np.load(old).tolist() == [1, 2]


def test_modes_are_kept_or_follow_the_umask(old):
    old.chmod(0o604)
    os.utime(old, (1, 1))
    before = os.umask(0o027)
    try:
        for path in (old, old.with_name("new.npy")):
            xp.save(path, xp.asarray([3, 4]))
    finally:
        os.umask(before)
    assert [stat.S_IMODE(p.stat().st_mode) for p in (old, path)] == [0o604, 0o640]
    assert old.stat().st_mtime > 1


def test_a_read_only_file_is_not_replaced(old):
    # No mode stops the superuser, who may be running this.
    with (
        mock.patch("os.access", return_value=False),
        pytest.raises(PermissionError, match=r"a\.npy"),
    ):
        xp.save(old, xp.asarray([3, 4]))
    assert np.load(old).tolist() == [1, 2]


@pytest.mark.parametrize("target", ["a.npy", "not yet there"])
def test_a_link_is_followed(old, target):
    link = old.with_name("link.npy")
    link.symlink_to(target)
    xp.save(link, xp.asarray([3, 4]))
    assert link.is_symlink() and np.load(old.with_name(target)).tolist() == [3, 4]


def test_a_folder_and_a_named_pipe_stay_what_they_are(tmp_path):
    x, folder, pipe = xp.asarray([3, 4]), tmp_path / "folder.npy", tmp_path / "pipe.npy"
    folder.mkdir()
    with pytest.raises(IsADirectoryError):
        xp.save(folder, x)
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as threads:
        received = threads.submit(pipe.read_bytes)
        xp.save(pipe, x)
        assert np.load(io.BytesIO(received.result())).tolist() == [3, 4]
        threads.submit(pipe.write_bytes, received.result())
        check(xp.load(pipe), [3, 4])
    assert pipe.is_fifo() and sorted(tmp_path.iterdir()) == [folder, pipe]
