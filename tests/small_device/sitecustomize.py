"""`pytest --small-device` puts this folder on the path of the processes that tests start.

Their devices become small once they import clxp. Until then nothing is imported for it, since
those tests are often about what an import does.
"""

import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

#: The limits last as long as their context manager does.
entered = []


class AfterClxp:
    def find_spec(self, name, path, target=None):
        if name != "clxp":
            return None
        sys.meta_path.remove(self)
        spec = find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_limit(module):
            execute(module)
            names = runpy.run_path(str(Path(__file__).parents[1] / "limited.py"))
            entered.append(names["limited"](**names["SMALL"]))
            entered[0].__enter__()

        spec.loader.exec_module = execute_and_limit
        return spec


sys.meta_path.insert(0, AfterClxp())
