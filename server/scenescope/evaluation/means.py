"""From single runs' scores to a row of the table: the mean over scenes, then over seeds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean, stdev

from scenescope.evaluation.metrics import METRICS, Scores
from scenescope.evaluation.report import ScoreRow, WorstFrame
from scenescope.evaluation.scoring import Part


def row_of(name: str, label: str, parts: Mapping[tuple[str, int], Mapping[str, Part]]) -> ScoreRow:
    """`parts` are by method and seed, then by scene."""
    by_seed, worst = defaultdict(list), defaultdict(list)
    for (method, seed), scenes in parts.items():
        by_seed[method].append(_each(fmean, [part["scores"] for part in scenes.values()]))
        for scene, part in scenes.items():
            if part["worst"]:
                worst[method].append(WorstFrame(**part["worst"], scene=scene, seed=seed))
    return ScoreRow(
        name,
        label,
        {method: _each(fmean, scores) for method, scores in by_seed.items()},
        {method: _each(stdev, scores, least=2) for method, scores in by_seed.items() if len(scores) > 1},
        {method: max(frames, key=lambda each: each.error_mm or 0) for method, frames in worst.items()},
    )


def _each(summary: Callable[[Iterable[float]], float], scores: list[Scores], least: int = 1) -> Scores:
    known = {metric.key: [value for each in scores if (value := each[metric.key]) is not None] for metric in METRICS}
    return {key: summary(values) if len(values) >= least else None for key, values in known.items()}
