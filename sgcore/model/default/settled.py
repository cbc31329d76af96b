"""The particles with their supports, and with their poses corrected by those."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sgcore.arrays import Floats, Ints, sum_by
from sgcore.geometry.pose import Pose
from sgcore.model.default.camera import CameraBelief
from sgcore.model.default.particles import POSE, POSITION, Particles, log_totals, normalised
from sgcore.model.default.table import Plane

CONTACT_TERMS = ("support", "tilt", "gap")


@dataclass(frozen=True, eq=False)
class Settled:
    """Each particle under each support that it might have, sorted by particle."""

    particles: Ints
    parents: Ints  # an object, TABLE or WORLD
    terms: Floats  # (C, len(CONTACT_TERMS)): the log odds of that support and pose, against a pose anywhere
    poses: Pose
    covariances: Floats  # (C, 6, 6), of pose relative to the camera
    T_scene_camera: Pose
    plane: Plane | None
    tilts: Floats = field(default_factory=lambda: np.zeros(0))  # of each resting object, from the others' level

    @staticmethod
    def unsettled(particles: Particles, camera: CameraBelief, parents: Ints, plane: Plane | None) -> "Settled":
        """The particles as the filter has them, each object under the given parent."""
        seen = camera.apparent(particles.mean[:, POSITION], particles.loadings[:, POSE])
        covariances = particles.own[:, POSE, POSE] + seen @ seen.mT
        terms = np.pad(particles.log_contact[:, None], ((0, 0), (0, len(CONTACT_TERMS) - 1)))
        every = np.arange(len(particles))
        return Settled(
            every, parents[particles.owner], terms, particles.poses, covariances, camera.T_scene_camera, plane
        )

    @cached_property
    def log_odds(self) -> Floats:
        return self.terms.sum(1)

    def log_contact(self) -> Floats:
        return log_totals(self.log_odds, self.particles)

    def parent_probabilities(self, particles: Particles) -> Floats:
        """(K, K + 2), with TABLE and WORLD last."""
        owners, count = particles.owner[self.particles], len(particles.leaders)
        weights = np.exp(normalised(particles.log_weight[self.particles] + self.log_odds, owners))
        cells = owners * (count + 2) + self.parents % (count + 2)
        return sum_by(cells, weights, count * (count + 2)).reshape(count, -1)
