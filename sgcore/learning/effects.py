"""How much of each track's constant error belongs to the detector, to the class, to the scene and to the track.

    constant = detector + class + scene + track + what the drift leaves unknown

Only the first two carry over to a new scene. The deviations of the last three levels are averaged over, on a grid,
so that two scenes do not pass for a sample; and a track that stands far apart counts for less, as under Student's t.
"""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints, softmax
from sgcore.model.default.particles import starts_of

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
    count, channels = kinds.max() + 1, constants.shape[1]
    totals = np.column_stack([np.ones(count), np.eye(count)])  # of each class, from the detector's and the classes'
    steps = np.stack(np.meshgrid(_STEPS, _STEPS, _STEPS)).reshape(3, -1)
    centres, widths, trust = np.zeros((3, 1)), np.full((3, 1), _PRIOR_WIDTH), np.ones(len(kinds))

    for _ in range(_ROUNDS):
        logs = centres + widths * steps
        squares = np.square(np.exp(logs) * [[expected.kind], [expected.scene], [expected.track]])
        priors = np.column_stack([np.full(steps.shape[1], expected.detector**2), *[squares[0]] * count])
        given = _Given.of(constants, totals[kinds], scenes, priors, squares[1], squares[2, :, None] / trust + variances)
        weights = softmax(given.log_evidences - np.square(logs / _PRIOR_WIDTH).sum(0) / 2)
        kind, scene, track = np.sqrt(squares @ weights).tolist()
        trust = (_TAIL + channels) / (_TAIL + channels * (weights @ given.left) / (track**2 + variances))
        centres = (logs @ weights)[:, None]
        widths = np.maximum(np.sqrt((logs - centres) ** 2 @ weights)[:, None], widths / 2)

    mean = np.tensordot(weights, given.means, 1)
    covariance = np.tensordot(weights, given.covariances + (given.means - mean) @ (given.means - mean).mT / channels, 1)
    # A class's total is known far better than how it divides between the detector and the class.
    doubts = totals @ covariance @ totals.T
    between = (doubts.sum() - doubts.trace()) / max(count * (count - 1), 1)
    shared = float(np.clip(between, 0, min(doubts.diagonal().min(), covariance[0, 0])))
    return Effects(
        by_kind=totals @ mean,
        overall=mean[0],
        shared_variance=shared + scene**2,
        kind_variances=doubts.diagonal() - shared + track**2,
        stranger_variance=float(covariance[0, 0]) - shared + kind**2 + track**2,
        spreads=Spreads(expected.detector, kind, scene, track),
    )


@dataclass(frozen=True, eq=False)
class _Given:
    """The posterior of the detector's and the classes' parts, at each of G points of the grid."""

    means: Floats  # (G, parts, channels)
    covariances: Floats  # (G, parts, parts)
    log_evidences: Floats  # (G,)
    left: Floats  # (G, T): the expected square of what is left of each constant, after its scene's part too

    @staticmethod
    def of(
        constants: Floats, design: Floats, scenes: Ints, priors: Floats, by_scene: Floats, noise: Floats
    ) -> "_Given":
        """Of these variances. Each scene's part is integrated out by itself, so the cost is linear in the scenes."""
        parts, columns = design.shape[1], np.column_stack([design, constants])
        weighted, order = columns / noise[..., None], scenes.argsort()
        sums = np.add.reduceat(weighted[:, order], starts_of(scenes[order]), axis=1)
        gains = 1 / (1 / by_scene[:, None] + sums[..., 0])  # the design's first column is ones
        products = columns.T @ weighted - sums.mT @ (gains[..., None] * sums)

        precisions, pulls = products[:, :parts, :parts] + np.eye(parts) / priors[:, None], products[:, :parts, parts:]
        covariances = np.linalg.inv(precisions)
        means = covariances @ pulls
        log_volumes = np.linalg.slogdet(precisions)[1] + np.log(priors).sum(1) + np.log(noise).sum(1)
        log_volumes += np.log(by_scene[:, None] / gains).sum(1)
        misfits = np.trace(products[:, parts:, parts:], axis1=1, axis2=2) - (means * pulls).sum((1, 2))

        rows, values = np.split(columns - (gains[..., None] * sums)[:, scenes], [parts], -1)
        left = np.square(values - rows @ means).mean(-1) + np.vecdot(rows @ covariances, rows) + gains[:, scenes]
        return _Given(means, covariances, -(constants.shape[1] * log_volumes + misfits) / 2, left)
