"""The `scenescope` command. Each command's module imports what is slow inside its function."""

import gc
import io
import sys
import warnings
from importlib.metadata import version
from typing import Annotated

import typer

from scenescope.cli.evaluate import evaluate
from scenescope.cli.experiment import experiment
from scenescope.cli.export import export
from scenescope.cli.fit import fit
from scenescope.cli.grammar import grammar
from scenescope.cli.serve import serve
from scenescope.cli.simulate import simulate
from scenescope.cli.structure import structure
from scenescope.cli.track import track
from scenescope.errors import Notice, UserError, sentence

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (serve, track, structure, export, simulate, experiment, fit, evaluate):
    app.command()(command)
app.add_typer(grammar, name="grammar")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Step a particle filter over 3D scene graphs. With no command, serve the demo and open the browser."""
    if show_version:
        print(version("scenescope"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve()


def _format_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, line: str | None = None
) -> str:
    return f"{message}\n" if category is Notice else f"{filename}:{lineno}: {category.__name__}: {message}\n"


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # by default, looking for cycles among what imports and readers make slows them
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no error
    warnings.formatwarning = _format_warning
    try:
        app(arguments, prog_name="scenescope")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {sentence(error)}")
