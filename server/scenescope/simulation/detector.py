"""A pose detector with the faults of real ones: errors that last, and that grow as an object is hidden."""

import itertools
from itertools import accumulate
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from scenescope.formats.rows import PoseRows
from scenescope.simulation.script import Take
from sgcore.arrays import Floats, dot, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.symmetry import Symmetry

_SAMPLES = np.array(list(itertools.product(np.linspace(-0.4, 0.4, 4), repeat=3))).T  # inside a box of size 1
_SPELL_SECONDS = 0.3  # misses, outliers and flips come in runs
_TAIL_DEGREES = 5


def visibility(take: Take, index: int) -> Floats:
    """In each frame, the share of an object that is in the picture with no other box in front of it."""
    poses, camera = take.in_camera, take.camera
    points = poses[index, :, None].apply((_SAMPLES * take.cast[index].shape.size[:, None])[:, None])
    with np.errstate(divide="ignore", invalid="ignore"):
        u, v = camera.project(points)
        seen = (points[2] > 0) & (u >= 0) & (u < camera.width) & (v >= 0) & (v < camera.height)
        for other, item in enumerate(take.cast):
            if other != index:
                T_box_camera, half = poses[other, :, None].inverse(), item.shape.size[:, None, None] / 2
                eye, rays = T_box_camera.position, quaternion.rotate(T_box_camera.wxyz, points)
                low, high = (-half - eye) / rays, (half - eye) / rays
                enters, leaves = np.minimum(low, high).max(0), np.maximum(low, high).min(0)
                seen &= ~((enters > 0) & (enters < np.minimum(leaves, 1)))
    return seen.mean(1)


def detect(take: Take, rng: np.random.Generator) -> PoseRows:
    """Rows by frame, best score first, so that their order does not give away which object is which."""
    ids = take.document.object_ids()
    biases = {kind: rng.normal(0, take.document.keys.simulation.detector.depth_bias) for kind in ids}
    poses, scores, found = zip(
        *(_detect_object(take, index, biases[take.cast[index].kind], rng) for index in take.tracked), strict=True
    )
    frames = np.tile(np.arange(len(take.times)), len(poses))
    classes = np.repeat([ids[take.cast[index].kind] for index in take.tracked], len(take.times))
    rows = PoseRows(Path(), frames, classes, np.concatenate(scores), Pose.concatenate(poses))
    rows = rows.take(np.concatenate(found) > 0)
    return rows.take(np.lexsort((-rows.scores, rows.frames)))


def _detect_object(take: Take, index: int, bias: float, rng: np.random.Generator) -> tuple[Pose, Floats, Floats]:
    keys, shape, truth = take.document.keys.simulation.detector, take.cast[index].shape, take.in_camera[index]
    count, interval = len(take.times), 1 / take.document.frame_rate
    hidden = 1 - visibility(take, index)

    def wandering(rows: int, seconds: float) -> Floats:
        """Standard normal in every frame, and forgetting its past over the given time."""
        memory, steps = float(np.exp(-interval / seconds)), rng.normal(size=(rows, count))
        steps[:, 1:] *= np.sqrt(1 - memory**2)
        return np.array([list(accumulate(row, lambda last, step: memory * last + step)) for row in steps.tolist()])

    def spells(share: Floats) -> Floats:
        return (ndtr(wandering(1, _SPELL_SECONDS)[0]) < share).astype(float)

    outlier, flipped = spells(keys.outliers * (1 + 12 * hidden**2)), spells(keys.flips * (1 + 6 * hidden))
    found = 1 - spells(keys.misses + np.clip((hidden - 0.3) / 0.6, 0, 1))

    jitter = rng.standard_t(_TAIL_DEGREES, (6, count)) * np.sqrt(1 - 2 / _TAIL_DEGREES)
    errors = (wandering(6, keys.drift_seconds) + jitter) / np.sqrt(2) * (1 + 2 * hidden)
    blunders = wandering(6, _SPELL_SECONDS) * outlier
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
