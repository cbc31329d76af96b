"""An object at rest on another goes where that goes, seen or not."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.models.tracker.hypotheses import AT_REST, OFFSET, Hypotheses
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.tracks import Tracks
from sgcore.probability.gaussians import diagonal

Parents = Mapping[str, Mapping[str, float]]  # by name, each object's probabilities of its supports
Carriers = Mapping[str, tuple[int, Floats]]  # by name, the best hypothesis's label, and its predicted wxyz and position


def ride(
    hypotheses: Hypotheses, tracks: Tracks, parents: Parents, earlier: Carriers, settings: TrackerSettings
) -> tuple[Hypotheses, Carriers]:
    """Moves each resting mode as its object's likely support has moved since the `earlier` frame's prediction.

    Also returns where the supports are now predicted to be, for the next frame.
    """
    numbers = {item.name: number for number, item in enumerate(tracks.objects)}
    bearers = {
        numbers[child]: numbers[parent]
        for child, options in parents.items()
        for parent, probability in options.items()
        if probability > 0.5 and child in numbers and parent in numbers
    }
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
