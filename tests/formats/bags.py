"""The video of `samples` as a ROS bag, in each storage and with each version of vision_msgs."""

import io
import sqlite3
from contextlib import closing

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from tests.formats import samples

_COVARIANT = "float64 score\ngeometry_msgs/PoseWithCovariance pose"
_DETECTION = "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox3D bbox\n"
_CLOUD = "sensor_msgs/PointCloud2 source_cloud"
_VERSIONS = {
    "noetic": {"ObjectHypothesisWithPose": f"int64 id\n{_COVARIANT}", "Detection3D": _DETECTION + _CLOUD},
    "foxy": {
        "ObjectHypothesisWithPose": f"string id\n{_COVARIANT}",
        "Detection3D": f"{_DETECTION}{_CLOUD}\nbool is_tracking\nstring tracking_id",
    },
    "humble": {
        "ObjectHypothesis": "string class_id\nfloat64 score",
        "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
        "Detection3D": _DETECTION + "string id",
    },
}
_COMMON = {
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}
MOUNT = Rotation.from_rotvec([0.3, 0, 0]), np.array([0, 0.02, 0])  # of the optical frame on the camera's link


def _built(store, name, values):
    """A message from nested dictionaries. What they leave out is zero."""

    def build(kind, detail, value):
        if kind == Nodetype.NAME:
            return _built(store, detail, value or {})
        if kind == Nodetype.BASE:
            return value if value is not None else "" if detail[0] == "string" else 0
        (inner_kind, inner), length = detail
        if inner_kind == Nodetype.NAME:
            return [_built(store, inner, each) for each in value or []]
        return np.array([0] * length if value is None else value, inner[0])

    fields = store.fielddefs[name][1]
    return store.types[name](**{key: build(*form, values.get(key.lower())) for key, form in fields})


def _header(time, frame):
    return {"stamp": {"sec": samples.EPOCH + int(time), "nanosec": round(time % 1 * 1e9)}, "frame_id": frame}


def _pose(rotation, position, names=("orientation", "position")):
    parts = (rotation.as_quat(), position)
    return {name: dict(zip("xyzw", part, strict=False)) for name, part in zip(names, parts, strict=True)}


def _link(time, parent, child, pose):
    transform = _pose(*pose, ("rotation", "translation"))
    return {"transforms": [{"header": _header(time, parent), "child_frame_id": child, "transform": transform}]}


def optical_pose(time):
    return samples.matrix(*samples.camera_pose(time)) @ samples.matrix(*MOUNT)


def messages(version, frame_id="optical", as_poses=False, compressed=False, image_every=1):
    """Topic, type, time and content."""
    info = {"width": samples.WIDTH, "height": samples.HEIGHT, "k": samples.K.ravel(), "d": [0.1, 0, 0, 0, 0]}
    yield "/tf_static", "tf2_msgs/msg/TFMessage", 0, _link(0, "link", "optical", MOUNT)
    for frame in range(samples.FRAMES):
        header = _header(time := frame / 10, "optical")
        yield "/tf", "tf2_msgs/msg/TFMessage", time, _link(time, "/map", "link", samples.camera_pose(time))
        yield "/camera/color/camera_info", "sensor_msgs/msg/CameraInfo", time, info | {"header": header}
        depth = {"header": header, "width": 1, "height": 1, "step": 2, "encoding": "16UC1", "data": [0, 0]}
        yield "/camera/aligned_depth/image_raw", "sensor_msgs/msg/Image", time, depth
        if frame % image_every == 0:
            yield _image(frame, header, compressed)

        detections, header = [], _header(time, frame_id)
        for number, (name, size) in enumerate(samples.SIZES.items(), 1):
            found = samples.matrix(*samples.pose(name, frame))
            found = optical_pose(time) @ found if frame_id == "map" else found
            pose = _pose(Rotation.from_matrix(found[:3, :3]), found[:3, 3])
            if as_poses:
                yield f"/dope/pose_{name}", "geometry_msgs/msg/PoseStamped", time, {"header": header, "pose": pose}
            results = [
                {"id": id_, "score": score, "hypothesis": {"class_id": id_, "score": score}, "pose": {"pose": pose}}
                for id_, score in ([(9, 0.1), (number, 0.75)] if version == "noetic" else [("cat", 0.1), (name, 0.75)])
            ]
            detections.append(
                {"results": results, "bbox": {"center": pose, "size": dict(zip("xyz", size, strict=True))}}
            )
        if not as_poses:
            yield "/found", "vision_msgs/msg/Detection3DArray", time, {"header": header, "detections": detections}


def _image(frame, header, compressed):
    pixels = np.array(samples.picture(frame))
    pixels[0, 0] = 255, 0, 0
    if compressed:
        samples.Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        content = {"header": header, "format": "png", "data": list(file.getvalue())}
        return "/camera/color/image_raw/compressed", "sensor_msgs/msg/CompressedImage", frame / 10, content
    rows = np.pad(pixels[..., ::-1].reshape(samples.HEIGHT, -1), ((0, 0), (0, 5)))
    content = {"header": header, "width": samples.WIDTH, "height": samples.HEIGHT, "encoding": "bgr8"}
    content |= {"step": rows.shape[1], "data": rows.ravel()}
    return "/camera/color/image_raw", "sensor_msgs/msg/Image", frame / 10, content


def write_bag(folder, version="humble", storage="MCAP", defined=True, content=None, **options):
    store = get_typestore(Stores.ROS1_NOETIC if version == "noetic" else Stores.ROS2_HUMBLE)
    for name, fields in (_VERSIONS[version] | _COMMON).items():
        store.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    if version == "noetic":
        writer, serialize = rosbag1.Writer(path := folder / "take 1.bag"), store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[storage]
        writer, serialize = (
            rosbag2.Writer(path := folder / "take 1", version=8, storage_plugin=plugin),
            store.serialize_cdr,
        )
    with writer:
        connections = {}
        for topic, name, time, values in content or messages(version, **options):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=store)
            recorded = samples.EPOCH * 10**9 + round((time + 0.07) * 1e9)  # later than it was stamped
            writer.write(connections[topic], recorded, serialize(_built(store, name, values), name))
    if not defined:
        with closing(sqlite3.connect(next(path.glob("*.db3")))) as database, database:
            database.execute("DELETE FROM message_definitions")
    return path
