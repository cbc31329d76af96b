"""What the Rooms page and the server say to each other."""

from dataclasses import dataclass
from typing import Literal

from scenescope.figures.view import Theme
from scenescope.rooms.labels import Labelling
from scenescope.rooms.surfaces import RoomSurfaces
from sgcore.arrays import Floats


@dataclass(frozen=True)
class RoomCard:
    name: str
    path: str
    shelf: str  # the heading that it stands under
    has_labels: bool  # other than a parser's
    is_edited: bool  # the workspace holds labels for it
    is_generated: bool


@dataclass(frozen=True)
class GrammarCard:
    name: str
    path: str | None  # None for the one that is learned from the generated rooms


@dataclass(frozen=True)
class RoomShelves:
    rooms: list[RoomCard]
    grammars: list[GrammarCard]


@dataclass(frozen=True, eq=False)
class RoomPicture:
    name: str
    parts: list[str]
    sizes: Floats  # (N, 3)
    colours: list[str | None]  # of the parts' materials
    surfaces: RoomSurfaces
    height: float
    up: str | None  # None for a scene file, which states its unit and axis itself
    has_unit: bool
    suggested_scale: float | None
    credit: str | None
    description: str | None
    notices: list[str]


@dataclass(frozen=True)
class RoomLabels:
    labelling: Labelling
    revision: str
    colours: dict[str, str]  # by label
    notices: list[str]


@dataclass(frozen=True)
class RoomEdit:
    room: str
    labelling: Labelling
    revision: str = ""  # the one that was edited


@dataclass(frozen=True)
class RoomReceipt:
    revision: str
    colours: dict[str, str]


@dataclass(frozen=True)
class RoomParse:
    room: str
    labelling: Labelling
    grammar: str | None


@dataclass(frozen=True)
class RoomLesson:
    rooms: list[str]
    name: str
    method: Literal["shape", "flat", "hierarchy"] = "hierarchy"


@dataclass(frozen=True)
class RoomExport:
    room: str
    format: Literal["json", "yaml", "glb", "gltf", "svg", "pdf", "png", "dot"]
    theme: Theme = "light"
