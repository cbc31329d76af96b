"""An object's geometry: its box and the box's faces, its symmetry, and its mesh if it has one."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.symmetry import Symmetry

FACE_NAMES = ("+x", "-x", "+y", "-y", "+z", "-z")
FACE_COUNT = len(FACE_NAMES)

# A face's frame has z along the outward normal and x along the box's next axis: +z has the box's own axes.
_FACE_AXES = np.stack(
    [np.roll(np.eye(3), axis + 1, 0) * (1, sign, sign) for axis in range(3) for sign in (1, -1)], axis=-1
)
FACE_NORMALS: Floats = _FACE_AXES[:, 2]  # (3, 6)
FACE_WXYZ: Floats = quaternion.from_matrix(_FACE_AXES)  # (4, 6)

CORNER_SIGNS: Floats = np.array(list(itertools.product((-1.0, 1.0), repeat=3))).T  # (3, 8)
BOX_EDGES: Ints = np.array([(i, i | bit) for i in range(8) for bit in (1, 2, 4) if not i & bit])  # (12, 2) corners


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Floats  # (3, V), from the box's centre
    triangles: Ints  # (3, T)
    colour: str | None = None  # "#rrggbb", if its file gives it one


@dataclass(frozen=True, eq=False)
class Shape:
    """Inside the core an object's frame is at its box's centre, so no result depends on a mesh's origin.

    Readers convert with `centred` and writers convert back with `uncentred`.
    """

    size: Floats  # (3,), full extents
    centre: Floats = field(default_factory=lambda: np.zeros(3))  # in the user's model frame
    symmetry: Symmetry = field(default_factory=Symmetry)
    mesh: Mesh | None = None

    @property
    def is_plane(self) -> bool:
        return not self.size.any()

    @property
    def diameter(self) -> float:
        return float(np.linalg.norm(self.size))

    @property
    def corners(self) -> Floats:
        return CORNER_SIGNS * self.size[:, None] / 2

    def centred(self, T_any_model: Pose) -> Pose:
        return Pose(T_any_model.wxyz, T_any_model.apply(self.centre))

    def uncentred(self, T_any_box: Pose) -> Pose:
        return Pose(T_any_box.wxyz, T_any_box.apply(-self.centre))


# An inferred table has no edges: it is the plane z = 0 of its pose, and objects rest on its +z face.
PLANE = Shape(np.zeros(3))


def face_frames(sizes: Floats, faces: Ints) -> Pose:
    """`T_box_face` for boxes of (3, *batch) sizes and (*batch) faces."""
    return Pose(FACE_WXYZ[:, faces], FACE_NORMALS[:, faces] * sizes / 2)
