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
_RANK_INCHES = 0.6  # room for the many edges of a room's root
_LEAST_WIDTH = 420
_LONGEST_LABEL = 48
_NOTE_SIZE, _NOTE_LINE = 8, 11
_KEY = "Labels with a percentage are the parser's. It is the confidence; of several alike, the least."


def hierarchy_layout(nodes: list[RoomNode], title: str) -> Layout:
    return layout_of(_members(nodes, title), _RANK_INCHES)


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
            # The members of the least sure of them stand for those of all.
            yield from below(_shown_members(min([first, *others], key=lambda node: node.confidence or 0)), first.name)

    # No node has the empty name.
    root = [] if len(nodes) == 1 else [Member("", _short(title), UNLABELLED_COLOUR, None)]
    members = (*root, *below(nodes, "" if root else None))
    limits.check(len(members), limits.DIAGRAM_NODES, "different nodes", title, "Export it as a scene file or glTF.")
    return members


def _shown_members(node: RoomNode) -> list[RoomNode]:
    """None, of an object whose pieces have no labels but its own."""
    members = node.members or []
    is_plain = node.is_object and all(not each.members and each.label in (None, node.label) for each in members)
    return [] if is_plain else members


def _outline(node: RoomNode) -> object:
    members = tuple(sorted(map(repr, map(_outline, _shown_members(node)))))
    return node.label or (node.members and node.name), node.confidence is None, members


def _caption(alike: list[RoomNode]) -> str:
    first = alike[0]
    if len(alike) > 1:
        caption = f"{_short(first.label)} ×{len(alike)}" if first.label else counted(len(alike), "part")
    else:
        hidden = len(first.members or ()) - len(_shown_members(first))
        caption = _short(first.label or first.name) + (f" ({hidden} parts)" if hidden > 1 else "")
    confidences = [node.confidence for node in alike if node.confidence is not None]
    return f"{caption} · {percent(min(confidences))}" if confidences else caption


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_LABEL else line[: _LONGEST_LABEL - 1] + "…"
