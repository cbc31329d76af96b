"""What rests on what in a still scene whose poses are known: exactly, or by the thesis's sampler."""

import itertools
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry.graph import SceneGraphs
from sgcore.geometry.pose import Pose
from sgcore.inference import moves, summaries, trees
from sgcore.inference.best_trees import ranked_trees
from sgcore.inference.summaries import Structure
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import Prior
from sgcore.scene import Scene
from sgcore.snapshot import Block, Snapshot


@dataclass(frozen=True, eq=False)
class StructurePosterior:
    parent_probabilities: Floats  # (K, K + 1), child by parent, with WORLD last
    top: tuple[Structure, ...]
    log_evidence: float | None  # with the prior over trees; a sampler does not give it


def exact_structure(scene: Scene, settings: ThesisSettings, top: int = 5) -> StructurePosterior:
    prior = Prior.of(scene, settings)
    log_weights = prior.log_edge_weights(_stated_poses(scene, 1))[..., 0]
    log_partition = float(trees.log_partition(log_weights))
    best = tuple(
        Structure(tuple(parents.tolist()), float(np.exp(min(log_weight - log_partition, 0))))
        for parents, log_weight in itertools.islice(ranked_trees(log_weights), top)
    )
    return StructurePosterior(trees.edge_probabilities(log_weights), best, log_partition + prior.log_tree)


def sampled_structure(
    scene: Scene, settings: ThesisSettings, particles: int = 10_000, sweeps: int = 200, seed: int = 0, top: int = 5
) -> StructurePosterior:
    """Independent reversible-jump chains that start with everything floating."""
    prior, rng = Prior.of(scene, settings), np.random.default_rng(seed)
    graphs = SceneGraphs.floating(prior.sizes, _stated_poses(scene, particles))
    for _ in range(sweeps):
        graphs, _ = moves.reversible_jump(graphs, prior.log_edges, lambda _: prior.log_tree, prior.fixed, rng)
    snapshot = _as_snapshot(scene, graphs)
    return StructurePosterior(
        summaries.parent_probabilities(snapshot), summaries.likeliest_structures(snapshot, top), None
    )


def exact_samples(scene: Scene, settings: ThesisSettings, count: int, seed: int = 0) -> Snapshot:
    """Equally weighted trees and faces, drawn from the exact posterior."""
    prior, rng = Prior.of(scene, settings), np.random.default_rng(seed)
    graphs, _ = prior.draw_structure(_stated_poses(scene, count), rng, alike=True)
    return _as_snapshot(scene, graphs)


def _stated_poses(scene: Scene, particles: int) -> Pose:
    if missing := [item.name for item in scene.objects if item.pose is None]:
        raise ValueError(f"structure inference needs every object's pose, and {missing[0]!r} has none")
    poses = Pose.stack([item.pose for item in scene.objects if item.pose is not None])
    return poses.repeated(particles)


def _as_snapshot(scene: Scene, graphs: SceneGraphs) -> Snapshot:
    count, particles = graphs.parents.shape
    return Snapshot(
        scene.objects, (Block(np.arange(count), np.zeros(particles), graphs.poses, graphs.parents, graphs.faces),)
    )
