"""The thesis preset's own density around one of its particles, for `slices`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry.contact import PlacedFace, Slack
from sgcore.geometry.graph import WORLD, is_tree
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT
from sgcore.inference.thesis_filter import ThesisModel, ThesisState
from sgcore.model.thesis.dynamics import IndependentTrees, Transition
from sgcore.model.thesis.prior import FACE_PAIRS

MOST_CANDIDATES = 6  # beside a particle's own parent and WORLD


@dataclass(frozen=True, eq=False)
class HeldGraph:
    """The density that rejuvenation leaves as it is, given the particle's own past."""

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
