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
    from scenescope.debugging import (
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
    from scenescope.lab.results import experiment, experiments
    from scenescope.library import (
        annotate,
        evaluate,
        evaluate_structure,
        examples,
        export,
        fit,
        open,
        open_run,
        score_fit,
        serve,
        simulate,
        step,
        structure,
        track,
    )
    from scenescope.rooms.generated import example_rooms
    from scenescope.rooms.grammars import learn_grammar, open_grammar, parse_room
    from scenescope.rooms.room import open_room
    from scenescope.rooms.scoring import evaluate_grammar

__all__ = ["UserError", "examples", "export", "open", "open_run", "serve", "simulate", "step", "structure", "track"]
__all__ += ["annotate", "fit", "score_fit"]
__all__ += ["evaluate", "evaluate_structure"]
__all__ += ["evaluate_grammar", "learn_grammar", "open_grammar", "parse_room"]
__all__ += ["experiment", "experiments"]
__all__ += ["example_rooms", "open_room"]
__all__ += ["At", "Breakpoint", "Logger", "Tracker", "first_difference", "fork", "inquire"]
__all__ += ["ChangeSettings", "DropDetections", "EditDetections", "RuleEdge"]


def __getattr__(name: str) -> object:
    """The functions load on first use, so that the command line does not wait for NumPy to print its help."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = (
        import_module(f"scenescope.{module}")
        for module in (
            "library",
            "debugging",
            "lab.results",
            "rooms.grammars",
            "rooms.scoring",
            "rooms.room",
            "rooms.generated",
        )
    )
    return next(getattr(home, name) for home in homes if hasattr(home, name))


def __dir__() -> list[str]:
    return __all__
