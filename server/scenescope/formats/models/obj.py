"""Reading Wavefront OBJ: objects (`o`) hold groups (`g`), which hold one part for each material."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import readable
from scenescope.errors import UserError
from scenescope.formats.models.graph import FEWER_PARTS, FEWER_TRIANGLES, Model, Node, decoding, hex_colour, mesh_of
from sgcore.arrays import Floats, Ints

# The format has no unit, but SketchUp and Revit write theirs in a comment.
_UNIT = re.compile(r"^#.*\bunits\s*[=:]\s*(\w+)", re.IGNORECASE | re.MULTILINE)
_METRES = {"meters": 1.0, "centimeters": 0.01, "millimeters": 0.001, "inches": 0.0254, "feet": 0.3048}
# Vertices and faces are taken by the run of lines, and turned into numbers all at once.
_STATEMENTS = re.compile(
    r"^(?:(?P<v>(?:[ \t]*v(?![^\s#]).*\n)++)|(?P<f>(?:[ \t]*f(?![^\s#]).*\n)++)"
    r"|[ \t]*(?P<keyword>o|g|usemtl|mtllib)(?![^\s#])(?P<rest>.*))",
    re.MULTILINE,
)
_BESIDE_INDICES = re.compile(r"/(?<=\d/)[^\s#]*|#.*")  # textures, normals and comments

Part = tuple[str, str, str]  # its object, group and material
Value = TypeVar("Value")


def read(path: Path, access: Access) -> Model:
    text = _text(path) + "\n"
    runs, parts = {"v": list[re.Match[str]](), "f": []}, dict[Part, int]()
    faces: list[tuple[int, int, int]] = []  # for each run: its lines, its part, and how many vertices came before it
    state, libraries, count = {"o": "", "g": "", "usemtl": ""}, [], 0
    for statement in _STATEMENTS.finditer(text):
        if statement["v"]:
            runs["v"].append(statement)
            count += statement["v"].count("\n")
        elif statement["f"]:
            runs["f"].append(statement)
            part = parts.setdefault((state["o"], state["g"], state["usemtl"]), len(parts))
            faces.append((statement["f"].count("\n"), part, count))
            limits.check(len(parts), limits.ROOM_PARTS, "parts", path, FEWER_PARTS)
        else:
            keyword, rest = statement["keyword"], statement["rest"]
            name = " ".join((rest if statement[0].startswith(("o ", "g ")) else rest.partition("#")[0]).split())
            if keyword == "mtllib":
                libraries.append(path.parent / name.replace("\\", "/"))
            else:
                state |= {keyword: name} | ({"g": ""} if keyword == "o" else {})
    lines, *columns = np.array(faces, int).reshape(-1, 3).T
    owners, earlier = np.repeat(columns, lines, axis=1)
    vertices = _converted(path, runs["v"], lambda some, _: _vertices(some), "three numbers, with a decimal point")
    corners, sizes = _converted(
        path, runs["f"], lambda some, span: _polygons(some, earlier[span]), "the numbers of earlier vertices"
    )
    counts = np.maximum(sizes - 2, 0)
    limits.check(int(counts.sum()), limits.ROOM_TRIANGLES, "triangles", path, FEWER_TRIANGLES)
    owners = np.repeat(owners, counts)
    triangles = corners[_fans(sizes, counts)[np.argsort(owners, kind="stable")]]
    by_part = np.split(triangles, np.bincount(owners, minlength=len(parts)).cumsum())

    # Colours are a nicety, so a library that is absent or out of bounds costs only them.
    found = [each for each in dict.fromkeys(libraries) if access.allows(each) and each.is_file()]
    notices = [f"{path}: {each.name} cannot be read, so it has no colours." for each in libraries if each not in found]
    with decoding(path, "OBJ"):
        colours = {name: colour for each in found for name, colour in _colours(readable(each, access)).items()}
        tree = dict[str, dict[str, list[Node]]]()
        for (name, group, material), its_own in zip(parts, by_part, strict=False):
            if len(its_own):
                mesh = mesh_of(vertices, its_own, colours.get(material))
                tree.setdefault(name, {}).setdefault(group, []).append(Node(material, meshes=(mesh,)))
    objects = (
        Node(name, children=tuple(Node(group, children=tuple(nodes)) for group, nodes in groups.items()))
        for name, groups in tree.items()
    )
    unit = _UNIT.search(text[:2000])
    metres = _METRES.get(unit[1].lower()) if unit else None
    return Model(Node(path.stem, children=tuple(objects)), metres, None, None, tuple(found), tuple(notices[:1]))


def _text(path: Path) -> str:
    """The format names no encoding, and only names can be other than ASCII. A backslash continues a line."""
    return path.read_text("utf-8-sig", errors="replace").replace("\\\n", " ")


def _converted(path: Path, runs: list[re.Match[str]], convert: Callable[[list[str], slice], Value], cure: str) -> Value:
    """All the runs' lines at once. If that fails, the first bad one is found by halving."""
    lines = "".join(run[0] for run in runs).split("\n")[:-1]
    with suppress(ValueError):
        return convert(lines, slice(None))
    low, high = 0, len(lines)
    while high - low > 1:
        half = slice(low, (low + high) // 2)
        try:
            convert(lines[half], half)
            low = half.stop
        except ValueError:
            high = half.stop
    ends = np.cumsum([run[0].count("\n") for run in runs])
    run = runs[at := int(np.searchsorted(ends, low, "right"))]
    number = run.string.count("\n", 0, run.end()) - (ends[at] - low) + 1
    raise UserError(f"{path}, line {number}: {lines[low][:60]!r} should hold {cure}.")


def _vertices(lines: list[str]) -> Floats:
    return np.loadtxt(lines, usecols=(1, 2, 3), ndmin=2) if lines else np.zeros((0, 3))


def _polygons(lines: list[str], earlier: Ints) -> tuple[Ints, Ints]:
    """Every face's vertices in one row, and how many each has. A negative number counts back from the latest."""
    if not lines:
        return np.zeros(0, int), np.zeros(0, int)
    # No vertex has the number 0, so that can stand for each face's "f".
    row = _BESIDE_INDICES.sub("", "\n" + "\n".join(map(str.lstrip, lines))).replace("\nf", " 0 ")
    numbers = np.loadtxt([row], int, ndmin=1)
    sizes, numbers = np.diff(np.flatnonzero(numbers == 0), append=len(numbers)) - 1, numbers[numbers != 0]
    if len(sizes) != len(lines) or not sizes.all():
        raise ValueError
    known = np.repeat(earlier, sizes)
    if ((numbers > known) | (numbers < -known)).any():
        raise ValueError
    return np.where(numbers > 0, numbers - 1, known + numbers), sizes


def _fans(sizes: Ints, counts: Ints) -> Ints:
    """(T, 3) places in the row of corners, of so many triangles for each face."""
    first = np.repeat(sizes.cumsum() - sizes, counts)
    second = first + 1 + np.arange(len(first)) - np.repeat(counts.cumsum() - counts, counts)
    return np.stack([first, second, second + 1], 1)


def _colours(library: Path) -> dict[str, str]:
    colours, material = {}, ""
    for keyword, *words in filter(None, map(str.split, _text(library).splitlines())):
        if keyword == "newmtl":
            material = " ".join(words)
        elif keyword == "Kd" and words and words[0][0] in "0123456789.":  # not a spectrum
            colours[material] = hex_colour(np.array((words * 3)[:3], float))
    return colours
