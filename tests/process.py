"""Running Python in a new process, for what happens once per process."""

import os
import subprocess
import sys
import textwrap


def run_python(*arguments, **settings):
    """Return the finished process. A single argument with a newline is a script."""
    if "\n" in arguments[0]:
        arguments = ("-c", textwrap.dedent(arguments[0]), *arguments[1:])
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=280
    )


def output_of(*arguments, **settings):
    process = run_python(*arguments, **settings)
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()
