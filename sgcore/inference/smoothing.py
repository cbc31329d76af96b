"""Beliefs for a recorded video that use later frames too.

The filter runs to the end, back to the start, and forwards again. By the second and third pass it
knows the detector's biases, the table and where still things are. Those two passes lag a moving
object in opposite directions, and each sees the far side of a gap, so each frame takes their mean.
Every detection counts three times, which would make the passes overconfident were it not that most
of their doubt is about drift and bias; their disagreement is added to it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sgcore.arrays import Floats, dot
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.inference import summaries
from sgcore.inference.filter import Filter
from sgcore.observation import FRAMES_PER_SECOND, Observation
from sgcore.scene import TABLE_NAME
from sgcore.snapshot import UNASSIGNED, Block, Snapshot

PASSES = 3
_LEAST_PARENT = 1e-4
_RIVAL_TURN = np.radians(40)  # passes that differ by more than this, or by half a diameter, tell different stories


@dataclass(frozen=True, eq=False)
class _Estimate:
    """One pass's summary of one frame, in the camera's frame, which is the only one that all passes share."""

    names: tuple[str, ...]
    means: Pose
    covariances: Floats  # (K, 3, 3)
    angles: Floats  # (K,), their spread
    parents: Floats

    @staticmethod
    def of(snapshot: Snapshot) -> "_Estimate":
        means, T_camera_world = summaries.mean_poses(snapshot), snapshot.T_world_camera.inverse()
        spread = summaries.spread(snapshot, means)
        covariances = _turned(T_camera_world, spread.covariances.transpose(2, 0, 1))
        names = tuple(item.name for item in snapshot.objects)
        return _Estimate(
            names, T_camera_world @ means, covariances, spread.angles, summaries.parent_probabilities(snapshot)
        )


def smooth(
    filter: Filter[Any], observations: Sequence[Observation], on_step: Callable[[], object] = lambda: None
) -> Iterator[Snapshot]:
    """One snapshot for each frame, of the objects that the causal filter has there. `on_step` is called
    PASSES times a frame."""
    if not observations:
        return
    state, start, end = filter.model.start(), observations[0].time, observations[-1].time
    duration = end - start + 1 / FRAMES_PER_SECOND

    def passing(frames: Iterator[Observation]) -> Iterator[Snapshot]:
        nonlocal state
        for observation in frames:
            state = filter.step(state, observation)
            on_step()
            yield filter.model.snapshot(state)

    # To the filter, time only ever goes on: it sees the video played forwards, backwards and forwards.
    casts = [frozenset(item.name for item in snapshot.objects) for snapshot in passing(iter(observations))]
    mirrored = (replace(each, time=start + duration + (end - each.time)) for each in reversed(observations))
    backward = [_Estimate.of(snapshot) for snapshot in passing(mirrored)]
    again = (replace(each, time=each.time + 2 * duration) for each in observations)
    for cast, snapshot in zip(casts, passing(again), strict=True):
        yield _combined(snapshot, backward.pop(), cast)


def _combined(snapshot: Snapshot, backward: _Estimate, cast: frozenset[str]) -> Snapshot:
    """One block for each object, with a particle for each parent that it may have."""
    forward = _Estimate.of(snapshot)
    kept = [index for index, name in enumerate(forward.names) if name in cast]
    objects = tuple(snapshot.objects[index] for index in kept)
    means, covariances = forward.means[np.array(kept, int)], forward.covariances[kept]
    parents = _among(forward, [item.name for item in objects])

    shared = [
        (own, item) for own, item in enumerate(objects) if item.name in backward.names and item.name != TABLE_NAME
    ]
    if shared:
        own = np.array([own for own, _ in shared])
        other = np.array([backward.names.index(item.name) for _, item in shared])
        ours, theirs = means[own], backward.means[other]
        for column, (_, item) in enumerate(shared):
            theirs[column] = item.shape.symmetry.nearest_pose(theirs[column], ours.wxyz[:, column])
        shift = theirs.position - ours.position
        turn = quaternion.to_rotation_vector(quaternion.multiply(theirs.wxyz, quaternion.inverse(ours.wxyz)))
        doubts = [np.trace(each, axis1=1, axis2=2) + 1e-12 for each in (covariances[own], backward.covariances[other])]
        radii = np.array([item.shape.diameter / 2 for _, item in shared])
        are_rivals = (dot(turn, turn) > _RIVAL_TURN**2) | (dot(shift, shift) > radii**2)
        share = np.where(are_rivals, doubts[1] < doubts[0], doubts[0] / (doubts[0] + doubts[1]))
        means.position[:, own] += share * shift
        means.wxyz[:, own] = quaternion.multiply(quaternion.from_rotation_vector(share * turn), ours.wxyz)
        blend = share[:, None, None]
        covariances[own] += blend * (backward.covariances[other] - covariances[own])
        covariances[own] += blend * (1 - blend) * np.einsum("ik,jk->kij", shift, shift)
        parents[own] += share[:, None] * (_among(backward, [item.name for item in objects]) - parents)[own]

    camera, blocks = snapshot.T_world_camera, []
    means, covariances = camera @ means, _turned(camera, covariances)
    for index in range(len(objects)):
        options = np.flatnonzero(parents[index] > _LEAST_PARENT)
        whole = np.eye(6) * forward.angles[kept[index]] ** 2 / 3
        whole[:3, :3] = covariances[index]
        blocks.append(
            Block(
                objects=np.array([index]),
                log_weights=np.log(parents[index, options]),
                poses=means[index][None].repeated(len(options)),
                parents=np.where(options == len(objects), WORLD, options)[None],
                covariances=whole[:, :, None, None].repeat(len(options), -1),
            )
        )
    verdicts, renumbered = snapshot.verdicts, np.full(len(snapshot.objects) + 1, UNASSIGNED)
    renumbered[kept] = range(len(kept))
    if verdicts is not None:
        verdicts = replace(verdicts, objects=renumbered[verdicts.objects])
    return Snapshot(objects, tuple(blocks), camera, verdicts)


def _among(estimate: _Estimate, names: list[str]) -> Floats:
    """Its parent probabilities for those objects, with the rest of each row's mass on WORLD."""
    places = [place for place, name in enumerate(names) if name in estimate.names]
    indices = [estimate.names.index(names[place]) for place in places]
    table = np.zeros((len(names), len(names) + 1))
    table[np.ix_(places, places)] = estimate.parents[np.ix_(indices, indices)]
    table[:, WORLD] = 1 - table.sum(1)
    return table


def _turned(pose: Pose, covariances: Floats) -> Floats:
    rotation = quaternion.to_matrix(pose.wxyz)
    return rotation @ covariances @ rotation.T
