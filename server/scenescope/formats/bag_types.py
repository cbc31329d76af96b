"""Decoding a bag's messages.

`rosbags` turns message definitions into Python code. So that nothing from a user's file is evaluated, it is given
only those of the messages that we read, without their constants, and only if every name is a plain word.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosbags.interfaces import Connection
    from rosbags.typesys.store import Typestore

_WORDS = re.compile(r"[A-Za-z]\w*(/[A-Za-z]\w*)*", re.ASCII)

# Up to Humble, a ROS 2 bag does not define its messages. These are vision_msgs' fields from Galactic on, and before.
_VISION = {
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "ObjectHypothesisWithPose": "string class_id\nfloat64 score\ngeometry_msgs/PoseWithCovariance pose",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}
_DETECTION = "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox3D bbox\n"
_NEWER_END, _OLDER_END = "string id", "sensor_msgs/PointCloud2 source_cloud\nbool is_tracking\nstring tracking_id"


def decoder(connection: "Connection", is_ros1: bool) -> Callable[[bytes], Any]:
    from rosbags.interfaces import MessageDefinitionFormat
    from rosbags.serde import SerdeError

    name = connection.msgtype
    if connection.msgdef.format == MessageDefinitionFormat.MSG and connection.msgdef.data:
        store = _defined(name, connection.msgdef.data)
        return lambda data: store.deserialize_ros1(data, name) if is_ros1 else store.deserialize_cdr(data, name)

    def either_version(data: bytes) -> Any:
        try:
            return _standard(_NEWER_END).deserialize_cdr(data, name)
        except SerdeError:
            return _standard(_OLDER_END).deserialize_cdr(data, name)

    return either_version


@lru_cache(64)
def _defined(name: str, definition: str) -> "Typestore":
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    types = {each: fields for each, (_, fields) in get_types_from_msg(definition, name).items()}
    if not _is_plain(list(types.items())):
        raise ValueError(f"the definition of {name} has a name that is no plain word")
    store = get_typestore(Stores.EMPTY)
    store.register({each: ([], fields) for each, fields in types.items()})
    return store


def _is_plain(parsed: object) -> bool:
    if isinstance(parsed, list | tuple):
        return all(map(_is_plain, parsed))
    return isinstance(parsed, int) or (isinstance(parsed, str) and bool(_WORDS.fullmatch(parsed)))


@lru_cache
def _standard(detection_end: str) -> "Typestore":
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in (_VISION | {"Detection3D": _DETECTION + detection_end}).items():
        store.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
    return store
