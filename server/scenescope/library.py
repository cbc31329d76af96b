"""The Python API, which `scenescope` exposes and the commands call. docs/python.md is its manual."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from scenescope import limits
from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.figures.view import Kind, View
from scenescope.formats import open_sequence
from scenescope.progress import progress_bars
from scenescope.runs.header import find_run
from scenescope.runs.own_detector import Detector
from scenescope.runs.record import Run
from scenescope.runs.still import is_still
from scenescope.runs.tracks import track_into
from scenescope.sequence import Sequence
from scenescope.settings import resolve_settings
from sgcore.inference import smoothing
from sgcore.inference.filter import Filter
from sgcore.presets import Settings, build_model
from sgcore.scene import Scene

if TYPE_CHECKING:
    from scenescope.evaluation.report import Evaluation, StructureTest
    from scenescope.fitting.annotations import Annotator
    from scenescope.fitting.comparison import FitComparison
    from scenescope.fitting.fit import Fit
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
    source: Location | Sequence | Run | Scene,
    out: Location,
    *,
    view: Literal[Kind, "hierarchy"] = "figure",
    detections: Location | None = None,
    settings: Location | None = None,
    seed: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Path:
    """Writes a run or a scene as .png, .svg, .pdf, .dot, .mp4, .gif, .html or .csv. A scene is filtered as needed.

    Other keywords are the fields of `Order` (such as `frame`, `frames` and `stages`) and of `View`, or settings.
    A room's labelled hierarchy is written as .json, .yaml, .glb, .gltf, .svg, .pdf, .png or .dot.
    """
    from scenescope.rooms.export import is_room_export

    named = Path() if isinstance(source, Run | Sequence | Scene) else Path(source)
    if isinstance(source, Scene) or view == "hierarchy" or is_room_export(named, Path(out)):
        if view not in ("figure", "hierarchy"):
            raise UserError(f"A room has no view {view!r}. Its figure is the hierarchy: leave the view out.")
        return _export_room(source, Path(out), progress, detections=detections, settings=settings, seed=seed, **options)

    from scenescope.publishing import footage, publish
    from scenescope.publishing.order import Order

    def taken(kind: type) -> dict[str, Any]:
        return {each.name: options.pop(each.name) for each in fields(kind) if each.name in options}

    out = Path(out)
    order = Order(options.pop("format", out.suffix[1:].lower()), View(view, **taken(View)), **taken(Order))
    overrides = {key: value for key, value in options.items() if value is not None}
    if not isinstance(source, Run | Sequence) and find_run(Path(source)):
        source = Run(Path(source))
    with ExitStack() as stack:
        reel: footage.Footage
        if isinstance(source, Run):
            given = overrides | {"detections": detections, "settings": settings, "seed": seed}
            if unused := [key for key, value in given.items() if value is not None]:
                raise UserError(f"{source.folder} is already filtered: leave out {unused[0]}, or give the scene.")
            reel = footage.RunFootage(source)
            _tell(filter(None, [source.shortfall]), progress)
            if progress and (lost := reel.lost_image()):
                _tell([f"{lost} is gone. Frames whose images are gone are drawn without them."], progress)
        else:
            sequence = open(source, detections)
            _tell(sequence.notices, progress)
            if is_still(sequence):
                thesis = resolve_settings(sequence.model, _path(settings), **{"preset": "thesis", **overrides})
                reel = footage.StillFootage(sequence, thesis, seed or 0)
            else:
                chosen = _filter_settings(sequence, settings, seed or 0, overrides)
                reel = stack.enter_context(footage.filtering(sequence, chosen, seed or 0))
        publish.save(reel, order, out, stack.enter_context(progress_bars(progress)))
    return out


def fit(
    dataset: Location,
    detections: Location | None = None,
    out: Location | None = None,
    *,
    scenes: Iterable[str | int] = (),
    preset: str = "default",
    basis: str | None = None,
    figure: Location | None = None,
    workspace: Location | None = None,
    progress: bool = False,
) -> "Fit":
    """Fits a preset to a detector, and writes the settings file `out`. `basis` is truth, annotations or detections."""
    from scenescope.evaluation.figure import check_figure, save_figure
    from scenescope.fitting import output
    from scenescope.fitting.fit import fit_dataset
    from scenescope.formats.dataset import open_dataset

    if out is not None:
        output.check_out(Path(out))
    if figure is not None:
        check_figure(Path(figure))
    found = open_dataset(Path(dataset), _path(detections), only=scenes)
    with progress_bars(progress, "scenes") as bars:
        fitted = fit_dataset(found, _workspace(workspace), preset, basis, bars)
    if out is not None:
        output.save_settings(fitted, Path(out))
    if figure is not None:
        save_figure(output.figure_charts(fitted), Path(figure), output.FIGURE_COLUMNS)
    return fitted


def score_fit(
    fitted: "Fit",
    dataset: Location,
    detections: Location | None = None,
    *,
    workers: int | None = None,
    workspace: Location | None = None,
    progress: bool = False,
) -> "FitComparison":
    """Tracks every scene before and after the fit, and tells those that it saw from those that it did not."""
    from scenescope.fitting.comparison import compare
    from scenescope.formats.dataset import open_dataset

    found = open_dataset(Path(dataset), _path(detections))
    with progress_bars(progress, "runs") as bars:
        return compare(found, fitted.values, fitted.bases, _workspace(workspace), bars, workers)


def annotate(
    scene: Location | Sequence, detections: Location | None = None, *, workspace: Location | None = None
) -> "Annotator":
    """The annotations that the Fit page edits: outlier flags and supports of a scene in which nothing moves."""
    from scenescope.fitting.annotations import Annotator

    return Annotator(open(scene, detections), _workspace(workspace))


def evaluate(
    dataset: Location,
    detections: Location | None = None,
    *,
    settings: Location | Iterable[Location] = (),
    scenes: Iterable[str | int] = (),
    seed: int = 0,
    seeds: int = 1,
    smooth: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    workspace: Location | None = None,
    progress: bool = False,
    **overrides: object,
) -> "Evaluation":
    """Scores the filter, beside its detector, on every scene. `settings` are files or presets' names, to compare.

    A scene that cannot be scored is listed in the result's `failures`. Other keywords are settings.
    """
    from scenescope.batch import STORE, Batch
    from scenescope.evaluation.methods import methods_of
    from scenescope.evaluation.tracking import evaluate_dataset
    from scenescope.formats.dataset import open_dataset

    choices = [settings] if isinstance(settings, str | PathLike) else settings
    methods, folder = methods_of(choices, overrides), _workspace(workspace)
    found, batch = (
        open_dataset(Path(dataset), _path(detections), only=scenes),
        Batch(workers, scheduler, folder / STORE),
    )
    with progress_bars(progress, "runs") as bars:
        chosen = range(seed, seed + seeds)
        return evaluate_dataset(found, methods, chosen, smooth=smooth, batch=batch, workspace=folder, progress=bars)


def evaluate_structure(
    dataset: Location,
    detections: Location | None = None,
    *,
    settings: Location | None = None,
    scenes: Iterable[str | int] = (),
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    workspace: Location | None = None,
    progress: bool = False,
    **overrides: object,
) -> "StructureTest":
    """Section 5.5 of the thesis, before and after fitting. Other keywords are settings of the preset `thesis`."""
    from scenescope.batch import STORE, Batch
    from scenescope.evaluation.methods import thesis_sampler
    from scenescope.evaluation.structure_test import run_structure_test
    from scenescope.formats.dataset import open_dataset

    start, folder = thesis_sampler(settings, **overrides), _workspace(workspace)
    found, batch = (
        open_dataset(Path(dataset), _path(detections), only=scenes),
        Batch(workers, scheduler, folder / STORE),
    )
    with progress_bars(progress, "scenes") as bars:
        return run_structure_test(found, start, seed, batch=batch, workspace=folder, progress=bars)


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


def _export_room(source: Location | Sequence | Run | Scene, out: Path, aloud: bool, **options: Any) -> Path:
    from scenescope.publishing.order import Order
    from scenescope.rooms.export import export_room
    from scenescope.rooms.room import read_room, room_of

    scale, up, split = options.pop("room_scale", None), options.pop("up", None), options.pop("split", None) or False
    look = Order("png", View(theme=options.pop("theme", "light")), scale=options.pop("scale", None))
    for key, value in options.items():
        if value != getattr(View, key, getattr(Order, key, None)):
            raise UserError(f"{key} does not apply to a room's hierarchy. Leave it out.")
    if isinstance(source, Run | Sequence) or (not isinstance(source, Scene) and find_run(Path(source))):
        raise UserError(f"{out}: only a room can be written so. Give a room's file, or another kind of --out.")
    if isinstance(source, Scene):
        room = room_of(source, out.stem)
    else:
        room = read_room(Path(source), scale=scale, up=up, split=split)
    _tell(room.notices, aloud)
    export_room(room, out, look.view.theme, look.scale)
    return out


def _filter_settings(sequence: Sequence, file: Location | None, seed: int, overrides: Mapping[str, object]) -> Settings:
    if is_still(sequence):
        raise UserError(
            f"{sequence.name} has no detections to filter. Give a results file with --detections; "
            "or, for the poses in a scene file, use `scenescope structure`."
        )
    limits.check_seed(seed)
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


def _workspace(location: Location | None) -> Path:
    from scenescope.api.server import DEFAULT_WORKSPACE

    return Path(location or DEFAULT_WORKSPACE).expanduser()


def _path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)
