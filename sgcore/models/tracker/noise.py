"""How large the detector's errors are, learned as it goes: for the detector as a whole, and for each track.

A detection has six channels, in the axes of its viewing ray: right, down and along, as shares of the distance, and a
turn about each. In every channel the error is white noise plus a drift plus a bias. Each of the three has a variance
for each group of channels, found by MacKay's evidence approximation: an error whose posterior mean is m, and whose
prior variance the data have cut by a share γ, counts as γ draws whose squares sum to m².

Evidence is an array (..., 2, 3, 3): SQUARES and COUNT, by component, by group.
"""

import numpy as np

from sgcore.arrays import Floats
from sgcore.models.tracker.constants import (
    BIAS_COUPLING,
    BIAS_POWER,
    GATE_POWER,
    LEAST_NOISE,
    MOST_SQUARE,
    NOISE_GROWTH,
    PRIOR_DETECTIONS,
    SELDOM,
    SIZE_JUDGED_NOISE,
    SIZE_JUDGED_RATIO,
)
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.probability.scales import likeliest_variance

SQUARES, COUNT = 0, 1
WHITE, DRIFTING, BIASED = 0, 1, 2  # the components
SIDEWAYS, DEPTH, TURNING = 0, 1, 2  # the groups
GROUP_OF_CHANNEL = np.array([[SIDEWAYS, SIDEWAYS, DEPTH], [TURNING] * 3])
ALONG = 2  # the channel along the ray, which for position is depth

_IN_GROUP = np.eye(3)[GROUP_OF_CHANNEL.ravel()]
_GROUP_MEAN = _IN_GROUP / _IN_GROUP.sum(0) @ _IN_GROUP.T


def of_detector(evidence: Floats, settings: TrackerSettings) -> Floats:
    """(3, 3) variances by component and group, from the evidence of all tracks."""
    squares, count = evidence
    guess = np.square([settings.noise_sideways, settings.noise_depth, settings.noise_rotation])
    spreads = np.array([[settings.spread], [NOISE_GROWTH]])
    free, held = likeliest_variance(squares[WHITE], count[WHITE], guess, spreads)
    white = np.where(free < guess, np.maximum(free, LEAST_NOISE**2 * guess), held)

    # Lasting errors are guessed from the noise, but only downwards: large ones would explain any motion away.
    guesses = np.array(
        [settings.drift_ratio**2 * np.minimum(white, guess), _bias_guess(white, guess, evidence, settings)]
    )
    lasting = likeliest_variance(squares[DRIFTING:], count[DRIFTING:], guesses, settings.object_spread)
    return np.vstack([white, np.minimum(lasting, settings.most_growth**2 * guesses)])


def of_tracks(pooled: Floats, evidence: Floats, settings: TrackerSettings) -> Floats:
    """(K, 3, 2, 3) variances by track, component and channel, from the detector's and from each track's evidence."""
    squares, count = evidence[:, SQUARES], evidence[:, COUNT]
    white = likeliest_variance(squares[:, WHITE], count[:, WHITE], pooled[WHITE], settings.object_spread)
    white = np.maximum(white, pooled[WHITE] / settings.most_growth**4)
    guesses = pooled * np.sqrt(white / pooled[WHITE])[:, None]
    variances = likeliest_variance(squares, count, guesses, settings.object_spread)
    variances = np.minimum(variances, settings.most_growth * guesses)
    variances[:, WHITE] = white
    return variances[..., GROUP_OF_CHANNEL]


def common_bias(pooled: Floats, has_extrinsics: bool, settings: TrackerSettings) -> tuple[float, float]:
    """The variance of the depth bias that all objects share: the part that can be learned, and the rest.

    Without extrinsics it cannot be told from a scene of another size.
    """
    variance = float(settings.common_ratio**2 * pooled[BIASED, DEPTH])
    return (variance, 0.0) if has_extrinsics else (LEAST_NOISE * variance, variance)


def persistence(evidence: Floats, pooled: Floats) -> float:
    """From 0 to 1: the square of how large a detector's sideways drift has been *seen* to be, against its white noise.

    It is near 1 for a learned detector on real images, whose error is a smooth function of the viewpoint.
    """
    squares, count = evidence[:, DRIFTING, SIDEWAYS]
    return float(min(squares / pooled[WHITE, SIDEWAYS] / (count + PRIOR_DETECTIONS / 2), 1) ** 2)


def systematic_share(evidence: Floats, pooled: Floats) -> float:
    """From 0 to 1, by how large a detector's biases have been *seen* to be, against its white noise."""
    squares, count = evidence[:, BIASED, [SIDEWAYS, TURNING]]
    ratio = (squares / pooled[WHITE, [SIDEWAYS, TURNING]]).sum() / (count.sum() + PRIOR_DETECTIONS)
    return float(min(ratio / MOST_SQUARE, 1))


def lasting_priors(variances: Floats) -> Floats:
    """(N, 2, 6) variances of a state's DRIFT and BIAS, from (N, 3, 2, 3) variances by component."""
    return np.concatenate([variances[:, DRIFTING], variances[:, BIASED]], -1)


def lasting_evidence(means: Floats, variances: Floats, priors: Floats) -> Floats:
    """(N, 2, 3, 3) evidence, from the (N, 2, 6) posterior means and variances of N drifts and biases."""
    both = np.stack([np.square(means), (1 - variances / priors).clip(0, 1)], 1)
    evidence = np.zeros((len(priors), 2, 3, 3))
    evidence[:, :, DRIFTING] = by_group(both[..., :3])
    evidence[:, :, BIASED] = by_group(both[..., 3:])
    # One object that leans, and is taken to lie flat, must not speak for all.
    usual = np.stack([priors[..., :3], priors[..., 3:]], 1)[:, :, [0, 0, 1], [0, ALONG, 0]]
    most = MOST_SQUARE * usual * evidence[:, COUNT, DRIFTING:]
    evidence[:, SQUARES, DRIFTING:] = np.minimum(evidence[:, SQUARES, DRIFTING:], most)
    return evidence


def by_group(values: Floats) -> Floats:
    """Sums (..., 2, 3) values over the channels of each group, to (..., 3)."""
    return values.reshape(*values.shape[:-2], 6) @ _IN_GROUP


def group_means(values: Floats) -> Floats:
    """(..., 2, 3) values, each replaced by the mean over its channel's group."""
    return (values.reshape(*values.shape[:-2], 6) @ _GROUP_MEAN).reshape(values.shape)


def _bias_guess(white: Floats, guess: Floats, evidence: Floats, settings: TrackerSettings) -> Floats:
    """(3,) variances of the bias, by group, to be expected of a detector with that white noise."""
    usual = np.square([settings.sigma_bias_sideways, settings.sigma_bias, settings.sigma_bias_rotation])
    shares = np.minimum(white / guess, 1) ** BIAS_POWER
    # Depth is biased where it was judged by apparent size, which also leaves it much noisier than the direction.
    by_ratio = max(1 - SIZE_JUDGED_RATIO * white[SIDEWAYS] / white[DEPTH], 0)
    by_size = min(np.sqrt(white[DEPTH]) / SIZE_JUDGED_NOISE, 1) ** GATE_POWER
    shares[DEPTH] = by_ratio * by_size * settings.depth_bias
    usual *= shares
    # Resting objects show the bias in rotation at once, by how far from level they seem. The others go with it.
    squares, count = evidence[:, BIASED, TURNING]
    factor = min(float(likeliest_variance(squares / usual[TURNING], count, np.ones(()), settings.spread)), 1)
    return np.maximum(usual * factor ** np.array([1, BIAS_COUPLING, 1]), SELDOM**2 * white)
