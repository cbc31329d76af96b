"""A modeller's scene graph, as every format's reader gives it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.errors import UserError
from sgcore.arrays import Floats, Ints
from sgcore.geometry.shape import Mesh

FEWER_PARTS = "Export one room, or join small parts in the modeller."
FEWER_TRIANGLES = "Decimate the meshes in the modeller."
_OF_BAD_REFERENCES: tuple[type[Exception], ...] = (
    *(LookupError, ValueError, TypeError),
    *(AttributeError, OverflowError, RecursionError),
)


@dataclass(frozen=True)
class Notes:
    """What a node of one of our own exports says beyond its geometry."""

    label: str | None = None
    confidence: float | None = None
    is_object: bool = False
    is_box: bool = False  # its mesh only draws a box
    supported_by: str | None = None


@dataclass(frozen=True, eq=False)
class Node:
    """It may have several parents, and then stands for as many copies."""

    name: str
    matrix: Floats = field(default_factory=lambda: np.eye(4))  # to its parent's frame
    meshes: tuple[Mesh, ...] = ()  # in its own frame
    children: tuple["Node", ...] = ()
    notes: Notes | None = None

    @cached_property
    def parts(self) -> int:
        """Counted without making the copies, of which a few lines can ask for billions."""
        return len(self.meshes) + sum(child.parts for child in self.children)

    @cached_property
    def triangles(self) -> int:
        return sum(mesh.triangles.shape[1] for mesh in self.meshes) + sum(child.triangles for child in self.children)


@dataclass(frozen=True, eq=False)
class Model:
    root: Node
    metres: float | None  # in one of its units; None where the format has no way to say
    up: str | None  # an axis, such as "+y"
    credit: str | None = None
    sources: tuple[Path, ...] = ()  # the other files that were read
    notices: tuple[str, ...] = ()


def mesh_of(vertices: Floats, triangles: Ints, colour: str | None) -> Mesh:
    """From (V, 3) and (T, 3) arrays. Only the vertices in use are kept, since parts often share one list."""
    used, corners = np.unique(triangles, return_inverse=True)
    if used[0] < 0 or used[-1] >= len(vertices):
        raise ValueError("a triangle names a vertex that is not there")
    return Mesh(np.asarray(vertices[used].T, float), corners.reshape(-1, 3).T, colour)


def fan(count: int) -> Ints:
    """The triangles of a convex polygon with this many corners."""
    second = np.arange(1, count - 1)
    return np.stack([0 * second, second, second + 1], 1)


def hex_colour(shares: Floats) -> str:
    red, green, blue = np.round(255 * np.clip(np.nan_to_num(shares[:3]), 0, 1)).astype(int)
    return f"#{red:02x}{green:02x}{blue:02x}"


def check_path(path: Path, ancestors: tuple[object, ...], node: object, name: str) -> None:
    """Before a reader descends into a node."""
    if node in ancestors:
        raise UserError(f"{path}: the node {name!r} lies inside itself. Export the file again.")
    limits.check(len(ancestors), limits.DOCUMENT_DEPTH, "levels of nodes", path, "Flatten the scene in the modeller.")


@contextmanager
def decoding(path: Path, form: str, *errors: type[Exception]) -> Iterator[None]:
    """These formats are webs of indices and references, any of which may be wrong."""
    try:
        yield
    except _OF_BAD_REFERENCES + errors as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise UserError(f"{path}: this is not valid {form} ({cause}). Export it again.") from None
