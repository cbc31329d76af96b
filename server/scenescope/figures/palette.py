"""Each object's one colour and display name, the same in every panel, frame, run and figure of a scene."""

import zlib
from typing import NamedTuple

from scenescope.wording import Labels
from sgcore.scene import TABLE_NAME, WORLD_NAME, Scene

# Okabe and Ito's colours, which all common kinds of colour blindness tell apart; then five of Paul Tol's.
OBJECT_COLOURS = (
    *("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7", "#d55e00", "#0072b2"),
    *("#ffaabb", "#44bb99", "#aaaa00", "#aa4499", "#99ddff"),
)
TABLE_COLOUR = "#a8adb5"
WORLD_COLOUR = "#e4e6ea"
GUIDE_COLOUR = "#8a919c"  # grids and the frustum: a middle grey, visible on light and on dark
WHITE = "#ffffff"
INK = "#14171c"


class Colours(NamedTuple):
    paper: str
    backdrop: str  # of a frame that has no photo
    ink: str


THEMES = {"light": Colours(WHITE, "#e9ecf0", INK), "dark": Colours(INK, "#1d2128", "#e4e6ea")}


class Palette:
    """Depends on the scene alone, so an object's colour does not change with the order in which objects appear."""

    def __init__(self, scene: Scene) -> None:
        movable = [item.name for item in scene.objects if item.name != TABLE_NAME]
        self._places = {name: place for place, name in enumerate(movable)}
        self._labels = Labels(scene)

    def colour(self, name: str) -> str:
        if name in (TABLE_NAME, WORLD_NAME):
            return TABLE_COLOUR if name == TABLE_NAME else WORLD_COLOUR
        return OBJECT_COLOURS[self.place(name) % len(OBJECT_COLOURS)]

    def label(self, name: str) -> str:
        return self._labels.label(name)

    def place(self, name: str) -> int:
        """A key that orders objects as the scene does: the table first, further instances last."""
        if name == TABLE_NAME:
            return -1
        first, instance = self._labels.split(name)
        if first not in self._places:
            return len(self._places) + zlib.crc32(name.encode())
        stride = len(self._places) + (len(self._places) % len(OBJECT_COLOURS) == 0)  # never the first one's colour
        return self._places[first] + (instance - 1) * stride


def ink_on(colour: str) -> str:
    """The colour of text that can be read on this one."""
    red, green, blue = bytes.fromhex(colour[1:])
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 120 else WHITE
