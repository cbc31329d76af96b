"""The static prior on scene graphs (§2.1.3), as a density over trees, faces and absolute poses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, draw_index, log_sum_exp
from sgcore.geometry.contact import Contact, Slack
from sgcore.geometry.graph import WORLD, SceneGraphs
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT
from sgcore.inference.best_trees import likeliest_tree
from sgcore.inference.trees import draw_trees
from sgcore.model import densities
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis import gaps
from sgcore.observation import Ruling
from sgcore.scene import TABLE_NAME, WORLD_NAME, Scene, volume_of

# From a contact's angle and normal, S¹ × S² of mass 8π², to rotations, of mass π².
LOG_JACOBIAN = np.log(8)
FACE_PAIRS = FACE_COUNT**2
_DENSITIES_AT_ONCE = 1 << 15  # keeps the all-pairs arrays in the processor's cache


@dataclass(frozen=True, eq=False)
class Prior:
    settings: ThesisSettings
    bounds: Floats
    sizes: Floats  # (3, K)
    fixed: Bools  # (K,): the table, if there is one. It rests on WORLD and never moves.
    ruled_out: Bools | None = None  # (K, K + 1), child by parent: what the user has pinned or forbidden leaves these
    gap_sigmas: Floats | None = None  # (N,): the hyperprior's variable, where it is not to be summed out

    @staticmethod
    def of(scene: Scene, settings: ThesisSettings, rulings: Sequence[Ruling] = ()) -> "Prior":
        sizes = np.array([item.shape.size for item in scene.objects]).reshape(-1, 3).T
        fixed = np.array([item.name == TABLE_NAME and item.pose is not None for item in scene.objects], bool)
        prior = Prior(settings, scene.bounds, sizes, fixed)
        return prior._ruled([*(item.name for item in scene.objects), WORLD_NAME], rulings) if rulings else prior

    def obeyed_by(self, parents: Ints) -> Bools:
        """(N,): whether each tree keeps to the rulings."""
        if self.ruled_out is None:
            return np.ones(parents.shape[1], bool)
        return np.asarray(~np.take_along_axis(self.ruled_out, parents, 1).any(0))

    @property
    def log_floating(self) -> float:
        return densities.log_uniform_pose(volume_of(self.bounds))

    @property
    def log_tree(self) -> float:
        """Cayley's count (eq. 2.1), of the trees that join the table to WORLD if there is one."""
        count = len(self.fixed)
        return float(-(count - 1) * np.log(count + 1) - self.fixed.any() * np.log(2 / (count + 1)))

    def log_slack(self, slack: Slack) -> Floats:
        """Of the gap and the tilt, with the Jacobian that makes a contact's density one of the absolute pose."""
        gap = gaps.log_gap(slack.gap, self.settings, self.gap_sigmas) + LOG_JACOBIAN
        return gap + densities.log_vmf_direction(slack.chord_squared, self.settings.kappa_slack)

    def log_contact(self, slack: Slack) -> Floats:
        """Of a face pair and the child's absolute pose (eq. 2.3)."""
        sliding = densities.log_normal(slack.offset_squared, self.settings.sigma_sliding_xy, 2)
        return self.log_slack(slack) + sliding - np.log(2 * np.pi * FACE_PAIRS)

    def log_edges(self, graphs: SceneGraphs) -> Floats:
        """(K, N): each object's density given its parent. With `log_tree`, they sum to the joint density."""
        terms = np.where(graphs.in_contact, self.log_contact(graphs.slack()), self.log_floating)
        if self.ruled_out is not None:
            terms[np.take_along_axis(self.ruled_out, graphs.parents, 1)] = -np.inf
        return terms

    def log_edge_weights(self, poses: Pose) -> Floats:
        """(K, K + 1, N): the density of each child under each parent, with the faces summed out."""
        count, particles = poses.shape
        weights = np.full((count, count + 1, particles), self.log_floating)
        chunk = max(1, _DENSITIES_AT_ONCE // max(1, FACE_PAIRS * count**2))
        for start in range(0, particles, chunk):
            some = poses[:, start : start + chunk]
            slack = Slack.of_all_faces(
                some[None], self.sizes[:, None, :, None], some[:, None], self.sizes[..., None, None]
            )
            weights[:, :-1, start : start + chunk] = log_sum_exp(self.log_contact(slack), (0, 1))
        return np.where(self._allowed_edges()[..., None], weights, -np.inf)

    def draw_structure(self, poses: Pose, rng: np.random.Generator, alike: bool = False) -> tuple[SceneGraphs, Floats]:
        """Trees and faces from their exact posterior given the poses, and the poses' (N,) marginal log density.

        If every particle's poses are `alike`, their edges are weighed once.
        """
        weights = self.log_edge_weights(poses[:, :1] if alike else poses)
        parents, log_partition = draw_trees(np.broadcast_to(weights, (*weights.shape[:2], poses.shape[1])), rng)
        graphs = replace(SceneGraphs.floating(self.sizes, poses), parents=parents)
        children, particles = np.nonzero(graphs.in_contact)
        below = parents[children, particles]
        slack = Slack.of_all_faces(
            poses[below, particles], self.sizes[:, below], poses[children, particles], self.sizes[:, children]
        )
        pairs = draw_index(self.log_contact(slack).reshape(FACE_PAIRS, -1), rng)
        graphs.faces[:, children, particles] = np.divmod(pairs, FACE_COUNT)
        return graphs, log_partition + self.log_tree

    def draw_trees(self, count: int, rng: np.random.Generator) -> Ints:
        even = np.where(self._allowed_edges(), 0.0, -np.inf)
        return draw_trees(np.repeat(even[..., None], count, -1), rng)[0]

    def draw_contacts(self, shape: tuple[int, ...], rng: np.random.Generator) -> Contact:
        along = rng.normal(0, self.settings.sigma_sliding_xy, (2, *shape))
        offset = np.array([*along, gaps.draw_gaps(shape, self.settings, rng)])
        normal = densities.draw_vmf_direction(self.settings.kappa_slack, shape, rng)
        return Contact(offset, rng.uniform(-np.pi, np.pi, shape), normal)

    def draw_edges(self, parents: Ints, rng: np.random.Generator) -> tuple[Ints, Pose]:
        """Faces and `T_parent_child` for the given trees."""
        faces = rng.integers(FACE_COUNT, size=(2, *parents.shape))
        floating = densities.draw_uniform_pose(self.bounds, parents.shape, rng)
        pairs = SceneGraphs(self.sizes, parents, faces, floating).face_pairs()
        return faces, Pose.where(parents == WORLD, floating, pairs.place(self.draw_contacts(parents.shape, rng)))

    def draw(self, count: int, rng: np.random.Generator, table: Pose | None = None) -> SceneGraphs:
        parents = self.draw_trees(count, rng)
        faces, relative = self.draw_edges(parents, rng)
        if table is not None:
            relative = Pose.where(self.fixed[:, None], table[None, None], relative)
        return SceneGraphs.from_relative(self.sizes, parents, faces, relative)

    def _allowed_edges(self) -> Bools:
        allowed = ~np.eye(len(self.fixed), len(self.fixed) + 1, dtype=bool)
        allowed[self.fixed, :-1] = False
        return allowed if self.ruled_out is None else allowed & ~self.ruled_out

    def _ruled(self, names: list[str], rulings: Sequence[Ruling]) -> "Prior":
        """A ruling waits while one of its objects has not been seen, or while it would leave no tree at all."""
        prior, ruled_out = self, np.zeros((len(names) - 1, len(names)), bool)
        for ruling in rulings:
            if ruling.child in names[:-1] and ruling.parent in names:
                named, trial = np.arange(len(names)) == names.index(ruling.parent), ruled_out.copy()
                trial[names.index(ruling.child)] |= ~named if ruling.holds else named
                if likeliest_tree(np.where(self._allowed_edges() & ~trial, 0.0, -np.inf)) is not None:
                    prior, ruled_out = replace(self, ruled_out=trial), trial
        return prior
