"""Results as tables for a terminal."""

from itertools import zip_longest
from typing import TYPE_CHECKING

from scenescope.evaluation.metrics import Metric
from scenescope.wording import aligned, counted, length, nats

if TYPE_CHECKING:
    from scenescope.evaluation.report import Evaluation, ScoreRow, StructureTest


def of_evaluation(evaluation: "Evaluation") -> str:
    """The headline metrics by scene and object, then every metric overall."""
    shown = [metric for metric in evaluation.metrics if metric.is_headline]

    def lines(row: "ScoreRow", title: str) -> list[list[str]]:
        return [
            [
                "" if place else title,
                method,
                *(metric.text(row.scores[method][metric.key]) for metric in shown),
                str(row.worst[method].frame) if method in row.worst else "-",
            ]
            for place, method in enumerate(evaluation.methods)
        ]

    rows = [["", "", *(each.title for each in shown), "Worst"], ["", "", *(each.unit for each in shown), "frame"]]
    for scene in evaluation.scenes:
        rows += [
            *lines(scene, scene.name),
            *(line for row in scene.objects for line in lines(row, f"  {row.label}")),
            [],
        ]

    title = f"Mean of {counted(len(evaluation.scenes), 'scene')}"
    title += f", ± over {len(evaluation.seeds)} seeds" if len(evaluation.seeds) > 1 else ""
    summary = [[title, "", *evaluation.methods]]
    for metric in evaluation.metrics:
        summary.append([metric.title, metric.unit, *(_cell(evaluation.overall, m, metric) for m in evaluation.methods)])
    return f"{aligned(rows, 2)}\n{aligned(summary, 2)}"


def of_structure_test(test: "StructureTest") -> str:
    rows = [["", "", *["Sampler"] * 2, *["Exact mode"] * 2], ["", "Frames", *["before", "after"] * 2]]
    for row in (*test.scenes, test.overall):
        counts = (*row.sampler.values(), *row.exact.values())
        rows.append([row.name, f"{row.frames:,}", *(f"{each.mean:.2f} {each.share_right:4.0%}" for each in counts)])
    every = [each.histogram for each in (*test.overall.sampler.values(), *test.overall.exact.values())]
    rows.append([])
    for distance, frames in enumerate(zip_longest(*every, fillvalue=0)):
        rows.append([f"Frames with {distance} wrong", "", *(f"{count:,}" for count in frames)])
    before, after = test.deviations.values()
    return "\n".join(
        [
            "Mean undirected edit distance, and the share of frames with none, before and after fitting.",
            f"The sampler has {counted(test.particles, 'particle')} and {counted(test.sweeps, 'sweep')}.\n",
            aligned(rows, 1),
            f"\nFitting gained {nats(test.log_likelihood_gain)} of log likelihood:",
            *(f"  {name} from {length(before[name])} to {length(after[name])}" for name in before),
        ]
    )


def _cell(row: "ScoreRow", method: str, metric: Metric) -> str:
    deviation = row.deviations.get(method, {}).get(metric.key)
    return metric.text(row.scores[method][metric.key]) + ("" if deviation is None else f" ± {metric.text(deviation)}")
