"""Small scripted scenes with a detector of known errors. It shares no code with the model under test."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.inference import summaries
from sgcore.inference.error_bounds import error_bounds
from sgcore.inference.filter import Filter
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.observation import Detections, Observation
from sgcore.presets import build_model
from sgcore.scene import Scene, SceneObject

SIZES = {"crate": (0.2, 0.15, 0.08), "tin": (0.06, 0.08, 0.1), "book": (0.12, 0.17, 0.03), "brick": (0.05, 0.08, 0.05)}
SCENE = Scene(tuple(SceneObject(name, Shape(np.array(size)), name) for name, size in SIZES.items()))
STILL_PARENTS = {"crate": "table", "tin": "table", "book": "table", "brick": "crate"}
BIASES = {"crate": 0.03, "tin": -0.02, "book": 0.01, "brick": -0.02}


def tracker(scene=SCENE, **settings):
    return Filter(build_model(scene, TrackerSettings(**settings)))


def matrix(position, turn=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
    pose[:3, 3] = position
    return pose


def standing(kind, x, y, height=0.0, yaw=0.0):
    return kind, matrix((x, y, height + SIZES[kind][2] / 2), (0, 0, yaw))


def ease(frame, start, end):
    return (1 - np.cos(np.pi * np.clip((frame - start) / (end - start), 0, 1))) / 2


def still_life(_frame=0):
    """The brick is on the crate, and the rest on the table."""
    return [
        standing("crate", 0, 0.05, yaw=0.3),
        standing("tin", 0.25, -0.05, yaw=1),
        standing("book", -0.25, -0.1, yaw=-0.5),
        standing("brick", 0.02, 0.06, 0.08, 0.9),
    ]


def carrying(frame):
    """The crate is lifted with the brick on it, taken aside and set down."""
    lift = 0.12 * (ease(frame, 30, 50) - ease(frame, 75, 95))
    motion = matrix((0, 0.2 * ease(frame, 50, 75), lift))
    return [(kind, motion @ pose if kind in ("crate", "brick") else pose) for kind, pose in still_life()]


def rearranged(seed):
    """Every object somewhere else on the table, with none touching another."""
    rng = np.random.default_rng([1, seed])
    places = rng.permutation([(x, y) for x in (-0.3, 0, 0.3) for y in (-0.15, 0.15)]) + rng.uniform(-0.03, 0.03, (6, 2))
    return [standing(kind, *place, yaw=rng.uniform(0, 6)) for kind, place in zip(SIZES, places, strict=False)]


def garbage(seed):
    """Any pose in front of the camera."""
    rng = np.random.default_rng([2, seed])
    return matrix(rng.uniform((-0.3, -0.2, 0.6), (0.3, 0.2, 1.6)), Rotation.random(random_state=rng).as_rotvec())


def changed(kind, change, when):
    """A `Shoot.tamper` that changes one class's poses in some frames."""
    return lambda frame, rows: [(name, change(pose) if name == kind and when(frame) else pose) for name, pose in rows]


def hidden(kind, when):
    """A `Shoot.tamper` that drops one class's rows in some frames."""
    return lambda frame, rows: [(name, pose) for name, pose in rows if not (name == kind and when(frame))]


@dataclass
class Shoot:
    script: object = still_life  # frame -> [(kind, T_world_box), ...]
    frames: object = range(60)
    orbit: float = 0.006  # radians a frame
    extrinsics: bool = True
    world: object = None  # the world's frame; by default, with z up
    noise: float = 1.0
    bias: object = None  # by class, the share by which it is reported too far
    tamper: object = None  # (frame, [(kind, T_camera_box), ...]) -> the rows reported
    rate: float = 30.0  # frames a second
    azimuth: object = None  # frame -> radians, instead of the orbit
    score: object = None  # (frame, kind) -> its rows' score

    def camera(self, frame):
        """One metre from the origin, looking down on it at 35°."""
        azimuth = self.azimuth(frame) if self.azimuth else self.orbit * frame
        return matrix((0, 0, 0), (0, 0, azimuth)) @ matrix((0, 0, 0), (-np.radians(125), 0, 0)) @ matrix((0, 0, -1))

    def truth(self, frame):
        T_camera_world = np.linalg.inv(self.camera(frame))
        return [(kind, T_camera_world @ pose) for kind, pose in self.script(frame)]

    def rows(self, frame):
        """The detections before any tampering, in the script's order."""
        rng = np.random.default_rng(frame)
        rows = []
        for kind, pose in self.truth(frame):
            scale = 1 + (self.bias or {}).get(kind, 0) + rng.normal(0, 0.01 * self.noise)
            pose = pose @ matrix(rng.normal(0, 0.002 * self.noise, 3), rng.normal(0, 0.03 * self.noise, 3))
            pose[:3, 3] *= scale
            rows.append((kind, pose))
        return rows

    def observation(self, frame):
        rows = self.tamper(frame, self.rows(frame)) if self.tamper else self.rows(frame)
        detections = None
        if rows is not None:
            kinds = [kind for kind, _ in rows]
            scores = np.array([self.score(frame, kind) if self.score else 1.0 for kind in kinds])
            matrices = np.array([pose for _, pose in rows]).reshape(-1, 4, 4)
            detections = Detections.canonical(kinds, scores, Pose.from_matrix(matrices))
        camera = Pose.from_matrix((np.eye(4) if self.world is None else self.world) @ self.camera(frame))
        return Observation(frame, frame / self.rate, detections, camera if self.extrinsics else None)

    def observations(self):
        return [self.observation(frame) for frame in self.frames]

    def run(self, scene=SCENE, **settings):
        return list(tracker(scene, **settings).run(self.observations()))

    def errors(self, snapshots):
        """(frames, objects) distances in mm to the nearest confirmed track of the class; infinite with none."""
        errors = []
        for frame, snapshot in zip(self.frames, snapshots, strict=True):
            tracks = [(name.split("#")[0], pose) for name, pose in poses(snapshot).items()]
            errors.append([_nearest(kind, pose, tracks) for kind, pose in self.truth(frame)])
        return np.array(errors)

    def row_errors(self):
        """The same of the detections, before any tampering."""
        return np.array(
            [[_nearest(kind, pose, self.rows(frame)) for kind, pose in self.truth(frame)] for frame in self.frames]
        )


def _nearest(kind, pose, candidates):
    return min((millimetres_between(pose, other) for name, other in candidates if name == kind), default=np.inf)


def poses(snapshot):
    """By name, each confirmed object's `T_camera_box`."""
    in_camera = (snapshot.T_world_camera.inverse() @ summaries.mean_poses(snapshot)).matrix()
    return {snapshot.objects[index].name: in_camera[index] for index in np.flatnonzero(snapshot.is_confirmed)}


def parents(snapshot):
    """By name, each confirmed object's likeliest parent."""
    names = [item.name for item in snapshot.objects] + ["world"]
    likeliest = summaries.parent_probabilities(snapshot).argmax(1)
    confirmed = np.flatnonzero(snapshot.is_confirmed)
    return {names[child]: names[likeliest[child]] for child in confirmed if names[child] != "table"}


def bounds(snapshot):
    """By name, each object's `error_90` in metres."""
    values = error_bounds(snapshot, summaries.mean_poses(snapshot))
    return {item.name: value for item, value in zip(snapshot.objects, values, strict=True) if item.name != "table"}


def corner_error(kind, a, b):
    """The furthest that a corner of the box is from itself between two poses, in metres."""
    corners = np.vstack([Shape(np.array(SIZES[kind])).corners, np.ones(8)])
    return np.linalg.norm((a - b) @ corners, axis=0).max()


def millimetres_between(a, b):
    return 1000 * np.linalg.norm(a[:3, 3] - b[:3, 3])


def degrees_between(a, b):
    return np.degrees(Rotation.from_matrix(a[:3, :3].T @ b[:3, :3]).magnitude())
