"""Exit, fork and Ctrl-C while a driver is compiling on another thread."""

import textwrap

import pytest

from tests.process import run_python

_PRELUDE = """
import atexit, os, signal, sys, threading, time
last = []
atexit.register(lambda: [call() for call in last])
import numpy as np, clxp as xp
from clxp._runtime.lock import LOCK
from clxp._runtime.programs import Compiler
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm(120)
x = xp.asarray(np.arange(1 << 17, dtype="int32"))
build, began, go = Compiler._build, threading.Event(), threading.Event()
def noted(*arguments):
    began.set()
    go.wait()
    return build(*arguments)
Compiler._build = noted
def start_builds():
    go.set()
    pending = [xp.sort(x), xp.argsort(x), xp.sort(x[:9])]
    began.wait()
    time.sleep(0.02)
    return pending
def interrupt():
    began.wait()
    time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGINT)
"""


@pytest.fixture
def run(tmp_path):
    def run(script):
        # PoCL has a cache of its own, which would leave it nothing to build.
        folders = {"CLXP_CACHE_DIR": tmp_path, "POCL_CACHE_DIR": tmp_path / "pocl"}
        process = run_python(_PRELUDE + textwrap.dedent(script), CLXP_FUSION="auto", **folders)
        assert process.returncode >= 0 and "Traceback" not in process.stderr, process.stderr
        return process.returncode, process.stdout.split()

    return run


def test_exit_sees_a_build_out_and_later_handlers_can_still_compile(run, tmp_path):
    script = """
        pending = start_builds()
        last.append(lambda: print(int(xp.max(x * 2)), int(pending[2][-1])))
        sys.exit(3)
    """
    assert run(script) == (3, ["262142", "8"])
    assert not list(tmp_path.glob("*partial"))


def test_ctrl_c_while_exit_waits_for_a_build(run, tmp_path):
    script = """
        pending = start_builds()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        from clxp._runtime import workers
        finish = workers.finish_builds
        def interrupted():
            workers.finish_builds = finish
            signal.setitimer(signal.ITIMER_REAL, 0.001)
            finish()
            time.sleep(1)
        workers.finish_builds = interrupted
    """
    assert run(script) == (0, [])
    assert len(list(tmp_path.glob("*.clbin"))) >= 2


def test_a_child_forked_during_a_build_exits_and_the_parent_goes_on(run):
    script = """
        pending = start_builds()
        for _ in range(3):
            if not (child := os.fork()):
                signal.alarm(20)
                try:
                    pending[0].finish()
                except RuntimeError as error:
                    sys.exit(4 + ("spawn" in str(error)))
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        print(int(pending[0][-1]))
    """
    assert run(script) == (0, ["5", "5", "5", "131071"])


def test_ctrl_c_ends_a_wait_and_loses_nothing(run):
    script = """
        threading.Thread(target=interrupt).start()
        x += 1
        try:
            x.finish()
        except KeyboardInterrupt:
            print("interrupted", LOCK.is_owned())
        go.set()
        print(np.array_equal(xp.asnumpy(x), np.arange(1 << 17) + 1))
    """
    assert run(script) == (0, ["interrupted", "False", "True"])


def test_ctrl_c_ends_a_program_while_the_driver_compiles(run):
    script = """
        threading.Thread(target=interrupt).start()
        try:
            start_builds()[0].finish()
            time.sleep(60)
        except KeyboardInterrupt:
            sys.exit(130)
    """
    assert run(script) == (130, [])
