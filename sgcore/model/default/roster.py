"""Which objects there are: whose each detection is, when a class has another instance, and when one has left."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.geometry.symmetry import Symmetry
from sgcore.inference.matching import greedy_pairs
from sgcore.model.default.supports import TABLE, Solids
from sgcore.observation import Ruling
from sgcore.scene import TABLE_NAME, WORLD_NAME, Scene, SceneObject
from sgcore.snapshot import UNASSIGNED

MOST_OBJECTS = 500  # no further instances are inferred beyond this
_SIGHTINGS_NEEDED = 6  # of a spare detection, nearly in a row, before it is another instance
_ALONG_RAY = 0.4  # distances along the viewing ray count for this much
_SAME_PLACE = 0.35  # of a diameter
_SAME_ATTITUDE = np.cos(np.radians(25) / 2)
_SHADOW = 0.25  # of a diameter, across the ray: detectors report one thing under several names
LONGEST_TICK = 0.1  # seconds: a detector that runs rarely has not been missing the object all the while
_GAPS_FORGIVEN = 4.0  # times the longest gap from which an object has come back
_MOVING_PATIENCE = 0.4  # of a resting object's


@dataclass(frozen=True, eq=False)
class Stray:
    """A spare detection of a class that has recurred."""

    kind: str
    pose: Pose
    sightings: float


@dataclass(frozen=True, eq=False)
class View:
    """The frame's detections and the objects' leading poses, in the scene's frame."""

    origin: Floats  # the camera's position
    kinds: tuple[str, ...]
    seen: Pose  # (D,)
    believed: Pose  # (K,)


@dataclass(frozen=True, eq=False)
class Roster:
    """Objects are never removed, so that an index lasts and one that comes back has its name."""

    objects: tuple[SceneObject, ...] = ()
    present: Bools = field(default_factory=lambda: np.zeros(0, bool))
    last_seen: Floats = field(default_factory=lambda: np.zeros(0))
    missing: Floats = field(default_factory=lambda: np.zeros(0))  # seconds, in plain view
    longest_gap: float = 0.0
    field_of_view: Floats = field(default_factory=lambda: np.zeros(2))  # the widest x/z and y/z yet detected
    strays: tuple[Stray, ...] = ()
    solids: Solids = field(default_factory=lambda: Solids.of(()))
    symmetries: Mapping[int, Symmetry] = field(default_factory=dict)

    def assign(self, scene: Scene, view: View, time: float) -> tuple["Roster", Ints]:
        """Each row's object, which may be a new one. An object's spare rows are rival reports of it."""
        objects, owners, strays = list(self.objects), np.full(len(view.kinds), UNASSIGNED), []
        rows_of: dict[str, list[int]] = {}
        for row, kind in enumerate(view.kinds):
            rows_of.setdefault(kind, []).append(row)
        known_of: dict[str, list[int]] = {}
        for index, item in enumerate(objects):
            known_of.setdefault(item.kind, []).append(index)
        for kind, rows in rows_of.items():
            known = known_of.get(kind, [])
            if len(rows) == len(known) == 1:
                owners[rows[0]] = known[0]
            else:
                strays += self._assign_kind(scene, view, np.array(rows), known, objects, owners)
        roster = replace(self, strays=tuple(strays))
        return (roster._with(tuple(objects), time) if len(objects) > len(self.objects) else roster), owners

    def after(
        self,
        reported: Bools,
        moving: Bools,
        bearing: Bools,
        in_camera: Floats,
        time: float,
        seconds: float,
        patience: float,
    ) -> "Roster":
        """Counts the time for which objects at (3, K) positions were missed though nothing hid them."""
        depth = np.maximum(in_camera[2], 1e-6)
        image, radii = in_camera[:2] / depth, self.solids.diameters / (2 * depth)
        field_of_view = np.maximum(self.field_of_view, np.abs(image[:, reported]).max(1, initial=0))
        missed, hidden = np.flatnonzero(~reported), bearing | (np.abs(image) > field_of_view[:, None] + 0.02).any(0)
        overlaps = np.hypot(*(image[:, missed, None] - image[:, None])) < 0.8 * radii
        hidden[missed] |= (overlaps & (depth < depth[missed, None]) & self.present).any(1)
        missing = np.where(reported, 0, self.missing + min(seconds, LONGEST_TICK) * (moving | ~hidden))
        longest_gap = max(self.longest_gap, self.missing[reported & self.present].max(initial=0))
        limit = max(patience, _GAPS_FORGIVEN * longest_gap) * np.where(moving, _MOVING_PATIENCE, 1)
        return replace(
            self,
            present=reported | (self.present & (missing < limit)),
            last_seen=np.where(reported, time, self.last_seen),
            missing=missing,
            longest_gap=longest_gap,
            field_of_view=field_of_view,
        )

    def allowed_parents(self, rulings: tuple[Ruling, ...]) -> Bools:
        """(K, K + 2), with TABLE and WORLD last. A ruling on an object that is not there has no effect."""
        allowed = np.ones((len(self.objects), len(self.objects) + 2), bool)
        allowed[:, :TABLE] = self.present & self.present[:, None] & ~np.eye(len(self.objects), dtype=bool)
        known = {item.name: index for index, item in enumerate(self.objects) if rulings and self.present[index]}
        for ruling in rulings:
            child, parent = known.get(ruling.child), (known | {TABLE_NAME: TABLE, WORLD_NAME: WORLD}).get(ruling.parent)
            if child is None or parent is None or child == parent:
                continue
            if ruling.holds:
                allowed[child] = False
                if parent >= 0:
                    allowed[parent, child] = False
            allowed[child, parent] = ruling.holds
        allowed[~allowed[:, TABLE:].any(1) & (allowed.sum(1) != 1), WORLD] = True  # no other support may be in reach
        return allowed

    def _assign_kind(
        self, scene: Scene, view: View, rows: Ints, known: list[int], objects: list[SceneObject], owners: Ints
    ) -> list[Stray]:
        """Fills in `owners` and adds to `objects`; returns the strays of this class."""
        kind = view.kinds[rows[0]]
        declared = [item for item in scene.objects if item.kind == kind and item is not scene.table]
        if not declared:
            return []
        waiting, reach = [item for item in declared if item not in objects], _SAME_PLACE * declared[0].shape.diameter
        distances = _distances(view, view.seen.position[:, rows], view.believed.position[:, known])
        for row, column in greedy_pairs(distances):
            if not waiting or distances[row, column] < 3 * reach:  # farther off, it is one that is yet to be seen
                owners[rows[row]] = known[column]

        strays, members = [], list(known)
        for row in rows[owners[rows] == UNASSIGNED].tolist():
            pose, taken = view.seen[row], rows[owners[rows] != UNASSIGNED]
            apart = _distances(view, pose.position[:, None], view.seen.position[:, taken])[0]
            if apart.min(initial=np.inf) > reach:
                stray = Stray(kind, pose, 1 + self._sightings(view, row, declared[0], reach))
                if waiting or (stray.sightings >= _SIGHTINGS_NEEDED and len(objects) < MOST_OBJECTS):
                    further = replace(declared[0], name=f"{declared[0].name}#{len(members) + 1}", pose=None)
                    objects.append(_take_nearest(waiting, pose) if waiting else further)
                    members.append(len(objects) - 1)
                    owners[row] = members[-1]
                    continue
                strays.append(stray)
            owners[row] = owners[taken[apart.argmin()]]
        return strays

    def _sightings(self, view: View, row: int, like: SceneObject, reach: float) -> float:
        """How long a spare row has kept recurring; never, if it is in the shadow of an object of another class."""
        pose = view.seen[row]
        others = np.array([item.kind != like.kind for item in self.objects], bool) & self.present
        across = _distances(view, view.believed.position[:, others], pose.position[:, None], along_ray=0)[:, 0]
        earlier = [stray for stray in self.strays if stray.kind == like.kind]
        if not earlier or (across < _SHADOW * self.solids.diameters[others]).any():
            return 0
        poses = Pose.stack([stray.pose for stray in earlier])
        nearest = int((apart := _distances(view, pose.position[:, None], poses.position)[0]).argmin())
        alike = abs(like.shape.symmetry.nearest(poses.wxyz[:, nearest], pose.wxyz) @ pose.wxyz) > _SAME_ATTITUDE
        return earlier[nearest].sightings * (1 if alike else 0.5) if apart[nearest] < reach else 0

    def _with(self, objects: tuple[SceneObject, ...], time: float) -> "Roster":
        new = np.zeros(len(objects) - len(self.objects))
        return replace(
            self,
            objects=objects,
            present=np.append(self.present, new == 0),
            last_seen=np.append(self.last_seen, new + time),
            missing=np.append(self.missing, new),
            solids=Solids.of(tuple(item.shape for item in objects)),
            symmetries={k: item.shape.symmetry for k, item in enumerate(objects) if not item.shape.symmetry.is_trivial},
        )


def _distances(view: View, these: Floats, those: Floats, along_ray: float = _ALONG_RAY) -> Floats:
    """Between (3, A) and (3, B) positions, with depth discounted since detectors know it least."""
    rays = these - view.origin[:, None]
    apart = those[:, None] - these[..., None]
    along = np.einsum("iab,ia->ab", apart, rays) ** 2 / (np.square(rays).sum(0)[:, None] + 1e-12)
    return np.sqrt(np.maximum(np.square(apart).sum(0) - (1 - along_ray**2) * along, 0))


def _take_nearest(waiting: list[SceneObject], pose: Pose) -> SceneObject:
    """By the poses that the scene states; failing those, the first."""
    distances = [np.inf if item.pose is None else math.dist(item.pose.position, pose.position) for item in waiting]
    return waiting.pop(distances.index(min(distances)))
