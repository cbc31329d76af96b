"""How a particle's state shows in the six channels of a detection, to first order."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.symmetry import Symmetry
from sgcore.inference.factored import apply, cross_matrices, diagonals
from sgcore.model.default.camera import CameraBelief
from sgcore.model.default.noise import DEPTH, ROTATION, Noise
from sgcore.model.default.particles import BIAS, DRIFT, POSE, POSITION, STATE_SIZE, TURN, Particles
from sgcore.model.settings import WIDEST_BIAS

_FIRST_NOISE = 1.5  # a lone detection may be from the tails
_NEAREST = 0.01  # metres: a wild pose at the lens must not pin the camera down without limit


@dataclass(frozen=True, eq=False)
class Sight:
    particles: Particles
    origin: Floats  # the camera's position
    rays: Floats  # (P, 3, 3): rows across, across and along the ray
    distances: Floats
    expected: Floats  # (P, 6), the bias and drift
    own_rows: Floats  # (P, 6, STATE_SIZE)
    shared_rows: Floats  # (P, 6, r)
    symmetries: Mapping[int, Symmetry]  # of those objects that have any

    @staticmethod
    def of(particles: Particles, camera: CameraBelief, symmetries: Mapping[int, Symmetry]) -> "Sight":
        origin, positions = camera.T_scene_camera.position, particles.mean[:, POSITION]
        along, distances = _directions(positions - origin)
        crossing = cross_matrices(along)
        down, _ = _directions(crossing @ camera.axes[:, 0] + 1e-9)
        rays = np.stack([-apply(crossing, down), down, along], 1)

        rows = np.zeros((len(particles), 6, STATE_SIZE))
        rows[:, :3, POSITION] = rays / np.maximum(distances, _NEAREST)[:, None, None]
        rows[:, ROTATION, TURN] = particles.rotations.mT
        for owner, symmetry in symmetries.items():
            if symmetry.axis is not None:  # no turn about it can be seen
                its = particles.owner == owner
                rows[its, ROTATION] -= np.outer(symmetry.axis, symmetry.axis) @ rows[its, ROTATION]
        rows[:, DEPTH, BIAS], diagonals(rows[..., DRIFT])[:] = 1, 1
        expected = particles.mean[:, DRIFT].copy()
        expected[:, DEPTH] += particles.mean[:, BIAS] + camera.mean[BIAS]
        shared = (
            rows[..., POSE] @ camera.apparent(positions, particles.loadings[:, POSE]) + particles.loadings[:, DRIFT]
        )
        shared[:, DEPTH] += particles.loadings[:, BIAS] + camera.loadings[BIAS]
        return Sight(particles, origin, rays, distances, expected, rows, shared, symmetries)

    def variances(self) -> Floats:
        """(P, 6), of each channel, without the white noise."""
        return np.vecdot(self.own_rows @ self.particles.own, self.own_rows) + np.vecdot(
            self.shared_rows, self.shared_rows
        )

    def residuals(self, which: Ints, seen: Pose) -> Floats:
        """(pairs, 6), of detections in the scene's frame, each against one particle."""
        seen, believed = seen.copy(), self.particles.wxyz[which].T
        for owner, symmetry in self.symmetries.items():
            if (pairs := self.particles.owner[which] == owner).any():
                seen[pairs] = symmetry.nearest_pose(seen[pairs], believed[:, pairs])
        along, distances = _directions(seen.position.T - self.origin)
        place = apply(self.rays[which], along)
        place[:, DEPTH] = np.log(distances / self.distances[which])
        turn = quaternion.to_rotation_vector(quaternion.multiply(quaternion.inverse(believed), seen.wxyz))
        return np.hstack([place, turn.T]) - self.expected[which]


def newborn(owners: Ints, seen: Pose, camera: CameraBelief, noise: Noise, has_bias: bool) -> Particles:
    """Resting particles that know nothing but one detection each: pose = detection − bias − drift − noise."""
    origin = camera.T_scene_camera.position[:, None]
    unbiased = Pose(seen.wxyz, origin + (seen.position - origin) * np.exp(-camera.mean[BIAS]))
    born = Particles.at(owners, unbiased, camera.loadings.shape[1])
    sight = Sight.of(born, camera, {})
    sigmas = np.zeros((len(born), STATE_SIZE))
    sigmas[:, POSE], sigmas[:, DRIFT] = noise.sigmas[owners] * _FIRST_NOISE, noise.drift_sigmas[owners]
    sigmas[:, BIAS] = WIDEST_BIAS * has_bias
    born.loadings[:, POSE] = -np.linalg.solve(sight.own_rows[..., POSE], sight.shared_rows)
    return replace(born, own=_unseen_errors(sight, sigmas), bias_precision=np.full(len(born), WIDEST_BIAS**-2))


def doubting(particles: Particles, camera: CameraBelief, drift_sigmas: Floats) -> Particles:
    """As if the detector's drift had all along had a further part, of these (P, 6) deviations."""
    sigmas = np.zeros_like(particles.mean)
    sigmas[:, DRIFT] = drift_sigmas
    return replace(particles, own=particles.own + _unseen_errors(Sight.of(particles, camera, {}), sigmas))


def _unseen_errors(sight: Sight, sigmas: Floats) -> Floats:
    """The covariance of independent errors in the detector, with the errors of pose that hide them. In POSE's place
    in the (P, STATE_SIZE) `sigmas` is the white noise."""
    sources = sigmas[:, None] * np.eye(STATE_SIZE)
    errors = sight.own_rows @ sources
    errors[..., POSE] = sources[:, POSE, POSE]
    sources[:, POSE] = -np.linalg.solve(sight.own_rows[..., POSE], errors)
    return sources @ sources.mT


def _directions(vectors: Floats) -> tuple[Floats, Floats]:
    vectors = vectors + 1e-9  # even a detection at the camera's centre has a ray
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    return vectors / lengths[:, None], lengths
