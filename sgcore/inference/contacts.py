"""What the thesis's densities say of one object resting on another, and of all edges at once given the poses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints, log_sum_exp, sum_by
from sgcore.geometry.contact import Slack
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT, FACE_NAMES
from sgcore.inference import resampling, trees
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import Prior
from sgcore.scene import Scene

_EXACT_WORK = 4_000_000  # particles × objects³: a few tenths of a second


@dataclass(frozen=True)
class Support:
    """One parent for one object. A measure is None where it does not apply, as under "world"."""

    parent: str
    gap: float | None  # metres; below zero, the two overlap
    tilt: float | None  # radians
    offset: float | None  # metres, along the surface from the parent's centre
    terms: Mapping[str, float]  # in nats, against a pose anywhere at all
    is_considered: bool = True  # whether it is near enough for the filter to weigh it
    faces: tuple[str, str] | None = None  # the parent's and the child's

    @property
    def nats(self) -> float:
        return sum(self.terms.values())


def thesis_support(prior: Prior, poses: Pose, child: int, parent: int, name: str) -> Support:
    """Given (K,) poses. The terms sum to the edge's log weight over that of floating."""
    if parent == WORLD:
        return Support(name, None, None, None, {})
    slack = Slack.of_all_faces(poses[parent], prior.sizes[:, parent], poses[child], prior.sizes[:, child])
    densities = prior.log_contact(slack)
    if not prior.sizes[:, parent].any():  # a plane has one face, and no centre
        slack = slack._replace(offset_squared=0 * slack.gap)
        is_top = np.arange(FACE_COUNT)[:, None] == FACE_NAMES.index("+z")
        densities = np.where(is_top, prior.log_contact(slack), -np.inf)
    faces = np.unravel_index(densities.argmax(), densities.shape)
    gap, offset_squared, chord_squared = (np.asarray(part[faces]) for part in slack)
    zero = np.zeros(())
    flush = float(prior.log_contact(Slack(zero, zero, zero)))
    terms = {
        "support": flush - prior.log_floating + float(log_sum_exp(densities.ravel()) - densities[faces]),
        "gap": float(prior.log_contact(Slack(gap, zero, zero))) - flush,
        "tilt": float(prior.log_contact(Slack(zero, zero, chord_squared))) - flush,
        "offset": float(prior.log_contact(Slack(zero, offset_squared, zero))) - flush,
    }
    tilt, offset = 2 * np.arcsin(min(np.sqrt(chord_squared) / 2, 1)), np.sqrt(max(float(offset_squared), 0))
    named = FACE_NAMES[faces[0]], FACE_NAMES[faces[1]]
    return Support(name, float(gap), float(tilt), float(offset), terms, faces=named)


def likeliest_faces(sizes: Floats, poses: Pose, parents: Ints) -> Ints:
    """(2, K, N): which faces touch, for (3, K) boxes whose parents are known. The thesis's densities decide."""
    prior = Prior(ThesisSettings(), Scene(()).bounds, sizes, np.zeros(len(parents), bool))
    faces = np.zeros((2, *parents.shape), int)
    for child, below in enumerate(parents):
        resting = np.flatnonzero(below != WORLD)
        slack = Slack.of_all_faces(
            poses[below[resting], resting], sizes[:, below[resting]], poses[child, resting], sizes[:, child, None]
        )
        pairs = prior.log_contact(slack).reshape(FACE_COUNT**2, -1).argmax(0)
        faces[:, child, resting] = np.divmod(pairs, FACE_COUNT)
    return faces


def thesis_edges(prior: Prior, poses: Pose, weights: Floats) -> tuple[Floats, int]:
    """The exact (K, K + 1) edge probabilities given each particle's poses, averaged; and over how many particles."""
    most, used = max(_EXACT_WORK // max(poses.shape[0], 10) ** 3, 1), np.flatnonzero(weights)
    if len(used) > most:
        used, counts = np.unique(resampling.systematic(weights, most, 0.5), return_counts=True)
        weights = sum_by(used, counts / most)
    return trees.edge_probabilities(prior.log_edge_weights(poses[:, used])) @ weights[used], len(used)
