"""What to show. The page's controls, `export`'s flags and the Python API's keywords are all these fields."""

from dataclasses import dataclass, fields
from typing import Literal, get_args

from scenescope.errors import UserError

Kind = Literal["figure", "camera", "collage", "structure", "timeline", "3d"]
Mode = Literal["aggregate", "particles", "particle"]
Layer = Literal[
    "grid", "frustum", "rays", "meshes", "tentative", "particles", "trails", "ellipsoids", "truth", "contacts", "boxes",
    "detections",
]  # fmt: skip
Theme = Literal["light", "dark"]
Point = tuple[float, float, float]

LAYERS: tuple[Layer, ...] = get_args(Layer)  # from the bottom to the top
DEFAULT_LAYERS: tuple[Layer, ...] = ("grid", "frustum", "rays", "particles", "contacts", "boxes", "detections")
MOST_CELLS = 64
MOST_TREES = 8
_MOST_ELONGATED = 20


@dataclass(frozen=True)
class View:
    """Ranks count from 1. A layer shows only where it applies: the frustum in 3D, the grid where there is no photo."""

    kind: Kind = "figure"  # "figure" is the camera view beside the likeliest structures
    mode: Mode = "aggregate"
    layers: tuple[Layer, ...] = DEFAULT_LAYERS
    particle: int = 1  # in mode "particle": its rank by weight
    structure: int | None = None  # show only the particles of the structure of this rank
    highlight: str | None = None  # an object's name: the others are dimmed
    cells: int = 9  # of the collage
    trees: int = 3  # how many of the likeliest structures
    names: bool = True  # on the trees' nodes
    crop: tuple[float, float, float, float] | None = None  # left, top, right, bottom, in the image's pixels
    eye: Point | None = None  # of the 3D view, in the world
    target: Point | None = None
    theme: Theme = "light"  # of an export's paper; strokes are the same on any ground
    block: int | None = None  # counted from 0: `particle` is a rank in this block, and the others show their heaviest

    def __post_init__(self) -> None:
        choices = [("view", self.kind, Kind), ("mode", self.mode, Mode), ("theme", self.theme, Theme)]
        for option, value, allowed in [*choices, *(("layer", layer, Layer) for layer in self.layers)]:
            if value not in get_args(allowed):
                raise UserError(f"There is no {option} {value!r}. Choose from: {', '.join(get_args(allowed))}.")
        for option, count, most in (("cells", self.cells, MOST_CELLS), ("trees", self.trees, MOST_TREES)):
            if not 1 <= count <= most:
                raise UserError(f"{option} is {count}; give a number from 1 to {most}.")
        if self.particle < 1 or (self.structure is not None and self.structure < 1):
            raise UserError("Particles and structures are ranked from 1, the likeliest.")
        if self.block is not None and self.block < 0:
            raise UserError("Blocks are counted from 0.")
        if self.crop is not None:
            width, height = self.crop[2] - self.crop[0], self.crop[3] - self.crop[1]
            if not 0 < max(width, height) <= _MOST_ELONGATED * min(width, height):
                raise UserError(
                    "crop is left, top, right, bottom in pixels, with left < right and top < bottom, "
                    f"and no side more than {_MOST_ELONGATED} times the other."
                )
        if self.eye is not None and self.eye == self.target:
            raise UserError("eye and target are the same point; move one of them.")

    def flags(self) -> list[str]:
        """The arguments that make `scenescope export` show this view."""
        words, default = [], View()
        for option in (each.name for each in fields(self)):
            value = getattr(self, option)
            if value == getattr(default, option) or (option in ("particle", "block") and self.mode != "particle"):
                continue
            if option == "names":
                words.append("--no-names")
            else:
                parts = value if isinstance(value, tuple) else (value,)
                text = ",".join(f"{part:.10g}" if isinstance(part, float) else str(part) for part in parts)
                words += [f"--{'view' if option == 'kind' else option}", text]
        return words
