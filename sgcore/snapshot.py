"""A belief at one moment, in the one form that every filter produces and every view consumes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, softmax
from sgcore.geometry.pose import Pose
from sgcore.scene import SceneObject

UNASSIGNED = -1
CONFIRMED_FROM = 0.5  # an object that is less likely than this to be there is tentative


@dataclass(frozen=True, eq=False)
class Moves:
    """One Metropolis–Hastings proposal for each object of each particle. All arrays are (objects, particles)."""

    kind: str
    poses: Pose
    parents: Ints
    log_density_ratio: Floats
    log_proposal_ratio: Floats
    log_jacobian: Floats
    accepted: Bools
    faces: Ints  # (2, objects, particles)
    order: Ints  # (movable objects, particles): in which order each particle's objects had their turn


@dataclass(frozen=True, eq=False)
class Block:
    """Weighted particles over some objects, independent of the other blocks. Only weights and poses are required."""

    objects: Ints  # (K,), into Snapshot.objects
    log_weights: Floats  # (N,), not necessarily normalised
    poses: Pose  # (K, N), T_world_box
    parents: Ints | None = None  # (K, N), into Snapshot.objects (any block's), or WORLD
    faces: Ints | None = None  # (2, K, N): the parent's and the child's, into FACE_NAMES; meaningless under WORLD
    # (6, 6, K, N): of the centre's position in metres, then a rotation vector in radians that is applied on the left,
    # both in the world's axes (see `geometry.pose_error`). There is no variance about an axis of continuous symmetry.
    covariances: Floats | None = None
    ancestors: Ints | None = None  # (N,), each particle's index in this block one stage earlier
    terms: Mapping[str, Floats] = field(default_factory=dict)  # (N,) each; they sum to log_weights
    moves: tuple[Moves, ...] = ()  # those of this stage

    @cached_property
    def weights(self) -> Floats:
        return softmax(self.log_weights)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What became of each of the frame's detections, in their canonical order."""

    objects: Ints  # (D,), into Snapshot.objects, or UNASSIGNED
    inlier_probabilities: Floats  # (D,)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Objects and particle counts may differ from frame to frame; an object keeps its name.

    Each object is in exactly one block. An inferred table is an object like any other, of shape PLANE.
    """

    objects: tuple[SceneObject, ...]
    blocks: tuple[Block, ...]
    T_world_camera: Pose = field(default_factory=Pose.identity)  # given, estimated, or the identity
    verdicts: Verdicts | None = None  # None until the frame's detections are weighed, and where there are none
    log_evidence: float | None = None  # of this frame's detections, given the earlier ones
    acceptance: Mapping[str, float] = field(default_factory=dict)  # by kind of move, in this frame so far
    weighed_sample_size: float | None = None  # effective, before resampling; the mean over the blocks that have any
    existence: Floats | None = None  # (K,), the probability that each object is really there; None means 1 for all

    @cached_property
    def is_confirmed(self) -> Bools:
        """(K,): which objects are at least as likely to be there as not. The others are tentative."""
        return np.ones(len(self.objects), bool) if self.existence is None else self.existence >= CONFIRMED_FROM
