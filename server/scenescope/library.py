"""The Python API, which `scenescope` exposes and the commands call. docs/python.md is its manual."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from scenescope import limits
from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.figures.view import Kind, View
from scenescope.files import replacing
from scenescope.formats import open_sequence
from scenescope.runs.choice import Choice
from scenescope.runs.header import find_run
from scenescope.runs.own_detector import Detector
from scenescope.runs.record import Run
from scenescope.runs.still import is_still
from scenescope.runs.tracks import track_into
from scenescope.sequence import Frame, Sequence
from scenescope.settings import resolve_settings
from sgcore.inference import smoothing
from sgcore.inference.filter import Filter
from sgcore.presets import Settings, build_model

if TYPE_CHECKING:
    from scenescope.posterior import StructureReport

Location = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class Step:
    frame: int  # the source's own id
    stage: str
    belief: Belief


def examples() -> dict[str, Path]:
    """The built-in scenes, by name."""
    from scenescope.builtin import builtin_scenes

    return {path.name: path for path in builtin_scenes()}


def open(scene: Location | Sequence, detections: Location | None = None, **keys: object) -> Sequence:
    """Reads a scene file, or data in any format. Other keywords are a scene file's keys, such as `objects`."""
    if not isinstance(scene, Sequence):
        return open_sequence(Path(scene), _path(detections), keys=keys)
    if detections is not None or keys:
        raise UserError("This scene is already open. Give its detections to `scenescope.open`.")
    return scene


def open_run(folder: Location) -> Run:
    """Opens a run that `track` or the app recorded, without computing anything again."""
    return Run(Path(folder))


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
    """Filters a scene, and writes the run, poses.csv and structure.jsonl to `out`. Other keywords are settings."""
    sequence = open(scene, detections)
    chosen = _filter_settings(sequence, settings, seed, ({"preset": "thesis"} if detector else {}) | overrides)
    _tell(sequence.notices, progress)
    scene_path = None if isinstance(scene, Sequence) else Path(scene)
    with _progress_bar(len(sequence.frames) * (smoothing.PASSES if smooth else 1), progress) as advance:
        return track_into(
            Path(out),
            sequence,
            chosen,
            seed,
            smooth=smooth,
            detector=detector,
            scene_path=scene_path,
            detections_path=_path(detections),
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
    model = build_model(sequence.scene, _filter_settings(sequence, settings, seed, overrides))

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


def export(
    source: Location | Sequence | Run,
    out: Location,
    *,
    view: Kind = "figure",
    frame: int | None = None,
    stage: int | str | None = None,
    detections: Location | None = None,
    settings: Location | None = None,
    seed: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Path:
    """Draws a run or a scene to a .png, .svg, .pdf or .dot file. Other keywords are `View`'s fields, or settings.

    By default the frame is the last one that has an image, else the last. A scene is filtered only that far.
    """
    from scenescope.figures.export import check_format, render

    out, view_options = Path(out), {each.name for each in fields(View)}
    shown = View(view, **{key: value for key, value in options.items() if key in view_options})
    overrides = {key: value for key, value in options.items() if key not in view_options and value is not None}
    file_format = out.suffix[1:].lower()
    check_format(file_format, shown)
    if not isinstance(source, Run | Sequence) and find_run(Path(source)):
        source = Run(Path(source))
    choice = Choice(frame, stage, with_timeline=view == "timeline")
    if isinstance(source, Run):
        given = overrides | {"detections": detections, "settings": settings, "seed": seed}
        if unused := [key for key, value in given.items() if value is not None]:
            raise UserError(f"{source.folder} is a run, already filtered: leave out {unused[0]}, or give the scene.")
        frames: Iterable[Frame] = map(source.frame, range(source.frame_count))
        moment, timeline = choice.of_run(source)
        image = moment.frame and moment.frame.image
        if image and not image.is_file():
            _tell([f"{image} is gone, so the frame is drawn without it."], progress)
    else:
        sequence = open(source, detections)
        frames = sequence.frames
        _tell(sequence.notices, progress)
        if is_still(sequence):
            thesis = resolve_settings(sequence.model, _path(settings), **{"preset": "thesis", **overrides})
            moment, timeline = choice.of_still(sequence, thesis, seed or 0), None
        else:
            chosen = _filter_settings(sequence, settings, seed or 0, overrides)
            with _progress_bar(choice.frames_needed(sequence), progress) as advance:
                moment, timeline = choice.of_sequence(sequence, chosen, seed or 0, advance)
    if out.exists() and out.resolve() in (each.image.resolve() for each in frames if each.image):
        raise UserError(f"{out} is one of the scene's own images. Give another --out.")
    content = render(moment, shown, file_format, timeline)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as partial:
        partial.write_bytes(content)
    return out


def simulate(out: Location, scene_file: Location | None = None, *, seed: int = 0, images: bool = True) -> Path:
    """Simulates a scene and a noisy detector into a folder that `open` reads. Only the images need GL."""
    from scenescope import simulation

    return simulation.simulate(_path(scene_file), Path(out), seed=seed, images=images)


def serve(
    *paths: Location,
    detections: Location | None = None,
    workspace: Location | None = None,
    **options: Any,
) -> None:
    """Serves the app until interrupted. The options are `host`, `port` and `browser`."""
    from scenescope.api import server

    server.serve([Path(path) for path in paths], detections=_path(detections), workspace=_path(workspace), **options)


def _filter_settings(sequence: Sequence, file: Location | None, seed: int, overrides: Mapping[str, object]) -> Settings:
    if is_still(sequence):
        raise UserError(
            f"{sequence.name} has no detections to filter. Give a results file with --detections; "
            "or, for the poses in a scene file, use `scenescope structure`."
        )
    if seed < 0:
        raise UserError(f"The seed is {seed}; give 0 or more.")
    settings = resolve_settings(sequence.model, _path(file), **overrides)
    limits.check_particles(settings.particles, len(sequence.scene.objects))
    return settings


@contextmanager
def _progress_bar(frames: int, shown: bool) -> Iterator[Callable[[int], object]]:
    """On standard error; in a log, only now and then."""
    if not shown:
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(total=frames, desc="Filtering", unit=" frames", mininterval=0.1 if sys.stderr.isatty() else 5) as bar:
        yield bar.update


def _tell(notices: Iterable[str], aloud: bool) -> None:
    if aloud:
        sys.stderr.writelines(f"{notice}\n" for notice in notices)


def _path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)
