"""One belief about a frame from two: the causal filter's, and that of a pass which came back from later frames.

The passes have heard some of the same detections, so their errors are correlated by an unknown amount. Where they
agree they are fused by covariance intersection, which allows for any correlation. They are compared in the camera's
frame, which is the only one that they are sure to share.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry import pose_error, quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.geometry.pose_error import POSITION, ROTATION
from sgcore.inference import summaries
from sgcore.probability.gaussians import apply, diagonal, outer, with_diagonal
from sgcore.scene import TABLE_NAME, SceneObject
from sgcore.snapshot import CONFIRMED_FROM, UNASSIGNED, Block, Snapshot, Verdicts

# Poses that are further apart than either of these are different hypotheses.
_SAME_PLACE = 0.5  # diameters
_SAME_TURN = np.radians(40)

# No pass is as sure as it says: it cannot doubt in favour of a pose that it has not seen yet.
_LEAST_DOUBT = 0.2
_LEAST_INLIER = 0.05
_BACKWARD_ODDS = 2.0  # that the backward pass is the right one, since it has heard every frame

_ISOTROPIC_SHARE = 0.1  # of the mean variance, added when weighing: a few point particles have a flat covariance
_LEAST_VARIANCE = 1e-14  # in m² and rad², since point particles that are all alike have none
_LEAST_WEIGHT = 1e-4  # of a particle that is shown


@dataclass(frozen=True, eq=False)
class Estimate:
    """A belief about K objects, in the camera's frame. Each pose is a mixture of two Gaussians about one mean: the
    likeliest hypothesis, and a wide one for all the others. Covariances are laid out as in `pose_error`."""

    objects: tuple[SceneObject, ...]
    means: Pose  # (K,) `T_camera_box`
    covariances: Floats  # (K, 6, 6) of the likeliest hypothesis
    doubt: Floats  # (K,) the probability of the others, and
    wide_covariances: Floats  # (K, 6, 6) their second moment about the mean
    existence: Floats  # (K,)
    parents: Floats  # (K, K + 1) probabilities, with WORLD last
    T_world_camera: Pose
    verdicts: Verdicts | None

    @staticmethod
    def of(snapshot: Snapshot) -> "Estimate":
        count = len(snapshot.objects)
        means = summaries.mean_poses(snapshot)
        owners, weights, poses, own_covariances = _particles(snapshot)
        errors = _errors(snapshot.objects, owners, means[owners], poses)
        moments = own_covariances + outer(errors)
        is_near = _are_near(_diameters(snapshot.objects)[owners], errors)
        # A particle that is wider than a hypothesis stands for "anywhere", even if it is centred on the mean.
        is_near &= diagonal(own_covariances)[:, ROTATION].max(1) < _SAME_TURN**2

        def mean_moments(chosen_weights: Floats) -> Floats:
            sums = np.zeros((count, 6, 6))
            np.add.at(sums, owners, chosen_weights[:, None, None] * moments)
            return sums / np.bincount(owners, chosen_weights, count)[:, None, None]

        T_camera_world = snapshot.T_world_camera.inverse()
        floor = 1e-12 * weights  # so that an object with no particles of one sort takes the other's moments
        return Estimate(
            objects=snapshot.objects,
            means=T_camera_world @ means,
            covariances=_rotate(T_camera_world, mean_moments(weights * is_near + floor)),
            doubt=np.bincount(owners, weights * ~is_near, count).clip(0, 1),
            wide_covariances=_rotate(T_camera_world, mean_moments(weights * ~is_near + floor)),
            existence=np.ones(count) if snapshot.existence is None else snapshot.existence,
            parents=summaries.parent_probabilities(snapshot),
            T_world_camera=snapshot.T_world_camera,
            verdicts=snapshot.verdicts,
        )

    def snapshot(self) -> Snapshot:
        """One block for each object, with a particle for each of its parents and each of its two Gaussians."""
        means = self.T_world_camera @ self.means
        both = np.stack([_rotate(self.T_world_camera, each) for each in (self.covariances, self.wide_covariances)], -1)
        blocks = []
        for index, doubt in enumerate(self.doubt):
            weights = np.outer([1 - doubt, doubt], self.parents[index])
            gaussians, parents = np.nonzero(weights > _LEAST_WEIGHT)
            blocks.append(
                Block(
                    objects=np.array([index]),
                    log_weights=np.log(weights[gaussians, parents]),
                    poses=means[index][None].repeated(len(parents)),
                    parents=np.where(parents == len(self.objects), WORLD, parents)[None],
                    covariances=both[index][:, :, None, gaussians],
                )
            )
        return Snapshot(self.objects, tuple(blocks), self.T_world_camera, self.verdicts, existence=self.existence)

    @cached_property
    def rows(self) -> Ints:
        """(K,) the likeliest good detection that each object made in this frame, or UNASSIGNED."""
        rows = np.full(len(self.objects), UNASSIGNED)
        if self.verdicts is not None:
            for row in self.verdicts.inlier_probabilities.argsort():
                if self.verdicts.objects[row] != UNASSIGNED:
                    rows[self.verdicts.objects[row]] = row
        return rows

    @cached_property
    def inliers(self) -> Floats:
        """(K,) the probability that each object made a good detection in this frame."""
        if self.verdicts is None:
            return np.zeros(len(self.objects))
        return np.where(self.rows == UNASSIGNED, 0, np.append(self.verdicts.inlier_probabilities, 0)[self.rows])


def fuse(causal: Estimate, backward: Estimate) -> Estimate:
    """The causal estimate's objects, each with what the backward pass knows of it, if anything."""
    ours, theirs = _match(causal, backward)
    existence = _existence(causal, backward, ours, theirs)
    if not len(ours):
        return replace(causal, existence=existence)
    objects = tuple(causal.objects[index] for index in ours)
    A, B = causal.covariances[ours], backward.covariances[theirs]
    difference = _errors(causal.objects, ours, causal.means[ours], backward.means[theirs])
    # A pass that rejects a detection which the other accepts is probably lagging behind a motion.
    detection_odds = (backward.inliers[theirs] + _LEAST_INLIER) / (causal.inliers[ours] + _LEAST_INLIER)

    # If the two are one hypothesis, they are fused.
    spins = _spin_covariances(objects, causal.means[ours])
    step, covariances, share = _intersect(A, B, difference, spins, detection_odds)

    # If they are two, the surer is taken. The backward pass's table is always the better known.
    is_table = np.array([item.name == TABLE_NAME for item in objects])
    odds = detection_odds * _backward_odds(causal, backward, ours, theirs)
    p_backward = np.where(is_table, 1, odds / (1 + odds))
    takes_backward = p_backward > 0.5
    differ = is_table | ~_are_near(_diameters(objects), difference)
    share[differ] = takes_backward[differ]
    step[differ] = share[differ, None] * difference[differ]
    covariances[differ] = np.where(takes_backward[:, None, None], B, A)[differ]

    # The doubt is the surer pass's own, or that the other pass is right, whichever is greater.
    doubt = np.where(takes_backward, backward.doubt[theirs], causal.doubt[ours])
    wide = np.where(takes_backward[:, None, None], backward.wide_covariances[theirs], causal.wide_covariances[ours])
    p_other = np.minimum(p_backward, 1 - p_backward) * differ
    wide[p_other > doubt] = (covariances + outer(difference))[p_other > doubt]

    means = causal.means.copy()
    means[ours] = pose_error.perturb(causal.means[ours], step.T)
    return replace(
        causal,
        means=means,
        covariances=_with_rows(causal.covariances, ours, covariances),
        doubt=_with_rows(causal.doubt, ours, np.maximum(doubt, p_other)),
        wide_covariances=_with_rows(causal.wide_covariances, ours, wide),
        existence=existence,
        parents=_parents(causal, backward, ours, theirs, share),
        verdicts=_verdicts(causal, backward, ours, theirs, share),
    )


def _match(causal: Estimate, backward: Estimate) -> tuple[Ints, Ints]:
    """The indices in each of the pairs that are one object. Names are no guide, since a pass may use one again.

    A pair is of one class. It is in one place, or made the same detection, or is all that the passes have of the class.
    """
    if not causal.objects or not backward.objects:
        return np.zeros(0, int), np.zeros(0, int)
    same_kind = np.equal.outer(*([item.kind for item in each.objects] for each in (causal, backward)))
    offsets = causal.means.position[:, :, None] - backward.means.position[:, None]
    distances = np.linalg.norm(offsets, axis=0) / _diameters(causal.objects)[:, None]
    same_row = np.equal.outer(causal.rows, backward.rows) & (backward.rows != UNASSIGNED)
    confirmed = same_kind & (np.minimum.outer(causal.existence, backward.existence) >= CONFIRMED_FROM)
    is_only = confirmed & (confirmed.sum(0) == 1) & (confirmed.sum(1, keepdims=True) == 1)
    may_match = same_kind & ((distances < _SAME_PLACE) | same_row | is_only)
    affinity = may_match * (1 / (1 + distances / _SAME_PLACE) + same_row + confirmed)
    ours, theirs = scipy.optimize.linear_sum_assignment(affinity, maximize=True)
    return ours[may_match[ours, theirs]], theirs[may_match[ours, theirs]]


def _intersect(A: Floats, B: Floats, difference: Floats, spins: Floats, odds: Floats) -> tuple[Floats, Floats, Floats]:
    """Covariance intersection of N(0, A) and N(difference, B), for N pairs: P⁻¹ = (1 − ω) A⁻¹ + ω B⁻¹.

    The weight ω favours the narrower Gaussian, and B by these further (N,) odds. `spins` is `_spin_covariances`.
    Returns the (N, 6) means, the (N, 6, 6) covariances and the (N,) weights ω.
    """
    variances = _isotropic(diagonal(A + B))
    # If the two lie further apart than they allow, either may be overconfident, so each is given half of the excess.
    excess = (_isotropic(np.square(difference)) - variances).clip(0)
    padding = with_diagonal(spins, excess / 2 + _ISOTROPIC_SHARE * variances + _LEAST_VARIANCE)
    A_padded, B_padded = A + padding, B + padding
    narrower = diagonal(np.linalg.solve(A_padded + B_padded, A_padded)).mean(1)
    omega = (odds * narrower / (odds * narrower + 1 - narrower))[:, None, None]
    gain = np.linalg.solve(omega * A_padded + (1 - omega) * B_padded, omega * A_padded).mT
    kept = np.eye(6) - gain
    step = apply(gain, difference)

    P = kept @ A @ kept.mT / (1 - omega) + gain @ B @ gain.mT / omega
    # The covariance also holds the scatter of the two means about the result.
    P += (1 - omega) * outer(step) + omega * outer(difference - step)
    without_spin = np.eye(6) - spins
    return step, without_spin @ P @ without_spin, omega.ravel()


def _isotropic(variances: Floats) -> Floats:
    """(N, 6) variances, averaged over the axes of position and over those of rotation."""
    return variances.reshape(-1, 2, 3).mean(-1).repeat(3, 1)


def _backward_odds(causal: Estimate, backward: Estimate, ours: Ints, theirs: Ints) -> Floats:
    """(N,) odds that the backward pass is right, if only one is. A pose that was long seen is the narrower."""

    def sureness(estimate: Estimate) -> Floats:
        variances = diagonal(estimate.covariances)[:, POSITION].sum(1) + _LEAST_VARIANCE
        return (estimate.existence + _LEAST_WEIGHT) / (estimate.doubt + _LEAST_DOUBT) / variances

    return _BACKWARD_ODDS * sureness(backward)[theirs] / sureness(causal)[ours]


def _existence(causal: Estimate, backward: Estimate, ours: Ints, theirs: Ints) -> Floats:
    """(K,). The passes count equally for an object that was detected. One that was not is there if either pass is
    sure of it; but if the backward pass has no trace of it, it was never seen again and has probably left."""
    is_detected = causal.rows != UNASSIGNED
    existence = np.where(is_detected, causal.existence, causal.existence / 2)
    both = np.array([causal.existence[ours], backward.existence[theirs]])
    existence[ours] = np.where(is_detected[ours], both.mean(0), both.max(0))
    return existence


def _parents(causal: Estimate, backward: Estimate, ours: Ints, theirs: Ints, share: Floats) -> Floats:
    """(K, K + 1), with that (N,) share for the backward pass. It has no say on parents that only it knows."""
    votes = np.zeros((len(ours), len(causal.objects) + 1))
    votes[:, np.append(ours, WORLD)] = share[:, None] * backward.parents[np.ix_(theirs, np.append(theirs, WORLD))]
    return _with_rows(causal.parents, ours, votes + (1 - votes.sum(1, keepdims=True)) * causal.parents[ours])


def _verdicts(causal: Estimate, backward: Estimate, ours: Ints, theirs: Ints, share: Floats) -> Verdicts | None:
    """The causal associations. Where both passes made one, whether its detection is good follows the (N,) shares."""
    if causal.verdicts is None or backward.verdicts is None:
        return causal.verdicts
    rows, inliers = causal.rows[ours], causal.inliers[ours]
    both = (rows == backward.rows[theirs]) & (rows != UNASSIGNED)
    blended = inliers + share * (backward.inliers[theirs] - inliers)
    probabilities = _with_rows(causal.verdicts.inlier_probabilities, rows[both], blended[both])
    return Verdicts(causal.verdicts.objects, probabilities)


def _particles(snapshot: Snapshot) -> tuple[Ints, Floats, Pose, Floats]:
    """All objects' particles along one axis: their (N,) objects, weights and poses, and (N, 6, 6) covariances."""
    owners: list[Ints] = [np.zeros(0, int)]
    weights: list[Floats] = [np.zeros(0)]
    poses = []
    covariances: list[Floats] = [np.zeros((0, 6, 6))]
    for block in snapshot.blocks:
        for place, index in enumerate(block.objects.tolist()):
            count = len(block.weights)
            owners.append(np.full(count, index))
            weights.append(block.weights)
            poses.append(block.poses[place])
            own = np.zeros((6, 6, count)) if block.covariances is None else block.covariances[:, :, place]
            covariances.append(own.transpose(2, 0, 1))
    return np.concatenate(owners), np.concatenate(weights), Pose.concatenate(poses), np.concatenate(covariances)


def _errors(objects: tuple[SceneObject, ...], owners: Ints, starts: Pose, ends: Pose) -> Floats:
    """(N, 6) errors that take (N,) poses of `objects[owners]` to others, at the nearest symmetry."""
    ends = ends.copy()
    for symmetry in {item.shape.symmetry for item in objects if not item.shape.symmetry.is_trivial}:
        alike = np.array([item.shape.symmetry is symmetry for item in objects])[owners]
        ends[alike] = symmetry.nearest_pose(ends[alike], starts.wxyz[:, alike])
    turns = quaternion.to_rotation_vector(quaternion.multiply(ends.wxyz, quaternion.inverse(starts.wxyz)))
    return np.vstack([ends.position - starts.position, turns]).T


def _are_near(diameters: Floats, errors: Floats) -> Bools:
    """(N,) which of (N, 6) errors are small enough to stay within one hypothesis."""
    shifts = np.linalg.norm(errors[:, POSITION], axis=1)
    turns = np.linalg.norm(errors[:, ROTATION], axis=1)
    return (shifts < _SAME_PLACE * diameters) & (turns < _SAME_TURN)


def _spin_covariances(objects: tuple[SceneObject, ...], poses: Pose) -> Floats:
    """(N, 6, 6) with unit variance about each object's axis of continuous symmetry, if it has one."""
    axes = [np.zeros(3) if item.shape.symmetry.axis is None else item.shape.symmetry.axis for item in objects]
    spins = np.zeros((len(objects), 6))
    spins[:, ROTATION] = quaternion.rotate(poses.wxyz, np.array(axes).T).T
    return outer(spins)


def _diameters(objects: tuple[SceneObject, ...]) -> Floats:
    """(K,) in metres. An inferred table has no edges."""
    return np.array([item.shape.diameter or np.inf for item in objects])


def _rotate(T_a_b: Pose, covariances: Floats) -> Floats:
    """(N, 6, 6) covariances in frame b's axes, in frame a's."""
    return pose_error.rotate_covariances(T_a_b.wxyz, covariances.transpose(1, 2, 0)).transpose(2, 0, 1)


def _with_rows(array: Floats, rows: Ints, values: Floats) -> Floats:
    changed = array.copy()
    changed[rows] = values
    return changed
