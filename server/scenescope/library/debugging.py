"""The Python API's questions and forks. docs/debugging.md is their manual."""

from contextlib import closing
from pathlib import Path

from scenescope.files import Location
from scenescope.inquiry import At, Inquiry
from scenescope.inquiry.breakpoints import Breakpoint
from scenescope.library.opening import open_run
from scenescope.live.logger import Logger
from scenescope.live.tracker import Tracker
from scenescope.runs import forks
from scenescope.runs.changes import Change, ChangeSettings, DropDetections, EditDetections, RuleEdge
from scenescope.runs.forks import first_difference
from scenescope.runs.header import remove_run
from scenescope.runs.record import Run
from scenescope.runs.schedule import NotReproducedError
from scenescope.runs.stepper import Stepper

__all__ = [
    "At",
    "Breakpoint",
    "ChangeSettings",
    "DropDetections",
    "EditDetections",
    "Logger",
    "RuleEdge",
    "Tracker",
    "first_difference",
    "fork",
    "inquire",
]


def inquire(run: Run | Location, checkpoints: Location | None = None) -> Inquiry:
    """Asks a run what it believed at any frame, stage or move, and why. A folder of `checkpoints` speeds later ones."""
    return Inquiry(_opened(run), None if checkpoints is None else Path(checkpoints))


def fork(run: Run | Location, out: Location, index: int, *changes: Change, name: str | None = None) -> Run:
    """Filters the run again from the frame at `index`, with the changes, into `out`. The original stays whole."""
    with closing(forks.fork(_opened(run), Path(out), index, changes, name)) as made:
        try:
            for _ in Stepper(made, only_forwards=True).advance():
                pass
        except NotReproducedError:
            remove_run(made.folder)
            raise
        made.sync()
    return Run(Path(out))


def _opened(run: Run | Location) -> Run:
    return run if isinstance(run, Run) else open_run(run)
