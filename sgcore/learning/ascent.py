"""§5.3 of the thesis: gradient ascent on the deviations of the detector, the slack and the sliding.

With every variable of a trace known, each of the three enters the joint density only through a sum of squares. So
the optimum also has a closed form, which the ascent is checked against.
"""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints, dot, unit
from sgcore.geometry import quaternion
from sgcore.geometry.contact import Slack
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT, FACE_NORMALS
from sgcore.model import densities

NAMES = ("sigma_inlier", "sigma_slack", "sigma_sliding_xy")
ITERATIONS = 1000
_FIRST_STEP, _DECAY = 1e-8, 0.999
# The thesis's step suits the size of its own data, so gradients are scaled to so many numbers for each deviation.
_NOMINAL_COUNT = 100_000
_LEAST = 1e-4  # metres; simulated faces may be exactly flush
_USUAL_UP = unit(np.array([0.0, -1.0, -1.0]))  # to a camera that is upright and looks down
_SIGMA_TILT, _SIGMA_GAP = 0.05, 0.01  # by which faces are chosen


@dataclass(frozen=True, eq=False)
class Squares:
    """For each of NAMES, how many normal numbers of mean zero there are, and the sum of their squares."""

    counts: Floats
    sums: Floats

    def __add__(self, other: "Squares") -> "Squares":
        return Squares(self.counts + other.counts, self.sums + other.sums)

    def log_likelihoods(self, sigmas: Floats) -> Floats:
        """The three terms that depend on these (..., 3) deviations."""
        return self.counts * densities.log_normal(self._mean_squares, sigmas, 1)

    def gradient(self, sigmas: Floats) -> Floats:
        return self.sums / sigmas**3 - self.counts / sigmas

    def optimum(self, start: Floats) -> Floats:
        """A deviation that nothing measures stays at its start."""
        return np.where(self.counts > 0, np.maximum(np.sqrt(self._mean_squares), _LEAST), start)

    @property
    def _mean_squares(self) -> Floats:
        return self.sums / np.maximum(self.counts, 1e-12)


def ascend(squares: Squares, start: Floats) -> Floats:
    """(ITERATIONS + 1, 3). A deviation whose step would go downhill stays, and halves its steps from then on."""
    path, steps = [start], _FIRST_STEP * _NOMINAL_COUNT / np.maximum(squares.counts, 1)
    for iteration in range(ITERATIONS):
        now = path[-1]
        trial = np.clip(now + steps * _DECAY**iteration * squares.gradient(now), np.maximum(now / 2, _LEAST), 2 * now)
        is_uphill = squares.log_likelihoods(trial) >= squares.log_likelihoods(now)
        steps = np.where(is_uphill, steps, steps / 2)
        path.append(np.where(is_uphill, trial, now))
    return np.array(path)


def contact_slack(parents: Pose, parent_sizes: Floats, children: Pose, child_sizes: Floats) -> Slack:
    """Of (N,) contacts, each between the two faces that are most nearly flush."""
    every = Slack.of_all_faces(parents, parent_sizes, children, child_sizes)
    costs = every.chord_squared / _SIGMA_TILT**2 + (every.gap / _SIGMA_GAP) ** 2
    best = costs.reshape(FACE_COUNT**2, -1).argmin(0)
    return Slack(*(part.reshape(FACE_COUNT**2, -1)[best, np.arange(len(best))] for part in every))


def table_under(poses: Pose, sizes: Floats, usual_up: Floats = _USUAL_UP) -> Pose:
    """The pose of a PLANE under (K,) boxes, centred among them. By default they are in a camera's frame."""
    normals = quaternion.rotate(poses.wxyz[..., None], FACE_NORMALS[:, None])  # (3, K, faces)
    guesses = normals.reshape(3, -1)
    lowest: Ints = np.einsum("ikf,ig->kgf", normals, guesses).argmin(-1)
    downs = np.take_along_axis(normals, lowest[None], -1)  # (3, K, guesses)
    feet = poses.position[..., None] + downs * np.take_along_axis(sizes.T, lowest // 2, 1) / 2
    ups, centres = -unit(downs.sum(1)), feet.mean(1)
    tilts, gaps = np.square(downs + ups[:, None]).sum(0), dot(feet - centres[:, None], ups[:, None])
    # One object that leans must not outvote the rest.
    costs = np.log1p(tilts / _SIGMA_TILT**2 + (gaps / _SIGMA_GAP) ** 2).sum(0) - 4 * usual_up @ ups
    best = costs.argmin()
    return Pose(quaternion.from_z_to(ups[:, best]), centres[:, best])
