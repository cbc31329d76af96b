"""The curves behind the table's numbers: accuracy by threshold, and two kinds of calibration."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain, cycle

import numpy as np

from scenescope.evaluation.scoring import LEVELS, THRESHOLDS, SceneScores
from scenescope.figures.chart import BLUE, GREEN, MUTED, ORANGE, PINK, RED, SKY, Axis, Chart, chart, dots, line

_LEAST_FORECASTS = 10  # in a bin; fewer say nothing of how often they are right


def charts(results: Mapping[tuple[str, int], Mapping[str, SceneScores]]) -> list[Chart]:
    """`results` are by method and seed, the detector first, then by scene."""
    by_method: dict[str, list[SceneScores]] = defaultdict(list)
    for (method, _), scenes in results.items():
        by_method[method] += scenes.values()
    diagonal = line([0, 100], [0, 100], "calibrated", MUTED, dashed=True)
    accuracy, coverage, reliability = [], [diagonal], [diagonal]
    colours = chain([ORANGE], cycle([BLUE, GREEN, PINK, RED, SKY]))
    for (method, runs), colour in zip(by_method.items(), colours, strict=False):
        accuracy.append(line(1000 * THRESHOLDS, 100 * np.mean([run["accuracy"] for run in runs], 0), method, colour))
        if covered := [run["coverage"] for run in runs if run["coverage"] is not None]:
            coverage.append(line(100 * LEVELS, 100 * np.mean(covered, 0), method, colour))
        table = np.sum([run["reliability"] for run in runs], 0)
        counts, expected, right = table[:, table[0] >= _LEAST_FORECASTS]
        if len(counts):
            names = [f"{count:,.0f} forecasts" for count in counts]
            reliability.append(dots(100 * expected / counts, 100 * right / counts, method, colour, 6, names))

    def share(label: str) -> Axis:
        return Axis(label, "%", 0, 103)  # what lies at 100 stays in sight

    found = [
        chart("Pose accuracy", Axis("Pose error", "mm", 0, 100), share("Objects within it"), accuracy),
        chart("Calibration of position", share("Mass of the ellipsoid"), share("Truth inside"), coverage),
        chart("Calibration of supports", share("Confidence"), share("Right"), reliability),
    ]
    return [each for each in found if len(each.marks) > 1]
