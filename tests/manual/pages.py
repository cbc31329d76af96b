"""The examples and links in the manual's pages."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

_FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
_PLACEHOLDER = re.compile(r"\[|\b[A-Z]{4,}")


def blocks(page, language):
    return [code for kind, code in _FENCE.findall(page.read_text("utf-8")) if kind == language]


def prose(page):
    return _FENCE.sub("", page.read_text("utf-8"))


def command_lines(page):
    """Ours, from indented blocks and those fenced as `sh`, without comments."""
    text = "\n".join([*re.findall(r"^    (.*)", prose(page), re.MULTILINE), *blocks(page, "sh")]).replace("\\\n", " ")
    return [line.partition("  #")[0] for line in re.findall(r"^(?:scenescope|python -c) .*", text, re.MULTILINE)]


def commands(page):
    return [shlex.split(line) for line in command_lines(page) if not _PLACEHOLDER.search(line)]


def synopses(page):
    return [line for line in command_lines(page) if _PLACEHOLDER.search(line)]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """To files of the project: each one's path and anchor."""
    targets = [target for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in target]
    return [((page.parent / name if name else page), anchor) for name, _, anchor in (t.partition("#") for t in targets)]
