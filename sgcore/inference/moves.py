"""Metropolis–Hastings moves on scene graphs. Each call proposes once to every object of every particle."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, draw_index, log_sum_exp, unit
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD, SceneGraphs, depths, descends_from
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT
from sgcore.model.thesis import prior
from sgcore.snapshot import Moves

# The target's (K, N) log terms. Each may depend on one object and its parent alone.
LogEdges = Callable[[SceneGraphs], Floats]
LogTree = Callable[[Ints], Floats | float]
# From a (K, N) parent for each object to the (face pairs, K, N) log odds with which to propose its faces.
FaceOdds = Callable[[Ints], Floats]


def partly_made(graphs: SceneGraphs, sweep: Sequence[Moves], count: int) -> SceneGraphs:
    """The graphs that a sweep began with, after each particle has had its first `count` single moves."""
    for moves in sweep:
        had_turn = np.zeros_like(moves.accepted)
        np.put_along_axis(had_turn, moves.order[: max(count, 0)], True, 0)
        made, count = had_turn & moves.accepted, count - len(moves.order)
        parents, faces = np.where(made, moves.parents, graphs.parents), np.where(made, moves.faces, graphs.faces)
        graphs = SceneGraphs(graphs.sizes, parents, faces, Pose.where(made, moves.poses, graphs.poses))
    return graphs


def drift(
    graphs: SceneGraphs, log_edges: LogEdges, fixed: Bools, step: float, turn: float, rng: np.random.Generator
) -> tuple[SceneGraphs, Moves]:
    """Nudges each pose by a normal step and turn, leaving every other pose where it is.

    A tree is bipartite, so all objects at even depth can be judged at once, and then all at odd depth.
    """
    count, particles = graphs.parents.shape
    noise = rng.standard_normal((2, 3, count, particles))
    wxyz = unit(quaternion.multiply(graphs.poses.wxyz, quaternion.from_rotation_vector(turn * noise[0])))
    proposed = Pose(wxyz, graphs.poses.position + step * noise[1])
    threshold, parity = -rng.standard_exponential((count, particles)), depths(graphs.parents) % 2
    parent_slots = (graphs.parents % (count + 1) * particles + np.arange(particles)).ravel()
    current, log_ratio = log_edges(graphs), np.full((count, particles), -np.inf)
    for side in range(parity.max(initial=0) + 1):
        moving = (parity == side) & ~fixed[:, None]
        trial = log_edges(replace(graphs, poses=Pose.where(moving, proposed, graphs.poses)))
        change = trial - current
        of_children = np.bincount(parent_slots, change.ravel(), (count + 1) * particles).reshape(count + 1, -1)
        log_ratio = np.where(moving, change + of_children[:-1], log_ratio)
        moved = moving & (log_ratio > threshold)
        graphs = replace(graphs, poses=Pose.where(moved, proposed, graphs.poses))
        current = np.where(moved | (graphs.in_contact & np.take_along_axis(moved, graphs.parents, 0)), trial, current)
    zero = np.zeros_like(log_ratio)
    order = np.where(fixed[:, None], 2, parity).argsort(0, kind="stable")[: count - fixed.sum()]
    accepted = log_ratio > threshold
    return graphs, Moves("drift", proposed, graphs.parents, log_ratio, zero, zero, accepted, graphs.faces, order)


def reversible_jump(
    graphs: SceneGraphs,
    log_edges: LogEdges,
    log_tree: LogTree,
    fixed: Bools,
    rng: np.random.Generator,
    face_odds: FaceOdds | None = None,
) -> tuple[SceneGraphs, Moves]:
    """The thesis's toggle (§2.3): a contact becomes floating; a floating object tries any face of any other.

    No pose changes, so all edges are weighed at once; only the test for cycles goes object by object.
    """
    count, particles = graphs.parents.shape
    others = max(count - 1, 1)
    other = (np.arange(count)[:, None] + 1 + rng.integers(others, size=(count, particles))) % max(count, 1)
    if face_odds is None:
        faces, log_choices = rng.integers(FACE_COUNT, size=graphs.faces.shape), np.log(others * prior.FACE_PAIRS)
    else:
        odds = face_odds(np.where(graphs.in_contact, graphs.parents, other))
        pairs = np.where(graphs.in_contact, graphs.faces[0] * FACE_COUNT + graphs.faces[1], draw_index(odds, rng))
        faces = np.array(np.divmod(pairs, FACE_COUNT))
        log_choices = np.log(others) + log_sum_exp(odds, 0) - np.take_along_axis(odds, pairs[None], 0)[0]
    toggled = replace(graphs, parents=np.where(graphs.in_contact, WORLD, other), faces=faces)
    direction = np.where(graphs.in_contact, -1, 1)
    log_proposal_ratio, log_jacobian = direction * log_choices, direction * prior.LOG_JACOBIAN
    # The terms are densities of absolute poses, which include the Jacobian; a move reports it apart.
    log_density_ratio = log_edges(toggled) - log_edges(graphs) - log_jacobian
    log_density_ratio[fixed] = -np.inf
    needed = -rng.standard_exponential((count, particles)) - log_proposal_ratio - log_jacobian
    parents = graphs.parents
    for child in np.flatnonzero(~fixed).tolist():
        trial = parents.copy()
        trial[child] = toggled.parents[child]
        closes_cycle = descends_from(parents, trial[child], child)
        log_density_ratio[child] += np.where(closes_cycle, -np.inf, log_tree(trial) - log_tree(parents))
        parents = np.where(log_density_ratio[child] > needed[child], trial, parents)
    accepted = log_density_ratio > needed
    order = np.flatnonzero(~fixed)[:, None].repeat(particles, 1)
    ratios = log_density_ratio, log_proposal_ratio, log_jacobian
    moves = Moves("jump", graphs.poses, toggled.parents, *ratios, accepted, toggled.faces, order)
    return replace(graphs, parents=parents, faces=np.where(accepted, toggled.faces, graphs.faces)), moves
