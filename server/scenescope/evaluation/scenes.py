"""Reading a data set's scenes for scoring, so that a bad one is noted and the rest go on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from scenescope.batch.attempt import explained
from scenescope.errors import UserError
from scenescope.evaluation.report import SceneFailure
from scenescope.fitting.annotations import with_annotated_truth
from scenescope.formats.dataset import Dataset, Member
from scenescope.sequence import Sequence


@dataclass
class Reading:
    dataset: Dataset
    workspace: Path | None  # where annotations are, which stand in for missing ground truth
    problems: dict[str, str] = field(default_factory=dict)  # by scene, the first
    remarks: dict[str, list[str]] = field(default_factory=dict)  # the scenes that each is about

    def open(self, member: Member) -> Sequence:
        """Without the names of its files, so that finished work is found again however they were spelled."""
        sequence = member.open()
        if self.workspace is not None:
            sequence = with_annotated_truth(sequence, self.workspace)
        for notice in sequence.notices:
            self.remark(member.name, notice.removeprefix(f"{sequence.name}: "))
        frames = tuple(replace(frame, image=None) if frame.image else frame for frame in sequence.frames)
        return replace(sequence, name=member.name, frames=frames, sources=(), notices=())

    @contextmanager
    def guarding(self, scene: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.fail(scene, explained(error))

    def fail(self, scene: str, problem: str) -> None:
        self.problems.setdefault(scene, problem)

    def remark(self, scene: str, notice: str) -> None:
        self.remarks.setdefault(notice, []).append(scene)

    @property
    def notices(self) -> list[str]:
        return [*self.dataset.notices, *(f"{', '.join(scenes)}: {notice}" for notice, scenes in self.remarks.items())]

    def failures(self) -> list[SceneFailure]:
        """If every scene has failed there is nothing to report, and that is an error."""
        names = [member.name for member in self.dataset.scenes]
        failures = [SceneFailure(name, self.problems[name]) for name in names if name in self.problems]
        if len(failures) == len(names):
            opening = f"None of the {len(names)} scenes could be scored. " if len(names) > 1 else ""
            raise UserError(f"{opening}{failures[0].scene}: {failures[0].problem}")
        return failures
