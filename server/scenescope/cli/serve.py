"""`scenescope serve`: the app."""

from pathlib import Path
from typing import Annotated

import typer


def serve(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Scenes, runs, or folders that hold them.")
    ] = None,
    detections: Annotated[Path | None, typer.Option(metavar="FILE", help="A results file for the scenes.")] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="By default 8000, or a free one if that is busy.")
    ] = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where runs and dropped files go; by default ~/.scenescope.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Serve the app on the built-in scenes, the workspace and the paths given, and open the browser.

    The printed link holds a token, which is SCENESCOPE_TOKEN if that is set. The server reads no other folders.
    """
    from scenescope.api import server

    server.serve(paths or (), detections, host, port, workspace, browser=not no_browser)
