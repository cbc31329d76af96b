"""Time travel: every point of a run, down to a single move, and the steps between them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from scenescope.errors import UserError
from scenescope.runs.record import Run
from scenescope.runs.schedule import NotReproducedError
from scenescope.runs.stepper import Stepper
from sgcore.inference.thesis_filter import ThesisModel
from sgcore.snapshot import Snapshot

Unit = Literal["frame", "stage", "move"]


@dataclass(frozen=True)
class At:
    """After a frame; or after one of its stages; or after one of that stage's single moves. All count from 0.

    Particles do not meet during a sweep, so a single move is one proposal, to one object, in each of them.
    """

    index: int
    stage: int | None = None
    move: int | None = None


class Traveller:
    def __init__(self, run: Run, checkpoints: Path | None = None) -> None:
        self.run, self._checkpoints = run, checkpoints
        self._failures: dict[int, str] = {}

    @cached_property
    def stepper(self) -> Stepper:
        return Stepper(self.run, self._checkpoints)

    def snapshot(self, at: At) -> Snapshot:
        """With every particle. A frame's end comes from the record if it cannot be replayed; `caveat` then says why."""
        at = self.checked(at)
        if at.stage is None and self.caveat(at):
            return self.run.belief(at.index).snapshot
        stepper, stage = self.stepper, self.stage_of(at)
        if at.move is None or not isinstance(model := stepper.model(at.index), ThesisModel):
            return stepper.snapshot(at.index, stage)
        before, after = stepper.state(at.index, stage - 1), stepper.state(at.index, stage)
        return model.snapshot(model.partway(before, after, at.move + 1))

    def caveat(self, at: At) -> str | None:
        """Why this frame is known only as it was recorded, if that is so."""
        index = range(self.run.frame_count)[at.index]
        if self.run.header.why_no_replay or index in self._failures:
            return self.run.header.why_no_replay or self._failures[index]
        try:
            self.stepper.state(index, -1 if at.stage is None else at.stage)
        except NotReproducedError as error:
            self._failures[index] = str(error)
        return self._failures.get(index)

    def move_count(self, at: At) -> int:
        """In the whole of that stage."""
        if self.caveat(at := self.checked(At(at.index, at.stage))):
            return 0
        blocks = self.stepper.snapshot(at.index, self.stage_of(at)).blocks
        return sum(len(moves.order) for block in blocks for moves in block.moves)

    def step(self, at: At, unit: Unit, direction: int = 1) -> At:
        """One on, or with −1 one back; it stops at the run's ends. A stage without moves is a single step."""
        at = self.checked(at)
        if unit == "frame":
            is_within = at != At(at.index) and direction > 0
            return At(min(max(at.index + (0 if is_within else direction), 0), len(self.run) - 1))
        stage, last = self.stage_of(at), self._last_stage(at.index)
        if direction < 0:
            move = self.move_count(at) - 1 if at.move is None else at.move
            if unit == "move" and move > 0:
                return self.checked(At(at.index, stage, move - 1))
            return At(at.index, stage - 1) if stage > 0 else At(at.index - 1) if at.index else at
        if at.move is not None:
            return self.checked(At(at.index, stage, at.move + 1 if unit == "move" else None))
        if stage == last and at.index + 1 == len(self.run):
            return at
        index, stage = (at.index, stage + 1) if stage < last else (at.index + 1, 0)
        whole = At(index, stage if self._last_stage(index) else None)
        return self.checked(At(index, whole.stage, 0) if unit == "move" and self.move_count(whole) else whole)

    def checked(self, at: At) -> At:
        """In its one form: the last move is its stage, and the last stage is its frame."""
        count = len(self.run) if 0 <= at.index < len(self.run) else self.run.refresh()
        if not -count <= at.index < count:
            raise UserError(f"There is no finished frame at index {at.index}: the run has {count}.")
        index = at.index % count
        stages = len(self.run.header.stages_at(index))
        if at.stage is not None and not 0 <= at.stage < stages:
            raise UserError(self.run.header.why_no_replay or f"There is no stage {at.stage}: this frame has {stages}.")
        stage = None if at.stage == stages - 1 else at.stage
        if at.move is None:
            return At(index, stage)
        moves = self.move_count(At(index, stage))
        if not 0 <= at.move < moves:
            raise UserError(f"There is no move {at.move}: this stage has {moves}.")
        return At(index, stage) if at.move == moves - 1 else At(index, self.stage_of(At(index, stage)), at.move)

    def stage_of(self, at: At) -> int:
        return self._last_stage(at.index) if at.stage is None else at.stage

    def _last_stage(self, index: int) -> int:
        return max(len(self.run.header.stages_at(index)) - 1, 0)
