"""Small scripted scenes with a detector of known errors. It shares no code with the model under test."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.inference import summaries
from sgcore.inference.filter import Filter
from sgcore.model.settings import DefaultSettings
from sgcore.observation import Detections, Observation
from sgcore.presets import build_model
from sgcore.scene import Scene, SceneObject

SIZES = {"crate": (0.2, 0.15, 0.08), "tin": (0.06, 0.08, 0.1), "book": (0.12, 0.17, 0.03), "brick": (0.05, 0.08, 0.05)}
SCENE = Scene(tuple(SceneObject(name, Shape(np.array(size)), name) for name, size in SIZES.items()))


def matrix(position, turn=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), position
    return pose


def standing(kind, x, y, height=0.0, yaw=0.0):
    return kind, matrix((x, y, height + SIZES[kind][2] / 2), (0, 0, yaw))


def still_life(_frame=0):
    """The brick is on the crate, and the rest on the table."""
    return [
        standing("crate", 0, 0.05, yaw=0.3),
        standing("tin", 0.25, -0.05, yaw=1),
        standing("book", -0.25, -0.1, yaw=-0.5),
        standing("brick", 0.02, 0.06, 0.08, 0.9),
    ]


def ease(frame, start, end):
    return (1 - np.cos(np.pi * np.clip((frame - start) / (end - start), 0, 1))) / 2


@dataclass
class Shoot:
    script: object = still_life
    frames: object = range(60)
    orbit: float = 0.006  # radians a frame
    extrinsics: bool = True
    world: object = None  # the world's frame; by default, with z up
    noise: float = 1.0
    bias: object = None
    tamper: object = None  # (frame, [(kind, T_camera_box), ...]) -> the rows reported

    def camera(self, frame):
        """One metre from the origin, looking down on it at 35°."""
        orbit = matrix((0, 0, 0), (0, 0, self.orbit * frame))
        return orbit @ matrix((0, 0, 0), (-np.radians(125), 0, 0)) @ matrix((0, 0, -1))

    def truth(self, frame):
        return [(kind, np.linalg.inv(self.camera(frame)) @ pose) for kind, pose in self.script(frame)]

    def observations(self):
        found = []
        for frame in self.frames:
            rng, rows = np.random.default_rng(frame), []
            for kind, pose in self.truth(frame):
                scale = 1 + (self.bias or {}).get(kind, 0) + rng.normal(0, 0.01 * self.noise)
                pose = pose @ matrix(rng.normal(0, 0.002 * self.noise, 3), rng.normal(0, 0.03 * self.noise, 3))
                pose[:3, 3] *= scale
                rows.append((kind, pose))
            rows = self.tamper(frame, rows) if self.tamper else rows
            detections = None
            if rows is not None:
                poses = Pose.from_matrix(np.array([pose for _, pose in rows]).reshape(-1, 4, 4))
                detections = Detections.canonical([kind for kind, _ in rows], np.ones(len(rows)), poses)
            camera = Pose.from_matrix((np.eye(4) if self.world is None else self.world) @ self.camera(frame))
            found.append(Observation(frame, frame / 30, detections, camera if self.extrinsics else None))
        return found

    def run(self, scene=SCENE, **settings):
        return list(Filter(build_model(scene, DefaultSettings(**settings))).run(self.observations()))

    def errors(self, snapshots):
        """(frames, objects) distances in mm, for scripts with one object of each class."""
        return np.array(
            [
                [1000 * np.linalg.norm(believed[kind][:3, 3] - pose[:3, 3]) for kind, pose in self.truth(frame)]
                for frame, believed in zip(self.frames, map(poses, snapshots), strict=True)
            ]
        )


def poses(snapshot):
    in_camera = snapshot.T_world_camera.inverse() @ summaries.mean_poses(snapshot)
    return dict(zip((item.name for item in snapshot.objects), in_camera.matrix(), strict=True))


def parents(snapshot):
    names = [item.name for item in snapshot.objects] + ["world"]
    likeliest = summaries.parent_probabilities(snapshot).argmax(1)
    return {child: names[parent] for child, parent in zip(names, likeliest, strict=False) if child != "table"}


def degrees_between(a, b):
    return np.degrees(Rotation.from_matrix(a[:3, :3].T @ b[:3, :3]).magnitude())
