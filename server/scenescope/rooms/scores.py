"""What an evaluation of grammars found, as numbers, a table and a confusion matrix."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scenescope.figures.chart import Axis, Chart, chart, heat_map
from scenescope.wording import aligned, counted

_CONFUSIONS_LISTED = 10
_LABELS_DRAWN = 30


class Verdict(NamedTuple):
    room: int
    is_group: bool
    truth: str
    label: str
    is_recovered: bool  # the parse has a node of just these leaves
    confidence: float


@dataclass(frozen=True)
class GrammarScores:
    rooms: list[str]
    families: int
    folds: int | None  # None if the grammar was given
    is_cut: bool
    verdicts: dict[str, list[Verdict]]  # by method

    def accuracy(self, method: str) -> float:
        """The share of objects that got the right label."""
        return _share(verdict.label == verdict.truth for verdict in self._objects(method)) or 0.0

    def confusion(self, method: str) -> dict[str, dict[str, int]]:
        """By the true label, then the parser's."""
        matrix: dict[str, dict[str, int]] = {}
        for (truth, label), count in sorted(Counter((v.truth, v.label) for v in self._objects(method)).items()):
            matrix.setdefault(truth, {})[label] = count
        return matrix

    def as_json(self) -> dict[str, Any]:
        return {
            "rooms": len(self.rooms),
            "families": self.families,
            "folds": self.folds,
            "cut": self.is_cut,
            "objects": len(self._objects(self._last)),
            "methods": {
                method: self._summary(method) | {"rooms": self._by_room(method), "confusion": self.confusion(method)}
                for method in self.verdicts
            },
        }

    def as_text(self) -> str:
        titles = {
            "accuracy": "Objects labelled right",
            "label_mean": "The same, each label counting alike",
            "confidence": "Mean confidence",
            "recovered": "Objects with just their own parts",
            "recovered_and_right": "Both that and labelled right",
            "groups": "Named groups found and labelled right",
        }
        summaries = [self._summary(method) for method in self.verdicts]
        rows = [
            [title, *(f"{summary[key]:.1%}" for summary in summaries)]
            for key, title in titles.items()
            if summaries[0][key] is not None
        ]
        mistakes = Counter((v.truth, v.label) for v in self._objects(self._last) if v.label != v.truth)
        listed = [[truth, label, str(count)] for (truth, label), count in mistakes.most_common(_CONFUSIONS_LISTED)]
        confusions = aligned([["Most confused", f"with, by {self._last}", "Times"], *listed], 2) if listed else ""
        return "\n\n".join(filter(None, [self._setting(), aligned([["", *self.verdicts], *rows], 1), confusions]))

    @property
    def charts(self) -> list[Chart]:
        """The confusion matrix of the labels that are most often mistaken, with one column for all others."""
        objects = self._objects(self._last)
        trouble = Counter(name for v in objects if v.label != v.truth for name in (v.truth, v.label))
        truths = sorted({v.truth for v in objects}, key=lambda name: (-trouble[name], name))[:_LABELS_DRAWN]
        places = {label: place for place, label in enumerate(sorted(truths))}
        counts = np.zeros((len(places) + 1, len(places)))
        for verdict in objects:
            if verdict.truth in places:
                counts[places.get(verdict.label, -1), -1 - places[verdict.truth]] += 1
        shares = np.where(counts, 100 * counts / counts.sum(0), np.nan)
        heat = heat_map(range(len(counts)), range(len(places)), shares, Axis("Share of the row", "%", 0, 100))
        across, up = (
            Axis("Parsed as", categories=[*places, "any other"]),
            Axis("True label", categories=[*places][::-1]),
        )
        return [
            chart(
                f"The most confused labels ({self._last}: {self.accuracy(self._last):.1%} right)", across, up, [], heat
            )
        ]

    @property
    def _last(self) -> str:
        return list(self.verdicts)[-1]

    def _objects(self, method: str) -> list[Verdict]:
        return [verdict for verdict in self.verdicts[method] if not verdict.is_group]

    def _summary(self, method: str) -> dict[str, Any]:
        objects, confusion = self._objects(method), self.confusion(method)
        return {
            "accuracy": self.accuracy(method),
            "label_mean": _share(row.get(truth, 0) / sum(row.values()) for truth, row in confusion.items()),
            "confidence": _share(v.confidence for v in objects),
            "recovered": _share(v.is_recovered for v in objects),
            "recovered_and_right": _share(v.is_recovered and v.label == v.truth for v in objects),
            "groups": _share(v.label == v.truth for v in self.verdicts[method] if v.is_group),
        }

    def _by_room(self, method: str) -> list[dict[str, Any]]:
        rooms = [{"name": name, "objects": 0, "right": 0} for name in self.rooms]
        totals = Counter((verdict.room, verdict.label == verdict.truth) for verdict in self._objects(method))
        return [
            room | {"objects": totals[i, True] + totals[i, False], "right": totals[i, True]}
            for i, room in enumerate(rooms)
        ]

    def _setting(self) -> str:
        scored = f"{counted(len(self._objects(self._last)), 'object')} in {counted(len(self.rooms), 'room')}"
        scored += ", each cut into two to four parts" if self.is_cut else ""
        if self.folds is None:
            return f"{scored}, of the {counted(len(self.confusion(self._last)), 'label')} that the grammar knows too."
        kept = (
            f", with near copies kept together as {self.families} families" if self.families < len(self.rooms) else ""
        )
        return f"{scored}; {self.folds} folds{kept}."


def _share(values: Iterable[float]) -> float | None:
    listed = list(values)
    return sum(listed) / len(listed) if listed else None
