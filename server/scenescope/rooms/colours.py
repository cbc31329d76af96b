"""One colour for each label of a room, the same in the page and in every export."""

import zlib
from collections import Counter

from scenescope.figures.palette import OBJECT_COLOURS, TABLE_COLOUR
from scenescope.rooms.labels import RoomNode, walk

UNLABELLED_COLOUR = TABLE_COLOUR
_GROUND_LABELS = ("floor", "wall", "ceiling", "room")  # large, and best kept quiet
_GROUND_COLOUR = "#d9d2c5"


def _towards(colour: str, level: int) -> str:
    return "#" + bytes(round(0.6 * channel + 0.4 * level) for channel in bytes.fromhex(colour[1:])).hex()


# The colour-blind-safe dozen first; a room with more labels gets them paler, and then darker.
_TIERS = (OBJECT_COLOURS, *([_towards(colour, level) for colour in OBJECT_COLOURS] for level in (255, 60)))


def label_colours(nodes: list[RoomNode]) -> dict[str, str]:
    """A label starts from a colour of its own and takes the next free one, so most keep theirs as others come and go.

    Groups, objects and pieces are seen one level at a time, so each level has the whole palette.
    """
    everything = list(walk(nodes))
    pieces = {piece.name for node in everything if node.is_object for piece in walk(node.members or ())}
    levels: tuple[Counter[str], ...] = Counter(), Counter(), Counter()
    for node in everything:
        if node.label:
            levels[2 if node.name in pieces else 1 if node.members and not node.is_object else 0][node.label] += 1
    colours = {label: _GROUND_COLOUR for level in levels for label in level if label.casefold() in _GROUND_LABELS}
    levels[2].update(node.label for node in everything if node.label and not node.members)  # seen with the pieces
    for level in levels:
        taken = {colours[label] for label in level if label in colours}
        for label in sorted(level.keys() - colours.keys()):
            start = zlib.crc32(label.encode()) % len(OBJECT_COLOURS)
            choices = [colour for tier in _TIERS for colour in (*tier[start:], *tier[:start])]
            colours[label] = next((colour for colour in choices if colour not in taken), choices[0])
            taken.add(colours[label])
    return colours
