"""An evaluation's result. The Python API returns it, `--json` prints it, and the page is sent it."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field
from typing import Any

from scenescope.evaluation import text
from scenescope.evaluation.metrics import Metric, Scores
from scenescope.figures.chart import Chart

VERSION = 1
DETECTOR = "detector"


@dataclass(frozen=True)
class WorstFrame:
    frame: int  # the source's own id
    error_mm: float | None  # the pose error, not capped; None if there never was an estimate
    track: str | None  # the filter's name for the object
    scene: str
    seed: int


@dataclass(frozen=True)
class ScoreRow:
    """Each mapping is by method."""

    name: str
    label: str
    scores: dict[str, Scores]  # the mean over the seeds
    deviations: dict[str, Scores]  # over the seeds, if there are several
    worst: dict[str, WorstFrame]


@dataclass(frozen=True)
class SceneRow(ScoreRow):
    path: str
    detections: str | None
    frames: int  # how many were scored
    settings: dict[str, dict[str, Any]]  # the preset, and what differs from its defaults
    objects: list[ScoreRow]


@dataclass(frozen=True)
class SceneFailure:
    scene: str
    problem: str


@dataclass(frozen=True, repr=False)
class _Result(ABC):
    version: int = field(default=VERSION, kw_only=True)  # of the JSON

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "charts"}

    @abstractmethod
    def as_text(self) -> str: ...

    def __repr__(self) -> str:
        return self.as_text()


@dataclass(frozen=True, repr=False)
class Evaluation(_Result):
    methods: list[str]  # the detector, then the filter under each of the settings
    seeds: list[int]
    overall: ScoreRow  # each scene counts once
    scenes: list[SceneRow]
    objects: list[ScoreRow]  # by name, over the scenes that have one
    failures: list[SceneFailure]  # these scenes are in no score
    notices: list[str]
    metrics: list[Metric]
    charts: list[Chart]

    def as_text(self) -> str:
        return text.of_evaluation(self)


@dataclass(frozen=True)
class DistanceCounts:
    histogram: list[int]  # how many frames have each undirected edit distance, from 0
    mean: float
    share_right: float


@dataclass(frozen=True)
class StructureRow:
    name: str
    frames: int
    sampler: dict[str, DistanceCounts]  # "before" and "after" fitting
    exact: dict[str, DistanceCounts]


@dataclass(frozen=True, repr=False)
class StructureTest(_Result):
    particles: int
    sweeps: int
    seed: int
    deviations: dict[str, dict[str, float]]  # "before" and "after" fitting, by setting, in metres
    log_likelihood_gain: float  # of the scenes' whole traces (§5.2.1), in nats
    overall: StructureRow
    scenes: list[StructureRow]
    failures: list[SceneFailure]
    notices: list[str]
    charts: list[Chart]

    def as_text(self) -> str:
        return text.of_structure_test(self)
