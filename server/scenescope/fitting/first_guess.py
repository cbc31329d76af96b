"""Where the objects of a still scene are, and what they rest on, before anyone has annotated it."""

import math

import numpy as np

from scenescope.errors import UserError
from scenescope.fitting.inferred import inferred_objects
from scenescope.fitting.sightings import cameras_of
from scenescope.sequence import Sequence
from sgcore.geometry.pose import Pose
from sgcore.inference.matching import greedy_pairs
from sgcore.learning import still
from sgcore.scene import TABLE_NAME, WORLD_NAME, SceneObject

_NOWHERE = 1e6  # metres from an object that has no pose to go by


def first_guess(sequence: Sequence) -> tuple[dict[str, Pose], dict[str, str]]:
    """Each object's commonest pose in the world, and its support. The filter says how many of a class there are."""
    frames = [(at, each.detections) for at, each in enumerate(sequence.observations()) if each.detections]
    kinds = np.array([kind for _, found in frames for kind in found.kinds])
    indices = np.repeat([at for at, _ in frames], [len(found) for _, found in frames])
    seen = cameras_of(sequence)[indices] @ Pose.concatenate([found.poses for _, found in frames])
    believed = {item.name: item for item in inferred_objects(sequence) if not item.shape.is_plane}
    items = {item.name: item for item in sequence.scene.objects} | believed
    if sequence.scene.table:
        del items[TABLE_NAME]
    poses: dict[str, Pose] = {}
    for kind in dict.fromkeys(item.kind for item in items.values()):
        poses |= _clustered(seen[kinds == kind], [item for item in items.values() if item.kind == kind])
    if not poses:
        raise UserError(f"{sequence.name}: no detection is of an object in the scene. Check the classes.")
    parents = {name: item.supported_by for name, item in believed.items() if item.supported_by in (*poses, TABLE_NAME)}
    return poses, {name: parents.get(name) or WORLD_NAME for name in poses}


def _clustered(seen: Pose, alike: list[SceneObject]) -> dict[str, Pose]:
    """The commonest poses of a class's (N,) detections, each under the name of the nearest of its objects."""
    found: list[Pose] = []
    while seen.shape[0] and len(found) < len(alike):
        found.append(still.commonest(seen, alike[0].shape))
        seen = seen[~still.are_near(seen, found[-1], alike[0].shape)]
    apart = [
        math.dist(pose.position, item.pose.position) if item.pose else _NOWHERE for item in alike for pose in found
    ]
    pairs = greedy_pairs(np.reshape(apart, (len(alike), len(found))))
    return {alike[row].name: found[column] for row, column in sorted(pairs)}
