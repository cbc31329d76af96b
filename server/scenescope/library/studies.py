"""Work on whole data sets. docs/fit.md and docs/evaluate.md are the manuals."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from scenescope.files import DEFAULT_WORKSPACE, Location
from scenescope.library.opening import open, path_of
from scenescope.progress import progress_bars
from scenescope.sequence import Sequence

if TYPE_CHECKING:
    from scenescope.evaluation.report import Evaluation, StructureTest
    from scenescope.fitting.annotations import Annotator
    from scenescope.fitting.comparison import FitComparison
    from scenescope.fitting.fit import Fit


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
    from scenescope.figures.chart_files import check_figure, save_figure
    from scenescope.fitting import output
    from scenescope.fitting.fit import fit_dataset
    from scenescope.formats.dataset import open_dataset

    if out is not None:
        output.check_out(Path(out))
    if figure is not None:
        check_figure(Path(figure))
    found = open_dataset(Path(dataset), path_of(detections), only=scenes)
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

    found = open_dataset(Path(dataset), path_of(detections))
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
        open_dataset(Path(dataset), path_of(detections), only=scenes),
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
        open_dataset(Path(dataset), path_of(detections), only=scenes),
        Batch(workers, scheduler, folder / STORE),
    )
    with progress_bars(progress, "scenes") as bars:
        return run_structure_test(found, start, seed, batch=batch, workspace=folder, progress=bars)


def _workspace(location: Location | None) -> Path:
    return Path(location or DEFAULT_WORKSPACE).expanduser()
