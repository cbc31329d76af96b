"""Populations of scene graphs, and the passage between absolute poses and poses along a tree (thesis §2.1.1)."""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry.contact import FacePair, PlacedFace, Slack
from sgcore.geometry.pose import Pose

WORLD = -1  # the root of every tree; as an index, the extra last row or column of a table over objects


@dataclass(frozen=True, eq=False)
class SceneGraphs:
    """N scene graphs over the same K boxes. Poses are absolute, so a change of parent moves nothing."""

    sizes: Floats  # (3, K)
    parents: Ints  # (K, N)
    faces: Ints  # (2, K, N): the parent's and the child's; meaningless under WORLD
    poses: Pose  # (K, N)

    @staticmethod
    def floating(sizes: Floats, poses: Pose) -> "SceneGraphs":
        return SceneGraphs(sizes, np.full(poses.shape, WORLD), np.zeros((2, *poses.shape), int), poses)

    @staticmethod
    def from_relative(sizes: Floats, parents: Ints, faces: Ints, T_parent_child: Pose) -> "SceneGraphs":
        """Each round composes every pose with its ancestor's, which doubles the length of path covered."""
        poses, above = T_parent_child, parents
        while (unfinished := above != WORLD).any():
            poses = Pose.where(unfinished, _of_parents(poses, above) @ poses, poses)
            above = climb(above, above)
        return SceneGraphs(sizes, parents, faces, poses)

    def relative_poses(self) -> Pose:
        """`T_parent_child`; absolute for the children of WORLD."""
        return Pose.where(self.in_contact, _of_parents(self.poses, self.parents).inverse() @ self.poses, self.poses)

    @property
    def in_contact(self) -> Bools:
        return self.parents != WORLD

    def face_pairs(self) -> FacePair:
        return FacePair(self.sizes[:, self.parents], self.faces[0], self.sizes[..., None], self.faces[1])

    def slack(self) -> Slack:
        parent = PlacedFace.of(_of_parents(self.poses, self.parents), self.sizes.take(self.parents, 1), self.faces[0])
        return Slack.between(parent, PlacedFace.of(self.poses, self.sizes[..., None], self.faces[1]))

    def select(self, particles: Ints) -> "SceneGraphs":
        return SceneGraphs(self.sizes, self.parents[:, particles], self.faces[..., particles], self.poses[:, particles])


def _of_parents(poses: Pose, parents: Ints) -> Pose:
    count = parents.shape[1]
    flat = parents * count + np.arange(count)
    return Pose(poses.wxyz.reshape(4, -1).take(flat, 1), poses.position.reshape(3, -1).take(flat, 1))


def climb(parents: Ints, nodes: Ints) -> Ints:
    """The parents of (..., N) nodes, one tree per column. WORLD stays WORLD."""
    return np.where(nodes == WORLD, WORLD, parents[nodes, np.arange(parents.shape[1])])


def depths(parents: Ints) -> Ints:
    """(K, N) numbers of contacts between each object and WORLD."""
    depth, above = np.zeros_like(parents), parents
    while (unfinished := above != WORLD).any():
        depth, above = depth + unfinished, climb(parents, above)
    return depth


def descends_from(parents: Ints, nodes: Ints, ancestor: int | Ints) -> Bools:
    """Whether each of (..., N) nodes is the ancestor or rests on it, however indirectly."""
    found = nodes == ancestor
    while (nodes != WORLD).any():
        nodes = climb(parents, nodes)
        found |= nodes == ancestor
    return found


def is_tree(parents: Ints) -> Bools:
    """(N,): whether every object's line of parents reaches WORLD."""
    for _ in range(len(parents).bit_length()):
        parents = climb(parents, parents)
    return (parents == WORLD).all(0)
