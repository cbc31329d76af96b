"""Scenes, frames and snapshots as MessagePack maps. Every key here is part of the stored format: add, never rename."""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from scenescope import limits
from scenescope.sequence import Frame, Truth
from sgcore.arrays import Floats
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.geometry.pose_error import POSITION, ROTATION
from sgcore.geometry.shape import Mesh, Shape
from sgcore.geometry.symmetry import Symmetry
from sgcore.observation import Detections, Observation, Ruling
from sgcore.scene import Group, Scene, SceneObject
from sgcore.snapshot import Block

Entry = dict[str, Any]

_ARRAY = 1  # the extension type: [dtype, shape, the bytes in C order]
_DEFLATED = 2  # the same, with every value's first byte, then every second byte and so on, through zlib
_WORTH_DEFLATING = range(2048, limits.DATA_BYTES)
_UPPER = {size: np.triu_indices(size) for size in (3, 6)}


def pack(entry: Entry, deflating: bool = False) -> bytes:
    """Deflating suits particles, whose leading bytes are nearly all alike."""
    return msgpack.packb(entry, default=_deflate_array if deflating else _pack_array, unicode_errors="surrogateescape")


def unpack(chunk: bytes, deflating: bool = False) -> Entry:
    hook = _inflate_array if deflating else _unpack_array
    return msgpack.unpackb(chunk, ext_hook=hook, use_list=False, unicode_errors="surrogateescape")


def _pack_array(value: NDArray[Any] | np.generic) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return msgpack.ExtType(_ARRAY, msgpack.packb((value.dtype.str, value.shape, value.tobytes())))


def _unpack_array(_: int, data: bytes) -> NDArray[Any]:
    return _array(*msgpack.unpackb(data))


def _deflate_array(value: NDArray[Any] | np.generic) -> object:
    if value.nbytes not in _WORTH_DEFLATING:
        return _pack_array(value)
    planes = np.frombuffer(value.tobytes(), np.uint8).reshape(-1, value.itemsize).T
    return msgpack.ExtType(_DEFLATED, msgpack.packb((value.dtype.str, value.shape, zlib.compress(planes.tobytes(), 1))))


def _inflate_array(kind: int, data: bytes) -> NDArray[Any]:
    dtype, shape, values = msgpack.unpackb(data)
    if kind == _DEFLATED:
        planes = np.frombuffer(zlib.decompressobj().decompress(values, _WORTH_DEFLATING.stop), np.uint8)
        values = planes.reshape(np.dtype(dtype).itemsize, -1).T.tobytes()
    return _array(dtype, shape, values)


def _array(dtype: str, shape: list[int], values: bytes) -> NDArray[Any]:
    stored = np.frombuffer(values, dtype).reshape(shape)
    return stored.astype(float if stored.dtype.kind == "f" else int)


def pose_array(pose: Pose) -> Floats:
    return np.concatenate([pose.wxyz, pose.position])


def pose_of(values: Floats) -> Pose:
    return Pose(values[:4], values[4:])


def symmetric_array(matrices: Floats) -> Floats:
    """The upper triangles of symmetric (3, 3, ...) or (6, 6, ...) matrices, row by row."""
    return matrices[_UPPER[len(matrices)]].astype(np.float32)


def symmetric_of(values: Floats) -> Floats:
    size = {6: 3, 21: 6}[len(values)]
    rows, columns = _UPPER[size]
    matrices = np.empty((size, size, *values.shape[1:]))
    matrices[rows, columns] = values
    matrices[columns, rows] = values
    return matrices


def shape_entry(shape: Shape) -> Entry:
    entry: Entry = {"size": shape.size, "centre": shape.centre, "turns": shape.symmetry.turns}
    entry["axis"], entry["pivot"] = shape.symmetry.axis, shape.symmetry.pivot
    if shape.mesh is not None:
        entry["vertices"] = shape.mesh.vertices
        entry["triangles"] = shape.mesh.triangles.astype(np.min_scalar_type(shape.mesh.vertices.shape[1]))
    return entry


def shape_of(entry: Entry) -> Shape:
    mesh = Mesh(entry["vertices"], entry["triangles"]) if "vertices" in entry else None
    symmetry = Symmetry(entry["turns"], entry["axis"], entry.get("pivot", np.zeros(3)))
    return Shape(entry["size"], entry["centre"], symmetry, mesh)


def object_entry(item: SceneObject) -> Entry:
    """All but its shape, which objects share."""
    pose = item.pose and pose_array(item.pose)
    return {"name": item.name, "kind": item.kind, "label": item.label, "pose": pose, "supported_by": item.supported_by}


def object_of(entry: Entry, shape: Shape) -> SceneObject:
    pose = None if entry["pose"] is None else pose_of(entry["pose"])
    return SceneObject(entry["name"], shape, entry["kind"], entry["label"], pose, entry["supported_by"])


def object_entries(items: Iterable[SceneObject], earlier: Sequence[SceneObject] = ()) -> Iterator[Entry]:
    """Each with its own shape, or with the index of an earlier object whose shape it shares."""
    owners: dict[Shape, int] = {item.shape: number for number, item in enumerate(earlier)}
    for number, item in enumerate(items, len(earlier)):
        owner = owners.setdefault(item.shape, number)
        yield object_entry(item) | {"shape": shape_entry(item.shape) if owner == number else owner}


def next_object(entry: Entry, earlier: Sequence[SceneObject]) -> SceneObject:
    shape = entry["shape"]
    return object_of(entry, earlier[shape].shape if isinstance(shape, int) else shape_of(shape))


def scene_entries(scene: Scene) -> list[Entry]:
    return [scene_entry(scene), *object_entries(scene.objects)]


def scene_entry(scene: Scene) -> Entry:
    """All but its objects, of which it gives the number."""

    def group(node: Group | str) -> object:
        return node if isinstance(node, str) else [node.name, node.label, [group(member) for member in node.members]]

    hierarchy = [group(node) for node in scene.hierarchy]
    return {"objects": len(scene.objects), "bounds": scene.bounds, "up": scene.up, "hierarchy": hierarchy}


def scene_of(entry: Entry, objects: list[SceneObject]) -> Scene:
    def group(node: tuple[Any, ...]) -> Group:
        return Group(node[0], node[1], tuple(each if isinstance(each, str) else group(each) for each in node[2]))

    hierarchy = tuple(map(group, entry["hierarchy"]))
    return Scene(tuple(objects[: entry["objects"]]), entry["bounds"], entry["up"], hierarchy)


def frame_entry(frame: Frame) -> Entry:
    """In full precision, since a replay must see exactly what the filter saw."""
    observation, truth = frame.observation, frame.truth
    entry: Entry = {"id": observation.frame, "time": observation.time}
    if (rows := observation.detections) is not None:
        entry["detections"] = (rows.kinds, rows.scores, pose_array(rows.poses))
    if observation.T_world_camera is not None:
        entry["extrinsics"] = pose_array(observation.T_world_camera)
    if observation.rulings:
        entry["rulings"] = [(ruling.child, ruling.parent, ruling.holds) for ruling in observation.rulings]
    if frame.camera is not None:
        camera = frame.camera
        entry["camera"] = (camera.fx, camera.fy, camera.cx, camera.cy, camera.width, camera.height, camera.distortion)
    if frame.image is not None:
        entry["image"] = os.path.abspath(frame.image)  # noqa: PTH100  (resolving links would cost system calls)
    if truth is not None:
        entry["truth"] = (truth.names, pose_array(truth.poses), dict(truth.supports))
    return entry


def frame_of(entry: Entry) -> Frame:
    rows, truth = entry.get("detections"), entry.get("truth")
    return Frame(
        Observation(
            entry["id"],
            entry["time"],
            rows and Detections(rows[0], rows[1], pose_of(rows[2])),
            pose_of(entry["extrinsics"]) if "extrinsics" in entry else None,
            tuple(Ruling(*ruling) for ruling in entry.get("rulings", ())),
        ),
        Camera(*entry["camera"]) if "camera" in entry else None,
        Path(entry["image"]) if "image" in entry else None,
        truth and Truth(truth[0], pose_of(truth[1]), truth[2]),
    )


def block_entry(block: Block, origin: Floats) -> Entry:
    """In single precision, with positions taken from an origin nearby: a world's own may be kilometres away."""
    poses = np.concatenate([block.poses.wxyz, block.poses.position - origin[:, None, None]], dtype=np.float32)
    entry: Entry = {"objects": block.objects.tolist(), "log_weights": block.log_weights, "poses": poses}
    if block.parents is not None:
        entry["parents"] = block.parents.astype(np.int16)
    if block.faces is not None:
        entry["faces"] = block.faces.astype(np.int8)
    if block.covariances is not None:
        entry["pose_covariances"] = symmetric_array(block.covariances)
    if block.ancestors is not None:
        entry["ancestors"] = block.ancestors.astype(np.int32)
    if block.terms:
        entry["term_names"] = list(block.terms)
        entry["term_values"] = np.array(list(block.terms.values()))
    return entry


def block_of(entry: Entry, origin: Floats) -> Block:
    return Block(
        np.array(entry["objects"], int),
        entry["log_weights"],
        Pose(entry["poses"][:4], entry["poses"][4:] + origin[:, None, None]),
        entry.get("parents"),
        entry.get("faces"),
        _covariances_of(entry),
        entry.get("ancestors"),
        _terms_of(entry),
    )


def _terms_of(entry: Entry) -> dict[str, Floats]:
    """Formats 1 and 2 hold an array for each term."""
    if "term_names" in entry:
        return dict(zip(entry["term_names"], entry["term_values"], strict=True))
    return entry.get("terms", {})


def _covariances_of(entry: Entry) -> Floats | None:
    """(6, 6, K, N). Formats 1 and 2 hold the position's covariance and, apart from it, a mean squared turn."""
    if "pose_covariances" in entry:
        return symmetric_of(entry["pose_covariances"])
    if "covariances" not in entry and "angle_variances" not in entry:
        return None
    covariances = np.zeros((6, 6, *entry["poses"].shape[1:]))
    if "covariances" in entry:
        covariances[POSITION, POSITION] = symmetric_of(entry["covariances"])
    if "angle_variances" in entry:
        covariances[ROTATION, ROTATION] = np.multiply.outer(np.eye(3), entry["angle_variances"] / 3)
    return covariances
