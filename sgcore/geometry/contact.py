"""Face-to-face contact with slack (thesis §2.1.2): six numbers that place a child on its parent."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sgcore.arrays import Floats, Ints, dot
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT, FACE_NORMALS, face_frames


@dataclass(frozen=True, eq=False)
class Contact:
    """The child's face, in the frame of the parent's face."""

    offset: Floats  # (3, ...): x and y along the face, and the signed gap
    angle: Floats  # about the parent's normal
    normal: Floats  # (3, ...): the child's inward normal, which is (0, 0, 1) when flush

    @staticmethod
    def flush(x: float, y: float, angle: float) -> "Contact":
        return Contact(np.array([x, y, 0.0]), np.asarray(angle), np.array([0.0, 0.0, 1.0]))

    @staticmethod
    def from_pose(pose: Pose) -> "Contact":
        """Hopf coordinates: a turn about z, then the least tilt."""
        normal = quaternion.rotate(pose.wxyz, np.array([0.0, 0.0, 1.0]))
        w, _, _, z = quaternion.multiply(quaternion.inverse(quaternion.from_z_to(normal)), pose.wxyz)
        return Contact(pose.position, np.arctan2(2 * w * z, w * w - z * z), normal)

    def to_pose(self) -> Pose:
        zero = np.zeros_like(self.angle)
        turn = np.array([np.cos(self.angle / 2), zero, zero, np.sin(self.angle / 2)])
        return Pose(quaternion.multiply(quaternion.from_z_to(self.normal), turn), self.offset)


@dataclass(frozen=True, eq=False)
class FacePair:
    """Which faces of which boxes touch. Converts between a contact and the child's pose in its parent."""

    parent_size: Floats  # (3, *batch)
    parent_face: Ints  # (*batch)
    child_size: Floats
    child_face: Ints

    def place(self, contact: Contact) -> Pose:
        """`T_parent_child`."""
        return face_frames(self.parent_size, self.parent_face) @ contact.to_pose() @ self._inward_frame().inverse()

    def measure(self, T_parent_child: Pose) -> Contact:
        parent_frame = face_frames(self.parent_size, self.parent_face)
        return Contact.from_pose(parent_frame.inverse() @ T_parent_child @ self._inward_frame())

    def _inward_frame(self) -> Pose:
        outward = face_frames(self.child_size, self.child_face)
        return Pose(quaternion.multiply(outward.wxyz, np.array([0.0, 1.0, 0.0, 0.0])), outward.position)


class PlacedFace(NamedTuple):
    """A face in the world."""

    centre: Floats
    normal: Floats

    @staticmethod
    def of(poses: Pose, sizes: Floats, faces: Ints) -> "PlacedFace":
        outward = FACE_NORMALS.take(faces, 1)
        normal = quaternion.rotate(poses.wxyz, outward)
        return PlacedFace(poses.position + normal * (dot(np.abs(outward), sizes) / 2), normal)


class Slack(NamedTuple):
    """How far two faces are from flush and centred: all of a contact that its prior depends on."""

    gap: Floats
    offset_squared: Floats  # along the parent's face
    chord_squared: Floats  # between the normals: 2·(1 − cos tilt), without that form's cancellation

    @staticmethod
    def between(parent: PlacedFace, child: PlacedFace) -> "Slack":
        apart, chord = child.centre - parent.centre, child.normal + parent.normal
        gap = dot(apart, parent.normal)
        return Slack(gap, dot(apart, apart) - gap * gap, dot(chord, chord))

    @staticmethod
    def of_all_faces(parent: Pose, parent_size: Floats, child: Pose, child_size: Floats) -> "Slack":
        """Shape (parent face, child face, *batch). Poses and sizes have equally many batch axes."""
        faces = np.arange(FACE_COUNT).reshape(-1, *[1] * len(parent.shape))
        return Slack.between(
            PlacedFace.of(parent[None, None], parent_size[:, None, None], faces[:, None]),
            PlacedFace.of(child[None, None], child_size[:, None, None], faces[None]),
        )
