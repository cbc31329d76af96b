"""Filtering, inferring structure, simulating and serving. docs/python.md is their manual."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.files import Location
from scenescope.library.opening import filter_settings, open, path_of, tell
from scenescope.progress import progress_bars
from scenescope.runs.own_detector import Detector
from scenescope.runs.record import Run
from scenescope.runs.tracks import track_into
from scenescope.sequence import Sequence
from sgcore.inference import smoothing
from sgcore.inference.filter import Filter
from sgcore.presets import build_model

if TYPE_CHECKING:
    from scenescope.posterior import StructureReport


@dataclass(frozen=True, eq=False)
class Step:
    frame: int  # the source's own id
    stage: str
    belief: Belief


def track(
    scene: Location | Sequence,
    out: Location,
    *,
    detections: Location | None = None,
    settings: Location | None = None,
    seed: int = 0,
    smooth: bool = False,
    detector: Detector | None = None,
    progress: bool = False,
    **overrides: object,
) -> Run:
    """Filters a scene, and writes the run, poses.csv, tracks.csv and structure.jsonl to `out`.

    Other keywords are settings.
    """
    sequence = open(scene, detections)
    chosen = filter_settings(sequence, settings, seed, ({"preset": "thesis"} if detector else {}) | overrides)
    tell(sequence.notices, progress)
    scene_path = None if isinstance(scene, Sequence) else Path(scene)
    total, done = len(sequence.frames) * (smoothing.PASSES if smooth else 1), 0

    def advance(steps: int) -> None:
        nonlocal done
        bars("Filtering", done := done + steps, total)

    with progress_bars(progress) as bars:
        return track_into(
            Path(out),
            sequence,
            chosen,
            seed,
            smooth=smooth,
            detector=detector,
            scene_path=scene_path,
            detections_path=path_of(detections),
            progress=advance,
        )


def step(
    scene: Location | Sequence,
    *,
    detections: Location | None = None,
    stages: bool = False,
    settings: Location | None = None,
    seed: int = 0,
    **overrides: object,
) -> Iterator[Step]:
    """The belief after each frame, or after each of its stages, with every particle. Nothing is written."""
    sequence = open(scene, detections)
    model = build_model(sequence.scene, filter_settings(sequence, settings, seed, overrides))

    def steps() -> Iterator[Step]:
        before = model.start()
        for observation in sequence.observations():
            for number, state in enumerate(Filter(model, seed).stages(before, observation), 1):
                if stages or number == len(model.stages):
                    yield Step(observation.frame, model.stages[number - 1], Belief.of(model.snapshot(state)))
            before = state

    return steps()


def structure(
    scene: Location | Sequence, method: Literal["exact", "rjmcmc"] = "exact", **options: int
) -> "StructureReport":
    """What rests on what, given the poses in a scene file. The options are `particles`, `sweeps`, `seed` and `top`."""
    from scenescope.posterior import infer_structure

    if method not in ("exact", "rjmcmc"):
        raise UserError(f"There is no method {method!r}. Choose from: exact, rjmcmc.")
    return infer_structure(open(scene), method, **options)


def simulate(out: Location, scene_file: Location | None = None, *, seed: int = 0, images: bool = True) -> Path:
    """Simulates a scene and a noisy detector into a folder that `open` reads. Only the images need GL."""
    from scenescope import simulation

    return simulation.simulate(path_of(scene_file), Path(out), seed=seed, images=images)


def serve(
    *paths: Location,
    detections: Location | None = None,
    workspace: Location | None = None,
    **options: Any,
) -> None:
    """Serves the app until interrupted. The options are `host`, `port` and `browser`."""
    from scenescope.api import server

    server.serve(
        [Path(path) for path in paths], detections=path_of(detections), workspace=path_of(workspace), **options
    )
