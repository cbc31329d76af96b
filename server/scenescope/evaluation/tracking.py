"""The filter and its detector on every scene of a data set, under several settings and seeds."""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from scenescope import limits
from scenescope.batch import Batch, Outcome, Task, run_batch
from scenescope.errors import UserError
from scenescope.evaluation import curves
from scenescope.evaluation.cases import check_scorable, detected_kinds, kind_of, true_names
from scenescope.evaluation.means import row_of
from scenescope.evaluation.methods import Method, changed
from scenescope.evaluation.metrics import METRICS
from scenescope.evaluation.report import DETECTOR, Evaluation, SceneRow, ScoreRow
from scenescope.evaluation.scenes import Reading
from scenescope.evaluation.scoring import Part, SceneScores, score_scene
from scenescope.formats.dataset import Dataset, Member
from scenescope.progress import Progress, unheard
from scenescope.wording import label_of
from sgcore.presets import Settings

MOST_SEEDS = 1000


@dataclass(frozen=True)
class _Opened:
    """What the report needs of a scene, once its frames have been handed on."""

    member: Member
    labels: dict[str, str]
    settings: dict[str, dict[str, Any]]


def evaluate_dataset(
    dataset: Dataset,
    methods: list[Method],
    seeds: range = range(1),
    *,
    smooth: bool = False,
    batch: Batch | None = None,
    workspace: Path | None = None,
    progress: Progress = unheard,
) -> Evaluation:
    """A scene on which any run fails is left out of every score, so that all methods are judged on the same."""
    if not seeds:
        raise UserError("There must be at least one seed.")
    limits.check_seed(seeds[0])
    limits.check(seeds.index(seeds[-1]) + 1, MOST_SEEDS, "seeds", "--seeds", "Give fewer.")
    runs = [(DETECTOR, seeds[0]), *((method.name, seed) for method in methods for seed in seeds)]
    reading, opened = Reading(dataset, workspace), list[_Opened]()

    def tasks() -> Iterator[Task | Outcome]:
        for member in dataset.scenes:
            made: list[Task | Outcome] = [Outcome(member.name)] * len(runs)
            with reading.guarding(member.name):
                check_scorable(sequence := reading.open(member))
                labels = {name: label_of(name, sequence.scene.objects) for name in true_names(sequence)}
                kinds = detected_kinds(sequence)
                if unseen := [labels[name] for name in labels if kind_of(name, sequence.scene) not in kinds]:
                    reading.remark(member.name, f"Never detected, so not scored: {', '.join(unseen)}.")
                settings = {method.name: method.settings_for(sequence) for method in methods}
                packed = pickle.dumps(sequence)  # once for all of its runs
                made = [Task(member.name, partial(_score, packed, None, 0, False))]
                made += [Task(member.name, partial(_score, packed, settings[m], seed, smooth)) for m, seed in runs[1:]]
                opened.append(_Opened(member, labels, {name: changed(each) for name, each in settings.items()}))
            yield from made

    total = len(runs) * len(dataset.scenes)
    outcomes = run_batch(tasks(), batch, lambda done: progress("Scoring", done, total))
    results: dict[tuple[str, int], dict[str, SceneScores]] = {run: {} for run in runs}
    for outcome, run in zip(outcomes, runs * len(dataset.scenes), strict=True):
        results[run][outcome.name] = outcome.value
        if outcome.problem:
            which = run[0] + (f", seed {run[1]}" if len(seeds) > 1 and run[0] != DETECTOR else "")
            reading.fail(outcome.name, f"With {which}: {outcome.problem}")
    failures = reading.failures()
    scenes = [each for each in opened if each.member.name not in reading.problems]
    results = {run: {each.member.name: found[each.member.name] for each in scenes} for run, found in results.items()}
    return Evaluation(
        [DETECTOR, *(method.name for method in methods)],
        list(seeds),
        row_of("all", "All scenes", results),
        [_scene_row(scene, results) for scene in scenes],
        _object_rows(results, {name: label for scene in scenes for name, label in scene.labels.items()}),
        failures,
        reading.notices,
        list(METRICS),
        curves.charts(results),
    )


def _score(packed: bytes, settings: Settings | None, seed: int, smooth: bool) -> SceneScores:
    return score_scene(pickle.loads(packed), settings, seed, smooth)  # packed above, never by a user


def _scene_row(scene: _Opened, results: dict[tuple[str, int], dict[str, SceneScores]]) -> SceneRow:
    name, detections = scene.member.name, scene.member.detections
    own = {run: {name: found[name]} for run, found in results.items()}
    return SceneRow(
        **vars(row_of(name, name, own)),
        path=str(scene.member.path),
        detections=str(detections) if detections else None,
        frames=next(iter(own.values()))[name]["frames"],
        settings=scene.settings,
        objects=_object_rows(own, scene.labels),
    )


def _object_rows(results: dict[tuple[str, int], dict[str, SceneScores]], labels: dict[str, str]) -> list[ScoreRow]:
    by_object: dict[str, dict[tuple[str, int], dict[str, Part]]] = defaultdict(lambda: {run: {} for run in results})
    for run, scenes in results.items():
        for scene, found in scenes.items():
            for name, part in found["objects"].items():
                by_object[name][run][scene] = part
    return [row_of(name, labels.get(name, name), by_object[name]) for name in sorted(by_object)]
