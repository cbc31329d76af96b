"""Renders the built-in scenes again from their scripts: all of them, or those named."""

import sys

from scenescope.builtin import FOLDER, NAMES
from scenescope.simulation import simulate

for name in sys.argv[1:] or NAMES:
    print(
        simulate(
            FOLDER / "scripts" / f"{name}.yaml", FOLDER / name, quality=90 if name == "desk" else 58, progress=True
        )
    )
