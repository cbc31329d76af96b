"""A look at a scene before anything runs, so that a wrong unit or axis is seen at once."""

from dataclasses import asdict, replace

import numpy as np

from scenescope.api.messages import Preview
from scenescope.api.views import camera_size, object_info
from scenescope.belief import Belief, Moment
from scenescope.figures import overlay
from scenescope.figures.palette import Palette
from scenescope.figures.view import View
from scenescope.runs.still import is_still
from scenescope.sequence import Frame, Sequence
from scenescope.settings import resolve_settings
from sgcore.geometry.pose import Pose
from sgcore.snapshot import Block, Snapshot


def preview_of(sequence: Sequence) -> Preview:
    scene, frames, palette = sequence.scene, sequence.frames, Palette(sequence.scene)
    detected = [frame.observation.detections for frame in frames if frame.observation.detections]
    distances = np.linalg.norm(
        np.concatenate([np.zeros((3, 0)), *(rows.poses.position for rows in detected)], 1), axis=0
    )
    frame = max(frames, key=lambda frame: (bool(frame.observation.detections), bool(frame.image)), default=None)
    moment = Moment.unfiltered(scene, frame) if frame and detected else _as_stated(sequence, frame)
    drawing = overlay.camera_drawing(moment, View("camera", layers=("grid", "boxes", "detections")))
    bold = tuple(stroke._replace(width=2) if stroke.layer == "detections" else stroke for stroke in drawing.strokes)
    return Preview(
        description=sequence.description,
        objects=[object_info(palette, item.name) for item in scene.objects],
        frames=len(frames),
        images=sum(frame.image is not None for frame in frames),
        detections=len(distances),
        detected_frames=len(detected),
        median_distance=float(np.median(distances)) if detected else None,
        has_truth=any(frame.truth for frame in frames),
        has_poses=is_still(sequence) and all(item.pose is not None for item in scene.objects),
        settings=asdict(resolve_settings(sequence.model)),
        notices=list(sequence.notices),
        frame=frame.observation.frame if frame else None,
        photo=str(frame.image) if frame and frame.image else None,
        camera=camera_size(moment),
        drawing=replace(drawing, strokes=bold),
    )


def _as_stated(sequence: Sequence, frame: Frame | None) -> Moment:
    """With no detections to show: the poses that the scene file gives, or else the ground truth."""
    camera = (frame and frame.observation.T_world_camera) or Pose.identity()
    truth = frame.truth if frame else None
    true = {name: camera @ truth.poses[index] for index, name in enumerate(truth.names)} if truth else {}
    placed = [replace(item, pose=item.pose or true.get(item.name)) for item in sequence.scene.objects]
    objects, poses = tuple(item for item in placed if item.pose), [item.pose for item in placed if item.pose]
    blocks = (Block(np.arange(len(poses)), np.zeros(1), Pose.stack(poses).repeated(1)),) if poses else ()
    return Moment(sequence.scene, frame, Belief.of(Snapshot(objects, blocks, camera)))
