from tests.process import output_of


def test_a_forked_child_raises_at_once_and_exits_although_the_lock_was_held():
    script = """
        import os, signal, sys, threading, clxp as xp
        from clxp._runtime.backend import LOCK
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


def test_a_child_exits_although_work_was_queued_or_held_back():
    script = """
        import os, signal, sys, time, pyopencl as cl, clxp as xp
        x = xp.arange(3 * 10**8, dtype="int32")
        queued = xp.sum(x * x).events
        time.sleep(0.005)  # Now a thread of the driver is at work.
        if not os.fork():
            signal.alarm(10)
            sys.exit()
        gate = cl.UserEvent(x.queue.context)
        cl.enqueue_barrier(x.queue, wait_for=[gate])
        if not os.fork():
            os._exit(0)
        gate.set_status(cl.command_execution_status.COMPLETE)
        print(os.wait()[1], os.wait()[1])
    """
    assert output_of(script) == "0 0"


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
