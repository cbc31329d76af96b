"""Saves boxes as a Rerun recording, by its columnar API: `python in_rerun.py BOXES.npz OUT.rrd`."""

import sys

import numpy as np
import rerun as rr
import rerun.blueprint as rrb


def main(source: str, out: str) -> None:
    boxes = dict(np.load(source))
    eye = rrb.EyeControls3D(position=boxes["eye"], look_target=boxes["target"], eye_up=(0, 0, 1))
    view = rrb.Spatial3DView(background=(255, 255, 255), line_grid=False, eye_controls=eye)
    layout = rrb.Blueprint(view, rrb.TimePanel(state="collapsed", playback_speed=0), collapse_panels=True)
    rr.init("particles")
    rr.save(out, default_blueprint=layout)
    for number, (size, colour) in enumerate(zip(boxes["sizes"], boxes["colours"], strict=True)):
        positions, xyzw = boxes["positions"][:, number], np.roll(boxes["wxyz"][:, number], -1, -1)
        frames, particles = positions.shape[:2]
        rr.log(f"object/{number}", rr.Boxes3D(sizes=[size], colors=[colour], fill_mode="MajorWireframe"), static=True)
        columns = rr.Boxes3D.columns(centers=positions.reshape(-1, 3), quaternions=xyzw.reshape(-1, 4))
        index = rr.TimeColumn("frame", sequence=np.arange(frames))
        rr.send_columns(f"object/{number}", indexes=[index], columns=columns.partition([particles] * frames))


if __name__ == "__main__":
    main(*sys.argv[1:])
