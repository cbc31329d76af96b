"""A moment's layers as primitives: in pixels for the camera view and the collage, in the world for the 3D view."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path as FilePath

import numpy as np

from scenescope.belief import INLIER_FROM, Belief, Moment
from scenescope.figures import arrangement, cloud, outlines, staging
from scenescope.figures.palette import GUIDE_COLOUR, TABLE_COLOUR, WHITE, Palette
from scenescope.figures.primitives import Drawing, Path, Stroke, polyline
from scenescope.figures.projection import project
from scenescope.figures.view import LAYERS, Layer, View
from scenescope.formats.images import has_image
from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.scene import TABLE_NAME
from sgcore.snapshot import UNASSIGNED

# Each is given its object's name, and the grey ones their object's colour.
BOX = Stroke("boxes", None, GUIDE_COLOUR, width=2, halo=1.5)
TENTATIVE = Stroke("tentative", None, GUIDE_COLOUR, 0.7, width=1.5, dash=(0.1, 4), halo=1)
DETECTION = Stroke("detections", None, GUIDE_COLOUR, width=1.25, dash=(5, 4), halo=1)
OUTLIER = Stroke("detections", None, GUIDE_COLOUR, width=2.5, halo=2)
TRUTH = Stroke("truth", None, WHITE, width=1, halo=1.5)
TABLE = Stroke("boxes", TABLE_NAME, TABLE_COLOUR, width=1, halo=0.5)
CONTACT = Stroke("contacts", None, WHITE, width=1.5, halo=1.5, fill=0.65)

_CLOUD_BOXES = 240  # in all: more would bury the photo
_CLOUD_DRAWS = (4, 32)  # the least and most for one object
_DIMMED = 0.3
_CROSS = np.array([[[-1.0, -1, 0], [1, 1, 0]], [[-1, 1, 0], [1, -1, 0]]])


@dataclass(frozen=True, eq=False)
class Cell:
    """One particle of the collage."""

    rank: int
    probability: float
    drawing: Drawing


def camera_drawing(moment: Moment, view: View) -> Drawing:
    """In the pixels of `staging.camera_viewpoint(moment).camera`."""
    hidden: set[Layer] = {"frustum", "rays", "grid"} if photo_of(moment) else {"frustum", "rays"}
    viewpoint = staging.camera_viewpoint(moment)
    view = replace(view, layers=tuple(layer for layer in view.layers if layer not in hidden))
    return project(_Layers(moment, view, viewpoint.T_world_camera.position).drawing(), viewpoint)


def world_drawing(moment: Moment, view: View) -> Drawing:
    return _Layers(moment, view, None).drawing()


def collage(moment: Moment, view: View) -> list[Cell]:
    """The heaviest particles, each alone in the camera view."""
    moment = replace(moment, belief=shown_belief(moment, view))
    view = replace(view, mode="particle", structure=None, block=None)
    snapshot = moment.belief.snapshot
    return [
        Cell(
            rank, arrangement.particle(snapshot, rank).probability, camera_drawing(moment, replace(view, particle=rank))
        )
        for rank in range(1, cell_count(moment, view) + 1)
    ]


def cell_count(moment: Moment, view: View) -> int:
    return min(view.cells, arrangement.particle_count(shown_belief(moment, view).snapshot))


def shown_belief(moment: Moment, view: View) -> Belief:
    """With the filter by structure applied, if the belief has a structure of that rank."""
    structures = moment.belief.structures
    if view.structure is None or view.structure > len(structures):
        return moment.belief
    return moment.belief.given(structures[view.structure - 1])


def photo_of(moment: Moment) -> FilePath | None:
    image = moment.frame.image if moment.frame else None
    return image if image and has_image(image) else None


class _Layers:
    """One method for each layer, of the same name."""

    def __init__(self, moment: Moment, view: View, eye: Floats | None) -> None:
        self._moment, self._view, self._eye = moment, view, eye
        self._belief = shown_belief(moment, view)
        self._snapshot, self._names = self._belief.snapshot, self._belief.names
        self._colour = Palette(moment.scene).colour
        self._table = TABLE_NAME if moment.scene.table else None  # given, and so no part of what is believed
        is_box = np.array(
            [not item.shape.is_plane and item.name != self._table for item in self._snapshot.objects], bool
        )
        self._is_solid = is_box & self._snapshot.is_confirmed
        self._solid = np.flatnonzero(self._is_solid)
        self._tentative = np.flatnonzero(is_box & ~self._snapshot.is_confirmed)
        self._shown = (
            arrangement.particle(self._snapshot, view.particle, view.block)
            if view.mode == "particle"
            else arrangement.aggregate(self._belief)
        )

    def drawing(self) -> Drawing:
        layers: list[Callable[[], Iterator[Path]]] = [
            getattr(self, name) for name in LAYERS if name in self._view.layers
        ]
        return Drawing.of((self._dimmed(stroke), segments) for layer in layers for stroke, segments in layer())

    def grid(self) -> Iterator[Path]:
        yield Stroke("grid", None, GUIDE_COLOUR, 0.35, 0.75), staging.grid(self._moment)

    def frustum(self) -> Iterator[Path]:
        if self._moment.frame is not None:
            yield Stroke("frustum", None, GUIDE_COLOUR, 1.0, 1.25), staging.frustum(self._moment)

    def rays(self) -> Iterator[Path]:
        for found in self._detected:
            ray = np.array([[self._snapshot.T_world_camera.position, found.centre]])
            yield Stroke("rays", found.name, self._colour(found.name), 0.6, 0.75), ray

    def meshes(self) -> Iterator[Path]:
        for index in np.flatnonzero(self._snapshot.is_confirmed).tolist():
            item = self._snapshot.objects[index]
            stroke = Stroke("meshes", item.name, self._colour(item.name), width=1.25, halo=1)
            yield from self._mesh(stroke, item.shape, self._shown.poses[index])

    def tentative(self) -> Iterator[Path]:
        """The objects that are more likely not there. No other layer shows them."""
        edges = outlines.boxes(self._shown.poses[self._tentative], self._shown.sizes[:, self._tentative])
        for index, box in zip(self._tentative, edges, strict=True):
            name = self._names[index]
            yield TENTATIVE._replace(object=name, colour=self._colour(name)), box

    def particles(self) -> Iterator[Path]:
        """A sample of the belief. A pose that stands for several draws is stroked once, and more strongly."""
        if self._view.mode != "particles" or not len(self._solid):
            return
        draws = int(np.clip(_CLOUD_BOXES // len(self._solid), *_CLOUD_DRAWS))
        owners, poses, shares = cloud.sample(self._snapshot, self._is_solid, draws)
        colours = [self._colour(name) for name in self._names]
        edges = outlines.boxes(poses, self._shown.sizes[:, owners])
        for owner, share, box in zip(owners.tolist(), shares.tolist(), edges, strict=True):
            yield Stroke("particles", self._names[owner], colours[owner], round(min(share**0.5 * 1.2, 0.7), 3)), box

    def trails(self) -> Iterator[Path]:
        for index in self._solid:
            name = self._names[index]
            if name in self._moment.trails:
                points = np.c_[self._moment.trails[name], self._belief.means.position[:, index]]
                yield Stroke("trails", name, self._colour(name), 0.85, 1.5, halo=1), polyline(points.T)

    def ellipsoids(self) -> Iterator[Path]:
        belief = self._belief
        rings = outlines.ellipsoids(belief.means.position, belief.spread.covariances)
        for index in self._solid:
            name = self._names[index]
            yield Stroke("ellipsoids", name, self._colour(name), 0.9, halo=1), rings[index]

    def truth(self) -> Iterator[Path]:
        truth = self._moment.frame.truth if self._moment.frame else None
        if truth is None:
            return
        shapes = [self._shapes.get(name) or self._shapes.get(name.rpartition("#")[0]) for name in truth.names]
        poses = self._snapshot.T_world_camera[None] @ truth.poses
        for index, (name, shape, box) in enumerate(zip(truth.names, shapes, _boxes(poses, shapes), strict=True)):
            if shape is not None and name != self._table:
                yield TRUTH._replace(object=name), box
                if "meshes" in self._view.layers and self._eye is not None:
                    yield from self._mesh(TRUTH._replace(object=name), shape, poses[index])

    def contacts(self) -> Iterator[Path]:
        for child, square in zip(*self._shown.contact_squares(), strict=True):
            if self._snapshot.is_confirmed[child]:
                yield CONTACT._replace(object=self._names[child]), square

    def boxes(self) -> Iterator[Path]:
        edges = outlines.boxes(self._shown.poses, self._shown.sizes)
        if self._table in self._names:
            yield TABLE, self._table_outline(edges[self._names.index(TABLE_NAME)], edges[self._solid])
        for index in self._solid:
            name = self._names[index]
            yield BOX._replace(object=name, colour=self._colour(name)), edges[index]

    def detections(self) -> Iterator[Path]:
        """Dashed; an outlier is fainter, and crossed out."""
        axes = quaternion.to_matrix(self._snapshot.T_world_camera.wxyz)
        for found in self._detected:
            stroke = DETECTION._replace(object=found.name, colour=self._colour(found.name))
            yield stroke._replace(opacity=0.6) if found.is_outlier else stroke, found.edges
            if found.is_outlier:
                cross = found.centre + 0.08 * found.diameter * _CROSS @ axes.T
                yield OUTLIER._replace(object=found.name, colour=stroke.colour), cross

    def _table_outline(self, table: Floats, others: Floats) -> Floats:
        """Its far edges would run through every object on it."""
        if self._eye is None:
            return table
        if photo_of(self._moment):
            table = outlines.top_face(table, staging.up_direction(self._moment))
        return outlines.unhidden(table, others, self._eye)

    def _mesh(self, stroke: Stroke, shape: Shape, pose: Pose) -> Iterator[Path]:
        if shape.mesh is not None and self._eye is not None:
            yield stroke, outlines.mesh_contours(shape.mesh, pose, self._eye)
        elif shape.mesh is not None:
            yield stroke._replace(opacity=0.5, width=0.6, halo=0), outlines.mesh_wireframe(shape.mesh, pose)

    @cached_property
    def _shapes(self) -> dict[str, Shape]:
        return {item.name: item.shape for item in (*self._moment.scene.objects, *self._snapshot.objects)}

    @cached_property
    def _detected(self) -> list["_Detected"]:
        """One that the filter gave to no object goes by the first object of its kind."""
        observation, verdicts = self._moment.observation, self._snapshot.verdicts
        if observation is None or not observation.detections:
            return []
        rows = observation.detections
        firsts = {item.kind: item.name for item in (*self._moment.scene.objects, *self._snapshot.objects)[::-1]}
        names, are_outliers = [firsts.get(kind, kind) for kind in rows.kinds], [False] * len(rows)
        if verdicts is not None:
            owners = verdicts.objects.tolist()
            names = [name if k == UNASSIGNED else self._names[k] for name, k in zip(names, owners, strict=True)]
            are_outliers = (verdicts.inlier_probabilities < INLIER_FROM).tolist()
        poses, shapes = self._snapshot.T_world_camera[None] @ rows.poses, [self._shapes.get(name) for name in names]
        columns = zip(names, poses.position.T, _boxes(poses, shapes), shapes, are_outliers, strict=True)
        return [_Detected(name, centre, box, shape.diameter, out) for name, centre, box, shape, out in columns if shape]

    def _dimmed(self, stroke: Stroke) -> Stroke:
        if self._view.highlight not in self._shapes or stroke.object in (None, self._view.highlight):
            return stroke
        return stroke._replace(opacity=stroke.opacity * _DIMMED, fill=stroke.fill * _DIMMED)


@dataclass(frozen=True, eq=False)
class _Detected:
    name: str
    centre: Floats
    edges: Floats
    diameter: float
    is_outlier: bool


def _boxes(poses: Pose, shapes: list[Shape | None]) -> Floats:
    return outlines.boxes(poses, np.array([shape.size if shape else np.zeros(3) for shape in shapes]).reshape(-1, 3).T)
