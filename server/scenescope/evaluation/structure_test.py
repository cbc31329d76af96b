"""Section 5.5 of the thesis and its Fig. 5-5: how well structure is inferred from nearly true poses.

Beside the thesis's short run of its sampler stands the exact mode, which tells the model's errors from the sampler's.
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.batch import Batch, Task, run_batch
from scenescope.errors import UserError
from scenescope.evaluation.cases import check_scorable, kind_of
from scenescope.evaluation.report import DistanceCounts, StructureRow, StructureTest
from scenescope.evaluation.scenes import Reading
from scenescope.figures.chart import BLUE, ORANGE, Axis, Chart, bars, chart
from scenescope.fitting.thesis import fit_thesis
from scenescope.formats.dataset import Dataset
from scenescope.progress import Progress, unheard
from scenescope.sequence import Frame, Sequence, Truth
from sgcore.arrays import Ints
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.learning import ascent
from sgcore.learning.metrics import trials
from sgcore.learning.metrics.structure import undirected_distances
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import Prior
from sgcore.scene import TABLE_NAME, WORLD_NAME, Scene, SceneObject

MODELS, INFERENCES = ("before", "after"), ("sampler", "exact")

_TOO_NARROW = (
    "The fitted gap is narrower than the 5 mm by which the test moves each object, so it rejects true contacts."
)
_TABLE = Shape(np.full(3, 10.0))  # so large that only its top is near anything

Distances = dict[str, list[int]]  # by inference, one for each frame


def run_structure_test(
    dataset: Dataset,
    start: ThesisSettings,
    seed: int = 0,
    *,
    batch: Batch | None = None,
    workspace: Path | None = None,
    progress: Progress = unheard,
) -> StructureTest:
    """`start` is the model before fitting, and has the sampler's particles and sweeps. As in the thesis, the model is
    fitted to the very scenes that it is then tested on."""
    limits.check_seed(seed)
    reading, sequences = Reading(dataset, workspace), dict[str, Sequence]()
    for done, member in enumerate(dataset.scenes):
        progress("Reading", done, len(dataset.scenes))
        with reading.guarding(member.name):
            sequences[member.name] = _checked(reading.open(member), start)
    progress("Reading", len(dataset.scenes), len(dataset.scenes))
    reading.failures()
    fit = fit_thesis(sequences.values(), start)
    models = dict(zip(MODELS, (start, fit.settings), strict=True))
    # Both models see the same disturbed poses.
    tasks = (Task(name, partial(_distances, each, models, seed)) for name, each in sequences.items())
    outcomes = run_batch(tasks, batch, lambda done: progress("Inferring", done, len(sequences)))
    for outcome in outcomes:
        if outcome.problem:
            reading.fail(outcome.name, outcome.problem)
    failures, found = reading.failures(), {each.name: each.value for each in outcomes if not each.problem}
    overall = _row("All frames", list(found.values()))
    before, after = fit.squares.log_likelihoods(np.array([fit.path[0], fit.optimum])).sum(1)
    return StructureTest(
        start.particles,
        start.sweeps,
        seed,
        {model: {name: getattr(settings, name) for name in ascent.NAMES} for model, settings in models.items()},
        float(after - before),
        overall,
        [_row(name, [each]) for name, each in found.items()],
        failures,
        reading.notices + ([_TOO_NARROW] if fit.settings.sigma_slack < trials.SIGMA else []),
        _histograms(overall, start),
    )


def _checked(sequence: Sequence, settings: ThesisSettings) -> Sequence:
    """With only the frames that are tested."""
    check_scorable(sequence)
    frames = tuple(
        each
        for each in sequence.frames
        if each.truth and each.truth.supports and each.observation.detections is not None
    )
    if not frames:
        raise UserError("It has no true supports. Add a scene_support.json, or the scene file's `truth.supports`.")
    count = max(len(each.truth.names) for each in frames if each.truth)
    limits.check(count, limits.STRUCTURE_OBJECTS, "objects", sequence.name, "Split the scene.")
    limits.check_particles(settings.particles, count)
    return replace(sequence, frames=frames)


def _distances(sequence: Sequence, models: dict[str, ThesisSettings], seed: int) -> dict[str, Distances]:
    by_cast: dict[tuple[str, ...], list[tuple[Pose, Truth]]] = defaultdict(list)
    for frame in sequence.frames:
        assert frame.truth is not None
        boxes = _true_boxes(sequence.scene, frame, frame.truth)
        by_cast[tuple(boxes)].append((Pose.stack(list(boxes.values())), frame.truth))
    found: dict[str, Distances] = {model: {inference: [] for inference in INFERENCES} for model in models}
    rng = np.random.default_rng([seed, sequence.scene_id])
    for names, frames in by_cast.items():
        scene = replace(sequence.scene, objects=tuple(_object(sequence.scene, name) for name in names))
        fixed, truths = np.array(names) == TABLE_NAME, [truth for _, truth in frames]
        poses = trials.disturbed(_by_object([each for each, _ in frames]), fixed, rng)
        for model, settings in models.items():
            prior = replace(Prior.of(scene, settings), fixed=fixed)
            modes = trials.modes(prior, poses, settings.particles, settings.sweeps, rng)
            for inference, trees in zip(INFERENCES, modes, strict=True):
                found[model][inference] += _edit_distances(trees, names, truths)
    return found


def _true_boxes(scene: Scene, frame: Frame, truth: Truth) -> dict[str, Pose]:
    """In the camera's frame. The thesis's table is an object, so one is put under whatever rests on it."""
    boxes = {name: truth.poses[row] for row, name in enumerate(truth.names)}
    on_table = [name for name in boxes if tuple(truth.supports.get(name, ())) == (TABLE_NAME,)]
    if scene.table and scene.table.pose:
        boxes[TABLE_NAME] = (frame.observation.T_world_camera or Pose.identity()).inverse() @ scene.table.pose
    elif on_table and TABLE_NAME not in boxes:
        sizes = np.array([_object(scene, name).shape.size for name in on_table]).T
        top = ascent.table_under(Pose.stack([boxes[name] for name in on_table]), sizes)
        boxes[TABLE_NAME] = top @ Pose.translation(_object(scene, TABLE_NAME).shape.size * [0, 0, -0.5])
    return boxes


def _by_object(frames: list[Pose]) -> Pose:
    """(K, F), from each frame's (K,)."""
    return Pose(np.stack([each.wxyz for each in frames], -1), np.stack([each.position for each in frames], -1))


def _object(scene: Scene, name: str) -> SceneObject:
    kind = kind_of(name, scene)
    return SceneObject(name, next((item.shape for item in scene.objects if item.kind == kind), _TABLE), kind)


def _edit_distances(trees: Ints, names: tuple[str, ...], truths: list[Truth]) -> list[int]:
    columns, found = [*names, WORLD_NAME], []
    for tree, truth in zip(trees.T.tolist(), truths, strict=True):
        parents = {name: columns[parent] for name, parent in zip(names, tree, strict=True)}
        supports = {name: truth.supports[name] for name in names if name in truth.supports}
        found.append(sum(undirected_distances(parents, supports).values()))
    return found


def _row(name: str, scenes: list[dict[str, Distances]]) -> StructureRow:
    def counted(model: str, inference: str) -> DistanceCounts:
        distances = np.concatenate([scene[model][inference] for scene in scenes])
        return DistanceCounts(np.bincount(distances).tolist(), float(distances.mean()), float((distances == 0).mean()))

    counts = {inference: {model: counted(model, inference) for model in MODELS} for inference in INFERENCES}
    return StructureRow(name, sum(counts["exact"]["before"].histogram), counts["sampler"], counts["exact"])


def _histograms(row: StructureRow, sampler: ThesisSettings) -> list[Chart]:
    """On the same axes, so that the two can be compared."""
    panels = {
        f"The thesis's sampler: {sampler.particles:,} particles, {sampler.sweeps:,} sweeps": row.sampler,
        "The exact mode": row.exact,
    }
    every = [counts.histogram for panel in panels.values() for counts in panel.values()]
    across = Axis("Undirected edit distance", "edges", -0.6, max(3, *map(len, every)) - 0.4, whole=True)
    up = Axis("Frames", "", 0, 1.05 * max(map(max, every)), whole=True)
    styles = {"before": (-0.2, ORANGE), "after": (0.2, BLUE)}
    return [
        chart(
            title,
            across,
            up,
            [
                bars(np.arange(len(heights)) + shift, heights, f"{model} fitting", colour, 0.38)
                for model, (shift, colour) in styles.items()
                for heights in [panel[model].histogram]
            ],
        )
        for title, panel in panels.items()
    ]
