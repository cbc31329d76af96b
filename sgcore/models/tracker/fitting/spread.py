"""How much depth bias is left after the known biases, which is what the filter should still allow for."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from sgcore.learning.tracks import DEPTH
from sgcore.models.tracker.fitting.biases import Group, estimate_biases, remaining_offsets
from sgcore.models.tracker.fitting.offsets import Offsets
from sgcore.models.tracker.settings import TrackerSettings

# What the defaults are worth.
PRIOR_OBJECTS = 4.0
PRIOR_SCENES = 2.0


def with_spread(settings: TrackerSettings, offsets: Offsets, groups: Collection[Group]) -> TrackerSettings:
    """With `sigma_bias` and `common_ratio` set by what `groups` leave of each scene's offsets when it is left out.

    What a scene's objects share is the common bias, and the rest is their own. Neither is ever widened, since a wide
    bias can explain motion away. One scene changes nothing.
    """
    if len(offsets.scene_names) < 2:
        return settings
    remaining = []
    for scene in offsets.scene_names:
        others = estimate_biases(offsets[offsets.scenes != scene], groups)
        remaining.append(remaining_offsets(offsets[offsets.scenes == scene], others)[:, DEPTH])

    own_squares = sum(len(depths) * depths.var() for depths in remaining)
    own_count = len(offsets) - len(remaining)
    own = (own_squares + PRIOR_OBJECTS * settings.sigma_bias**2) / (own_count + PRIOR_OBJECTS)

    common_squares = max(sum(depths.mean() ** 2 - own / len(depths) for depths in remaining), 0)
    usual_common = (settings.common_ratio * settings.sigma_bias) ** 2
    common = (common_squares + PRIOR_SCENES * usual_common) / (len(remaining) + PRIOR_SCENES)
    sigma_bias = min(float(np.sqrt(own)), settings.sigma_bias)
    return replace(settings, sigma_bias=sigma_bias, common_ratio=float(np.sqrt(min(common, usual_common))) / sigma_bias)
