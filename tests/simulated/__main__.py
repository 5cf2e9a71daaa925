"""Run every kernel of the GPU style under Oclgrind, as a usual and as a weak device.

python -m tests.simulated [pytest's options]

SIMULATED=usual or SIMULATED=weak runs only that device.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.simulated.devices import DEVICES

HERE = Path(__file__).parent


def simulate(name):
    with tempfile.TemporaryDirectory() as cache:
        command = ["oclgrind", "--data-races", "--uninitialized", "--num-threads", "1"]
        command += [*DEVICES[name].options, sys.executable, "-m", "pytest", "-q"]
        command += ["-p", "no:cacheprovider", HERE / "canaries.py"]
        command += [*sorted(HERE.glob("cases*.py")), HERE / "completeness.py"]
        settings = {"SIMULATED": name, "CLXP_DEVICE": "oclgrind", "CLXP_CACHE_DIR": cache}
        settings |= {"CLXP_KERNEL_STYLE": "gpu", "CLXP_FUSION": "always"}
        settings["CLXP_DISABLE_FLOAT64"] = str(int(not DEVICES[name].has_float64))
        process = subprocess.run(
            [*command, *sys.argv[1:]],
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    print(f"--- The {name} device\n{process.stdout}", flush=True)
    return process.returncode


if not shutil.which("oclgrind"):
    sys.exit("Oclgrind is not installed. On Debian and Ubuntu: apt-get install oclgrind")
chosen = os.environ.get("SIMULATED", "").split() or DEVICES
with ThreadPoolExecutor() as threads:
    sys.exit(any(list(threads.map(simulate, chosen))))
