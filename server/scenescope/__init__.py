"""Scenescope: particle filters over 3D scene graphs, and the tools to see inside them.

import scenescope

run = scenescope.track("scene.yaml", out="run")
scenescope.export(run, "figure.svg")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from scenescope import provenance  # noqa: F401 - it notes when the code was loaded
from scenescope.errors import UserError

if TYPE_CHECKING:
    from scenescope.lab.results import experiment, experiments
    from scenescope.library.debugging import (
        At,
        Breakpoint,
        ChangeSettings,
        DropDetections,
        EditDetections,
        Logger,
        RuleEdge,
        Tracker,
        first_difference,
        fork,
        inquire,
    )
    from scenescope.library.exporting import export
    from scenescope.library.opening import examples, open, open_run
    from scenescope.library.studies import annotate, evaluate, evaluate_structure, fit, score_fit
    from scenescope.library.tracking import serve, simulate, step, structure, track
    from scenescope.rooms.generated import example_rooms
    from scenescope.rooms.grammars import learn_grammar, open_grammar, parse_room
    from scenescope.rooms.room import open_room
    from scenescope.rooms.scoring import evaluate_grammar

_HOMES = {
    "library.opening": "examples open open_run",
    "library.tracking": "serve simulate step structure track",
    "library.exporting": "export",
    "library.studies": "annotate evaluate evaluate_structure fit score_fit",
    "library.debugging": "At Breakpoint ChangeSettings DropDetections EditDetections Logger RuleEdge Tracker "
    "first_difference fork inquire",
    "lab.results": "experiment experiments",
    "rooms.generated": "example_rooms",
    "rooms.grammars": "learn_grammar open_grammar parse_room",
    "rooms.room": "open_room",
    "rooms.scoring": "evaluate_grammar",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

__all__ = [  # noqa: RUF022
    "UserError", "At", "Breakpoint", "ChangeSettings", "DropDetections", "EditDetections", "Logger", "RuleEdge",
    "Tracker", "annotate", "evaluate", "evaluate_grammar", "evaluate_structure", "example_rooms", "examples",
    "experiment", "experiments", "export", "first_difference", "fit", "fork", "inquire", "learn_grammar", "open",
    "open_grammar", "open_room", "open_run", "parse_room", "score_fit", "serve", "simulate", "step", "structure",
    "track",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """The functions load on first use, so that the command line does not wait for NumPy to print its help."""
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"scenescope.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
