import argparse

import clxp
from dev.reference.page import COMMAND, PAGE, render

argparse.ArgumentParser(prog=COMMAND, description="Rewrite docs/reference.md.").parse_args()
PAGE.write_text(render(clxp), encoding="utf-8", newline="\n")
print(f"Wrote {PAGE}")
