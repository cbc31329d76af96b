"""Scenescope, Rerun and viser on the same particles: the recording's size, the launch and a seek."""

import sys
import time
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import ImageColor

import scenescope
from benchmarks.bench import RUN_FRAMES, Bench
from benchmarks.figures import Cost, Figure, timed
from benchmarks.measuring import median, size_of
from benchmarks.peers.screen import Screen
from scenescope.figures.palette import OBJECT_COLOURS
from scenescope.runs.record import Run

_PARTICLES = 256
_DRAWN = 32  # of each object: the most that our own cloud draws, so the others are given no more to draw
_SEEKS = (0.8, 0.3, 0.6)  # along the slider
_REST = 1  # seconds without drawing, before each
# Rerun logs thousands of lines while it starts, and passing them to Playwright would be timed as its own work.
_MUTE = "console.debug = console.info = console.log = () => {}"
_STAND_OFF = np.array([0, -2.0, 1.3])  # metres, from which the boxes are about as large on screen as in our view


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    if scale > 1:
        return
    if not all(map(find_spec, ("rerun", "viser"))):
        print("Rerun and viser are left out. To add them: pip install -e '.[peers]'", file=sys.stderr)
        return
    from benchmarks.peers.viewers import Rerun, Scenescope, Viser

    videos = bench.videos(frames := bench.size(RUN_FRAMES))
    run = scenescope.track(videos.open(), bench.folder(), preset="thesis", particles=_PARTICLES)
    everything, boxes = (_save_boxes(run, count, bench.folder() / "boxes.npz") for count in (_PARTICLES, _DRAWN))
    label = f"{frames} frames"
    viewers: dict[str, Scenescope | Rerun | Viser] = {
        "Scenescope": Scenescope(run.folder, bench.folder()),
        f"Rerun {version('rerun-sdk')}": Rerun(bench.folder()),
        f"viser {version('viser')}": Viser(bench.folder()),
    }
    for name, viewer in viewers.items():
        yield Figure(f"{name}: the recording", "Python", label, size_of(viewer.record(everything)), "MB")
        shown = viewer.record(boxes) if isinstance(viewer, Rerun) else boxes
        with bench.page() as page:
            page.add_init_script(_MUTE)
            screen, start = Screen(page, viewer.view), time.time()
            with viewer.serving(shown) as link:
                page.goto(link, wait_until="commit")
                yield timed(f"{name}: launch", "browser", label, Cost(screen.boxes_appear() - start))
                slider, seeks = viewer.slider(page), list[Cost]()
                assert slider is not None
                for share in _SEEKS[: bench.repeats(len(_SEEKS))]:
                    point = slider["x"] + share * slider["width"], slider["y"] + slider["height"] / 2
                    page.mouse.move(*point)
                    screen.settle(_REST)
                    seeks.append(Cost(screen.boxes_change(partial(page.mouse.click, *point))))
                yield timed(f"{name}: seek", "browser", label, median(seeks))


def _save_boxes(run: Run, count: int, path: Path) -> Path:
    """So many particles' poses, by frame, object and particle, from the first frame that has all the objects."""
    blocks = [run.belief(index).snapshot.blocks[0] for index in range(len(run))]
    objects = run.belief(len(run) - 1).snapshot.objects
    blocks = [block for block in blocks if len(block.objects) == len(objects)]
    poses = [block.poses[:, :: _PARTICLES // count] for block in blocks]
    positions = np.array([np.moveaxis(each.position, 0, -1) for each in poses], np.float32)
    target = np.median(positions, (0, 1, 2))
    np.savez(
        path,
        positions=positions,
        wxyz=np.array([np.moveaxis(each.wxyz, 0, -1) for each in poses], np.float32),
        sizes=[item.shape.size for item in objects],
        colours=np.array([ImageColor.getrgb(colour) for colour in OBJECT_COLOURS[: len(objects)]], np.uint8),
        eye=target + _STAND_OFF,
        target=target,
    )
    return path
