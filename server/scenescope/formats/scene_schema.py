"""The scene file's keys. The published JSON Schema is generated from these classes."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from scenescope import limits
from scenescope.documents import suggestion
from scenescope.formats.rows import FARTHEST, ROTATION_TOLERANCE, Unit

VERSION = 1

Face = Literal["+x", "-x", "+y", "-y", "+z", "-z"]
Axis = Literal["x", "y", "z"]
Number = Annotated[float, Field(gt=-FARTHEST * 1000, lt=FARTHEST * 1000)]
Positive = Annotated[float, Field(gt=0, lt=FARTHEST)]
NonNegative = Annotated[float, Field(ge=0, lt=FARTHEST)]
Share = Annotated[float, Field(ge=0, le=1)]
Whole = Annotated[int, Field(ge=0, lt=2**53)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
File = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
Vector = Annotated[list[Number], Field(min_length=3, max_length=3)]


def _mistake(message: str) -> PydanticCustomError:
    return PydanticCustomError("mistake", "{message}", {"message": message})


def _of_unit_length(values: list[float]) -> list[float]:
    if abs((length := sum(value**2 for value in values) ** 0.5) - 1) > ROTATION_TOLERANCE:
        raise _mistake(f"this should have length 1, but has {length:.3g}. Divide it by its length.")
    return [value / length for value in values]


def _direction(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.lower() not in [sign + axis for sign in ("", "+", "-") for axis in "xyz"]:
        raise _mistake(f"{value!r} is no direction. Write an axis such as +z, or three numbers.")
    return [(-1 if value[0] == "-" else 1) * (axis == value[-1].lower()) for axis in "xyz"]


def _path_alone(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


Quaternion = Annotated[list[Number], Field(min_length=4, max_length=4), AfterValidator(_of_unit_length)]
Direction = Annotated[
    Vector, AfterValidator(_of_unit_length), BeforeValidator(_direction, json_schema_input_type=Face | Axis | Vector)
]


class Keys(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key in ("quaternion", "quat", "orientation", "rotation", "q") and "quat_wxyz" in known:
                raise _mistake(f"{key!r} does not say in which order its numbers are. Name it quat_wxyz or quat_xyzw.")
            if key not in known:
                raise _mistake(f"the key {key!r} is unknown. {suggestion(str(key), known)}")
        return {key: value for key, value in data.items() if value is not None}  # a key left empty is not given

    def _at_most_one(self, *keys: str) -> None:
        if len(given := [key for key in keys if getattr(self, key) is not None]) > 1:
            raise _mistake(f"{given[0]} and {given[1]} are both given. Keep one.")


class Posed(Keys):
    position: Vector | None = None
    """In the world; for an object, of its box's centre."""
    quat_wxyz: Quaternion | None = None
    """The rotation to the world's axes, scalar first."""
    quat_xyzw: Quaternion | None = None
    """The same, scalar last."""

    @model_validator(mode="after")
    def _one_rotation(self) -> Self:
        self._at_most_one("quat_wxyz", "quat_xyzw")
        if self.position is None and (self.quat_wxyz or self.quat_xyzw):
            raise _mistake("a rotation is given, but no position. Add one.")
        return self


class ContactKeys(Keys):
    """Places an object flush on a face of another."""

    parent: Name
    parent_face: Face = "+z"
    child_face: Face = "-z"
    x: Number = 0
    """From the centre of the parent's face, along the parent's next axis (x on a z face, y on x, z on y)."""
    y: Number = 0
    gap: Number = 0
    angle_deg: Number = 0
    """About the normal of the parent's face."""


class Placed(Posed):
    contact: ContactKeys | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        self._at_most_one("contact", "position")
        return self


class Spin(Keys):
    axis: Direction
    """In the object's own frame."""
    turns: Annotated[int, Field(ge=-10_000, le=10_000)]
    """Whole turns, by the right-hand rule."""


class Waypoint(Placed):
    """Where a simulated object is at a time. With no place, it stays where it was until then."""

    time: NonNegative
    """In seconds."""
    lift: NonNegative = 0
    """The height of the arc on the way here. With none, an object that keeps its support slides."""
    ease: Literal["smooth", "linear", "fall", "brake", "throw"] = "smooth"
    """`fall` speeds up steadily, `brake` slows down steadily, and `throw` flies on gravity's parabola."""
    spin: Spin | None = None
    """Turns that the object makes on the way here."""


class Viewpoint(Posed):
    look_at: Vector | None = None
    """Instead of a rotation: the point in the middle of an upright picture."""

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        self._at_most_one("look_at", "quat_wxyz", "quat_xyzw")
        if self.look_at is not None and self.position in (None, self.look_at):
            raise _mistake("look_at needs a position, at another point.")
        return self


class CameraWaypoint(Viewpoint):
    time: NonNegative


class CameraKeys(Viewpoint):
    """OpenCV's pinhole camera: x right, y down, z forward."""

    path: File | None = None
    """Instead of fx, fy, cx and cy: a camera_info.yaml, cam_K.txt, _camera_settings.json or BOP camera.json."""
    rectified: bool = False
    """The images are rectified, so of that file the projection matrix applies, and no distortion."""
    fx: Positive | None = None
    fy: Positive | None = None
    cx: Number | None = None
    cy: Number | None = None
    width: Annotated[int, Field(ge=1)] | None = None
    """Of the images that these intrinsics are for. By default, of the scene's own."""
    height: Annotated[int, Field(ge=1)] | None = None
    distortion: Annotated[list[Number], Field(max_length=8)] | None = None
    """OpenCV's k1, k2, p1, p2, k3, k4, k5, k6."""
    poses: File | None = None
    """For a camera that moves: a TUM trajectory, or a BOP scene_camera.json, which then lists the frames."""
    motion: list[CameraWaypoint] = []
    """For `simulate`."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        self._at_most_one("path", "fx")
        for keys in (("fx", "fy", "cx", "cy"), ("width", "height")):
            if 0 < len(absent := [key for key in keys if getattr(self, key) is None]) < len(keys):
                raise _mistake(f"the key {absent[0]!r} is missing. Add it.")
        if self.path is None and self.fx is None and (self.width or self.distortion or self.rectified):
            raise _mistake("there are no intrinsics. Add fx, fy, cx and cy, or the path of a file that has them.")
        return self


class Turn(Keys):
    axis: Direction
    order: Annotated[int, Field(ge=2, le=60)] = 2
    """How many times in a full turn the object looks the same."""


class SymmetryKeys(Keys):
    """Rotations after which the object looks the same."""

    spin: Direction | None = None
    """Any rotation about this axis."""
    turns: Annotated[list[Turn], Field(max_length=8)] = []
    """These, and all their combinations."""
    rotations_wxyz: Annotated[list[Quaternion], Field(max_length=360)] = []
    """Further ones, one by one."""
    pivot: Vector = [0, 0, 0]
    """The point that they all leave in place, from the box's centre."""


class MeshKeys(Keys):
    path: File
    units: Unit | None = None
    """By default, the scene file's."""
    part: Name | None = None
    """Of a file that holds many meshes: the outermost node of this name, in its own frame."""


class Look(Keys):
    """How `simulate` draws an object that has no mesh."""

    color: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")] | None = None
    pattern: Literal["label", "wood", "cardboard", "plain"] | None = None
    solid: Literal["box", "cylinder"] = "box"


class ObjectKeys(Placed):
    name: Name
    label: Name | None = None
    """A nicer name, or a category."""
    confidence: Share | None = None
    """A parser's, in its label. A label without one is the user's own."""
    kind: Name | None = Field(None, alias="class")
    """What a detector reports it as. By default its name; objects of one class are alike."""
    id: Whole | None = None
    """Its class's obj_id in BOP files. By default the number in a name like obj_000003, or else the next free."""
    size: Annotated[list[NonNegative], Field(min_length=3, max_length=3)] | None = None
    """The box's full extent. By default, the mesh's."""
    centre: Vector | None = None
    """The box's centre in the frame that detections refer to. By default the mesh's, or else the origin."""
    mesh: Annotated[MeshKeys, BeforeValidator(_path_alone, json_schema_input_type=File | MeshKeys)] | None = None
    symmetry: SymmetryKeys | None = None
    supported_by: Name | None = None
    """An annotation: it places nothing, and inference does not see it."""
    look: Look | None = None
    motion: list[Waypoint] = []
    """For `simulate`."""

    @model_validator(mode="after")
    def _has_extent(self) -> Self:
        if self.mesh is None and not any(self.size or []):
            raise _mistake("the object has no extent. Add `size: [x, y, z]` or a mesh.")
        return self


class GroupKeys(Keys):
    name: Name
    label: Name | None = None
    confidence: Share | None = None
    """A parser's, in its label. A label without one is the user's own."""
    is_object: bool = Field(False, alias="object")
    """The members are the pieces of one object, such as a bed, and not a group of objects."""
    members: list["Name | GroupKeys"]
    """Objects by name, and groups."""


class DetectionKeys(Keys):
    path: File | None = None
    """A file or folder in any format. `--detections` overrides it; with neither, they are those in `data`."""
    units: Unit | None = None
    """By default, the format's own."""
    axes: Literal["opencv", "opengl"] = "opencv"
    scene_id: Whole | None = None
    """Which scene, if the file holds several."""
    empty_frames: Literal["not_run", "missed"] = "not_run"
    """What a frame without rows means."""
    columns: list[str] | None = None
    """What each column holds, where the file does not say."""
    ignore: list[str] = []
    """Classes to leave out."""


class BagKeys(Keys):
    """What to read of a ROS bag, where it is not the obvious."""

    detections: list[Name] | None = None
    """Topics of Detection3DArray or PoseStamped."""
    images: Name | None = None
    camera_info: Name | None = None
    camera_frame: Name | None = None
    """The camera's optical frame. By default CameraInfo's, or else the detections'."""
    world_frame: Name | None = None
    """A frame of tf that stands still. By default, the root."""


class TruthKeys(Keys):
    poses: File
    """A BOP scene_gt.json."""
    supports: File | None = None
    """JSON: for each frame id, or `all`, each object's list of supports."""


class DetectorKeys(Keys):
    """The simulated detector, for an object in plain view. Shares of the distance, unless they say otherwise."""

    sideways: Share = 0.002
    depth: Share = 0.012
    depth_bias: Share = 0.015
    """The deviation of each object's lasting error along the ray."""
    rotation_deg: Annotated[float, Field(ge=0, le=180)] = 2.0
    drift_seconds: Positive = 0.7
    """How long the slow half of the error takes to be forgotten."""
    misses: Share = 0.02
    outliers: Share = 0.03
    flips: Share = 0.03
    """The share of frames in which the pose is half a turn off."""
    false_rows: Share = 0.0
    """The share of rows that bring a false one with them, of any class and in any attitude."""


class SimulationKeys(Keys):
    seconds: NonNegative | None = None
    """By default, until the last waypoint, or three seconds. With 0, the result is a still scene with its poses."""
    extrinsics: bool = True
    """If false, the output tells neither where the camera is nor where the table is."""
    scattered_views: bool = False
    """If true, each frame is taken from a random viewpoint, tens of degrees from the last."""
    detector: DetectorKeys = Field(default_factory=DetectorKeys)
    props: Annotated[list[ObjectKeys], Field(max_length=limits.TRACKED_OBJECTS)] = []
    """Drawn, and hiding what is behind them, but never detected and not part of the output's scene."""


class SceneFile(Keys):
    """A Scenescope scene: a tabletop or a room and, for a video, its camera, images and detections."""

    schema_address: str | None = Field(None, alias="$schema")
    version: Annotated[int, Field(ge=1, le=VERSION)] = VERSION
    description: str | None = None
    credit: str | None = None
    """Who made it, and under which licence. Exports of a room carry it."""
    units: Unit = "m"
    """Of every length in this file."""
    up: Direction | None = None
    bounds: Annotated[list[Vector], Field(min_length=2, max_length=2)] | None = None
    """Two corners. Only the volume counts, 8 m³ by default: it normalises the floating and outlier densities."""
    model: dict[str, Any] = {}
    """A preset and its settings."""
    objects: Annotated[list[ObjectKeys], Field(max_length=limits.SCENE_OBJECTS)] = []
    hierarchy: list[GroupKeys] = []
    data: File | None = None
    """A folder or file in any format. It brings what it records; the other keys add to that, or overrule it."""
    bag: BagKeys | None = None
    camera: Annotated[CameraKeys, BeforeValidator(_path_alone, json_schema_input_type=File | CameraKeys)] | None = None
    images: File | None = None
    """A folder of images whose names end in their frame ids, a pattern such as *-color.png, a video, or one image."""
    frame_rate: Annotated[float, Field(ge=1e-6, lt=1e12)] | None = None
    """Frame ids to the second. By default the timestamps count, or else it is 30."""
    first_frame: Whole | None = None
    """The id of the first frame, where files have none: a video, or timestamps."""
    start_time: Annotated[float, Field(gt=-1e11, lt=1e11)] | None = None
    """The time of a video's first frame, in seconds on the other files' clock."""
    detections: Annotated[DetectionKeys, BeforeValidator(_path_alone, json_schema_input_type=File | DetectionKeys)] = (
        Field(default_factory=DetectionKeys)
    )
    truth: TruthKeys | None = None
    simulation: SimulationKeys = Field(default_factory=SimulationKeys)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.objects and self.data is None and self.detections.path is None:
            raise _mistake("there are no objects. List them under `objects`, each with a name and a size.")
        if self.bounds and not all(high - low > 1e-9 for low, high in zip(*self.bounds, strict=True)):
            raise _mistake("bounds should be the lowest corner, then the highest, with room between them.")
        return self


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **SceneFile.model_json_schema()}


def print_schema() -> None:
    print(json.dumps(json_schema(), indent=1))
