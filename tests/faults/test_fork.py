from tests.process import output_of


def test_a_forked_child_raises_at_once_and_exits_although_the_lock_was_held():
    script = """
        import os, signal, sys, threading, clxp as xp
        from clxp._runtime.lock import LOCK
        x = xp.asarray([1, 2, 3], dtype="int32")
        pending, held, forked = x * 2, threading.Event(), threading.Event()
        def hold():
            with LOCK:
                held.set()
                forked.wait()
        threading.Thread(target=hold).start()
        held.wait()
        if not os.fork():
            signal.alarm(10)
            for use in (x.tolist, pending.tolist, lambda: x + 1, lambda: xp.ones(3),
                        lambda: xp.asarray([1]), lambda: x.__setitem__(0, 5)):
                try:
                    use()
                except RuntimeError as error:
                    print("spawn" in str(error), end=" ")
            sys.exit()
        forked.set()
        print(os.wait()[1], pending.tolist())
    """
    assert output_of(script) == "True " * 6 + "0 [2, 4, 6]"


def test_a_child_exits_in_good_order_although_a_kernel_was_running(tmp_path):
    script = """
        import atexit, ctypes, mmap, os, signal, sys, time, numpy as np, pyopencl as cl, clxp as xp
        x = xp.arange(100, dtype="int32").finish()
        queue, flags = x.queue, np.frombuffer(mmap.mmap(-1, 4096), "int32")
        flags[0] = x.device.kind != "cpu"  # Only a CPU sees the host's writes while it runs.
        buffer = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=flags)
        source = "kernel void spin(volatile global int *f) { f[1] = 1; while (!f[0]); }"
        cl.Kernel(cl.Program(queue.context, source).build(), "spin")(queue, (1,), None, buffer)
        queued = (x + 1).events
        while not flags.any():
            time.sleep(0.001)
        if not os.fork():
            signal.alarm(10)
            file = open(sys.argv[1], "w")
            file.write("never closed")
            atexit.register(print, "from Python")
            ctypes.CDLL(None).puts(b"from C")
            sys.exit(3)
        flags[0] = 1
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    lines = output_of(script, tmp_path / "file", PYTHONUNBUFFERED="").splitlines()
    assert sorted(lines) == ["3", "from C", "from Python"]
    assert (tmp_path / "file").read_text() == "never closed"


def test_a_fork_does_not_wait_for_work_that_is_held_back():
    script = """
        import os, signal, sys, pyopencl as cl, clxp as xp
        x = xp.arange(100, dtype="int32").finish()
        (x + 1).finish()  # A driver may wait for the queue at a kernel's first launch.
        gate = cl.UserEvent(x.queue.context)
        cl.enqueue_barrier(x.queue, wait_for=[gate])
        queued = (x + 1).events
        cl.enqueue_marker = lambda queue: print("the fork called the driver")
        if not os.fork():
            signal.alarm(10)
            sys.exit()
        print(os.wait()[1])
        gate.set_status(cl.command_execution_status.COMPLETE)
    """
    assert output_of(script) == "0"


def test_a_forked_pool_raises_instead_of_hanging():
    script = """
        import multiprocessing, clxp as xp
        x = xp.asarray([1, 2, 3], dtype="int32")
        def same(value): return value
        def inherited(_): return x
        def add(value): return value + 1
        def write(value): value[0] = 1
        def draw(generator): return generator.random(3)
        tasks = [(f, x) for f in (xp.sum, xp.asnumpy, add, write, same, inherited)]
        tasks += [(f, xp.random.default_rng(0)) for f in (draw, same)]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            for function, value in tasks:
                try:
                    pool.map_async(function, [value] * 2).get(timeout=20)
                except (RuntimeError, multiprocessing.pool.MaybeEncodingError) as error:
                    print("spawn" in str(error))
    """
    assert output_of(script).split() == ["True"] * 8


def test_a_forked_child_puts_no_marker_on_a_queue_whose_view_has_died():
    script = """
        import os, signal, sys, pyopencl as cl, clxp as xp
        x, pool = xp.asarray([1, 2, 3], dtype="int32"), xp.memory_pool()
        view = x.to_device(cl.CommandQueue(x.queue.context, x.queue.device))
        if not os.fork():
            signal.alarm(10)
            del view
            cl.enqueue_marker = lambda queue: sys.exit("the child called the driver")
            for use in (xp.profile, pool.empty, lambda: pool.used_bytes):
                try:
                    use()
                except RuntimeError as error:
                    print("spawn" in str(error), end=" ")
            sys.exit()
        print(os.wait()[1])
    """
    assert output_of(script) == "True " * 3 + "0"
