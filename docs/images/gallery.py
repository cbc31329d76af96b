"""Makes the pictures of docs/gallery.md, by running the commands that it shows."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from PIL import Image

import scenescope

HERE = Path(__file__).resolve().parent

for command in re.findall(r"^    scenescope (.+)", (HERE.parent / "gallery.md").read_text("utf-8"), re.MULTILINE):
    *arguments, name = shlex.split(command)
    out = HERE / "gallery" / name
    scenes = scenescope.examples()["story"].parent
    subprocess.run([sys.executable, "-m", "scenescope", *arguments, out], cwd=scenes, check=True)
    if out.suffix == ".png":  # the same pixels, packed with more patience
        Image.open(out).convert("RGB").save(out, optimize=True)
