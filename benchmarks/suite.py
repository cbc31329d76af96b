"""Tracking and scoring the rows of a `suite.json`.

A row is one detector on some scenes of a BOP data set. The copy that the tracker sees, and every figure, are made by
the shared data's own `score_suite.py` and `score_tracks.py`. Only the tracker is called differently: as a function.
"""

import json
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

import scenescope
from benchmarks.inputs import tool
from sgcore.arrays import Floats

Row = dict[str, Any]  # as in suite.json; scoring adds the figures
Entry = dict[str, str]  # one of a row's scenes: paths within its data set
SceneScore = tuple[dict[str, float], Floats]  # the figures, and (estimates, 2) errors and their bounds in millimetres


@dataclass(frozen=True)
class Suite:
    shared: Path  # holds the scorer, under tools/
    folder: Path  # holds suite.json and the data sets

    @staticmethod
    def of_shared_data(shared: Path) -> "Suite":
        return Suite(shared, shared / "data" / "poses")

    @property
    def index(self) -> Path:
        return self.folder / "suite.json"

    def groups(self) -> dict[str, Any]:
        """By name, each group's `rows` and its limits."""
        return json.loads(self.index.read_text())

    def score_rows(self, rows: list[Row], tracking: Mapping[str, Any], jobs: int = 1) -> Iterator[Row]:
        """Each row with its figures, as soon as it is done. `tracking` holds keywords for `scenescope.track`."""
        scorer = tool(self.shared, "score_suite")
        scenes = [(row, entry) for row in rows for entry in row["scenes"]]
        with ProcessPoolExecutor(jobs) as pool:
            scores = (pool.map if jobs > 1 else map)(partial(self._score_scene, tracking), scenes)
            for row in rows:
                yield scorer.row_figures(row, list(islice(scores, len(row["scenes"]))))

    def baseline_error(self, row: Row, name: str) -> float:
        """The mean pose error, in millimetres, of `tuned_kalman` or one of the `BASELINES` of `track_baselines.py`."""
        scorer, baselines = tool(self.shared, "score_tracks"), tool(self.shared, "track_baselines")
        baseline = baselines.BASELINES.get(name) or getattr(baselines, name)
        errors = []
        for entry in row["scenes"]:
            scene, detections = self._scene_and_detections(row, entry)
            errors.append(scorer.score_poses(scene, detections, baseline(scene, detections))["pose_error_mm"])
        return float(np.mean(errors))

    def _score_scene(self, tracking: Mapping[str, Any], row_and_entry: tuple[Row, Entry]) -> SceneScore:
        """Tracks a copy of one scene that has no ground truth, and scores the result against the original."""
        row, entry = row_and_entry
        scorer = tool(self.shared, "score_tracks")
        scene, detections = self._scene_and_detections(row, entry)
        with tempfile.TemporaryDirectory() as scratch:
            copy, out = Path(scratch) / scene.parents[1].name, Path(scratch) / "run"
            tool(self.shared, "score_suite").blind_copy(scene.parents[1], scene, copy, row.get("blind_world"))
            if "file" in entry:
                scenescope.track(copy / entry["file"], out, **tracking)
            else:
                scenescope.track(copy / entry["scene"], out, detections=copy / entry["detections"], **tracking)
            return scorer.score(scene, detections, out), scorer.errors_and_bounds(scene, detections, out)

    def _scene_and_detections(self, row: Row, entry: Entry) -> tuple[Path, Any]:
        """The scene's folder, and its detections as the scorer holds them."""
        dataset = self.folder / row["dataset"]
        scene = dataset / entry["scene"]
        return scene, tool(self.shared, "score_tracks").read_poses(dataset / entry["detections"], int(scene.name))
