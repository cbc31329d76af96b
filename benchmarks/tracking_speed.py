"""`track` beside a plain Kalman filter, and how it grows: `python benchmarks/tracking_speed.py ../shared`.

Times are CPU time with start-up aside. `track` includes reading the files and writing its results; the
baseline includes neither its detections nor any output.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from accuracy import SETS, tool
from timing import seconds

import scenescope
from scenescope.sequence import Frame, Sequence
from sgcore.geometry.pose import Pose
from sgcore.observation import Detections
from sgcore.scene import Scene

_GEN_MOVES_PER_SECOND = 37_000  # a reconstruction in Gen.jl, on another machine
_TILE_SPACING = 1.2


def tracking_seconds(scene: Path | Sequence, **options: Any) -> float:
    with tempfile.TemporaryDirectory() as out:
        return seconds(scenescope.track, scene, out, **options)


def tiled(sequence: Sequence, count: int, frames: int) -> Sequence:
    """Copies of the scene's objects, each its own class, side by side on a wider table."""
    originals, side = sequence.scene.objects, int(np.ceil(np.sqrt(count / len(sequence.scene.objects))))
    copies = [(originals[index % len(originals)], index // len(originals)) for index in range(count)]
    objects = tuple(replace(item, name=f"{item.name}.{tile}", kind=f"{item.kind}.{tile}") for item, tile in copies)

    def widened(frame: Frame) -> Frame:
        found, camera = frame.observation.detections, frame.observation.T_world_camera
        assert found is not None and camera is not None
        pairs = [
            (copy, found.kinds.index(item.kind), tile)
            for copy, (item, tile) in zip(objects, copies, strict=True)
            if item.kind in found.kinds
        ]
        rows, tiles = np.array([(row, tile) for _, row, tile in pairs]).T
        shifts = Pose.translation(_TILE_SPACING * np.array([tiles % side - (side - 1) / 2, tiles // side, 0 * tiles]))
        poses = camera.inverse() @ shifts @ camera @ found.poses[rows]
        detections = Detections.canonical([copy.kind for copy, _, _ in pairs], found.scores[rows], poses)
        return Frame(replace(frame.observation, detections=detections), frame.camera)

    return Sequence("tiled", Scene(objects), tuple(map(widened, sequence.frames[:frames])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=lambda text: Path(text).resolve())
    shared = parser.parse_args().shared
    detections = shared / "data" / "poses" / SETS["tabletop"]
    scenes = sorted(detections.parent.glob("test/*"))
    sequence = scenescope.open(scenes[1], detections)
    tracking_seconds(replace(sequence, frames=sequence.frames[:5]))

    def kalman_seconds(scene: Path) -> float:
        rows = tool(shared, "score_tracks").read_poses(detections, int(scene.name))
        return seconds(tool(shared, "track_baselines").BASELINES["kalman"], scene, rows)

    def compare(label: str, scene: Path, **options: Any) -> float:
        before, ours, after = (
            kalman_seconds(scene),
            tracking_seconds(scene, detections=detections, **options),
            kalman_seconds(scene),
        )
        print(
            f"{label}, scene {int(scene.name)}: {ours:.2f} s, {2 * ours / (before + after):.1f} times the Kalman filter"
        )
        return ours

    for scene in scenes:
        compare("default", scene)
    compare("default, smoothed", scenes[1], smooth=True)
    for particles in 100, 1000:
        taken = compare(f"thesis, {particles} particles", scenes[1], preset="thesis", particles=particles, sweeps=5)
        rate = (
            len(sequence.frames) * len(sequence.scene.objects) * particles * 5 * 2 / taken
        )  # a jump and a drift a sweep
        print(f"  {rate:,.0f} moves a second, {rate / _GEN_MOVES_PER_SECOND:.0f} times Gen's")
    for count in 6, 30, 100:
        each = 1000 * tracking_seconds(tiled(sequence, count, 200)) / 200
        print(f"default, {count} objects: {each:.1f} ms a frame, {each / count:.2f} ms an object")


if __name__ == "__main__":
    main()
