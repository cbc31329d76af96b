"""All that the default filter carries from stage to stage, and how that looks as a snapshot."""

from dataclasses import dataclass, field, replace

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_NAMES, FACE_NORMALS, PLANE
from sgcore.inference.factored import apply
from sgcore.model.default.camera import CameraBelief
from sgcore.model.default.motion import Rides, coasting_seconds
from sgcore.model.default.noise import Noise
from sgcore.model.default.particles import NEWBORN, TERMS, TURN, VELOCITY, Particles, best_of_each, starts_of
from sgcore.model.default.rivals import Unseen
from sgcore.model.default.roster import Roster
from sgcore.model.default.settled import CONTACT_TERMS, Settled
from sgcore.model.default.supports import TABLE
from sgcore.model.default.table import Plane, TablePrior
from sgcore.model.settings import DefaultSettings
from sgcore.scene import TABLE_NAME, Scene, SceneObject
from sgcore.snapshot import UNASSIGNED, Block, Snapshot, Verdicts

INFERRED_TABLE = SceneObject(TABLE_NAME, PLANE, TABLE_NAME)


@dataclass(frozen=True, eq=False)
class DefaultState:
    noise: Noise
    table: TablePrior
    camera: CameraBelief
    roster: Roster = field(default_factory=Roster)
    particles: Particles = field(default_factory=lambda: Particles.at(np.zeros(0, int), Pose.identity(0), 0))
    unseen: Unseen = field(default_factory=Unseen)
    time: float = 0.0  # of the last frame that the detector was run on
    seconds: float = 0.0  # between that frame and the one before
    has_moved: bool = False
    rides: Rides | None = None

    settled: Settled | None = None  # None until these particles have been settled
    plane: Plane | None = None  # the last settling's table,
    parents: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # and its (K, K + 2) probabilities

    # For display alone.
    earlier_places: Ints = field(default_factory=lambda: np.zeros(0, int))  # see `places`
    idle_seconds: float = 0.0  # since `time`, on a frame that the detector was not run on
    given_camera: Pose | None = None
    verdicts: Verdicts | None = None
    log_evidence: float | None = None

    def places(self) -> Ints:
        """Where each particle is in its object's block; under its likeliest support, if it has several."""
        rows, owners = np.arange(len(self.particles)), self.particles.owner
        if self.settled is not None:
            rows, owners = best_of_each(self.settled.log_odds, self.settled.particles), owners[self.settled.particles]
        return rows - starts_of(owners)[self.particles.owner]


def snapshot(state: DefaultState, scene: Scene, settings: DefaultSettings) -> Snapshot:
    """One block for each object that is present, and one for the table."""
    if not state.roster.objects:
        return Snapshot((), (), state.given_camera or Pose.identity())
    settled, particles, roster = state.settled or _unsettled(state), state.particles, state.roster
    which, poses, camera, plane = settled.particles, settled.poses, settled.T_scene_camera, settled.plane
    if state.idle_seconds:
        coasted = particles.mean[which, VELOCITY].T * coasting_seconds(state.idle_seconds)
        poses = Pose(poses.wxyz, poses.position + coasted)
        moved = state.camera.predicted(state.given_camera, state.idle_seconds, settings.camera_drift).T_scene_camera
        camera = camera @ state.camera.T_scene_camera.inverse() @ moved
    faces = _faces(settled, particles)
    covariances, table_pose = _without_spins(settled, particles, roster), plane.pose if plane else None
    if state.given_camera is not None:  # the filter lets the extrinsics drift, but the user's world stays theirs
        T_world_scene, camera = state.given_camera @ camera.inverse(), state.given_camera
        turn = np.kron(np.eye(2), quaternion.to_matrix(T_world_scene.wxyz))
        poses, covariances = T_world_scene @ poses, turn @ covariances @ turn.T
        table_pose = table_pose and T_world_scene @ table_pose

    shown = np.flatnonzero(roster.present).tolist()
    objects = [roster.objects[index] for index in shown]
    renumbered = np.full(len(roster.objects) + 2, WORLD)
    renumbered[shown], renumbered[TABLE] = range(len(shown)), len(shown)
    parents, covariances = renumbered[settled.parents], covariances.transpose(1, 2, 0)

    log_weights = particles.log_weight[which] + settled.log_odds
    normalising = (particles.log_weight - particles.terms.sum(1))[which]
    terms = dict(
        zip(
            (*TERMS, "normalising", *CONTACT_TERMS),
            (*particles.terms[which].T, normalising, *settled.terms.T),
            strict=True,
        )
    )
    ancestors = np.append(state.earlier_places, NEWBORN)[particles.ancestor[which]]
    bounds = np.append(starts_of(particles.owner[which]), len(which)).tolist()
    blocks = []
    for place, index in enumerate(shown):
        its = slice(bounds[index], bounds[index + 1])
        blocks.append(
            Block(
                objects=np.array([place]),
                log_weights=log_weights[its],
                poses=poses[None, its],
                parents=parents[None, its],
                faces=faces[:, None, its],
                covariances=covariances[:, :, None, its],
                ancestors=None if state.idle_seconds else ancestors[its],
                terms={name: values[its] for name, values in terms.items()},
            )
        )
    if table_pose is not None:
        table = scene.table or INFERRED_TABLE
        blocks.append(Block(np.array([len(objects)]), np.zeros(1), (table.pose or table_pose)[None, None]))
        objects.append(table)
    verdicts, sample_size = state.verdicts, None
    if verdicts is not None:
        verdicts = replace(verdicts, objects=np.where(verdicts.objects < 0, UNASSIGNED, renumbered[verdicts.objects]))
        sample_size = float(np.mean(1 / np.bincount(particles.owner, particles.weights**2)))
    return Snapshot(
        tuple(objects), tuple(blocks), camera, verdicts, state.log_evidence, weighed_sample_size=sample_size
    )


def _unsettled(state: DefaultState) -> Settled:
    """Each object keeps the parent that it last had."""
    present, parents = np.append(state.roster.present, [True, True]), state.parents
    likeliest = ((parents + 1e-9 * np.arange(parents.shape[1])) * present).argmax(1)
    return Settled.unsettled(state.particles, state.camera, (likeliest + 2) % parents.shape[1] - 2, state.plane)


def _without_spins(settled: Settled, particles: Particles, roster: Roster) -> Floats:
    """Leaving out any spin about an axis of symmetry."""
    axes = np.zeros((len(roster.objects), 3))
    for index, symmetry in roster.symmetries.items():
        axes[index] = 0 if symmetry.axis is None else symmetry.axis
    spins = apply(particles.rotations, axes[particles.owner])[settled.particles]
    projections = np.tile(np.eye(6), (len(spins), 1, 1))
    projections[:, TURN, TURN] -= spins[:, :, None] * spins[:, None]
    return projections @ settled.covariances @ projections


def _faces(settled: Settled, particles: Particles) -> Ints:
    """The faces of their boxes that are most nearly up, for parents, and down, for children."""
    if settled.plane is None:
        return np.zeros((2, len(settled.parents)), int)
    heights = settled.plane.up @ particles.rotations @ FACE_NORMALS
    tops = np.append(heights.argmax(1)[particles.leaders], [FACE_NAMES.index("+z")] * 2)
    return np.array([tops[settled.parents], heights.argmin(1)[settled.particles]])
