"""How near the scores' shortcuts are to the plain definitions: `python -m benchmarks.metric_accuracy SHARED`."""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import scenescope
from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.learning.metrics.poses import Surface
from sgcore.model import densities

CAMERA = Camera(1067, 1067, 320, 240, 640, 480)


def shortcut_errors(shape: Shape, rng: np.random.Generator) -> Floats:
    """(5, 4) relative errors of ADD, ADD-S, MSSD and MSPD, against every vertex and every degree of spin."""
    surface, symmetry, found = Surface(shape), shape.symmetry, []
    turns, pivot = symmetry.turns, symmetry.pivot[:, None]
    if symmetry.axis is not None:
        spins = quaternion.from_rotation_vector(np.outer(symmetry.axis, np.radians(np.arange(360))))
        turns = quaternion.multiply(spins[..., None], turns[:, None]).reshape(4, -1)
    for _ in range(5):
        truth = densities.draw_uniform_pose(np.array([[-0.2, -0.2, 0.7], [0.2, 0.2, 1.2]]), (1,), rng)
        estimate = densities.draw_pose_noise(truth, 0.01, 500, rng)
        given = estimate.apply(surface.points)
        wanted = (truth @ Pose(turns, pivot - quaternion.rotate(turns, pivot)))[:, None].apply(surface.points[:, None])
        apart = np.linalg.norm(wanted - given[:, None], axis=0)
        plain = [
            apart.mean(1).min(),
            KDTree(given.T).query(wanted[:, apart.mean(1).argmin()].T)[0].mean(),
            apart.max(1).min(),
            np.linalg.norm(CAMERA.project(wanted) - CAMERA.project(given)[:, None], axis=0).max(1).min(),
        ]
        ours = (
            *surface.add_and_adds(estimate, truth),
            surface.mssd(estimate, truth),
            surface.mspd(estimate, truth, CAMERA),
        )
        found.append(np.concatenate(ours) / plain - 1)
    return np.array(found)


def main() -> None:
    ycbv = Path(sys.argv[1]) / "data" / "poses" / "ycbv"
    results = ycbv / "results" / "cnos-fastsammegapose_ycbv-test.csv"
    scenes = (scenescope.open(folder, results).scene for folder in sorted(ycbv.glob("test/*")))
    shapes, rng = {item.kind: item.shape for scene in scenes for item in scene.objects}, np.random.default_rng(0)
    errors = np.concatenate([shortcut_errors(shape, rng) for shape in shapes.values()])
    for name, each in zip(("ADD", "ADD-S", "MSSD", "MSPD"), errors.T, strict=True):
        print(f"{name:5} on {len(shapes)} meshes: {each.mean():+.2%} off, from {each.min():+.2%} to {each.max():+.2%}")


if __name__ == "__main__":
    main()
