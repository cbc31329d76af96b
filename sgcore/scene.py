"""What is in a scene: objects with shapes and labels and, where known, poses and supports."""

from dataclasses import dataclass, field

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import PLANE, Shape

WORLD_NAME = "world"
TABLE_NAME = "table"


@dataclass(frozen=True, eq=False)
class SceneObject:
    name: str
    shape: Shape
    kind: str  # the class that a detector reports it as; several objects may share one
    label: str | None = None  # a nicer name, or a room object's category
    pose: Pose | None = None  # T_world_box, if the scene states it
    supported_by: str | None = None  # the scene's own contact tree: annotation, never an input to inference
    confidence: float | None = None  # a parser's, in its label; None for a label that a user gave


INFERRED_TABLE = SceneObject(TABLE_NAME, PLANE, TABLE_NAME)  # a model's, for a scene that has none


@dataclass(frozen=True, eq=False)
class Group:
    """A node of the named hierarchy (sleeping area → bed → mattress), which is apart from the contact tree."""

    name: str
    label: str | None
    members: tuple["Group | str", ...]  # groups, and objects by name
    is_object: bool = False  # one object in several pieces (a bed), not a group of objects (a sleeping area)
    confidence: float | None = None  # a parser's, in its label; None for a label that a user gave


@dataclass(frozen=True, eq=False)
class Scene:
    objects: tuple[SceneObject, ...]
    # Only its volume enters the densities of floating objects and outliers; nothing is confined to it.
    bounds: Floats = field(default_factory=lambda: np.array([[-1.0] * 3, [1.0] * 3]))
    up: Floats | None = None  # a unit vector in the world frame, if the scene states one
    hierarchy: tuple[Group, ...] = ()
    credit: str | None = None  # who made it, and under which licence

    @property
    def volume(self) -> float:
        return volume_of(self.bounds)

    @property
    def table(self) -> SceneObject | None:
        """The table, if the user gave one with a pose. The filters hold it fixed."""
        return next((item for item in self.objects if item.name == TABLE_NAME and item.pose is not None), None)


def volume_of(bounds: Floats) -> float:
    return float(np.prod(bounds[1] - bounds[0]))
