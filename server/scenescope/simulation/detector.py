"""A pose detector with the faults of real ones: errors that last, and that grow as an object is hidden."""

import itertools
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
import scipy

from scenescope.formats.rows import PoseRows
from scenescope.formats.scene_schema import DetectorKeys
from sgcore.arrays import Bools, Floats, dot, unit
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry

_SAMPLES = np.array(list(itertools.product(np.linspace(-0.4, 0.4, 4), repeat=3))).T  # inside a box of size 1
_RUN_SECONDS = 0.3  # misses, outliers and flips come in runs
_TAIL_DEGREES = 5
_FALSE_OFFSET = 0.15  # deviation of a false row's position, as a share of its class's diameter
_FALSE_SCORES = (0.2, 0.7)


@dataclass(frozen=True, eq=False)
class CameraView:
    """The objects before a camera, in every frame."""

    camera: Camera
    frame_rate: float  # frames a second
    shapes: tuple[Shape, ...]
    T_camera_box: Pose  # (objects, frames), in metres
    classes: tuple[int, ...]  # the ids of all classes, detected or not, each of which gets a depth bias
    class_ids: dict[int, int]  # by the index of each object that is detected; the others only hide things


def visibility(view: CameraView, index: int) -> Floats:
    """The (frames,) share of an object that is in the picture with no other box in front of it."""
    poses = view.T_camera_box
    points = poses[index, :, None].apply((_SAMPLES * view.shapes[index].size[:, None])[:, None])
    seen = in_picture(view.camera, points)
    with np.errstate(divide="ignore", invalid="ignore"):
        for other, shape in enumerate(view.shapes):
            if other != index:
                T_box_camera, half = poses[other, :, None].inverse(), shape.size[:, None, None] / 2
                eye, rays = T_box_camera.position, quaternion.rotate(T_box_camera.wxyz, points)
                low, high = (-half - eye) / rays, (half - eye) / rays
                enters, leaves = np.minimum(low, high).max(0), np.maximum(low, high).min(0)
                seen &= ~((enters > 0) & (enters < np.minimum(leaves, 1)))
    return seen.mean(1)


def in_picture(camera: Camera, points: Floats) -> Bools:
    """Which of the (3, *batch) points, in the camera's frame, project into its picture."""
    with np.errstate(divide="ignore", invalid="ignore"):
        u, v = camera.project(points)
    return (points[2] > 0) & (u >= 0) & (u < camera.width) & (v >= 0) & (v < camera.height)


def detect(view: CameraView, keys: DetectorKeys, rng: np.random.Generator) -> PoseRows:
    """Rows by frame, best score first, so that their order does not give away which object is which."""
    biases = {class_id: rng.normal(0, keys.depth_bias) for class_id in view.classes}
    tracks = [_detect_object(view, keys, index, biases[class_id], rng) for index, class_id in view.class_ids.items()]
    poses, scores, found = zip(*tracks, strict=True)
    count = view.T_camera_box.shape[1]
    frames = np.tile(np.arange(count), len(tracks))
    classes = np.repeat(list(view.class_ids.values()), count)
    rows = PoseRows(Path(), frames, classes, np.concatenate(scores), Pose.concatenate(poses))
    rows = _with_false_rows(rows.take(np.concatenate(found) > 0), view, keys.false_rows, rng)
    return rows.take(np.lexsort((-rows.scores, rows.frames)))


def _with_false_rows(rows: PoseRows, view: CameraView, share: float, rng: np.random.Generator) -> PoseRows:
    """Reports a share of the rows again, as any class in any attitude, at the depth where it looks as large."""
    diameters = {class_id: view.shapes[index].diameter for index, class_id in view.class_ids.items()}
    sources = rows.take(rng.random(len(rows.frames)) < share)
    count = len(sources.frames)
    classes = rng.choice(list(diameters), count)
    true_diameters = np.array([diameters[class_id] for class_id in sources.ids])
    false_diameters = np.array([diameters[class_id] for class_id in classes])
    positions = sources.poses.position * false_diameters / true_diameters
    positions += rng.normal(0, _FALSE_OFFSET, (3, count)) * false_diameters
    poses = Pose(unit(rng.normal(size=(4, count))), positions)
    return PoseRows(
        rows.path,
        np.r_[rows.frames, sources.frames],
        np.r_[rows.ids, classes],
        np.r_[rows.scores, rng.uniform(*_FALSE_SCORES, count)],
        Pose.concatenate([rows.poses, poses]),
    )


def _detect_object(
    view: CameraView, keys: DetectorKeys, index: int, bias: float, rng: np.random.Generator
) -> tuple[Pose, Floats, Floats]:
    """For each frame: the estimate of `T_camera_model`, its score, and 1 if it is reported or else 0."""
    shape, truth = view.shapes[index], view.T_camera_box[index]
    count, interval = truth.shape[0], 1 / view.frame_rate
    hidden = 1 - visibility(view, index)

    def wandering(rows: int, seconds: float) -> Floats:
        """Standard normal in every frame, and forgetting its past over the given time."""
        memory, steps = float(np.exp(-interval / seconds)), rng.normal(size=(rows, count))
        steps[:, 1:] *= np.sqrt(1 - memory**2)
        return np.array([list(accumulate(row, lambda last, step: memory * last + step)) for row in steps.tolist()])

    def runs(share: Floats) -> Floats:
        return (scipy.special.ndtr(wandering(1, _RUN_SECONDS)[0]) < share).astype(float)

    outlier, flipped = runs(keys.outliers * (1 + 12 * hidden**2)), runs(keys.flips * (1 + 6 * hidden))
    found = 1 - runs(keys.misses + np.clip((hidden - 0.3) / 0.6, 0, 1))

    jitter = rng.standard_t(_TAIL_DEGREES, (6, count)) * np.sqrt(1 - 2 / _TAIL_DEGREES)
    errors = (wandering(6, keys.drift_seconds) + jitter) / np.sqrt(2) * (1 + 2 * hidden)
    blunders = wandering(6, _RUN_SECONDS) * outlier
    ray, distance = unit(truth.position), np.linalg.norm(truth.position, axis=0)
    sideways = keys.sideways * errors[:3] + 0.02 * blunders[:3]
    depth = bias + keys.depth * dot(errors[:3], ray) + 0.15 * dot(blunders[:3], ray)
    position = distance * (ray * np.exp(depth) + sideways - ray * dot(sideways, ray))

    wobble = quaternion.from_rotation_vector(
        np.radians(keys.rotation_deg / np.sqrt(3)) * errors[3:] + 0.4 * blunders[3:]
    )
    flip = quaternion.from_rotation_vector(np.outer(np.eye(3)[rng.integers(3)], np.pi * flipped))
    wxyz = quaternion.multiply(quaternion.multiply(wobble, truth.wxyz), flip)
    pivot = Pose(wxyz, position).apply(shape.symmetry.pivot)
    wxyz = quaternion.multiply(wxyz, _any_of(shape.symmetry, count, rng))
    position = pivot - quaternion.rotate(wxyz, shape.symmetry.pivot)
    scores = np.clip(0.92 - 0.5 * hidden - 0.15 * outlier + rng.normal(0, 0.05, count), 0.01, 1)
    return shape.uncentred(Pose(wxyz, position)), scores, found


def _any_of(symmetry: Symmetry, count: int, rng: np.random.Generator) -> Floats:
    """A detector cannot tell a symmetric object's orientations apart."""
    turns = symmetry.turns[:, rng.integers(symmetry.turns.shape[1], size=count)]
    if symmetry.axis is None:
        return turns
    spins = quaternion.from_rotation_vector(np.outer(symmetry.axis, rng.uniform(-np.pi, np.pi, count)))
    return quaternion.multiply(turns, spins)
