"""An object at rest on another goes where that goes, seen or not."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.models.tracker.hypotheses import AT_REST, MODES, OFFSET, Hypotheses
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.tracks import Tracks
from sgcore.probability.gaussians import Gaussians, diagonal

Parents = Mapping[str, Mapping[str, float]]  # by name, each object's probabilities of its supports
Carriers = Mapping[str, tuple[int, Floats]]  # by name, the best hypothesis's label, and its predicted wxyz and position


def find_bearers(tracks: Tracks, parents: Parents) -> dict[int, int]:
    """For each track that likely rests on another, that other."""
    numbers = {item.name: number for number, item in enumerate(tracks.objects)}
    return {
        numbers[child]: numbers[parent]
        for child, options in parents.items()
        for parent, probability in options.items()
        if probability > 0.5 and child in numbers and parent in numbers
    }


def attach(hypotheses: Hypotheses, tracks: Tracks, bearers: Mapping[int, int]) -> Hypotheses:
    """An object that was seen to move with its support, and is now hidden, is at rest on it."""
    which = hypotheses.best[[child for child in bearers if tracks.misses[child] > 0.5]]
    which = which[hypotheses.at_rest[which] < 0.5]
    if not len(which):
        return hypotheses
    x, mu = Gaussians(hypotheses.x.m.copy(), hypotheses.x.P.copy(), hypotheses.x.L.copy()), hypotheses.mu.copy()
    estimate = hypotheses.estimate[which]
    x.m[which, :, AT_REST], x.P[which, :, AT_REST], x.L[which, :, AT_REST] = estimate.m, estimate.P, estimate.L
    mu[which] = np.arange(MODES) == AT_REST
    return replace(hypotheses, x=x, mu=mu)


def ride(
    hypotheses: Hypotheses, tracks: Tracks, bearers: Mapping[int, int], earlier: Carriers, settings: TrackerSettings
) -> tuple[Hypotheses, Carriers]:
    """Moves each resting mode as its object's likely support has moved since the `earlier` frame's prediction.

    Also returns where the supports are now predicted to be, for the next frame.
    """
    carriers, motions = {}, {}
    for bearer in set(bearers.values()):
        best, name = hypotheses.best[bearer], tracks.objects[bearer].name
        carriers[name] = int(hypotheses.label[best]), np.append(hypotheses.wxyz[best], hypotheses.position[best])
        label, before = earlier.get(name, carriers[name])
        if label == carriers[name][0] and hypotheses.at_rest[best] < 0.5:
            motions[bearer] = hypotheses.poses[best] @ Pose(before[:4], before[4:]).inverse()
    if not motions:
        return hypotheses, carriers

    m, P = hypotheses.x.m.copy(), hypotheses.x.P.copy()
    for child, bearer in bearers.items():
        for _ in bearers:  # down the stack, to the first support that moves
            bearer = bearer if bearer in motions else bearers.get(bearer, bearer)
        if bearer not in motions:
            continue
        turn = quaternion.to_rotation_vector(motions[bearer].wxyz)
        for rider in np.flatnonzero(hypotheses.track == child):
            step = np.array([motions[bearer].apply(hypotheses.position[rider]) - hypotheses.position[rider], turn])
            m[rider, :, AT_REST, OFFSET] += step
            diagonal(P)[rider, :, AT_REST, OFFSET] += settings.slack**2 * np.vecdot(step, step)[:, None]
    return replace(hypotheses, x=replace(hypotheses.x, m=m, P=P)).recentre(), carriers
