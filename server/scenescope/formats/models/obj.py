"""Reading Wavefront OBJ: objects (`o`) hold groups (`g`), which hold one part for each material."""

import re
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import readable
from scenescope.errors import UserError
from scenescope.formats.models.graph import FEWER_PARTS, FEWER_TRIANGLES, Model, Node, decoding, hex_colour, mesh_of

# The format has no unit, but SketchUp and Revit write theirs in a comment.
_UNIT = re.compile(r"^#.*\bunits\s*[=:]\s*(\w+)", re.IGNORECASE | re.MULTILINE)
_METRES = {"meters": 1.0, "centimeters": 0.01, "millimeters": 0.001, "inches": 0.0254, "feet": 0.3048}


def read(path: Path, access: Access) -> Model:
    text = _text(path)
    points: list[tuple[float, float, float]] = []
    corners: dict[tuple[str, str, str], list[int]] = {}  # by object, group and material
    state, libraries, count = {"o": "", "g": "", "usemtl": ""}, [], 0
    for number, line in enumerate(text.splitlines(), 1):
        keyword, *words = (line if line.startswith(("o ", "g ")) else line.partition("#")[0]).split() or [""]
        try:
            if keyword == "v":
                points.append((float(words[0]), float(words[1]), float(words[2])))
            elif keyword == "f":
                first, *others = (_index(word, len(points)) for word in words)
                part = corners.setdefault((state["o"], state["g"], state["usemtl"]), [])
                for second in range(len(others) - 1):
                    part += first, others[second], others[second + 1]
                count += len(others) - 1
                limits.check(count, limits.ROOM_TRIANGLES, "triangles", path, FEWER_TRIANGLES)
                limits.check(len(corners), limits.ROOM_PARTS, "parts", path, FEWER_PARTS)
        except (ValueError, IndexError):
            cure = "three numbers, with a decimal point" if keyword == "v" else "the numbers of earlier vertices"
            raise UserError(f"{path}, line {number}: {line[:60]!r} should hold {cure}.") from None
        if keyword in state:
            state |= {"g": ""} if keyword == "o" else {}
            state[keyword] = " ".join(words)
        elif keyword == "mtllib":
            libraries.append(path.parent / " ".join(words).replace("\\", "/"))

    # Colours are a nicety, so a library that is absent or out of bounds costs only them.
    found = [each for each in dict.fromkeys(libraries) if access.allows(each) and each.is_file()]
    notices = [f"{path}: {each.name} cannot be read, so it has no colours." for each in libraries if each not in found]
    with decoding(path, "OBJ"):
        colours = {name: colour for each in found for name, colour in _colours(readable(each, access)).items()}
        vertices, tree = np.array(points), dict[str, dict[str, list[Node]]]()
        for (name, group, material), indices in corners.items():
            if indices:
                mesh = mesh_of(vertices, np.array(indices).reshape(-1, 3), colours.get(material))
                tree.setdefault(name, {}).setdefault(group, []).append(Node(material, meshes=(mesh,)))
    objects = (
        Node(name, children=tuple(Node(group, children=tuple(parts)) for group, parts in groups.items()))
        for name, groups in tree.items()
    )
    unit = _UNIT.search(text[:2000])
    metres = _METRES.get(unit[1].lower()) if unit else None
    return Model(Node(path.stem, children=tuple(objects)), metres, None, None, tuple(found), tuple(notices[:1]))


def _text(path: Path) -> str:
    """The format names no encoding, and only names can be other than ASCII. A backslash continues a line."""
    return path.read_text("utf-8-sig", errors="replace").replace("\\\n", " ")


def _index(word: str, count: int) -> int:
    index = int(word.partition("/")[0])
    if not 0 < abs(index) <= count:
        raise IndexError
    return index - 1 if index > 0 else count + index


def _colours(library: Path) -> dict[str, str]:
    colours, material = {}, ""
    for keyword, *words in filter(None, map(str.split, _text(library).splitlines())):
        if keyword == "newmtl":
            material = " ".join(words)
        elif keyword == "Kd" and words and words[0][0] in "0123456789.":  # not a spectrum
            colours[material] = hex_colour(np.array((words * 3)[:3], float))
    return colours
