"""Where scripted objects and the camera are at any time."""

import bisect
from dataclasses import dataclass, replace

import numpy as np
import scipy

from scenescope.documents import suggestion
from scenescope.formats.scene_objects import SceneDocument, looking_at
from scenescope.formats.scene_schema import CameraWaypoint, ObjectKeys, Spin, Waypoint
from sgcore.arrays import Floats, cross, unit
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.scene import WORLD_NAME, SceneObject

_ORBIT_SPEED = np.radians(12)  # a second
_ORBIT_ELEVATION = np.radians(30)
_SCATTERED_STEPS = (25, 70)  # degrees: least and most azimuth from one view to the next
_SCATTERED_ELEVATIONS = (28, 62)  # degrees
_GRAVITY = 9.81  # m/s²


@dataclass(frozen=True, eq=False)
class _Stop:
    time: float
    parent: str
    T_parent_child: Pose
    arrival: Waypoint | None = None  # None: it was here already


class Choreography:
    """A child moves with its parent. On the way from one parent to another, or in the air, it rests on nothing."""

    def __init__(self, document: SceneDocument, objects: dict[str, SceneObject], entries: list[ObjectKeys]) -> None:
        self._document, self._objects = document, objects
        self._stops = {entry.name: self._stops_of(entry) for entry in entries}
        self._known: dict[tuple[str, float], tuple[Pose, str] | None] = {}

    def at(self, name: str, time: float) -> tuple[Pose, str]:
        """The object's pose in the world, and what it rests on."""
        if name == WORLD_NAME:
            return Pose.identity(), WORLD_NAME
        if (name, time) not in self._known:
            self._known[name, time] = None
            self._known[name, time] = self._between_stops(self._stops[name], time)
        if (state := self._known[name, time]) is None:
            raise self._document.mistake(f"motion of {name!r}", f"at {time:g} s it rests on something that it carries.")
        return state

    def _between_stops(self, stops: list[_Stop], time: float) -> tuple[Pose, str]:
        index = bisect.bisect_right(stops, time, key=lambda stop: stop.time)
        last, following = stops[index - 1], stops[min(index, len(stops) - 1)]
        if index == len(stops) or following.arrival is None or time == last.time:
            return self._in_world(last, time), last.parent
        way, share = following.arrival, (time - last.time) / (following.time - last.time)
        start, end = last.T_parent_child, following.T_parent_child
        if not _is_airborne(way) and last.parent == following.parent and _slides(start, end, way):
            return self.at(last.parent, time)[0] @ _blend(start, end, _eased(share, way.ease), way.spin), last.parent
        # A lifted object rises before it travels, and comes down after, so that it clears its neighbours.
        travelled = _eased(float(np.clip((share - 0.15) / 0.7, 0, 1)) if way.lift else share, way.ease)
        pose = _blend(self._in_world(last, last.time), self._in_world(following, following.time), travelled, way.spin)
        height = way.lift * self._document.metres * _eased(min(1, 2.5 * share, 2.5 * (1 - share)), "smooth")
        if way.ease == "throw":
            height += _GRAVITY / 2 * (time - last.time) * (following.time - time)
        return Pose(pose.wxyz, pose.position + height * self._document.up), WORLD_NAME

    def _in_world(self, stop: _Stop, time: float) -> Pose:
        return self.at(stop.parent, time)[0] @ stop.T_parent_child

    def _stops_of(self, entry: ObjectKeys) -> list[_Stop]:
        item, where = self._objects[entry.name], f"motion of {entry.name!r}"
        assert item.pose is not None
        parent = self._objects.get(item.supported_by or WORLD_NAME)
        stops = [_Stop(0, WORLD_NAME, item.pose)]
        if parent is not None and parent.pose is not None:
            stops = [_Stop(0, parent.name, parent.pose.inverse() @ item.pose)]
        _check_times(self._document, entry.motion, where)
        for way in entry.motion:
            if way.contact is not None:
                if (parent := self._objects.get(way.contact.parent)) is None:
                    cure = suggestion(way.contact.parent, self._objects)
                    raise self._document.mistake(where, f"no object is named {way.contact.parent!r}. {cure}")
                stops.append(_Stop(way.time, parent.name, self._document.contact_pose(way.contact, parent, item), way))
            elif (pose := self._document.pose(way)) is not None:
                stops.append(_Stop(way.time, WORLD_NAME, pose, way))
            else:
                stops.append(replace(stops[-1], time=way.time, arrival=way if _is_airborne(way) or way.spin else None))
        return stops


def camera_path(
    document: SceneDocument, camera: Camera, times: Floats, subject: Floats, rng: np.random.Generator
) -> Pose:
    """`T_world_camera` at each time. A camera that the script does not place goes round the (3, N) subject."""
    if document.keys.simulation.scattered_views:
        azimuths = np.radians(np.cumsum(rng.uniform(*_SCATTERED_STEPS, len(times))))
        elevations = np.radians(rng.uniform(*_SCATTERED_ELEVATIONS, len(times)))
        return _views_around(camera, subject, document.up, azimuths - azimuths[0], elevations)
    keys = document.keys.camera
    waypoints = keys.motion if keys else []
    _check_times(document, waypoints, "motion of the camera")
    stops = {0.0: start} if keys and (start := document.pose(keys)) else {}
    for way in waypoints:
        if (pose := document.pose(way) or next(reversed(stops.values()), None)) is None:
            raise document.mistake("motion of the camera", "it starts nowhere. Give the camera a position.")
        stops[way.time] = pose
    if not stops:
        elevations = np.full(len(times), _ORBIT_ELEVATION)
        return _views_around(camera, subject, document.up, _ORBIT_SPEED * times - 0.3, elevations)
    poses = Pose.stack(list(stops.values()))
    if len(stops) == 1:
        return poses[0].repeated(len(times))
    signs = np.cumprod(np.r_[1, np.where((poses.wxyz[:, 1:] * poses.wxyz[:, :-1]).sum(0) < 0, -1, 1)])
    spline = scipy.interpolate.CubicSpline(
        list(stops), np.r_[poses.wxyz * signs, poses.position], axis=1, bc_type="clamped"
    )
    values = spline(times.clip(min(stops), max(stops)))
    return Pose(unit(values[:4]), values[4:])


def _views_around(camera: Camera, subject: Floats, up: Floats, azimuths: Floats, elevations: Floats) -> Pose:
    """`T_world_camera` for each direction, in radians, from just far enough to see the whole (3, N) subject."""
    centre = (subject.min(1) + subject.max(1)) / 2
    radius = np.linalg.norm(subject - centre[:, None], axis=0).max()
    distance = radius * np.hypot(1, 2 * max(camera.fx / camera.width, camera.fy / camera.height))
    right = unit(cross(up, cross(np.eye(3)[np.abs(up).argmin()], up)))
    around = np.outer(np.sin(azimuths), right) - np.outer(np.cos(azimuths), cross(up, right))
    eyes = centre + distance * (np.cos(elevations)[:, None] * around + np.outer(np.sin(elevations), up))
    return Pose.stack([looking_at(eye, centre, up) for eye in eyes])


def _check_times(document: SceneDocument, waypoints: list[Waypoint] | list[CameraWaypoint], where: str) -> None:
    if (np.diff([way.time for way in waypoints]) <= 0).any():
        raise document.mistake(where, "each waypoint's time should be later than the last one's.")


def _is_airborne(way: Waypoint) -> bool:
    return way.lift > 0 or way.ease == "throw"


def _slides(start: Pose, end: Pose, way: Waypoint) -> bool:
    """Whether the same two faces touch at both ends."""
    if way.contact is None:
        return True
    normal = np.eye(3)["xyz".index(way.contact.parent_face[1])]
    before, after = (quaternion.rotate(quaternion.inverse(pose.wxyz), normal) for pose in (start, end))
    return bool(before @ after > 0.99 and abs((start.position - end.position) @ normal) < 0.005)


def _eased(share: float, ease: str) -> float:
    """The share of the way that is covered in a share of the time."""
    return {
        "smooth": share**2 * (3 - 2 * share),
        "linear": share,
        "throw": share,
        "fall": share**2,
        "brake": share * (2 - share),
    }[ease]


def _blend(start: Pose, end: Pose, share: float, spin: Spin | None) -> Pose:
    """The pose at a share of the shortest way from start to end, with that share of the spin on top."""
    turn = quaternion.to_rotation_vector(quaternion.multiply(quaternion.inverse(start.wxyz), end.wxyz))
    wxyz = quaternion.multiply(start.wxyz, quaternion.from_rotation_vector(share * turn))
    if spin is not None:
        spun = quaternion.from_rotation_vector(2 * np.pi * spin.turns * share * np.array(spin.axis))
        wxyz = quaternion.multiply(wxyz, spun)
    return Pose(wxyz, start.position + share * (end.position - start.position))
