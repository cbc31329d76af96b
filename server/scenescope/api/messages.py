"""All that crosses between the server and the page. The page's types are generated from these; see `schema`."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Discriminator

from scenescope.api.questions import Outcome, Query
from scenescope.figures.overlay import Cell
from scenescope.figures.primitives import Drawing
from scenescope.figures.structures import Tree
from scenescope.figures.view import Kind, Layer, Point, View
from scenescope.inquiry.breakpoints import Breakpoint, Hit
from scenescope.runs.changes import Change
from scenescope.runs.forks import Difference
from sgcore.arrays import Floats

SettingValue = bool | int | float | str | None
SettingValues = dict[str, SettingValue | dict[str, dict[str, float | None]]]  # `classes` is a table


@dataclass(frozen=True)
class ObjectInfo:
    name: str
    label: str
    colour: str


@dataclass(frozen=True)
class Place:
    """A file or folder, by a name fit to show."""

    name: str
    path: str


@dataclass(frozen=True)
class Size:
    width: int
    height: int


@dataclass(frozen=True)
class Folder:
    parent: str | None
    folders: list[Place]


@dataclass(frozen=True)
class Landing:
    """What the server was started on, if that is one scene, run or room."""

    scene: str | None = None
    detections: str | None = None
    run: str | None = None
    room: str | None = None


@dataclass(frozen=True)
class RunCard:
    path: str
    scene_name: str
    label: str
    created: str
    done: int
    total: int


@dataclass(frozen=True)
class SceneCard:
    name: str
    path: str
    location: str
    builtin: bool
    detectors: list[Place]
    runs: list[RunCard]


@dataclass(frozen=True)
class Outline:
    """The part of a scene's card that takes reading its files."""

    description: str | None
    objects: list[str]
    frames: int | None
    photo: str | None


@dataclass(frozen=True)
class Preview:
    """A scene's first frame with detections, before anything has run."""

    description: str | None
    objects: list[ObjectInfo]
    frames: int
    images: int
    detections: int
    detected_frames: int
    median_distance: float | None  # metres
    has_truth: bool
    has_poses: bool  # a still scene, which opens without detections
    settings: SettingValues
    notices: list[str]
    frame: int | None
    photo: str | None
    camera: Size
    drawing: Drawing


@dataclass(frozen=True)
class Asked:
    """Something that a scene's files do not record. It takes one of `choices`, or a number for each of `fields`."""

    title: str
    choices: list[str]
    fields: list[str]
    suggested: int | None  # of the choices


@dataclass(frozen=True)
class Questions:
    reason: str
    asked: list[Asked]


@dataclass(frozen=True)
class Answer:
    choice: int | None = None
    numbers: list[float] | None = None


@dataclass(frozen=True)
class Answers:
    scene: str
    answers: list[Answer]  # in the order of the questions
    detections: str | None = None


@dataclass(frozen=True)
class Recipe:
    """What makes a run. Without settings it means any run with the scene's own, so an earlier one will do."""

    scene: str
    detections: str | None = None
    settings: SettingValues | None = None
    seed: int = 0
    reuse: bool = False  # an earlier run will do even though settings are given


@dataclass(frozen=True)
class SettingField:
    name: str
    title: str
    description: str
    unit: str
    opens: str  # the heading of the section that it begins, if any
    type: str  # in JSON Schema's words
    choices: list[str]
    least: float | None
    most: float | None
    default: SettingValue


@dataclass(frozen=True)
class PresetForm:
    name: str
    description: str
    fields: list[SettingField]
    class_fields: list[SettingField]  # the columns of its `classes`, if it has them


@dataclass(frozen=True)
class SettingsFile:
    name: str
    text: str


@dataclass(frozen=True)
class Span:
    """What holds from one frame on. A fork on settings has several."""

    index: int
    stages: list[str]
    settings: SettingValues | None


@dataclass(frozen=True)
class RunInfo:
    """A still scene counts as a finished run of one frame."""

    path: str
    title: str
    label: str
    still: bool
    recipe: Recipe | None  # None if this server cannot make another run like it
    resumable: bool
    frames: list[int]
    times: list[float]
    photos: list[bool]
    detected: list[bool]  # whether each frame has detections
    stages: list[str]
    layers: list[Layer]  # those that have anything to show
    default_layers: list[Layer]
    most_trees: int
    world: ObjectInfo
    notices: list[str]
    name: str = ""
    editable: bool = False  # it can be renamed and deleted
    spans: list[Span] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # of a fork, and of those that it descends from
    forked_at: int | None = None
    why_no_replay: str | None = None
    model_notice: str | None = None  # that another version of the model made it


@dataclass(frozen=True)
class Progress:
    done: int  # frames in the record
    total: int  # frames of input, which grow in a run that is being logged
    goal: int
    running: bool
    problem: str | None


@dataclass(frozen=True)
class Orbit:
    eye: Point
    target: Point
    up: Point
    field_of_view: float


@dataclass(frozen=True)
class Estimate:
    """How sure the filter is of one object."""

    object: ObjectInfo
    score: float  # the probability that it is really there
    error_90: float  # metres
    is_tentative: bool


@dataclass(frozen=True)
class FrameView:
    """All that the panels show of one moment."""

    index: int
    stage: int | None  # None: as recorded, after the last stage
    kind: Kind
    filtered: bool  # if not, there are only detections and truth
    objects: list[ObjectInfo]  # the confirmed ones
    estimates: list[Estimate]  # of all but the table, the tentative ones last
    detections: int | None
    camera: Size
    drawing: Drawing  # in the camera's pixels; with an orbit, in the world
    orbit: Orbit | None
    cells: list[Cell]
    particles: int
    particle_probability: float
    trees: list[Tree]
    parents: dict[str, dict[str, float]]
    move: int | None = None  # None: after all the stage's moves
    moves: int = 0  # in the stage, if it was replayed
    ghost: str | None = None  # the move that is drawn, in words
    replaying: int = 0  # frames to replay before what was asked for; until then this is the frame as recorded
    caveat: str | None = None  # why it will stay so


@dataclass(frozen=True)
class DetectionRow:
    row: int
    object: ObjectInfo  # the one that it was given to, or else its class
    score: float
    distance: float  # metres from the camera
    offset: float | None  # metres from its object's mean
    error: float | None  # metres from the nearest true object of its class
    inlier_probability: float | None


@dataclass(frozen=True)
class Photo:
    media_type: str
    data: bytes


@dataclass(frozen=True)
class Band:
    parent: ObjectInfo
    shares: Floats


@dataclass(frozen=True)
class Lane:
    object: ObjectInfo
    bands: list[Band]
    outliers: Floats
    missed: Floats


@dataclass(frozen=True)
class Curve:
    label: str
    values: Floats
    band: Floats | None = None  # shaded from zero
    object: ObjectInfo | None = None  # if given, the curve shows only while that object is highlighted


@dataclass(frozen=True)
class Plot:
    title: str
    unit: str
    hint: str
    from_zero: bool
    curves: list[Curve]
    band_label: str = ""  # the words before a band's value


@dataclass(frozen=True)
class Timeline:
    frames_per_column: int
    lanes: list[Lane]
    plots: list[Plot]
    start: int = 0  # the index of the first column's first frame


@dataclass(frozen=True)
class ViewRequest:
    kind: Literal["view"]
    index: int
    stage: int | None
    view: View
    move: int | None = None
    ghost: int | None = None  # the particle whose latest move is drawn
    other: str | None = None  # the run whose boxes are drawn too
    draft: str | None = None  # the key of an edit of the scene file


@dataclass(frozen=True)
class FrameRequest:
    kind: Literal["photo", "detections"]
    index: int


@dataclass(frozen=True)
class TimelineRequest:
    kind: Literal["timeline"]
    start: int = 0
    stop: int | None = None


@dataclass(frozen=True)
class HitRequest:
    kind: Literal["hit"]
    breakpoints: list[Breakpoint]
    after: int


@dataclass(frozen=True)
class DifferenceRequest:
    kind: Literal["difference"]
    other: str


@dataclass(frozen=True)
class PlainRequest:
    kind: Literal["info", "progress", "findings", "inputs"]


@dataclass(frozen=True)
class Question:
    id: int
    request: Annotated[
        ViewRequest | FrameRequest | TimelineRequest | HitRequest | DifferenceRequest | PlainRequest | Query,
        Discriminator("kind"),
    ]


Content = RunInfo | Progress | Timeline | FrameView | Photo | list[DetectionRow] | Hit | Difference | Outcome


@dataclass(frozen=True)
class Reply:
    id: int
    answer: Content | None
    problem: str | None


@dataclass(frozen=True)
class Fork:
    run: str
    index: int
    changes: list[Annotated[Change, Discriminator("kind")]]


@dataclass(frozen=True)
class SceneText:
    path: str
    text: str
    writable: bool


@dataclass(frozen=True)
class SceneEdit:
    recipe: Recipe
    text: str
    original: str = ""  # to save: the text that the editor began with


@dataclass(frozen=True)
class ExportRequest:
    run: str
    index: int
    stage: int | None
    view: View
    format: str
    move: int | None = None
    frames: tuple[int, int] | None = None  # the first and the last index
    stages: bool = False


@dataclass(frozen=True)
class ExportPlan:
    file_name: str
    command: str
    is_long: bool  # if so it comes from /export/stream


@dataclass(frozen=True)
class News:
    """The progress of long work. The last ones carry its result, which is whole once all of `total` is `done`."""

    doing: str
    done: int
    total: int
    piece: bytes | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Embedded:
    """What an exported page knows of its run, beside the frames' views and photos."""

    info: RunInfo
    timeline: Timeline
    frames_per_chunk: int
    frame: int | None  # with `view`, where it opens
    view: View
