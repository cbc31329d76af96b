"""Particles one by one: as a table, back through their ancestors, and under each proposal of a sweep."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.inquiry.travel import At, Traveller
from scenescope.wording import angle, label_of, length, resting
from sgcore.arrays import Floats, Ints
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.inference.resampling import effective_sample_size
from sgcore.scene import WORLD_NAME
from sgcore.snapshot import Block, Snapshot


@dataclass(frozen=True, eq=False)
class ParticleTable:
    """One block. A particle's number is its place in these columns."""

    block: int
    names: tuple[str, ...]  # the block's K objects
    weights: Floats  # (N,), normalised
    log_weights: Floats
    ranks: Ints  # by weight, from 1, as `View.particle` counts
    parents: Ints | None  # (K, N), into `parent_names`
    parent_names: tuple[str, ...]  # the snapshot's objects, and lastly "world"
    ancestors: Ints | None  # one stage earlier, or −1 if born here. None: each is its own, or they are unknown.
    distances: Floats  # (K, N) metres from each object's mean
    sample_size: float
    lost: list[int]  # the particles that stand for a pose which the detector has not reported


@dataclass(frozen=True, eq=False)
class Ancestor:
    at: At
    frame: int  # the source's own id
    stage: str | None  # its name; None in a run that has only frames
    block: int
    particle: int
    weight: float
    log_weight: float
    parents: dict[str, str]  # empty if the filter says nothing of them
    poses: Pose  # (K,), T_world_box
    offspring: int  # how many particles of the next stage came from it; 0 for the one asked about
    is_born: bool  # it came into being here


@dataclass(frozen=True, eq=False)
class Move:
    """One proposal to one particle. The three log terms sum to the log of its odds of acceptance."""

    number: int  # within the stage, as in `At.move`
    kind: str
    name: str
    parent: str
    proposed_parent: str
    pose: Pose  # T_world_box before it, and
    proposed_pose: Pose  # the ghost
    log_density_ratio: float
    log_proposal_ratio: float
    log_jacobian: float
    probability: float
    accepted: bool
    accepted_share: float  # of all particles' moves of this number
    is_made: bool  # by the point that was asked about
    sentence: str


def block_at(snapshot: Snapshot, block: int, *particles: int) -> Block:
    if block not in range(len(snapshot.blocks)):
        raise UserError(f"There is no block {block} of particles here: this belief has {len(snapshot.blocks)}.")
    count = len(snapshot.blocks[block].log_weights)
    if wrong := [particle for particle in particles if particle not in range(count)]:
        raise UserError(f"There is no particle {wrong[0]} here: its block has {count}, counted from 0.")
    return snapshot.blocks[block]


def tables(belief: Belief) -> list[ParticleTable]:
    names = (*belief.names, WORLD_NAME)
    return [
        ParticleTable(
            number,
            tuple(names[index] for index in block.objects),
            block.weights,
            block.log_weights,
            np.argsort(-block.log_weights, kind="stable").argsort() + 1,
            None if block.parents is None else block.parents % len(names),
            names,
            block.ancestors,
            np.linalg.norm(block.poses.position - belief.means.position[:, block.objects, None], axis=0),
            effective_sample_size(block.weights),
            np.flatnonzero(block.terms.get("lost", ())).tolist(),
        )
        for number, block in enumerate(belief.snapshot.blocks)
    ]


def ancestry(traveller: Traveller, at: At, block: int, particle: int, frames: int) -> Iterator[Ancestor]:
    """The particle itself, then back stage by stage through so many frames, or to where it was born."""
    snapshot, first, offspring = traveller.snapshot(at), at.index - frames, 0
    its, is_replayed = block_at(snapshot, block, particle), not traveller.caveat(at)
    while True:
        names = [*(item.name for item in snapshot.objects), WORLD_NAME]
        own = [names[index] for index in its.objects]
        source = particle if its.ancestors is None else int(its.ancestors[particle])
        earlier = traveller.step(at, "stage" if is_replayed else "frame", -1)
        is_known = (is_replayed or its.ancestors is not None) and earlier.index >= first
        before = traveller.snapshot(earlier) if is_known and earlier != at and source >= 0 else None
        found = None if before is None else _block_with(before, own)
        yield Ancestor(
            at,
            traveller.run.frame(at.index).observation.frame,
            traveller.run.header.stages_at(at.index)[traveller.stage_of(at)] if is_replayed else None,
            block,
            particle,
            float(its.weights[particle]),
            float(its.log_weights[particle]),
            {} if its.parents is None else {name: names[its.parents[k, particle]] for k, name in enumerate(own)},
            its.poses[:, particle],
            offspring,
            is_born=is_known and found is None,
        )
        if before is None or found is None or source >= len(before.blocks[found].log_weights):
            return
        offspring = 1 if its.ancestors is None else int((its.ancestors == source).sum())
        at, snapshot, block, its, particle = earlier, before, found, before.blocks[found], source


def moves(before: Snapshot, after: Snapshot, particle: int, made: int | None) -> list[Move]:
    """Of the stage between two snapshots, of which move number `made` has been reached, or all."""
    if not any(block.moves for block in after.blocks):
        return []
    block, start, found = block_at(after, 0, particle), before.blocks[0], list[Move]()
    assert start.parents is not None
    names, objects = [*(item.name for item in after.objects), WORLD_NAME], after.objects
    parents, poses = start.parents[:, particle].copy(), start.poses[:, particle].copy()
    for sweep in block.moves:
        shares = np.take_along_axis(sweep.accepted, sweep.order, 0).mean(1).tolist()
        for index, share in zip(sweep.order[:, particle].tolist(), shares, strict=True):
            cell, pose = (index, particle), poses[index].copy()
            parent, ghost, accepted = int(sweep.parents[cell]), sweep.poses[cell], bool(sweep.accepted[cell])
            ratios = [
                float(part[cell]) for part in (sweep.log_density_ratio, sweep.log_proposal_ratio, sweep.log_jacobian)
            ]
            if parent != parents[index]:
                what = "Lift {} off {}" if parent == WORLD else "Put {} on {}"
                what = what.format(*(label_of(names[k], objects) for k in (index, max(parent, parents[index]))))
            else:
                shift, turn = (
                    np.linalg.norm(ghost.position - pose.position),
                    quaternion.angle_between(ghost.wxyz, pose.wxyz),
                )
                what = f"Nudge {label_of(names[index], objects)}, {resting(names[parent], objects)}, "
                what += f"by {length(shift)} and {angle(turn)}"
            verdict = "accepted" if accepted else "rejected" if ratios[0] > -np.inf else "impossible"
            found.append(
                Move(
                    len(found),
                    sweep.kind,
                    names[index],
                    names[parents[index]],
                    names[parent],
                    pose,
                    ghost,
                    ratios[0],
                    ratios[1],
                    ratios[2],
                    float(np.exp(min(sum(ratios), 0))),
                    accepted,
                    share,
                    made is None or len(found) <= made,
                    f"{what}: {verdict}.",
                )
            )
            if accepted:
                parents[index], poses[index] = parent, ghost
    return found


def _block_with(snapshot: Snapshot, names: list[str]) -> int | None:
    holders = (
        number
        for number, block in enumerate(snapshot.blocks)
        if any(snapshot.objects[index].name in names for index in block.objects)
    )
    return next(holders, None)
