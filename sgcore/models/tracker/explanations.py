"""What the tracker can say about its own belief: every support that it weighs, and the density around a particle."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry import pose_error, quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.inference.contacts import Support
from sgcore.models.tracker.contacts import CONTACT_TERMS, Contacts
from sgcore.models.tracker.display import shown_gaussians
from sgcore.models.tracker.model import TrackerModel
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.stages import Particles, TrackerState, parent_names
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.supports import TABLE
from sgcore.observation import Ruling
from sgcore.snapshot import Snapshot

_LEAST_VARIANCE = 1e-14  # in square metres and square radians; it keeps a covariance invertible


@dataclass(frozen=True, eq=False)
class WeighedSupports:
    """Every support within reach of every hypothesis, including those too unlikely to be shown as particles."""

    filtered: Filtered
    contacts: Contacts

    @staticmethod
    def of(model: TrackerModel, state: TrackerState, rulings: tuple[Ruling, ...], sweeps: int) -> "WeighedSupports":
        """After one or more sweeps under these rulings, from a state that has tracks.

        The state's own contacts are set aside, since other rulings would have given them other candidates.
        """
        state = replace(state, contacts=None)
        for _ in range(sweeps):
            state = replace(state, contacts=model.settle(state, rulings))
        assert state.filtered is not None and state.contacts is not None
        return WeighedSupports(state.filtered, state.contacts)

    def edges(self, snapshot: Snapshot) -> dict[str, dict[str, float]]:
        """The probabilities of the edges, by the names of child and then parent.

        As in the state's `snapshot`, the chance that a track's pose was never reported goes to the support of
        the particle that stands for it.
        """
        tracks, names = self.filtered.tracks, parent_names(self.filtered)
        edges: dict[str, dict[str, float]] = {}
        for track, item in enumerate(tracks.objects):
            candidates = self._candidates_of(track)
            block = snapshot.blocks[track]
            p_unreported = block.weights[block.terms["lost"] != 0].sum()
            weights = (1 - p_unreported) * self.contacts.weight[candidates]
            parents = self.contacts.parent[candidates]
            assert block.parents is not None
            last_parent = TABLE if block.parents[0, -1] == len(tracks) else block.parents[0, -1]
            weights[(parents == last_parent).argmax()] += p_unreported
            edges[item.name] = {names[parent]: float(weights[parents == parent].sum()) for parent in np.unique(parents)}
        return edges

    def likeliest_hypothesis(self, child: str) -> tuple[int, float]:
        """That object's heaviest hypothesis, over all its supports, and the share of the weight that it has."""
        candidates = self._candidates_of(parent_names(self.filtered).index(child))
        weights = np.bincount(self.contacts.hypothesis[candidates], self.contacts.weight[candidates])
        return int(weights.argmax()), float(weights.max())

    def support(self, hypothesis: int, parent_name: str) -> Support | None:
        """How a hypothesis fares on that parent, or None if the parent is out of its reach."""
        contacts, names = self.contacts, parent_names(self.filtered)
        for candidate in np.flatnonzero(contacts.hypothesis == hypothesis).tolist():
            parent = int(contacts.parent[candidate])
            if names[parent] == parent_name:
                return Support(
                    parent_name,
                    gap=float(contacts.gap[candidate]),
                    tilt=float(contacts.tilt[candidate]),
                    offset=None if parent in (TABLE, WORLD) else self._offset(hypothesis, parent),
                    terms=dict(zip(CONTACT_TERMS, contacts.terms[candidate].tolist(), strict=True)),
                )
        return None

    def _candidates_of(self, track: int) -> Ints:
        return np.flatnonzero(self.filtered.hypotheses.track[self.contacts.hypothesis] == track)

    def _offset(self, hypothesis: int, parent: int) -> float:
        """The level distance in metres from a hypothesis's centre to that of a track."""
        hypotheses = self.filtered.hypotheses
        apart = hypotheses.position[hypothesis] - hypotheses.position[hypotheses.best[parent]]
        return float(np.linalg.norm(self.contacts.plane.axes[:2] @ apart))


@dataclass(frozen=True, eq=False)
class PoseGaussian:
    """A Gaussian over one pose, with errors as in `geometry.pose_error`. It is flat about an axis of symmetry."""

    mean: Pose
    covariance: Floats  # (6, 6)
    spin_axis: Floats  # (3,) in the box's frame; zero if there is none

    def transform(self, T_new_old: Pose) -> "PoseGaussian":
        covariance = pose_error.rotate_covariances(T_new_old.wxyz, self.covariance)
        return PoseGaussian(T_new_old @ self.mean, covariance, self.spin_axis)

    def log_density(self, poses: Pose) -> Floats:
        """(N,) at (N,) poses."""
        turns = quaternion.multiply(poses.wxyz, quaternion.inverse(self.mean.wxyz))
        errors = np.vstack([poses.position - self.mean.position[:, None], quaternion.to_rotation_vector(turns)])
        spin = np.append(np.zeros(3), quaternion.rotate(self.mean.wxyz, self.spin_axis))
        without_spin = np.eye(6) - np.outer(spin, spin)
        variances, axes = np.linalg.eigh(without_spin @ self.covariance @ without_spin + np.outer(spin, spin))
        variances = variances.clip(_LEAST_VARIANCE)
        distances = (1 / variances) @ np.square(axes.T @ without_spin @ errors)
        return -(distances + np.log(2 * np.pi * variances).sum()) / 2


@dataclass(frozen=True, eq=False)
class HeldHypothesis:
    """The density around one particle, for `inference.slices`: its hypothesis's Gaussian under each support.

    The camera, the table and the other objects are summed out, not held. Poses and parents are the snapshot's.
    """

    poses: Pose  # (1,), the particle's
    parent: int  # the particle's
    unsettled: PoseGaussian  # given motion and detections alone
    settled: Mapping[int, tuple[float, PoseGaussian]]  # by parent, its log odds and Gaussian; empty before "settle"
    table_normal: Floats | None
    ways: int = 1

    @staticmethod
    def of(
        state: TrackerState, settings: TrackerSettings, snapshot: Snapshot, track: int, particle: int
    ) -> "HeldHypothesis":
        """For a particle of a track's block, in the snapshot of a frame that the detector was run on."""
        filtered, contacts, block = state.filtered, state.contacts, snapshot.blocks[track]
        assert filtered is not None and block.parents is not None and block.covariances is not None
        T_world_scene = snapshot.T_world_camera @ filtered.camera.T_scene_camera.inverse()
        plane = contacts.plane if contacts else state.settled.plane
        normal = None if plane is None else quaternion.rotate(T_world_scene.wxyz, plane.up)
        spin_axis = filtered.tracks.spin_axes[track]
        parent = int(block.parents[0, particle])
        shown = PoseGaussian(block.poses[0, particle], block.covariances[:, :, 0, particle], spin_axis)
        held = HeldHypothesis(block.poses[:, particle], parent, shown, {}, normal)
        if contacts is None:
            return held

        hypotheses = Particles.of(state).hypothesis
        hypotheses = hypotheses[filtered.hypotheses.track[hypotheses] == track]
        if particle == len(hypotheses):  # it stands for a pose that was never reported, of which contacts say nothing
            return replace(held, settled={parent: (0.0, shown)})

        def as_shown(particles: Particles) -> list[PoseGaussian]:
            poses, covariances = shown_gaussians(state, filtered, particles, settings)
            gaussians = (PoseGaussian(poses[row], each, spin_axis) for row, each in enumerate(covariances))
            return [gaussian.transform(T_world_scene) for gaussian in gaussians]

        rows = np.flatnonzero(contacts.hypothesis == hypotheses[particle])
        candidates = Particles(contacts.hypothesis[rows], contacts.parent[rows], contacts.terms[rows], rows)
        parents = np.where(candidates.parent == TABLE, len(filtered.tracks), candidates.parent).tolist()
        weighed = zip(candidates.terms.sum(1).tolist(), as_shown(candidates), strict=True)
        unsettled = as_shown(candidates._replace(candidate=None))[0]
        return replace(held, unsettled=unsettled, settled=dict(zip(parents, weighed, strict=True)))

    def candidates(self, child: int) -> Ints:
        return np.array(sorted(self.settled), int)

    def up(self, child: int) -> Floats | None:
        return self.table_normal

    def log_terms(self, poses: Pose, supports: Mapping[int, tuple[Ints, Ints]]) -> Mapping[str, Floats]:
        unsettled = self.unsettled.log_density(poses[0])
        if not self.settled:
            return {"motion and detections": unsettled}
        parents = supports[0][0] if supports else self.parent
        joint = np.full(len(unsettled), -np.inf)
        for parent, (log_odds, gaussian) in self.settled.items():
            joint = np.where(parents == parent, log_odds + gaussian.log_density(poses[0]), joint)
        return {"motion and detections": unsettled, "contacts": joint - unsettled}
