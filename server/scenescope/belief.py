"""What the views are drawn from: a snapshot with its summaries, in the frame that it belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from scenescope.sequence import Frame
from sgcore.arrays import Floats
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.inference import summaries
from sgcore.inference.error_bounds import error_bounds
from sgcore.inference.summaries import Spread, Structure
from sgcore.observation import Observation
from sgcore.scene import WORLD_NAME, Scene
from sgcore.snapshot import Block, Snapshot

MOST_STRUCTURES = 8
INLIER_FROM = 0.5  # a detection less likely than this to be an inlier is shown as an outlier
_NEGLIGIBLE = 5e-7  # rounds to nothing in six places


@dataclass(frozen=True, eq=False)
class Belief:
    """The summaries are of all the filter's particles, even where a record keeps only a sample in `snapshot`."""

    snapshot: Snapshot
    means: Pose  # (K,), T_world_box
    spread: Spread
    error_90: Floats  # (K,), in metres: with probability 0.9, no corner of a box is further from where `means` has it
    parent_probabilities: Floats  # (K, K + 1), child by parent, with WORLD last
    known_structures: tuple[Structure, ...] | None = None  # where the snapshot's particles would only approximate them
    scene: Scene | None = None  # if it is known, a notebook gives the objects the colours that they have elsewhere

    @staticmethod
    def of(snapshot: Snapshot) -> "Belief":
        return Belief.of_each([snapshot])[0]

    @staticmethod
    def of_each(snapshots: Sequence[Snapshot]) -> list["Belief"]:
        """Several times faster than one at a time: the frames are summarised as the blocks of one large snapshot."""
        starts = np.cumsum([0, *(len(snapshot.objects) for snapshot in snapshots)]).tolist()
        merged = Snapshot(
            tuple(item for snapshot in snapshots for item in snapshot.objects),
            tuple(
                Block(block.objects + start, block.log_weights, block.poses, covariances=block.covariances)
                for snapshot, start in zip(snapshots, starts, strict=False)
                for block in snapshot.blocks
            ),
        )
        means = summaries.mean_poses(merged)
        spread = summaries.spread(merged, means)
        bounds = error_bounds(merged, means)
        return [
            Belief(
                snapshot,
                means[own],
                Spread(spread.covariances[..., own], spread.angles[own]),
                bounds[own],
                summaries.parent_probabilities(snapshot),
            )
            for snapshot, own in zip(snapshots, map(slice, starts, starts[1:]), strict=True)
        ]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.snapshot.objects)

    @property
    def score(self) -> Floats:
        """(K,): the probability that each object is really there."""
        existence = self.snapshot.existence
        return np.ones(len(self.snapshot.objects)) if existence is None else existence

    @cached_property
    def structures(self) -> tuple[Structure, ...]:
        """The likeliest trees of the confirmed objects, best first; none if the filter gives no parents."""
        if self.known_structures is not None:
            return self.known_structures
        if all(block.parents is None for block in self.snapshot.blocks):
            return ()
        return summaries.likeliest_structures(self.snapshot, MOST_STRUCTURES)

    @property
    def parents(self) -> dict[str, dict[str, float]]:
        """By name, each object's possible parents with their probabilities, likeliest first."""
        return named_parents(self.names, self.parent_probabilities)

    @property
    def poses(self) -> dict[str, Floats]:
        """By name, the mean `T_camera_model` as a 4×4 matrix: in metres, and in the user's own model frame."""
        in_camera = self.snapshot.T_world_camera.inverse()[None] @ self.means
        return {
            item.name: item.shape.uncentred(in_camera[index]).matrix()
            for index, item in enumerate(self.snapshot.objects)
        }

    def given(self, structure: Structure) -> "Belief":
        """Of only the particles that have this structure."""
        restricted = summaries.given_structure(self.snapshot, structure.parents)
        return replace(Belief.of(restricted), known_structures=(structure,))

    def _repr_html_(self) -> str:
        return Moment(self.scene or Scene(self.snapshot.objects), None, self)._repr_html_()


def named_parents(names: Sequence[str], probabilities: Floats) -> dict[str, dict[str, float]]:
    columns = [*names, WORLD_NAME]
    found: dict[str, dict[str, float]] = {name: {} for name in names}
    children, parents = np.nonzero(probabilities > _NEGLIGIBLE)
    edges = zip(probabilities[children, parents].round(6).tolist(), children.tolist(), parents.tolist(), strict=True)
    for probability, child, parent in sorted(edges, reverse=True):
        found[names[child]][columns[parent]] = probability
    return found


def structure_by_name(names: Sequence[str], structure: Structure) -> dict[str, str]:
    """Each object's parent. A structure gives a tentative object "world", whatever it may rest on."""
    return {
        name: WORLD_NAME if parent == WORLD else names[parent]
        for name, parent in zip(names, structure.parents, strict=True)
    }


@dataclass(frozen=True, eq=False)
class Moment:
    """Everything that one picture needs."""

    scene: Scene
    frame: Frame | None  # None for a still scene that has no camera
    belief: Belief
    trails: dict[str, Floats] = field(default_factory=dict)  # by name, (3, T) earlier mean positions, oldest first

    @staticmethod
    def unfiltered(scene: Scene, frame: Frame) -> "Moment":
        """A frame with its detections and truth, and nothing believed yet."""
        return Moment(scene, frame, Belief.of(Snapshot((), (), frame.observation.T_world_camera or Pose.identity())))

    @property
    def observation(self) -> Observation | None:
        return self.frame.observation if self.frame else None

    def _repr_html_(self) -> str:
        from scenescope.notebook import as_html  # drawing lies above this module, and is slow to import

        return as_html(self)
