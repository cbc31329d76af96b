"""A case is one true object in one frame. Here each is given the estimate that stands for it, if there is one."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scenescope.errors import UserError
from scenescope.evaluation.estimates import Estimates
from scenescope.sequence import Sequence
from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.learning.metrics.pairing import pairs
from sgcore.learning.metrics.poses import Surface
from sgcore.scene import TABLE_NAME, Scene

NONE = -1


@dataclass(frozen=True, eq=False)
class Cases:
    """Columns, with one entry a case."""

    frames: Ints  # into the sequence's
    names: list[str]
    kinds: list[str]
    truths: Pose
    chosen: Ints  # into `estimates`, or NONE
    are_found: Bools  # some estimate that is not tentative, of whatever rank, is near
    estimates: Pose  # every frame's, end to end
    estimate_names: list[str | None]
    false: Counter[str]  # by the nearest true object's name, in the frames that the detector was run on


def kind_of(name: str, scene: Scene) -> str:
    """Of a true object; further instances are `name#2` and so on."""
    kinds = {item.name: item.kind for item in scene.objects}
    return kinds.get(name) or kinds.get(name.rpartition("#")[0], name)


def detected_kinds(sequence: Sequence) -> set[str]:
    found = {kind for each in sequence.observations() if each.detections for kind in each.detections.kinds}
    return found - {TABLE_NAME}


def true_names(sequence: Sequence) -> list[str]:
    names = (name for frame in sequence.frames if frame.truth for name in frame.truth.names)
    return [name for name in dict.fromkeys(names) if name != TABLE_NAME]


def check_scorable(sequence: Sequence) -> None:
    if all(frame.truth is None for frame in sequence.frames):
        raise UserError(
            "It has no ground truth. Add a scene_gt.json or the scene file's `truth`, or annotate it on the Fit page."
        )
    if not (kinds := detected_kinds(sequence)):
        raise UserError("It has no detections. Give a results file with --detections.")
    if kinds.isdisjoint(kind_of(name, sequence.scene) for name in true_names(sequence)):
        raise UserError(
            "None of the detected classes is in its ground truth. Check that the results are of this scene."
        )
    if not any(frame.truth and frame.observation.detections is not None for frame in sequence.frames):
        raise UserError("No frame has both ground truth and detections. Check that both number the frames alike.")


def cases_of(sequence: Sequence, said: list[Estimates], surfaces: dict[str, Surface]) -> Cases:
    """Of the classes that have a surface, from the detector's first frame on.

    Where a class has n true objects, its n best estimates stand for them, as in BOP; the truth does not get to choose.
    Those outside the picture rank last. A tentative one may stand for an object, but neither finds it nor is false.
    """
    first = next(at for at, each in enumerate(sequence.observations()) if each.detections is not None)
    scored = [(at, frame.truth) for at, frame in enumerate(sequence.frames) if at >= first and frame.truth]
    kinds = {name: kind_of(name, sequence.scene) for name in true_names(sequence)}
    names = [name for _, truth in scored for name in truth.names]
    truths = Pose.concatenate([truth.poses for _, truth in scored])
    estimates, starts = Pose.concatenate([each.poses for each in said]), np.cumsum([0, *(len(e.kinds) for e in said)])
    true_centres = _centres(truths, [kinds.get(name) for name in names], surfaces)
    estimated_kinds = [kind for each in said for kind in each.kinds]
    centres = _centres(estimates, estimated_kinds, surfaces)
    origins = estimates.apply(-_model_centres(estimated_kinds, surfaces))

    chosen, are_found, false, start = np.full(len(names), NONE), np.zeros(len(names), bool), Counter[str](), 0
    for at, truth in scored:
        own, offered = _by_kind(map(kinds.get, truth.names), start), _by_kind(said[at].kinds, int(starts[at]))
        start += len(truth.names)
        first_tentative = starts[at + 1] - said[at].tentative
        for kind in surfaces.keys() & offered.keys():
            rows, reach = own[kind], surfaces[kind].diameter / 2
            wanted, ranked = [true_centres[row] for row in rows], offered[kind]
            if len(ranked) > len(rows):
                ranked = _pictured_first(ranked, origins, sequence.frames[at].camera)
            for row, estimate, _ in pairs(wanted, [centres[each] for each in ranked[: len(rows)]], reach):
                chosen[rows[row]] = ranked[estimate]
            if sequence.frames[at].observation.detections is None:
                continue
            given = [centres[each] for each in ranked if each < first_tentative]
            near = {estimate: rows[row] for row, estimate, is_near in pairs(wanted, given, reach) if is_near}
            are_found[list(near.values())] = True
            for centre in (centre for estimate, centre in enumerate(given) if estimate not in near):
                by_distance = [(math.dist(centre, true_centres[row]), names[row]) for row in rows]
                false[min(by_distance)[1] if rows else kind] += 1

    kept = np.flatnonzero([kinds.get(name) in surfaces for name in names])
    return Cases(
        np.repeat([at for at, _ in scored], [len(truth.names) for _, truth in scored])[kept],
        [names[row] for row in kept],
        [kinds[names[row]] for row in kept],
        truths[kept],
        chosen[kept],
        are_found[kept],
        estimates,
        [name for each in said for name in each.names or [None] * len(each.kinds)],
        false,
    )


def _by_kind(kinds: Iterable[str | None], start: int) -> defaultdict[str | None, list[int]]:
    rows = defaultdict(list)
    for row, kind in enumerate(kinds, start):
        rows[kind].append(row)
    return rows


def _pictured_first(estimates: list[int], origins: Floats, camera: Camera | None) -> list[int]:
    """The estimates whose model's origin is in the picture, and then the others. `origins` are (3, E) of them all."""
    if camera is None or not camera.width:
        return estimates
    x, y, z = origins[:, estimates]
    columns, rows = camera.fx * x + camera.cx * z, camera.fy * y + camera.cy * z  # times the depth
    is_pictured = (columns > 0) & (columns < camera.width * z) & (rows > 0) & (rows < camera.height * z)
    return [estimates[index] for index in np.argsort(~is_pictured, kind="stable")]


def _model_centres(kinds: Iterable[str], surfaces: dict[str, Surface]) -> Floats:
    """(3, E): where each box's centre is in the user's model frame."""
    centres = {kind: each.shape.centre for kind, each in surfaces.items()}
    origin = np.zeros(3)
    return np.array([centres.get(kind, origin) for kind in kinds]).reshape(-1, 3).T


def _centres(poses: Pose, kinds: Iterable[str | None], surfaces: dict[str, Surface]) -> list[list[float]]:
    """The points that no symmetry moves."""
    pivots: dict[str | None, Floats] = {kind: each.shape.symmetry.pivot for kind, each in surfaces.items()}
    origin = np.zeros(3)
    return poses.apply(np.array([pivots.get(kind, origin) for kind in kinds]).reshape(-1, 3).T).T.tolist()
