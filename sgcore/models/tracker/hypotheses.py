"""Where each track may be. A hypothesis is one answer, with a Gaussian for each mode of its position and rotation."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, unit
from sgcore.geometry import pose_error, quaternion
from sgcore.geometry.pose import Pose
from sgcore.models.tracker.constants import AGILITIES
from sgcore.probability.gaussians import Gaussians

POSITION, ROTATION = 0, 1  # along the axis of length 2

# The state of either. OFFSET is from the hypothesis's pose and RATE is per second, both in the scene's axes, in metres
# or as a rotation vector applied on the left. DRIFT and BIAS are the detector's errors, in a detection's channels.
OFFSET, RATE, DRIFT, BIAS = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12)
LASTING = slice(6, 12)
DEPTH_BIAS = 11  # of POSITION
STATE_SIZE = 12

AT_REST, MOVING = 0, slice(1, None)  # the modes; those that move do so ever more abruptly
MODES = 1 + AGILITIES


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Of all tracks. Between stages they are sorted by track, and every track has at least one."""

    track: Ints  # (H,)
    label: Ints  # (H,), which no other hypothesis of the run has
    weight: Floats  # (H,) w, given that its track exists; `Tracks.lost` and `Tracks.jumped` have the rest
    position: Floats  # (H, 3), and
    wxyz: Floats  # (H, 4): the pose in the scene about which its Gaussians are linear
    mu: Floats  # (H, 2, M), the probabilities of the modes
    x: Gaussians  # of batch (H, 2, M)
    prior: Floats  # (H, 2, 6), the variances of DRIFT and BIAS that `x` was made with
    residual: Floats  # (H, 2, 3): what its last detection left unexplained; zero until it has had a second
    support: Floats  # (H,) n: how many detections it has explained
    ignored: Floats  # (H,): how many of its track's it has not, since the last that it did
    recency: Floats  # (H,): from 1 just after that detection, to 0 once time and viewpoint have moved on
    jumps: Floats  # (H,): the probability that it stands for a jump that has not been counted yet
    chain: Floats  # (H,): how many fleeting poses in a row led up to it
    carried: Floats  # (H,): its weight before this frame, and
    predicted: Floats  # (H,): before this frame's detections

    def __len__(self) -> int:
        return len(self.track)

    def __getitem__(self, index: Ints | Bools) -> "Hypotheses":
        return Hypotheses(*(getattr(self, name)[index] for name in _COLUMNS))

    def joined(self, other: "Hypotheses") -> "Hypotheses":
        """Both lists, end to end, and so no longer sorted."""
        arrays = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in _COLUMNS if name != "x"}
        return Hypotheses(x=self.x.joined(other.x), **arrays)

    @property
    def poses(self) -> Pose:
        """(H,) `T_scene_box`."""
        return Pose(self.wxyz.T, self.position.T)

    @cached_property
    def rotations(self) -> Floats:
        """(H, 3, 3) matrices of `wxyz`."""
        return rotation_matrices(self.poses)

    @cached_property
    def starts(self) -> Ints:
        """(K,) where each track's hypotheses begin."""
        return self.track.searchsorted(np.arange(self.track.max(initial=-1) + 1))

    @cached_property
    def best(self) -> Ints:
        """(K,) each track's heaviest hypothesis."""
        return self.greatest(self.weight)

    @cached_property
    def at_rest(self) -> Floats:
        """(H,) the probability that it neither shifts nor turns."""
        return self.mu[..., AT_REST].min(1)

    @cached_property
    def estimate(self) -> Gaussians:
        """The Gaussians of its likeliest modes, of batch (H, 2). A mean of modes that disagree would be neither."""
        return self.x[self._likeliest_modes]

    @property
    def _likeliest_modes(self) -> tuple[Ints, Ints, Ints]:
        return np.arange(len(self))[:, None], np.array([POSITION, ROTATION]), self.mu.argmax(-1)

    def total(self, values: Floats) -> Floats:
        """(K, ...) sums of (H, ...) values over each track's hypotheses."""
        return np.add.reduceat(values, self.starts)

    def greatest(self, values: Floats) -> Ints:
        """(K,) the hypothesis of each track that has the greatest of these (H,) values."""
        return np.lexsort((-values, self.track))[self.starts]

    def recentre(self) -> "Hypotheses":
        """The same belief, about the pose of its likeliest modes."""
        offset = self.x.m[self._likeliest_modes][..., OFFSET]
        m = self.x.m.copy()
        m[..., OFFSET] -= offset[:, :, None]
        poses = displace(self.poses, offset)
        return replace(self, position=poses.position.T, wxyz=poses.wxyz.T, x=replace(self.x, m=m))


_COLUMNS = tuple(column.name for column in fields(Hypotheses))


def displace(poses: Pose, offsets: Floats) -> Pose:
    """(N,) poses, shifted and turned in place by (N, 2, 3) offsets in the scene's axes."""
    moved = pose_error.perturb(poses, offsets.reshape(-1, 6).T)
    return Pose(unit(moved.wxyz), moved.position)


def rotation_matrices(poses: Pose) -> Floats:
    """(N, 3, 3) rotations of (N,) poses."""
    return np.ascontiguousarray(quaternion.to_matrix(poses.wxyz).transpose(2, 0, 1))
