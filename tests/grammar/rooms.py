"""Little studies and bedrooms of boxes, drawn at random."""

from dataclasses import replace

import numpy as np

from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.scene import Group, Scene, SceneObject

UP = np.array([0.0, 0.0, 1.0])
SIZES = {
    "desk": (1.3, 0.7, 0.75),
    "chair": (0.45, 0.42, 0.6),
    "nightstand": (0.45, 0.42, 0.6),  # only its place tells it from a chair
    "lamp": (0.2, 0.18, 0.4),
    "frame": (2.0, 1.5, 0.3),
    "mattress": (1.9, 1.4, 0.2),
}


def box(name, label, size, x, y, bottom=0.0):
    size = np.array(size, float)
    return SceneObject(name, Shape(size), name, label, Pose.translation(np.array([x, y, bottom + size[2] / 2])))


def room(seed, *, study=True, bed=True, floor=True, grouped=True):
    rng, objects, groups = np.random.default_rng(seed), [], []

    def add(label, x, y, on=None):
        size = SIZES[label] * np.exp(rng.normal(0, 0.08, 3))
        bottom = on.pose.position[2] + on.shape.size[2] / 2 if on else 0
        objects.append(box(f"n{len(objects)}", label, size, *(rng.normal(0, 0.03, 2) + np.array([x, y])), bottom))
        return objects[-1]

    if study:
        desk = add("desk", -1.5, 1.8)
        members = [desk, add("chair", -1.5, 1.1), *([add("lamp", -1.9, 1.9, desk)] if rng.random() < 0.6 else [])]
        groups.append(Group("study", "study area", tuple(item.name for item in members)))
    if bed:
        frame = add("frame", 1.4, -1)
        whole = Group("bed", "bed", (frame.name, add("mattress", 1.4, -1, frame).name), is_object=True)
        stand = add("nightstand", 2.1, 0.15)
        members = [stand, *([add("lamp", 2.1, 0.15, stand)] if rng.random() < 0.5 else [])]
        groups.append(Group("sleep", "sleeping area", (whole, *(item.name for item in members))))
    if floor:
        objects.append(box("floor", "floor", (5, 5, 0.1), 0, 0, -0.1))
    return Scene(tuple(objects), up=UP, hierarchy=tuple(groups) if grouped else ())


def training(**options):
    return [room(seed, study=seed % 3 != 1, bed=seed % 3 != 2, **options) for seed in range(24)]


def hidden(scene, keep=("floor",)):
    objects = tuple(item if item.name in keep else replace(item, label=None) for item in scene.objects)
    return replace(scene, objects=objects, hierarchy=())


def moved(scene, rotation_vector, offset):
    motion = Pose(quaternion.from_rotation_vector(np.array(rotation_vector, float)), np.array(offset, float))
    objects = tuple(replace(item, pose=motion @ item.pose) for item in scene.objects)
    return replace(scene, objects=objects, up=quaternion.rotate(motion.wxyz, scene.up))


def labels(scene):
    return {item.name: item.label for item in scene.objects}


def groups(scene):
    """Each labelled group, by the names of its leaves."""
    found = {}

    def leaves(member):
        if isinstance(member, str):
            return frozenset([member])
        inside = frozenset().union(*map(leaves, member.members))
        found[member.label, inside] = member
        return inside

    for top in scene.hierarchy:
        leaves(top)
    return found
