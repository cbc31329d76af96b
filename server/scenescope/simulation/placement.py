"""Places for the objects that a script leaves without one, drawn from the thesis's prior."""

from dataclasses import replace

import numpy as np

from scenescope.errors import UserError
from sgcore.arrays import Bools, Floats, dot
from sgcore.geometry import quaternion
from sgcore.geometry.contact import PlacedFace
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import Prior
from sgcore.scene import Scene, SceneObject

_DRAWS, _ATTEMPTS = 4000, 60
_OVERHANG = 0.3  # how far a child's centre may be from its parent's, as a share of the parent's size
_TOUCHING = 0.002  # metres of overlap that do not count


def place(scene: Scene, settings: ThesisSettings, up: Floats, rng: np.random.Generator) -> tuple[SceneObject, ...]:
    """With nothing placed, a plain draw. Otherwise each object in turn, drawn until it could stand where it is."""
    objects = list(scene.objects)
    if all(item.pose is None for item in objects):
        graphs = Prior.of(scene, settings).draw(1, rng)
        return tuple(
            replace(item, pose=graphs.poses[index, 0], supported_by=None if parent == WORLD else objects[parent].name)
            for index, (item, parent) in enumerate(zip(objects, graphs.parents[:, 0], strict=True))
        )
    for index, item in enumerate(objects):
        if item.pose is None:
            objects[index] = _set_down(item, objects, scene, settings, up, rng)
    return tuple(objects)


def _set_down(
    item: SceneObject,
    objects: list[SceneObject],
    scene: Scene,
    settings: ThesisSettings,
    up: Floats,
    rng: np.random.Generator,
) -> SceneObject:
    placed = [(other, other.pose) for other in objects if other.pose is not None]
    parents = [pair for pair in placed if pair[0].name == item.supported_by] or placed
    for _ in range(_ATTEMPTS):
        parent, parent_pose = parents[rng.integers(len(parents))]
        sizes = np.array([parent.shape.size, item.shape.size]).T
        pairs = Prior(settings, scene.bounds, sizes, np.array([True, False])).draw(_DRAWS, rng, parent_pose)
        face, poses = PlacedFace.of(pairs.poses[0], sizes[:, :1], pairs.faces[0, 1]), pairs.poses[1]
        underside = PlacedFace.of(poses, sizes[:, 1:], pairs.faces[1, 1]).centre
        along = quaternion.rotate(quaternion.inverse(parent_pose.wxyz), underside - face.centre)
        stands = (pairs.parents[1] == 0) & (dot(face.normal, up) > 0.95)
        stands &= np.asarray((np.abs(along) <= _OVERHANG * sizes[:, :1] + 3 * settings.sigma_slack).all(0))
        poses = poses[stands]
        for other, pose in placed:
            if other is not parent:
                poses = poses[_apart(poses, item.shape.size, pose, other.shape.size)]
        if poses.shape[0]:
            return replace(item, pose=poses[0], supported_by=parent.name)
    raise UserError(f"There is no room for {item.name!r}. Give it a position or a contact, or add a larger table.")


def _apart(poses: Pose, size: Floats, other: Pose, other_size: Floats) -> Bools:
    """Whether a face of either box separates the two."""
    relative = other.inverse() @ poses
    extents = np.abs(quaternion.to_matrix(relative.wxyz))
    gaps = [
        np.abs(relative.position) - (np.einsum("ijn,j->in", extents, size) + other_size[:, None]) / 2,
        np.abs(relative.inverse().position) - (np.einsum("jin,j->in", extents, other_size) + size[:, None]) / 2,
    ]
    return np.concatenate(gaps).max(0) > -_TOUCHING
