"""A room's triangles for the page, sorted so that neither walls nor solid boxes hide what is in them."""

from dataclasses import dataclass

import numpy as np

from scenescope.formats.models.gltf_writer import surface_of
from scenescope.rooms.frame import bounds, extents
from sgcore.arrays import Bools, Floats
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.scene import Scene

MOST_TRIANGLES = 1_000_000  # beyond that, the heaviest meshes are drawn as their boxes
_WALL_SPAN = 0.3  # of the room, both along it and upwards or across
_WALL_COVER = 0.25  # of its box's largest face; ornaments that were merged into one mesh cover far less
_WALL_DISTANCE = 0.2  # from the middle, as a share of the room's extent that way
_PARTS_AT_ONCE = 256
_LOOK_DOWN = np.radians(35)


@dataclass(frozen=True, eq=False)
class Triangles:
    corners: Floats  # (T, 3, 3)
    offsets: list[int]  # part i has the triangles from offsets[i] up to offsets[i + 1]


@dataclass(frozen=True, eq=False)
class RoomSurfaces:
    """In metres from the middle of the room, with z up."""

    boxes: Floats  # (N, 8, 3) corners, of the parts in order
    is_box: list[bool]  # it is drawn as its box
    solid: Triangles
    walls: Triangles  # each faces the middle of the room, and is to be seen from that side alone
    glass: Triangles  # of boxes that hold other parts
    reach: float  # of all but a backdrop
    open_side: tuple[float, float, float]  # the direction from which to look at first


def surfaces_of(scene: Scene) -> RoomSurfaces:
    low, high = extents(scene)
    shapes = _affordable([item.shape for item in scene.objects])
    poses = Pose.stack([item.pose for item in scene.objects if item.pose]).matrix()
    least, most = bounds(scene)
    middle, span = (least + most) / 2, np.maximum(most - least, 1e-9)
    is_large = (((high - low) > _WALL_SPAN * span[:, None]).sum(0) >= 2) & (high[2] > middle[2])
    is_box = [shape.mesh is None for shape in shapes]
    holds = is_box & _holding(poses, np.array([shape.size for shape in shapes])) if any(is_box) else is_box

    batches: tuple[list[Floats], ...] = [], [], []
    for index, (shape, pose) in enumerate(zip(shapes, poses, strict=True)):
        mesh = surface_of(shape)
        corners = (mesh.vertices.T @ pose[:3, :3].T + pose[:3, 3] - middle)[mesh.triangles.T]
        is_wall = _turn_walls(corners, shape, span) if is_large[index] else np.zeros(len(corners), bool)
        is_glass = np.full(len(corners), holds[index]) & ~is_wall
        for batch, chosen in zip(batches, (~is_wall & ~is_glass, is_wall, is_glass), strict=True):
            batch.append(corners[chosen])
    solid, walls, glass = (Triangles(np.concatenate(b), np.cumsum([0, *map(len, b)]).tolist()) for b in batches)
    boxes = np.array([shape.corners.T for shape in shapes]) @ poses[:, :3, :3].mT + poses[:, None, :3, 3] - middle
    side = _open_side(np.concatenate([solid.corners, walls.corners]), poses[(high - low)[:2].prod(0).argmax()])
    reach = float(np.linalg.norm(span)) / 2
    return RoomSurfaces(boxes, is_box, solid, walls, glass, reach, side)


def _affordable(shapes: list[Shape]) -> list[Shape]:
    counts = np.array([shape.mesh.triangles.shape[1] if shape.mesh else 0 for shape in shapes])
    order = np.argsort(counts)
    too_heavy = set(order[counts[order].cumsum() > MOST_TRIANGLES])
    return [Shape(shape.size) if index in too_heavy else shape for index, shape in enumerate(shapes)]


def _open_side(corners: Floats, floor: Floats) -> tuple[float, float, float]:
    """Above that corner of the floor from which walls and tall furniture stand furthest."""
    upright = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, :2], axis=1)
    angles = np.arctan2(floor[1, 0], floor[0, 0]) + np.radians([-55, 35, 125, 215])
    angle = angles[(upright @ corners.mean(1)[:, :2] @ [np.cos(angles), np.sin(angles)]).argmin()]
    return (
        float(np.cos(angle) * np.cos(_LOOK_DOWN)),
        float(np.sin(angle) * np.cos(_LOOK_DOWN)),
        float(np.sin(_LOOK_DOWN)),
    )


def _turn_walls(corners: Floats, shape: Shape, span: Floats) -> Bools:
    """Which of a large part's triangles enclose the room. Those are turned, in place, to face its middle."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    outwards = np.einsum("ti,ti->t", normals, corners[:, 0])
    is_sheet = np.linalg.norm(normals, axis=1).sum() / 2 > _WALL_COVER * np.sort(shape.size)[1:].prod()
    is_wall = is_sheet & (np.abs(outwards) > _WALL_DISTANCE * np.linalg.norm(normals * span, axis=1))
    # A box keeps its sides only if it is a slab; a wardrobe is no wall.
    is_wall &= shape.mesh is not None or shape.size.min() < 0.1 * shape.size.max() or (shape.size > 0.9 * span).all()
    corners[is_wall & (outwards > 0)] = corners[is_wall & (outwards > 0), ::-1]
    return is_wall


def _holding(poses: Floats, sizes: Floats) -> Bools:
    """Which boxes have the centre of a smaller one inside them."""
    centres, volumes, found = poses[:, :3, 3], sizes.prod(1), []
    for start in range(0, len(poses), _PARTS_AT_ONCE):
        some = slice(start, start + _PARTS_AT_ONCE)
        inside = np.abs((centres - centres[some, None]) @ poses[some, :3, :3]) < 0.49 * sizes[some, None]
        found.append((inside.all(2) & (volumes < volumes[some, None])).any(1))
    return np.concatenate(found)
