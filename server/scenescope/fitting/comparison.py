"""The filter's scores before and after a fit. Only those of scenes that the fit did not see are a fair test."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenescope.batch import STORE, Batch
from scenescope.evaluation.methods import Method
from scenescope.evaluation.metrics import METRICS, Metric, Scores
from scenescope.evaluation.report import DETECTOR
from scenescope.evaluation.tracking import evaluate_dataset
from scenescope.formats.dataset import Dataset
from scenescope.progress import Progress, unheard

_KEYS = ("pose_error_mm", "edit_distance", "coverage", "log_likelihood")
_STAGES = (DETECTOR, "before", "after")


@dataclass(frozen=True)
class ComparedRow:
    name: str
    is_held_out: bool
    is_mean: bool
    detector: Scores
    before: Scores
    after: Scores


@dataclass(frozen=True)
class FitComparison:
    metrics: list[Metric]
    rows: list[ComparedRow]  # the held-out scenes first; each group after its mean
    problems: list[str]  # of scenes that could not be scored

    def as_text(self) -> str:
        width = max(len(row.name) for row in self.rows) + 2
        lines = [" " * width + "".join(f"{metric.title:>20}" for metric in self.metrics)]
        lines.append(" " * width + "".join(f"{metric.unit:>20}" for metric in self.metrics))
        for row in self.rows:
            cells = (f"{each.text(row.before[each.key])} -> {each.text(row.after[each.key])}" for each in self.metrics)
            lines.append(f"{'' if row.is_mean else '  '}{row.name}".ljust(width) + "".join(f"{c:>20}" for c in cells))
        return "\n".join(lines)


def compare(
    dataset: Dataset,
    values: Mapping[str, object],
    fitted_on: Collection[str],
    workspace: Path,
    progress: Progress = unheard,
    workers: int | None = None,
) -> FitComparison:
    """Tracks every scene twice: with the fitted `values`, and with only their preset."""
    methods = [Method("before", None, {"preset": values.get("preset")}), Method("after", None, values)]
    batch = Batch(workers, store=workspace / STORE)
    found = evaluate_dataset(dataset, methods, batch=batch, workspace=workspace, progress=progress)
    rows = []
    for is_held_out, title in ((True, "Held out"), (False, "Fitted on")):
        scenes = [each for each in found.scenes if (each.name not in fitted_on) == is_held_out]
        for name, group in [(title, scenes), *((each.name, [each]) for each in scenes)] if scenes else []:
            means = ({key: _mean([each.scores[stage][key] for each in group]) for key in _KEYS} for stage in _STAGES)
            rows.append(ComparedRow(name, is_held_out, group is scenes, *means))
    metrics = [metric for key in _KEYS for metric in METRICS if metric.key == key]
    return FitComparison(metrics, rows, [f"{each.scene}: {each.problem}" for each in found.failures])


def _mean(values: list[float | None]) -> float | None:
    return float(np.mean(known)) if (known := [value for value in values if value is not None]) else None
