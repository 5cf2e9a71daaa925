"""Ctrl-C at each line of an operation: it has happened or it has not, and all else is intact."""

import contextlib
import functools
import itertools
import linecache
import os
import sys
import threading

import numpy as np
import pyopencl as cl
import pytest

import clxp as xp
from clxp._compiled import PROBLEM
from clxp._planner import policy, tiers
from clxp._runtime.lock import LOCK
from clxp._runtime.programs import ReleasableProgram
from clxp._runtime.workers import Workers
from tests.faults.scenarios import OPERATIONS, State, outcomes
from tests.process import output_of

# The layers that keep state between calls.
WATCHED = tuple(
    os.path.join(xp.__path__[0], name) for name in ("_core", "_planner", "_codegen", "_runtime")
)
SIZE = 64


@functools.cache
def is_watched(path):
    # A lock that a generator holds is at risk in the lines of `contextlib` around it.
    return path.startswith(WATCHED) or path == contextlib.__file__


@functools.cache
def can_strike(code, line, offset):
    """Tell whether Python could handle a signal at this line."""
    text = linecache.getline(code.co_filename, line).strip()
    # It handles none on the way from a block's body to its `__exit__`.
    if text.startswith("with "):
        return offset == min(start for start, _, own in code.co_lines() if own == line)
    # Nor at a `try`, which is no instruction, and which no handler covers.
    return text != "try:"


def interrupt(skipped, function, *arguments):
    """Call `function`, and return the interrupt raised after `skipped` lines, if it has more."""
    raised = []

    def on_line(frame, event, _):
        nonlocal skipped
        if event == "line":
            skipped -= 1
            if skipped < 0 and can_strike(frame.f_code, frame.f_lineno, frame.f_lasti):
                raised.append(True)
                raise KeyboardInterrupt
        return on_line

    previous = sys.gettrace()
    sys.settrace(lambda frame, *_: on_line if is_watched(frame.f_code.co_filename) else None)
    try:
        function(*arguments)
    except KeyboardInterrupt as error:
        return error
    finally:
        sys.settrace(previous)
    assert not raised, "the interrupt was swallowed"
    return None


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("name", OPERATIONS)
def test_an_interrupt_at_any_line(auto, monkeypatch, name, stored):
    if stored:
        monkeypatch.setattr(policy, "CHEAP_COPY_BYTES", 0)
    # Which tier runs must not change from one round to the next, or lines would be missed.
    monkeypatch.setattr(tiers, "is_hot", lambda *_: stored)
    monkeypatch.setattr("clxp._core.known.may_build_ahead", lambda _: False)
    monkeypatch.setattr(auto._backend, "plans", {})
    operation = OPERATIONS[name]
    before, after = outcomes(operation, SIZE)
    operation(xp, State(SIZE, auto, stored=stored))
    for line in itertools.count():
        state = State(SIZE, auto, stored=stored)
        # The traceback stays alive, as it does at a prompt, and with it the half-made nodes.
        error = interrupt(line, operation, xp, state)
        if LOCK.is_owned():
            LOCK.release()  # Otherwise a later test with threads would hang.
            raise AssertionError("the interrupt left the lock held") from error
        got = state.go_on()
        if error is None:
            break
        assert np.array_equal(got, before) or np.array_equal(got, after), f"line {line}"
    # Compiled code has no lines, and Ctrl-C strikes only where it calls Python.
    assert (line > 20 or PROBLEM is None) and np.array_equal(got, after)


def test_making_a_kernel_runs_no_python_whose_errors_pyopencl_drops(auto, monkeypatch):
    asked = []
    monkeypatch.setattr(cl.Program, "__getattr__", lambda _, name: asked.append(name))
    program = ReleasableProgram(auto._backend.compiler, "__kernel void idle(__global int *a) {}")
    assert program.new_kernel("idle").num_args == program.load_kernel("idle", 1, 0).num_args == 1
    assert asked == []


def test_one_real_signal_stops_a_loop_and_frees_the_lock():
    script = """
        import signal, threading, numpy as np, clxp as xp
        from clxp._runtime.lock import LOCK
        def handler(*_):
            global signalled
            signalled = True
            raise KeyboardInterrupt
        # Not SIGINT, which a process ignores if a script has started it in the background.
        signal.signal(signal.SIGALRM, handler)
        x, other = (xp.asarray(np.zeros(64, "int32")) for _ in range(2))
        def update():
            doubled = x * 2
            xp.add(x, 1, out=x)
            x[::2] = x[1::2]
        loops = update, lambda: (update(), int(x[0])), lambda: xp.sort(x)
        for step in (*loops, lambda: xp.to_pyopencl(other + 1)):
            step()
            for round in range(400):
                signalled = False
                try:
                    signal.setitimer(signal.ITIMER_REAL, (round + 1) / 1e6)
                    while not signalled:
                        step()
                except KeyboardInterrupt:
                    assert not LOCK.is_owned()
                    assert len(set(x.tolist())) == 1
                else:
                    raise AssertionError("the interrupt was swallowed")
        threading.Thread(target=lambda: print(int(x[0] - x[1]))).start()
    """
    assert output_of(script) == "0"


def test_an_interrupt_while_a_build_thread_starts_is_not_swallowed(monkeypatch):
    """It strikes where `Thread.start` has waited, which then fails on a lock that it lacks."""

    def interrupted(state):
        raise KeyboardInterrupt

    def run_late(thread, bootstrap=threading.Thread._bootstrap):
        assert waiting.wait(20)
        bootstrap(thread)

    def release_and_tell(condition, release=threading.Condition._release_save):
        release(condition)
        if threading.current_thread() is threading.main_thread():
            monkeypatch.setattr(condition, "_acquire_restore", interrupted)
            waiting.set()

    waiting, own = threading.Event(), Workers(1)
    monkeypatch.setattr(threading.Thread, "_bootstrap", run_late)
    monkeypatch.setattr(threading.Condition, "_release_save", release_and_tell)
    with pytest.raises(KeyboardInterrupt):
        own.submit(int)
    monkeypatch.undo()
    assert own.submit(int).wait()
