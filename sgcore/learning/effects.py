"""How much of each track's constant error belongs to the detector, to the class, to the scene and to the track.

    constant = detector + class + scene + track + what the drift leaves unknown

Only the first two carry over to a new scene. The deviations of the last three levels are averaged over, on a grid,
so that two scenes do not pass for a sample; and a track that stands far apart counts for less, as under Student's t.
"""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints, softmax

_STEPS = np.linspace(-2.4, 2.4, 5)  # of the grid, in deviations of the last round's posterior
_PRIOR_WIDTH = 1.0  # of the log of a deviation, about the one that was expected
_TAIL = 4.0
_ROUNDS = 6


@dataclass(frozen=True)
class Spreads:
    """Deviations, at each level."""

    detector: float
    kind: float
    scene: float
    track: float


@dataclass(frozen=True, eq=False)
class Effects:
    """What to expect of the objects in a new scene."""

    by_kind: Floats  # (kinds, channels)
    overall: Floats  # (channels,), for a class that was never seen
    shared_variance: float  # of what all of the scene's objects will be off from that,
    kind_variances: Floats  # (kinds,) and of what each will be off besides;
    stranger_variance: float  # the latter for a class that was never seen
    spreads: Spreads


def pooled(constants: Floats, variances: Floats, kinds: Ints, scenes: Ints, expected: Spreads) -> Effects:
    """From (T, channels) constants, their (T,) variances, and each track's class and scene, numbered from 0."""
    sizes, channels = [1, kinds.max() + 1, scenes.max() + 1], constants.shape[1]
    design = np.column_stack([np.ones(len(kinds)), np.eye(sizes[1])[kinds], np.eye(sizes[2])[scenes]])
    steps = np.stack(np.meshgrid(_STEPS, _STEPS, _STEPS, indexing="ij")).reshape(3, len(_STEPS), -1)
    centres, widths, trust = np.zeros((3, 1, 1)), np.full((3, 1, 1), _PRIOR_WIDTH), np.ones(len(kinds))

    for _ in range(_ROUNDS):
        logs = centres + widths * steps  # (level, the track's step, the other two's steps)
        sigmas = np.exp(logs) * np.array([expected.track, expected.kind, expected.scene])[:, None, None]
        levels = np.stack([np.full_like(sigmas[0], expected.detector), *sigmas[1:]], -1)
        priors, noise = np.repeat(levels**2, sizes, -1), sigmas[0, :, :1] ** 2 / trust + variances

        weighted = design.T / noise[:, None]
        precision = (weighted @ design)[:, None] + np.eye(sum(sizes)) / priors[..., None]
        covariances, pulls = np.linalg.inv(precision), (weighted @ constants)[:, None]
        means = covariances @ pulls
        log_volume = np.linalg.slogdet(precision)[1] + np.log(priors).sum(-1) + np.log(noise).sum(1)[:, None]
        misfit = (np.square(constants).sum(1) / noise).sum(1)[:, None] - (means * pulls).sum((-2, -1))
        log_odds = -(channels * log_volume + misfit + np.square(logs / _PRIOR_WIDTH).sum(0)) / 2
        weights = softmax(log_odds.ravel()).reshape(log_odds.shape)

        mean = np.tensordot(weights, means, 2)
        covariance = np.tensordot(weights, covariances + (means - mean) @ (means - mean).mT / channels, 2)
        track, kind, scene = np.sqrt((weights * sigmas**2).sum((1, 2))).tolist()
        left = np.square(constants - design @ mean).mean(1) + np.vecdot(design @ covariance, design)
        trust = (_TAIL + channels) / (_TAIL + channels * left / (track**2 + variances))
        centres = (weights * logs).sum((1, 2), keepdims=True)
        widths = np.maximum(np.sqrt((weights * (logs - centres) ** 2).sum((1, 2), keepdims=True)), widths / 2)

    # A class's total is known far better than how it divides between the detector and the class.
    totals = np.column_stack([np.ones(sizes[1]), np.eye(sizes[1]), np.zeros(sizes[1:])])
    doubts = totals @ covariance @ totals.T
    between = (doubts.sum() - doubts.trace()) / max(sizes[1] * (sizes[1] - 1), 1)
    shared = float(np.clip(between, 0, min(doubts.diagonal().min(), covariance[0, 0])))
    return Effects(
        by_kind=totals @ mean,
        overall=mean[0],
        shared_variance=shared + scene**2,
        kind_variances=doubts.diagonal() - shared + track**2,
        stranger_variance=float(covariance[0, 0]) - shared + kind**2 + track**2,
        spreads=Spreads(expected.detector, kind, scene, track),
    )
