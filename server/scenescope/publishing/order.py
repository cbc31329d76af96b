"""What to export. The dialog's controls, `export`'s flags and the Python API's keywords are all these fields."""

from dataclasses import dataclass, field

from scenescope.errors import UserError
from scenescope.figures.view import Kind, View

PICTURES, VIDEOS = ("png", "svg", "pdf"), ("mp4", "gif")
FORMATS = (*PICTURES, "dot", *VIDEOS, "html", "csv")

Span = tuple[int | None, int | None] | tuple[int | None, int | None, int]  # first and last id, and every how many

_RANGES = {"fps": (0.1, 120), "scale": (0.1, 8)}
_TAKEN_BY = {
    "frames": (*PICTURES, *VIDEOS, "html", "csv"),
    "stage": (*PICTURES, "dot", *VIDEOS),
    "stages": (*PICTURES, *VIDEOS),
    "move": (*PICTURES, "dot"),
    "fps": VIDEOS,
    "scale": ("png", *VIDEOS),
}


@dataclass(frozen=True)
class Order:
    format: str
    view: View = field(default_factory=View)
    frame: int | None = None  # the source's own id
    frames: Span | None = None
    stage: int | str | None = None  # a number from 1, or a name, which means the last stage of that name
    move: int | None = None  # a single move of that stage, from 1
    stages: bool = False  # each stage of each frame
    fps: float | None = None
    scale: float | None = None  # pixels a point
    caption: bool = True  # the frame and the stage, in a video's corner

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise UserError(f"Cannot export as {self.format!r}. End the file's name in one of: .{', .'.join(FORMATS)}.")
        if self.format not in (formats := _formats_of(self.view.kind)):
            why = "DOT holds only structures, not" if self.format == "dot" else "A video cannot show"
            raise UserError(
                f"{why} the {self.view.kind} view. Choose another --view, or one of: .{', .'.join(formats)}."
            )
        for option, takers in _TAKEN_BY.items():
            if self._has(option) and self.format not in takers:
                raise UserError(f"--{option} does not apply to .{self.format}, only to: .{', .'.join(takers)}.")
        for option, (least, most) in _RANGES.items():
            if self._has(option) and not least <= getattr(self, option) <= most:
                raise UserError(f"{option} is {getattr(self, option):g}; give a number from {least} to {most}.")
        if self.frames is not None and not _is_span(self.frames):
            raise UserError("frames is a first and a last id and, if you like, a step of 1 or more: 10:70 or 10:70:2.")
        marks_a_frame = self.format == "html" or self.view.kind == "timeline"
        for one, other in (("stage", "stages"), ("move", "frames"), *([] if marks_a_frame else [("frame", "frames")])):
            if self._has(one) and self._has(other):
                raise UserError(f"Give --{one} or --{other}, not both.")
        if self.view.kind == "timeline" and (self.stages or self.stage is not None):
            raise UserError("The timeline has no stages. Leave out --stage and --stages, or choose another --view.")
        if self.move is not None and (self.stage is None or self.move < 1):
            raise UserError("--move counts from 1, within the stage that --stage names.")
        if self.format in VIDEOS and self.frame is not None and not self.stages:
            raise UserError("One frame makes no video. Give --frames FIRST:LAST, or add --stages.")

    def flags(self) -> list[str]:
        """The arguments that make `scenescope export` fill this order."""
        words = []
        for option in filter(self._has, ("frame", "frames", "stage", "move", "stages", "fps", "scale")):
            value = getattr(self, option)
            parts = value if isinstance(value, tuple) else () if value is True else (value,)
            text = ":".join("" if part is None else str(part).removesuffix(".0") for part in parts)
            words += [f"--{option}", *([text] if parts else [])]
        shown = [] if self.format == "csv" else self.view.flags()
        return [*words, *([] if self.caption else ["--no-caption"]), *shown]

    def _has(self, option: str) -> bool:
        return getattr(self, option) is not None and getattr(self, option) is not False


def _formats_of(kind: Kind) -> list[str]:
    lacks = [*([] if kind in ("figure", "structure") else ["dot"]), *(VIDEOS if kind == "timeline" else [])]
    return [each for each in FORMATS if each not in lacks]


def _is_span(span: Span) -> bool:
    if not isinstance(span, tuple | list) or len(span) not in (2, 3):
        return False
    first, last, *step = span
    return (first is None or last is None or first <= last) and all(each is not None and each >= 1 for each in step)
