"""The questions that need a run's filter. Each is one call of an `Inquiry`, made wherever that lives."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from scenescope.belief import Belief
from scenescope.figures.chart import Chart
from scenescope.figures.view import Theme
from scenescope.inquiry import At, Inquiry
from scenescope.inquiry.edges import Edges
from scenescope.inquiry.findings import Finding
from scenescope.inquiry.particles import Ancestor, Move, ParticleTable
from scenescope.inquiry.travel import Unit
from scenescope.inquiry.why import Waterfall
from scenescope.runs.schedule import NotReproducedError
from sgcore.inference.slices import Coordinate
from sgcore.scene import SceneObject

_REPLAY_SECONDS = 0.25  # for one question, so that another tab's is never far behind
_NEAR_FRAMES = 16  # so few are quicker to replay in one go, checked only at the end


@dataclass(frozen=True)
class Replaying:
    """Instead of an answer. Asking again carries the replay on, and not asking cancels it."""

    frames_left: int


@dataclass(frozen=True, eq=False)
class Replayed:
    """With a caveat, the belief is the frame's as recorded."""

    at: At
    belief: Belief
    moves: int
    ghost: Move | None
    caveat: str | None

    def with_meshes_of(self, objects: Iterable[SceneObject]) -> "Replayed":
        """Meshes are most of a belief's bytes, so one crosses between processes without them."""
        meshes, snapshot = {item.name: item.shape.mesh for item in objects}, self.belief.snapshot
        own = tuple(replace(item, shape=replace(item.shape, mesh=meshes.get(item.name))) for item in snapshot.objects)
        return replace(self, belief=replace(self.belief, snapshot=replace(snapshot, objects=own)))


@dataclass(frozen=True)
class BeliefQuery:
    at: At
    ghost: int | None = None  # the particle whose latest move is wanted

    def answer(self, inquiry: Inquiry) -> Replayed:
        if caveat := inquiry.caveat(At(self.at.index, self.at.stage)):
            return Replayed(At(self.at.index), inquiry.belief(At(self.at.index)), 0, None, caveat)
        moves = inquiry.move_count(self.at)
        at = inquiry.checked(self.at if (self.at.move or 0) < moves else At(self.at.index, self.at.stage))
        belief, made = inquiry.belief(at), list[Move]()
        if moves and self.ghost in range(len(belief.snapshot.blocks[0].log_weights)):
            made = [move for move in inquiry.moves(at, self.ghost or 0) if move.is_made]
        return Replayed(at, belief, moves, made[-1] if made else None, None).with_meshes_of(())


@dataclass(frozen=True)
class StepQuery:
    kind: Literal["step"]
    at: At
    unit: Unit
    direction: Literal[1, -1]

    def answer(self, inquiry: Inquiry) -> At:
        return inquiry.step(self.at, self.unit, self.direction)


@dataclass(frozen=True)
class ParticlesQuery:
    kind: Literal["particles"]
    at: At

    def answer(self, inquiry: Inquiry) -> list[ParticleTable]:
        return inquiry.particles(self.at)


@dataclass(frozen=True)
class AncestryQuery:
    kind: Literal["ancestry"]
    at: At
    block: int
    particle: int

    def answer(self, inquiry: Inquiry) -> list[Ancestor]:
        return inquiry.ancestry(self.at, self.block, self.particle)


@dataclass(frozen=True)
class MovesQuery:
    kind: Literal["moves"]
    at: At
    particle: int

    def answer(self, inquiry: Inquiry) -> list[Move]:
        return inquiry.moves(self.at, self.particle)


@dataclass(frozen=True)
class WhyQuery:
    kind: Literal["why"]
    at: At
    block: int
    particle: int
    other: int | None = None

    def answer(self, inquiry: Inquiry) -> Waterfall:
        if self.other is None:
            return inquiry.why(self.at, self.block, self.particle)
        return inquiry.why_rather(self.at, self.block, self.particle, self.other)


@dataclass(frozen=True)
class WhyStructureQuery:
    kind: Literal["why structure"]
    at: At
    rank: int
    other: int

    def answer(self, inquiry: Inquiry) -> Waterfall:
        return inquiry.why_structure(self.at, self.rank, self.other)


@dataclass(frozen=True)
class WhyNotQuery:
    kind: Literal["why not"]
    at: At
    child: str
    parent: str

    def answer(self, inquiry: Inquiry) -> Waterfall:
        return inquiry.why_not(self.at, self.child, self.parent).waterfall


@dataclass(frozen=True)
class EdgesQuery:
    kind: Literal["edges"]
    at: At

    def answer(self, inquiry: Inquiry) -> Edges:
        return inquiry.edges(self.at)


@dataclass(frozen=True)
class SliceView:
    chart: Chart
    sentence: str
    note: str
    file: bytes | None


@dataclass(frozen=True)
class SliceQuery:
    kind: Literal["slice"]
    at: At
    block: int
    particle: int
    free: list[tuple[str, Coordinate]]
    span: float = 1.0
    file_format: Literal["png", "svg", "pdf"] | None = None
    theme: Theme = "light"

    def answer(self, inquiry: Inquiry) -> SliceView:
        found = inquiry.slice(self.at, self.block, self.particle, *self.free, span=self.span)
        file = self.file_format and found.render(self.file_format, self.theme)
        return SliceView(found.chart, found.sentence, found.note, file)


@dataclass(frozen=True)
class CaveatQuery:
    """Why this frame is known only as it was recorded, if that is so."""

    kind: Literal["caveats"]
    at: At

    def answer(self, inquiry: Inquiry) -> list[str]:
        return list(filter(None, [inquiry.caveat(inquiry.checked(self.at))]))


@dataclass(frozen=True)
class TrialsQuery:
    """The findings, with each suggested fork tried."""

    kind: Literal["trials"]
    at: At  # the last finished frame, since a trial may start anywhere before it

    def answer(self, inquiry: Inquiry) -> list[Finding]:
        return inquiry.findings()


Query = (
    StepQuery
    | ParticlesQuery
    | AncestryQuery
    | MovesQuery
    | WhyQuery
    | WhyStructureQuery
    | WhyNotQuery
    | EdgesQuery
    | SliceQuery
    | CaveatQuery
    | TrialsQuery
)
Outcome = (
    At
    | list[ParticleTable]
    | list[Ancestor]
    | list[Move]
    | Waterfall
    | Edges
    | SliceView
    | list[Finding]
    | list[str]
    | Replaying
)


def put(query: Query | BeliefQuery, inquiry: Inquiry) -> Outcome | Replayed:
    index = inquiry.checked(At(query.at.index)).index
    is_far = inquiry.run.header.can_replay and inquiry.stepper.approach(index, 0) > _NEAR_FRAMES
    with suppress(NotReproducedError):  # the answer then comes from the record, and says so
        if is_far and (left := inquiry.stepper.approach(index, _REPLAY_SECONDS)):
            return Replaying(left)
    return query.answer(inquiry)
