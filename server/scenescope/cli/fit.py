"""`scenescope fit`: fit a preset to a detector, and write the settings file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import scenescope
from scenescope.cli import options


def fit(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="A folder of scenes, or one scene.")],
    out: Annotated[Path, typer.Option(metavar="SETTINGS_FILE", help="What to write, for --settings: YAML or .json.")],
    detections: options.Detections = None,
    scenes: Annotated[str, typer.Option(metavar="48,49", help="Fit on only these scenes.", show_default=False)] = "",
    preset: Annotated[str, typer.Option(metavar="default|thesis", help="The model to fit.")] = "default",
    basis: Annotated[
        str | None,
        typer.Option("--from", metavar="truth|annotations|detections", help="By default, the best that there is."),
    ] = None,
    score: Annotated[
        bool, typer.Option("--score", help="Then track every scene before and after, those that --scenes left out too.")
    ] = False,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the residuals and the evidence as .png, .svg or .pdf.")
    ] = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds the annotations; by default ~/.scenescope.")
    ] = None,
) -> None:
    """Measure a detector's biases, and write as settings those that help on scenes left out of the fit.

    It goes by ground truth; failing that, by annotations from the Fit page; failing those, by the detections alone.
    """
    from scenescope.fitting.summary import report

    fitted = scenescope.fit(
        dataset,
        detections,
        out,
        scenes=options.scene_names(scenes),
        preset=preset,
        basis=basis,
        figure=figure,
        workspace=workspace,
        progress=True,
    )
    sys.stderr.writelines(f"{line}\n" for line in (*fitted.notices, *report(fitted)))
    print(out, *filter(None, [figure]), sep="\n", flush=True)
    if score:
        comparison = scenescope.score_fit(fitted, dataset, detections, workspace=workspace, progress=True)
        sys.stderr.writelines(f"Not scored: {problem}\n" for problem in comparison.problems)
        print(comparison.as_text())
