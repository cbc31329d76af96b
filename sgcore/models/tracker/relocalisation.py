"""Finding a camera that has jumped, by consensus of the detections.

Each pairing of a detection with a hypothesis proposes a camera, one for each symmetry. Those that most detections
agree with are refined by robust Gauss–Newton steps, as is the camera that did not jump. Laplace's approximation then
gives each its evidence.
"""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints, softmax
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.symmetry import Symmetry
from sgcore.models.tracker.camera import COMMON_BIAS, POSE, displace_camera
from sgcore.models.tracker.constants import (
    MAP_SHARE,
    MOST_PROPOSAL_PAIRS,
    NEWTON_STEPS,
    POSITION_VOLUME,
    REFINED_CAMERAS,
    ROTATION_VOLUME,
    SELDOM,
    SIMILAR_VIEW,
    SPINS,
)
from sgcore.models.tracker.hypotheses import AT_REST, OFFSET, POSITION, ROTATION, displace
from sgcore.models.tracker.likelihood import Likelihood
from sgcore.models.tracker.measurement import CAMERA_X, Rays, nearest_symmetric, turn_between
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.sources import Rows
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.viewpoints import ViewpointPrior
from sgcore.probability.gaussians import apply, diagonal, invert, outer
from sgcore.probability.scales import student_density, student_weight


@dataclass(frozen=True, eq=False)
class Fix:
    """Where a camera that jumped is."""

    T_scene_camera: Pose
    covariance: Floats  # (6, 6), of its POSE


@dataclass(frozen=True, eq=False)
class Pairs:
    """P pairings of a likely hypothesis with a detection of its class."""

    rows: Ints  # (P,) the detections
    track: Ints  # (P,)
    mapped: Pose  # (P,) `T_scene_box`
    detected: Pose  # (P,) `T_camera_box`
    rays: Rays  # to the detections, in the camera's frame
    covariances: Floats  # (P, 2, 3, 3) of the mapped poses, in the scene's axes
    variances: Floats  # (P, 2, 3) of all the detector's errors
    odds: Floats  # (P,) prior odds that the detection is that hypothesis's, times the volume of clutter
    symmetries: list[Symmetry]  # by track

    @staticmethod
    def of(state: Filtered, rows: Rows, p_detect: Floats, settings: TrackerSettings) -> "Pairs":
        """The map is each hypothesis at rest. One that was often reported counts even if recent frames disagree."""
        hypotheses, tracks = state.hypotheses, state.tracks
        shares = hypotheses.support / hypotheses.total(hypotheses.support)[hypotheses.track]
        weight = (1 - MAP_SHARE) * hypotheses.weight * hypotheses.at_rest + MAP_SHARE * shares
        weight *= tracks.score[hypotheses.track]
        weight *= weight > settings.negligible
        odds = (weight * (p_detect / (1 - p_detect * tracks.existence))[hypotheses.track])[:, None]
        odds = odds * rows.same_kind[hypotheses.track] * rows.ratio / (rows.birth + rows.clutter + settings.p_outlier)
        which, columns = np.nonzero(odds)
        track, x = hypotheses.track[which], hypotheses.x[which, :, AT_REST]
        detected = rows.found.poses[columns]
        detected = Pose(detected.wxyz, detected.position * np.exp(-state.camera.m[COMMON_BIAS]))
        covariances = x.P[..., OFFSET, OFFSET]
        covariances[:, ROTATION] += outer(apply(hypotheses.rotations[which], tracks.spin_axes[track]))
        return Pairs(
            rows=columns,
            track=track,
            mapped=displace(hypotheses.poses[which], x.m[..., OFFSET]),
            detected=detected,
            rays=Rays.to(detected.position.T, CAMERA_X),
            covariances=covariances,
            variances=state.variances[track].sum(1),
            odds=odds[which, columns] * POSITION_VOLUME * ROTATION_VOLUME / tracks.look_alikes[track],
            symmetries=[item.shape.symmetry for item in tracks.objects],
        )

    def by_row(self, values: Floats) -> Floats:
        """Sums (C, P) values over the pairs of each detection."""
        return values @ (self.rows[:, None] == np.arange(self.rows.max() + 1))


def is_worth_trying(state: Filtered, rows: Rows, likelihood: Likelihood, settings: TrackerSettings) -> bool:
    """Whether this camera often jumps, or the predicted one leaves most of the trustworthy detections unexplained."""
    if np.count_nonzero(rows.same_kind) > MOST_PROPOSAL_PAIRS:  # not even one camera could be weighed
        return False
    explained = (state.presence * state.hypotheses.at_rest) @ (likelihood.o < SELDOM * likelihood.f)
    trust = rows.ratio / (1 + rows.ratio) * rows.same_kind.any(0)
    is_jumpy = state.camera.p_jump(state.seconds, settings) > 2 * SELDOM
    return is_jumpy or bool(np.minimum(explained, 1) @ trust < trust.sum() / 2)


def relocalise(
    state: Filtered, rows: Rows, p_detect: Floats, prior: ViewpointPrior, settings: TrackerSettings
) -> tuple[Fix | None, float]:
    """The likeliest camera, if that is one that has jumped; and the probability that the likeliest is wrong."""
    pairs, camera = Pairs.of(state, rows, p_detect, settings), state.camera
    p_jump = camera.p_jump(state.seconds, settings)
    if not len(pairs.rows):
        return None, p_jump
    cameras = Pose.concatenate([camera.T_scene_camera[None], _proposals(pairs, prior, settings.tail)])
    # The steps take a camera that jumped to be anywhere about the objects, turned anyhow. The `prior` comes after.
    widths = np.repeat([POSITION_VOLUME * camera.distance**3, ROTATION_VOLUME], 3) ** (1 / 3)
    priors = np.tile(np.diag(widths**2 / (2 * np.pi)), (cameras.shape[0], 1, 1))
    priors[0] = camera.L[POSE] @ camera.L[POSE].T + 1e-12 * priors[0]
    precisions = np.linalg.inv(priors)
    J = camera.apparent_motion(pairs.mapped.position.T)

    moved = np.zeros((len(priors), 6))
    for _ in range(NEWTON_STEPS):
        log_likelihoods, information, pull = _linearise(pairs, cameras, J, settings)
        covariances = np.linalg.inv(precisions + information)
        step = apply(covariances, pull - apply(precisions, moved))
        log_evidence = log_likelihoods - np.vecdot(moved, apply(precisions, moved)) / 2
        moved += step
        cameras = displace_camera(cameras, step.T, camera.pivot[:, None])
    log_evidence += np.linalg.slogdet(covariances @ precisions).logabsdet / 2
    log_odds = np.log(p_jump / (1 - p_jump))
    log_evidence[1:] += log_odds + prior.log_density(cameras[1:])
    best = int(log_evidence.argmax())

    # Cameras that turned out alike count once. One that jumped may also have seen nothing that is in the map.
    angles = quaternion.angle_between(cameras.wxyz[..., None], cameras.wxyz[:, None])
    shifts = np.linalg.norm(cameras.position[..., None] - cameras.position[:, None], axis=0) / camera.distance
    is_alike = angles + shifts < SIMILAR_VIEW
    weights = softmax(np.append(log_evidence - np.log(is_alike.sum(1)), log_odds))
    doubt = 1 - float(weights[:-1] @ is_alike[best])
    return Fix(cameras[best], covariances[best]) if best else None, doubt


def _proposals(pairs: Pairs, prior: ViewpointPrior, tail: float) -> Pose:
    """The cameras under which most detections are where their objects should be, judged by position alone."""
    turns = [_turns(pairs.symmetries[track]) for track in pairs.track.tolist()]
    anchor = np.repeat(np.arange(len(turns)), [each.shape[1] for each in turns])
    chosen = np.argsort(-pairs.odds[anchor], kind="stable")[: max(MOST_PROPOSAL_PAIRS // len(turns), SPINS)]
    anchor, turn = anchor[chosen], np.hstack(turns)[:, chosen]
    pivots = np.array([symmetry.pivot for symmetry in pairs.symmetries])[pairs.track[anchor]].T
    symmetry = Pose(turn, pivots - quaternion.rotate(turn, pivots))
    cameras = pairs.mapped[anchor] @ symmetry @ pairs.detected[anchor].inverse()

    expected = cameras.inverse()[:, None].apply(pairs.mapped.position[:, None])
    apart = np.einsum(
        "pij,jcp->cpi", pairs.rays.to_channels()[:, POSITION], expected - pairs.detected.position[:, None]
    )
    levers = np.square(pairs.mapped.position[:, None] - pairs.mapped.position[:, anchor, None]).sum(0)
    swing = levers / pairs.rays.distances**2 * pairs.variances[anchor, ROTATION].mean(1)[:, None]
    variances = 2 * (pairs.variances[:, POSITION] + pairs.variances[anchor, None, POSITION] + swing[..., None])
    densities = student_density((apart**2 / variances).sum(-1), variances.prod(-1), tail)
    agreement = np.log1p(pairs.by_row(densities * pairs.odds / ROTATION_VOLUME)).sum(1) + prior.log_density(cameras)

    # One proposal from each anchor first, so that a single good guess does not crowd out the others.
    order = np.argsort(-agreement, kind="stable")
    _, firsts = np.unique(anchor[order], return_index=True)
    return cameras[order[np.sort(firsts)[:REFINED_CAMERAS]]]


def _turns(symmetry: Symmetry) -> Floats:
    """(4, S) rotations that leave an object looking the same, with any spin in steps."""
    if symmetry.axis is None:
        return symmetry.turns
    spins = quaternion.from_rotation_vector(np.outer(symmetry.axis, np.arange(SPINS) * 2 * np.pi / SPINS))
    return quaternion.multiply(symmetry.turns[:, :, None], spins[:, None]).reshape(4, -1)


def _linearise(pairs: Pairs, cameras: Pose, J: Floats, settings: TrackerSettings) -> tuple[Floats, Floats, Floats]:
    """For each of C cameras: the detections' log likelihood, and its (C, 6, 6) information and (C, 6) gradient."""
    seen = cameras[None] @ pairs.detected[:, None]
    targets = pairs.mapped.wxyz[..., None].repeat(cameras.shape[0], -1)
    seen = nearest_symmetric(seen, targets, pairs.symmetries, pairs.track)
    offsets = np.array([seen.position - pairs.mapped.position[..., None], turn_between(targets, seen.wxyz)])
    to_camera = quaternion.to_matrix(cameras.wxyz).transpose(2, 1, 0)
    H = pairs.rays.to_channels() @ to_camera[:, None, None]
    residuals = apply(H, offsets.transpose(3, 2, 0, 1))

    S = H @ pairs.covariances @ H.mT
    diagonal(S)[:] += pairs.variances
    inverse, determinant = invert(S)
    distance_squared = np.abs(np.vecdot(residuals, apply(inverse, residuals)))
    densities = student_density(distance_squared, determinant, settings.tail)
    # A detection that is turned the wrong way still says where its object is.
    turned = settings.p_outlier / ROTATION_VOLUME
    either = densities[..., ROTATION] + turned
    odds = pairs.odds * densities[..., POSITION] * either
    totals = 1 + pairs.by_row(odds)
    weights = (odds / totals[:, pairs.rows])[..., None] * student_weight(distance_squared, settings.tail)
    weights[..., ROTATION] *= densities[..., ROTATION] / either

    HJ = H @ J
    weighted = (weights[..., None, None] * inverse @ HJ).reshape(len(H), -1, 6)
    information = HJ.reshape(weighted.shape).mT @ weighted
    return np.log(totals).sum(1), information, apply(weighted.mT, residuals.reshape(len(H), -1))
