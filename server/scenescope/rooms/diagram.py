"""A room's hierarchy as a Graphviz tree, on the same layout and painter as the trees of what rests on what."""

import textwrap
from collections.abc import Iterator

import graphviz

from scenescope import limits
from scenescope.figures.parts import Diagram, Part, Sheet, Text
from scenescope.figures.structures import Layout, Member, add_tree, dot_text, layout_of, new_graph, percent
from scenescope.figures.view import Theme, View
from scenescope.rooms.colours import UNLABELLED_COLOUR, label_colours
from scenescope.rooms.labels import RoomNode, walk
from scenescope.wording import counted

_MARGIN = 12
_LEAST_WIDTH = 420
_LONGEST_LABEL = 48
_NOTE_SIZE, _NOTE_LINE = 8, 11
_KEY = "A percentage marks a label that the parser gave, and is its confidence. Of several alike, the least is shown."


def hierarchy_layout(nodes: list[RoomNode], title: str) -> Layout:
    return layout_of(_members(nodes, title))


def hierarchy_dot(nodes: list[RoomNode], title: str, credit: str | None) -> str:
    graph: graphviz.Digraph = new_graph("hierarchy")
    if notes := [line for note in _notes(nodes, credit) for line in textwrap.wrap(note, 100)]:
        graph.attr(
            label=graphviz.nohtml("".join(dot_text(line) + r"\l" for line in notes)), fontsize="9", labeljust="l"
        )
    add_tree(graph, _members(nodes, title), "n")
    return graph.source


def hierarchy_picture(
    nodes: list[RoomNode], title: str, credit: str | None, file_format: str, theme: Theme, scale: float | None
) -> bytes:
    from scenescope.figures.export import printed  # matplotlib is slow to import

    layout = hierarchy_layout(nodes, title)
    width, top = max(layout.width, _LEAST_WIDTH), _MARGIN + layout.height
    letters = int(width / (0.58 * _NOTE_SIZE))
    lines = [line for note in _notes(nodes, credit) for line in textwrap.wrap(note, letters, break_on_hyphens=False)]
    parts: list[Part] = [Diagram(_MARGIN, _MARGIN, layout, 1)]
    parts += [Text(_MARGIN, top + row * _NOTE_LINE, line, _NOTE_SIZE) for row, line in enumerate(lines)]
    height = top + _MARGIN + (len(lines) + bool(lines) / 2) * _NOTE_LINE
    return printed(Sheet(width + 2 * _MARGIN, height, parts), View(theme=theme), file_format, scale)


def _notes(nodes: list[RoomNode], credit: str | None) -> list[str]:
    is_parsed = any(node.confidence is not None for node in walk(nodes))
    return [*([_KEY] if is_parsed else []), *([credit] if credit else [])]


def _members(nodes: list[RoomNode], title: str) -> tuple[Member, ...]:
    colours = label_colours(nodes)

    def below(siblings: list[RoomNode], parent: str | None) -> Iterator[Member]:
        """Siblings that would be drawn alike are drawn once, with their number."""
        alike: dict[object, list[RoomNode]] = {}
        for node in siblings:
            alike.setdefault(_outline(node), []).append(node)
        for first, *others in alike.values():
            colour = colours.get(first.label or "", UNLABELLED_COLOUR)
            yield Member(first.name, _caption([first, *others]), colour, parent)
            yield from below(_merged([first, *others]), first.name)

    # No node has the empty name.
    root = [] if len(nodes) == 1 else [Member("", _short(title), UNLABELLED_COLOUR, None)]
    members = (*root, *below(nodes, "" if root else None))
    limits.check(len(members), limits.DIAGRAM_NODES, "different nodes", title, "Export it as a scene file or glTF.")
    return members


def _outline(node: RoomNode) -> object:
    if node.members is None:
        return node.label, node.confidence is None
    return node.label or node.name, node.confidence is None, tuple(sorted(map(repr, map(_outline, node.members))))


def _merged(alike: list[RoomNode]) -> list[RoomNode]:
    """The members of the least sure of them stand for those of all."""
    node = min(alike, key=lambda node: node.confidence or 0)
    # A piece that bears its object's label has none of its own.
    is_piece = [node.is_object and not each.members and each.label == node.label for each in node.members or []]
    return [RoomNode(each.name) if plain else each for each, plain in zip(node.members or [], is_piece, strict=True)]


def _caption(alike: list[RoomNode]) -> str:
    first = alike[0]
    if first.label is None:
        return counted(len(alike), "part") if len(alike) > 1 else _short(first.name)
    caption = _short(first.label) + (f" ×{len(alike)}" if len(alike) > 1 else "")
    confidences = [node.confidence for node in alike if node.confidence is not None]
    return f"{caption} · {percent(min(confidences))}" if confidences else caption


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_LABEL else line[: _LONGEST_LABEL - 1] + "…"
