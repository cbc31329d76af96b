"""Each preset's own density around one of its particles, for `slices`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sgcore.arrays import Floats, Ints, dot
from sgcore.geometry import quaternion
from sgcore.geometry.contact import PlacedFace, Slack
from sgcore.geometry.graph import WORLD, is_tree
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT
from sgcore.inference.thesis_filter import ThesisModel, ThesisState
from sgcore.model import densities
from sgcore.model.default.contact_odds import ContactOdds
from sgcore.model.default.settled import Settled
from sgcore.model.default.settling import settle
from sgcore.model.default.state import DefaultState
from sgcore.model.default.supports import TABLE
from sgcore.model.thesis.dynamics import IndependentTrees, Transition
from sgcore.model.thesis.prior import FACE_PAIRS
from sgcore.snapshot import Snapshot

MOST_CANDIDATES = 6  # beside a particle's own parent and WORLD


@dataclass(frozen=True, eq=False)
class HeldGraph:
    """The thesis preset's: the density that rejuvenation leaves as it is, given the particle's own past."""

    model: ThesisModel
    state: ThesisState
    particle: int
    ways: int = FACE_PAIRS

    @property
    def poses(self) -> Pose:
        return self.state.graphs.poses[:, self.particle]

    def candidates(self, child: int) -> Ints:
        return np.unique(
            [*self._nearest(child)[:MOST_CANDIDATES], self.state.graphs.parents[child, self.particle], WORLD]
        )

    def up(self, child: int) -> Floats | None:
        graphs, poses = self.state.graphs, self.poses
        parent, face = graphs.parents[child, self.particle], graphs.faces[0, child, self.particle]
        if parent == WORLD:
            if not (others := self._nearest(child)):
                return None
            parent = others[0]
            slack = Slack.of_all_faces(poses[parent], graphs.sizes[:, parent], poses[child], graphs.sizes[:, child])
            face = self._transition.prior.log_contact(slack).argmax() // FACE_COUNT
        return PlacedFace.of(poses[parent], graphs.sizes[:, parent], face).normal

    def log_terms(self, poses: Pose, supports: Mapping[int, tuple[Ints, Ints]]) -> Mapping[str, Floats]:
        copies = np.full(poses.shape[1], self.particle)
        graphs, transition = replace(self.state.graphs.select(copies), poses=poses), self._transition.select(copies)
        tree = np.zeros(len(copies))
        for child, (parents, ways) in supports.items():
            graphs.parents[child], graphs.faces[:, child] = parents, np.divmod(ways, FACE_COUNT)
            tree[(parents == WORLD) & (ways > 0)] = -np.inf  # there is one way to float
        if supports:
            tree += np.where(is_tree(graphs.parents), transition.log_tree(graphs.parents), -np.inf)
        movable = ~transition.prior.fixed
        if isinstance(transition, IndependentTrees):
            contacts = transition.prior.log_edges(graphs)[movable].sum(0) + tree
            terms = {"motion": transition.log_walk(graphs)[movable].sum(0), "contacts": contacts}
        else:
            terms = {"dynamics": transition.log_edges(graphs)[movable].sum(0) + tree}
        is_weighed = self.state.log_evidence is not None
        seen = [values for own in self.model.detection_terms(self.state, poses) for values in own.values()]
        return terms | {"detection": np.sum(seen, 0)} if seen and is_weighed else terms

    @property
    def _transition(self) -> Transition:
        assert self.state.transition is not None
        return self.state.transition

    @cached_property
    def _edge_weights(self) -> Floats:
        return self._transition.prior.log_edge_weights(self.poses[:, None])[:, :-1, 0]

    def _nearest(self, child: int) -> list[int]:
        """The objects that it may rest on, the likeliest first."""
        order = np.argsort(-self._edge_weights[child])
        return order[self._edge_weights[child, order] > -np.inf].tolist()


@dataclass(frozen=True, eq=False)
class HeldStory:
    """The default preset's: one object's story has a Gaussian over its pose under each support that it might have.

    The camera, the table and the other objects are summed out of those, not held.
    """

    poses: Pose  # (1,)
    T_camera_world: Pose
    story: int
    parent: int  # as the filter numbers them
    unsettled: Settled
    settled: Settled | None  # None before the stage "settle"
    numbers: Ints  # from the filter's parents to the snapshot's
    normal: Floats | None
    ways: int = 1

    @staticmethod
    def of(state: DefaultState, odds: ContactOdds | None, snapshot: Snapshot, block: int, particle: int) -> "HeldStory":
        """`odds` are those that the state was settled by, if it was."""
        particles, present = state.particles, np.flatnonzero(state.roster.present)
        unsettled = Settled.unsettled(particles, state.camera, np.full(len(state.roster.objects), WORLD), state.plane)
        shown = state.settled or unsettled
        row = np.flatnonzero(particles.owner[shown.particles] == present[block])[particle]
        numbers = np.full(len(state.roster.objects) + 2, WORLD)
        numbers[present], numbers[TABLE] = range(len(present)), len(present)
        T_world_scene = snapshot.T_world_camera @ shown.T_scene_camera.inverse()
        return HeldStory(
            snapshot.blocks[block].poses[:, particle],
            snapshot.T_world_camera.inverse(),
            int(shown.particles[row]),
            int(shown.parents[row]),
            unsettled if odds is None else replace(unsettled, covariances=odds.own + odds.seen @ odds.seen.mT),
            None if odds is None else settle(odds, log_negligible=-np.inf),
            numbers,
            None if shown.plane is None else quaternion.rotate(T_world_scene.wxyz, shown.plane.up),
        )

    def candidates(self, child: int) -> Ints:
        if self.settled is None:
            return np.zeros(0, int)
        return np.unique(self.numbers[self.settled.parents[self.settled.particles == self.story]])

    def up(self, child: int) -> Floats | None:
        return self.normal

    def log_terms(self, poses: Pose, supports: Mapping[int, tuple[Ints, Ints]]) -> Mapping[str, Floats]:
        seen = self.T_camera_world @ poses[0]
        filtered = _log_gaussian(self.unsettled, self.story, seen)
        if (settled := self.settled) is None:
            return {"motion and detections": filtered}
        parents, total = supports[0][0] if supports else self.numbers[self.parent], np.full(seen.shape, -np.inf)
        for row in np.flatnonzero(settled.particles == self.story).tolist():
            under = _log_gaussian(settled, row, seen) + settled.log_odds[row]
            total = np.where(parents == self.numbers[settled.parents[row]], under, total)
        return {"motion and detections": filtered, "contacts": total - filtered}


def _log_gaussian(gaussians: Settled, row: int, T_camera_box: Pose) -> Floats:
    poses, mean = gaussians.T_scene_camera @ T_camera_box, gaussians.poses[row]
    turn = quaternion.to_rotation_vector(quaternion.multiply(poses.wxyz, quaternion.inverse(mean.wxyz)))
    root = np.linalg.cholesky(gaussians.covariances[row] + 1e-14 * np.eye(6))
    white = np.linalg.solve(root, np.concatenate([poses.position - mean.position[:, None], turn]))
    return densities.log_normal(dot(white, white), 1.0, 6) - np.log(root.diagonal()).sum()
