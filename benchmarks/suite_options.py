"""The options that the commands which score a suite have in common."""

import argparse
from pathlib import Path
from typing import Any

import yaml


def parser(command: str, description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(command, description=description)
    options.add_argument("shared", type=lambda text: Path(text).resolve(), help="the folder with data/ and tools/")
    options.add_argument("--rows", nargs="+", default=[], metavar="NAME", help="only these groups or rows")
    options.add_argument("--smooth", action="store_true", help="use later frames too")
    options.add_argument(
        "--set", nargs="+", action="extend", type=_setting, default=[], metavar="KEY=VALUE", help="settings, in YAML"
    )
    options.add_argument("--jobs", type=int, default=1, metavar="N", help="scenes to track at once")
    return options


def tracking(options: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `scenescope.track` that the options ask for."""
    return {"smooth": options.smooth, **dict(options.set)}


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} should be KEY=VALUE")
    return key, yaml.safe_load(value)
