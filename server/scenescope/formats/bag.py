"""ROS 1 and 2 bags and MCAP: Detection3DArray or PoseStamped, with images, CameraInfo and tf."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import readable, suggestion
from scenescope.errors import UserError
from scenescope.formats import bag_files, calibration, tables
from scenescope.formats.bag_files import METADATA, Bag
from scenescope.formats.bag_transforms import Transforms, frame_name, pose_numbers, stamp
from scenescope.formats.folders import files_in
from scenescope.formats.questions import Incomplete, choice
from scenescope.formats.recording import Footage, Options, Recording, Trajectory
from scenescope.formats.rows import METRES, PoseRows, pose_rows
from sgcore.arrays import unit
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.shape import Shape

SUFFIXES = (".bag", ".mcap", ".db3")
_ARRAYS, _POSES = "vision_msgs/msg/Detection3DArray", "geometry_msgs/msg/PoseStamped"
_IMAGES, _INFO = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"), "sensor_msgs/msg/CameraInfo"
_TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_FIXED_FRAMES = ("world", "map", "odom")

Settings = Mapping[str, Any]


@dataclass
class _Found:
    """A row for each detection, in its message's own frame."""

    times: list[int] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    numbers: list[list[float]] = field(default_factory=list)  # wxyz, position, score
    run_at: list[int] = field(default_factory=list)
    boxes: dict[str, list[list[float]]] = field(default_factory=lambda: defaultdict(list))  # pose, centre, size


def recognises(path: Path, access: Access) -> bool:
    if path.is_dir():
        return any("rosbag2_bagfile_information" in line for line in tables.glance(path / METADATA, access))
    return path.suffix.lower() in SUFFIXES


def first_picture(path: Path, access: Access) -> Footage:
    bag = bag_files.opened(_files(path, access)[0])
    with bag.lock:
        topic = _camera_topics(bag, {}, [], {}, [])[0]
        first = next(bag.messages([topic] if topic else []), None)
    return Footage(images={0: bag.image_path(*first[:2])} if first else {})


def read(path: Path, options: Options, access: Access) -> Recording:
    try:
        return _read(path, options, access)
    except AttributeError as error:  # a bag brings its own definitions, under the standard names
        raise UserError(f"{path}: a message lacks the standard field {error.name!r}. Convert the bag.") from None


def _read(path: Path, options: Options, access: Access) -> Recording:
    files = _files(path, access)
    bag, settings, notices = bag_files.opened(files[0]), options.bag, list[str]()
    with bag.lock:
        found = _detections(bag, _detection_topics(bag, settings, path) if options.wants_rows else [])
        infos = {topic: info for each in bag.topics(_INFO) for topic, _, info in islice(bag.messages([each]), 1)}
        image_topic, info_topic = _camera_topics(bag, infos, found.frames[:1], settings, notices)
        images = {
            stamp(message.header, recorded): bag.image_path(topic, recorded)
            for topic, recorded, message in bag.messages([image_topic] if image_topic else [])
        }
        transforms = Transforms(path, bag.messages(bag.topics(*_TRANSFORMS)))

    info = infos.get(info_topic or "")
    named = [settings.get("camera_frame"), info and info.header.frame_id, *found.frames[:1]]
    camera_frame = frame_name(next(filter(None, named), ""))
    camera = info and _camera(info, "rect" in (image_topic or ""), f"{path}, {info_topic}")
    footage = Footage(camera=camera, images=images, images_are_timed=bool(images))
    footage = _with_extrinsics(footage, transforms, camera_frame, settings.get("world_frame"), path, notices)
    length = options.units or "m"
    rows = _rows(found, path, METRES[length], transforms, camera_frame) if found.run_at else None
    return Recording(
        rows, footage, length, lambda kind: _shape(found.boxes[kind], METRES[length]), sources=files, notices=notices
    )


def _files(path: Path, access: Access) -> list[Path]:
    files = [path / METADATA, *files_in(path, (*SUFFIXES, ".zstd"))] if path.is_dir() else [path]
    for entry in path.iterdir() if path.is_dir() else []:  # the metadata may name any of them
        access.check(entry)
    return [readable(file, access, limits.RECORDING_BYTES) for file in files]


def _chosen(topic: str, known: list[str], what: str, path: Path) -> str:
    if topic not in known:
        raise UserError(f"{path}: it has no {what} on {topic!r}. {suggestion(topic, known) if known else ''}".strip())
    return topic


def _detection_topics(bag: Bag, settings: Settings, path: Path) -> list[str]:
    """DOPE publishes each pose in both forms, and the array says more."""
    if "detections" in settings:
        return [_chosen(topic, bag.topics(_ARRAYS, _POSES), "detections", path) for topic in settings["detections"]]
    if len(arrays := bag.topics(_ARRAYS)) > 1:
        question = choice("The detections' topics", "bag.detections", [*([topic] for topic in arrays), arrays])
        raise Incomplete(f"{path}: several topics hold detections.", question)
    return arrays or bag.topics(_POSES)


def _detections(bag: Bag, topics: list[str]) -> _Found:
    found = _Found()

    def add(time: int, frame: str, name: str, pose: Any, score: float) -> None:
        found.times.append(time)
        found.frames.append(frame_name(frame))
        found.names.append(name)
        found.numbers.append([*pose_numbers(pose.position, pose.orientation), score])

    for topic, recorded, message in bag.messages(topics):
        found.run_at.append(time := stamp(message.header, recorded))
        if not hasattr(message, "detections"):
            add(time, message.header.frame_id, _class_of(topic), message.pose, 1.0)
            continue
        for detection in message.detections:
            box, name, score, pose = detection.bbox, "", 1.0, detection.bbox.center
            if detection.results:
                best = max(detection.results, key=lambda result: _guess(result).score)
                guess, stated = _guess(best), getattr(best.pose, "pose", best.pose)
                name, score = str(guess.class_id if hasattr(guess, "class_id") else guess.id), guess.score
                pose = stated if stated.position.x or stated.position.y or stated.position.z else pose
            name = name or _class_of(topic)
            add(time, message.header.frame_id or detection.header.frame_id, name, pose, score)
            centre = box.center.position
            found.boxes[name].append(
                [*found.numbers[-1][:7], centre.x, centre.y, centre.z, box.size.x, box.size.y, box.size.z]
            )
    return found


def _guess(result: Any) -> Any:
    """From Galactic on, a `hypothesis` holds class_id and score. Before, the result has an id: in ROS 1, a number."""
    return getattr(result, "hypothesis", result)


def _class_of(topic: str) -> str:
    """`/dope/pose_mug` and `/mug/pose` are both about the mug."""
    names = (re.sub(r"^pose(_|$)|_pose$", "", part) for part in reversed(topic.split("/")))
    return next(filter(None, names), "object")


def _camera_topics(
    bag: Bag, infos: Mapping[str, Any], frames: list[str], settings: Settings, notices: list[str]
) -> tuple[str | None, str | None]:
    """The images and their CameraInfo: by default, of the camera in whose frame the detections are."""

    def info_of(topic: str) -> str | None:
        """In the same namespace, or the only one."""
        near = [info for info in infos if topic.startswith(info.rpartition("/")[0] + "/")]
        return max(near, key=len, default=next(iter(infos)) if len(infos) == 1 else None)

    def is_detectors(info: str | None) -> bool:
        return info is not None and frame_name(infos[info].header.frame_id) in frames

    candidates = [topic for topic in bag.topics(*_IMAGES) if "depth" not in topic.lower()]
    candidates.sort(key=lambda topic: (not is_detectors(info_of(topic)), "image" not in topic, "infra" in topic))
    images = next(iter(candidates), None)
    if "images" in settings:
        images = _chosen(settings["images"], bag.topics(*_IMAGES), "images", bag.file)
    elif len(candidates) > 1:
        notices.append(
            f"{bag.file}: the images are those of {images}. `bag: {{images: TOPIC}}` in a scene file picks others."
        )
    if "camera_info" in settings:
        return images, _chosen(settings["camera_info"], list(infos), "CameraInfo", bag.file)
    return images, info_of(images) if images else max(infos, key=is_detectors, default=None)


def _camera(info: Any, rectified: bool, where: str) -> Camera | None:
    K, P, D = (getattr(info, name if hasattr(info, name) else name.lower()).tolist() for name in "KPD")
    if not K[0]:  # ROS's mark of an uncalibrated camera
        return None
    return calibration.from_camera_info(K, P, D, info.distortion_model, (info.width, info.height), rectified, where)


def _with_extrinsics(
    footage: Footage, transforms: Transforms, camera: str, stated: str | None, path: Path, notices: list[str]
) -> Footage:
    world = frame_name(stated) if stated else transforms.ancestors(camera)[-1]
    if not transforms.links(world, camera):
        raise UserError(f"{path}: tf does not link {camera!r} to {world!r}. Check `world_frame` under bag.")
    if len(times := transforms.change_times(world, camera)):
        footage = replace(footage, trajectory=Trajectory(path, times, transforms.at(world, camera, times)))
    elif stated or (world in _FIXED_FRAMES and world != camera):
        footage = replace(footage, T_world_camera=transforms.at(world, camera, np.zeros(1, int))[0])
    else:  # the root may be the camera's own mount, which says nothing of whether it moves
        return footage
    notices += [] if stated else [f"{path}: the camera's pose is that of {camera!r} in {world!r}, from tf."]
    return footage


def _rows(found: _Found, path: Path, metres: float, transforms: Transforms, camera: str) -> PoseRows:
    values, times = np.array(found.numbers).reshape(-1, 8), np.array(found.times, int)
    frames = np.array(found.frames, str)

    def locate(row: int) -> str:
        return f"{path}, {found.names[row]} at time {times[row] / 1e6}"

    rotations, positions = values[:, :4], values[:, 4:7] * metres
    for frame in sorted(set(found.frames) - {camera, ""}):
        if not transforms.links(camera, frame):
            raise Incomplete(
                f"{path}: detections are in the frame {frame!r}, which tf does not link to the camera's, {camera!r}. "
                "If both are the camera's optical frame, say so; to leave a topic out, list the others under bag.",
                choice("The camera's optical frame", "bag.camera_frame", [frame]),
            )
        rows = (frames == frame) & positions.any(1)  # a miss stays one
        T_camera_frame = transforms.at(camera, frame, times[rows])
        rotations[rows] = quaternion.multiply(T_camera_frame.wxyz, rotations[rows].T).T
        positions[rows] = T_camera_frame.apply(positions[rows].T).T
    return pose_rows(
        path,
        times,
        found.names,
        rotations,
        positions,
        locate,
        scores=values[:, 7],
        is_timed=True,
        run_on=tuple(found.run_at),
    )


def _shape(boxes: list[list[float]], metres: float) -> Shape | None:
    values = np.array(boxes).reshape(-1, 13)
    values = values[np.isfinite(values).all(1) & (values[:, 10:] > 0).all(1) & values[:, :4].any(1)]
    if not len(values):
        return None
    offsets = np.where(values[:, 7:10].any(1, keepdims=True), values[:, 7:10] - values[:, 4:7], 0)
    centres = quaternion.rotate(quaternion.inverse(unit(values[:, :4].T)), offsets.T)
    return Shape(np.median(values[:, 10:], 0) * metres, np.median(centres, 1) * metres)
