"""Small sequences and snapshots, built in memory."""

from dataclasses import replace

import numpy as np

from scenescope.sequence import Frame, Sequence, Truth
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import PLANE, Shape
from sgcore.observation import Detections, Observation
from sgcore.scene import Scene, SceneObject
from sgcore.snapshot import Block, Snapshot

CAMERA = Camera(500.0, 500.0, 159.5, 119.5, 320, 240)
T_WORLD_CAMERA = Pose(quaternion.from_rotation_vector(np.array([-2.0, 0, 0])), np.array([0.0, -0.9, 0.5]))
BASE = SceneObject("base", Shape(np.array([0.2, 0.16, 0.1]), centre=np.array([0.01, 0.02, 0.05])), "base")
TOP = SceneObject("top", Shape(np.array([0.08, 0.06, 0.04])), "top")
SCENE = Scene((BASE, TOP))
STACK = Pose.translation(np.array([[0.0, 0.0, 0.05], [0.03, 0.0, 0.12]]).T)


def stack_sequence(count=12, image=None):
    """A box on another, in frames 10, 12, 14 and so on. The fourth frame misses the top, and the fifth is not run."""
    rng, true, frames = np.random.default_rng(1), T_WORLD_CAMERA.inverse()[None] @ STACK, []
    for index in range(count):
        seen = 1 if index == 3 else 2
        noisy = Pose(true.wxyz, true.position + rng.normal(0, 0.002, (3, 2)))
        rows = None if index == 4 else Detections.canonical(("base", "top")[:seen], np.ones(seen), noisy[:seen])
        observation = Observation(10 + 2 * index, index / 15, rows, T_WORLD_CAMERA)
        frames.append(Frame(observation, CAMERA, image, Truth(("base", "top"), true, {"top": ("base",)})))
    return Sequence("stack", SCENE, tuple(frames), {"preset": "thesis"}, 7, {"base": 3, "top": 5})


def cloud(centres, count, seed=0, deviation=0.003):
    poses = centres.repeated(count)
    return Pose(poses.wxyz, poses.position + np.random.default_rng(seed).normal(0, deviation, poses.position.shape))


def bare_snapshot(count=20):
    """Only weights and poses."""
    weights = np.random.default_rng(2).normal(size=count)
    return Snapshot(SCENE.objects, (Block(np.arange(2), weights, cloud(STACK, count)),), T_WORLD_CAMERA)


def factored_snapshot(count=24, extra=1):
    """A block of Gaussians for each object: an inferred table, the stack on it, and further tops beside that."""
    further = [SceneObject(f"top#{number + 2}", TOP.shape, "top") for number in range(extra)]
    objects = (SceneObject("table", PLANE, "table"), BASE, TOP, *further)
    beside = [Pose.translation(np.array([[-0.2], [0.1 * number], [0.02]])) for number in range(extra)]
    centres, rng, blocks = Pose.concatenate([Pose.identity(1), STACK, *beside]), np.random.default_rng(3), []
    for index, parent in enumerate([WORLD, 0, 1, *[0] * extra]):
        parents = np.where(np.arange(count) % 4 == 3, WORLD, parent)[None]
        covariances = np.tile((np.diag([1.0, 4, 9, 100, 100, 400]) * 1e-6)[..., None, None], (1, 1, 1, count))
        log_weights, faces = -np.arange(count) / 5, np.tile([[[4]], [[5]]], (1, 1, count))
        poses = cloud(centres[index : index + 1], count, rng.integers(99), 0.002 * bool(index))
        blocks.append(
            Block(np.array([index]), log_weights, poses, parents, faces, covariances, terms={"all": log_weights})
        )
    return Snapshot(objects, tuple(blocks), T_WORLD_CAMERA)


def tentative_snapshot(count=8):
    """`factored_snapshot`, with two further tops that are tentative."""
    return replace(factored_snapshot(count, extra=2), existence=np.array([1, 0.9999, 0.999, 0.3, 0.05]))
