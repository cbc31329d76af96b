"""One scene graph to draw, taken from a belief: its aggregate, or one of its particles (thesis §3.2.3)."""

import math
from dataclasses import dataclass

import numpy as np

from scenescope.belief import Belief
from scenescope.figures.primitives import polyline
from sgcore.arrays import Floats, Ints, dot
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_NORMALS, FACE_WXYZ, face_frames
from sgcore.inference.summaries import has_structure
from sgcore.snapshot import Snapshot

_UNKNOWN = -1
_TOP = 4  # the face +z, a plane's only one
_SQUARE = np.array([[-1.0, 1, 1, -1, -1], [-1, -1, 1, 1, -1], [0, 0, 0, 0, 0]])
_SQUARE_SHARE = 0.3  # a contact square's half side, of the child's smaller width

_MOST_CHOICES = 100


@dataclass(frozen=True, eq=False)
class Arrangement:
    sizes: Floats  # (3, K)
    poses: Pose  # (K,)
    parents: Ints  # (K,)
    parent_faces: Ints  # (K,), or _UNKNOWN
    probability: float = 1.0

    def contact_squares(self) -> tuple[Ints, Floats]:
        """The objects that rest on another, and (C, 4, 2, 3) squares on their parents' faces, under each of them."""
        children = np.flatnonzero(self.parents != WORLD)
        parents, child = self.parents[children], self.poses[children]
        parent, parent_size, faces = self.poses[parents], self.sizes[:, parents], self.parent_faces[children]
        beyond = FACE_NORMALS.T @ parent.inverse().apply(child.position) - np.abs(FACE_NORMALS.T) @ parent_size / 2
        is_plane = ~parent_size.any(0)
        faces = np.where(is_plane, _TOP, np.where(faces == _UNKNOWN, beyond.argmax(0), faces))
        T_world_face = parent @ face_frames(parent_size, faces)
        T_face_child = T_world_face.inverse() @ child

        reach = np.abs(quaternion.rotate(quaternion.inverse(FACE_WXYZ[:, faces]), parent_size / 2))
        reach[:2, is_plane] = np.inf
        centres = T_face_child.position.clip(-reach, reach) * [[1], [1], [0]]
        axes = quaternion.to_matrix(T_face_child.wxyz)
        upright, columns = np.abs(axes[2]).argmax(0), np.arange(len(children))
        along, across = (upright + 1) % 3, (upright + 2) % 3
        half_side = _SQUARE_SHARE * np.minimum(self.sizes[along, children], self.sizes[across, children])
        turn = np.arctan2(axes[1, along, columns], axes[0, along, columns]) * np.array([[0], [0], [1]])
        T_world_square = T_world_face @ Pose(quaternion.from_rotation_vector(turn), centres)
        corners = T_world_square[:, None].apply(_SQUARE[:, None] * half_side[:, None])
        return children, polyline(corners.transpose(1, 2, 0))


def box_sizes(snapshot: Snapshot) -> Floats:
    return np.array([item.shape.size for item in snapshot.objects]).reshape(-1, 3).T


def particle_count(snapshot: Snapshot, block: int | None = None) -> int:
    """How many ranks `particle` offers, over the blocks of confirmed objects or in this block.

    Several blocks have more choices together than any has alone. Those are counted up to `_MOST_CHOICES`.
    """
    blocks = (each for number, each in enumerate(snapshot.blocks) if _varies(snapshot, number, block))
    counts = [int(np.isfinite(each.log_weights).sum()) for each in blocks]
    return max(*counts, min(math.prod(counts), _MOST_CHOICES)) if counts else 0


def particle(snapshot: Snapshot, rank: int, block: int | None = None) -> Arrangement:
    """The choice of one particle from every block that has this rank by weight, from 1; the last, if there are fewer.

    Given a block, only its particle varies. Otherwise, only those of confirmed objects do.
    """
    totals, choices = np.zeros(1), np.zeros((1, 0), int)
    for number, each in enumerate(snapshot.blocks):
        order = np.argsort(-each.log_weights, kind="stable")[: np.isfinite(each.log_weights).sum()]
        # The i-th best so far with this block's j-th best is behind i·j − 1 other pairs, so few pairs can matter.
        counts = np.minimum(
            rank // np.arange(1, len(totals) + 1), len(order) if _varies(snapshot, number, block) else 1
        )
        rows = np.arange(len(totals)).repeat(counts)
        own = order[np.arange(len(rows)) - (counts.cumsum() - counts)[rows]]
        joint = totals[rows] + each.log_weights[own]
        best = np.argsort(-joint, kind="stable")[:rank]
        totals, choices = joint[best], np.c_[choices[rows[best]], own[best]]
    return _chosen(snapshot, choices[-1].tolist())


def aggregate(belief: Belief) -> Arrangement:
    """The mean poses in the likeliest structure, with the faces of that structure's heaviest particle."""
    snapshot = belief.snapshot
    parents = np.array(belief.structures[0].parents if belief.structures else [WORLD] * len(snapshot.objects), int)
    heaviest = []
    for block in snapshot.blocks:
        agrees = has_structure(snapshot, block, tuple(parents.tolist()))
        heaviest.append(int(np.where(agrees, block.log_weights, -np.inf).argmax()))
    example = _chosen(snapshot, heaviest)
    # The particle may hold the parent turned by a symmetry, so the face is carried over by its direction.
    normals = quaternion.rotate(example.poses.wxyz[:, parents], FACE_NORMALS[:, example.parent_faces])
    in_mean = quaternion.rotate(quaternion.inverse(belief.means.wxyz[:, parents]), normals)
    is_known = (example.parent_faces != _UNKNOWN) & (example.parents == parents)
    faces = np.where(is_known, dot(FACE_NORMALS[..., None], in_mean[:, None]).argmax(0), _UNKNOWN)
    return Arrangement(example.sizes, belief.means, parents, faces)


def _varies(snapshot: Snapshot, number: int, chosen: int | None) -> bool:
    """Whether ranks count the particles of the block of this number, given the block that the user chose, if any."""
    return bool(snapshot.is_confirmed[snapshot.blocks[number].objects].any()) if chosen is None else number == chosen


def _chosen(snapshot: Snapshot, indices: list[int]) -> Arrangement:
    count, probability = len(snapshot.objects), 1.0
    poses, parents, faces = Pose.identity(count), np.full(count, WORLD), np.full(count, _UNKNOWN)
    for block, index in zip(snapshot.blocks, indices, strict=True):
        poses.wxyz[:, block.objects] = block.poses.wxyz[..., index]
        poses.position[:, block.objects] = block.poses.position[..., index]
        if snapshot.is_confirmed[block.objects].any():
            probability *= float(block.weights[index])
        if block.parents is not None:
            parents[block.objects] = block.parents[:, index]
        if block.faces is not None:
            faces[block.objects] = block.faces[0, :, index]
    return Arrangement(box_sizes(snapshot), poses, parents, faces, probability)
