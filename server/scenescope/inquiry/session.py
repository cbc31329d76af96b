"""One object that answers every question about a run. The page and the Python API both ask it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from scenescope.belief import Belief, Moment
from scenescope.inquiry import edges, particles, why
from scenescope.inquiry.breakpoints import Breakpoint, Hit, first_hit
from scenescope.inquiry.edges import Answer, Edges
from scenescope.inquiry.findings import Finding, findings
from scenescope.inquiry.particles import Ancestor, Move, ParticleTable
from scenescope.inquiry.slices import Slice, slice_at
from scenescope.inquiry.travel import At, Traveller
from scenescope.inquiry.why import Waterfall
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from sgcore.inference.slices import Coordinate

_STRIDE = 16  # frames filtered between looks at the breakpoints


class Inquiry(Traveller):
    """Blocks and particles count from 0, in the order of `belief(at).snapshot`. Structures are ranked from 1."""

    def __init__(self, run: Run, checkpoints: Path | None = None) -> None:
        super().__init__(run, checkpoints)
        self._belief = lru_cache(2)(lambda at: Belief.of(self.snapshot(at)))
        self._findings = lru_cache(1)(lambda _: findings(run, None if self.caveat(At(0)) else self.stepper))

    def belief(self, at: At) -> Belief:
        at = self.checked(at)
        return self.run.belief(at.index) if at.stage is None and self.caveat(at) else self._belief(at)

    def moment(self, at: At) -> Moment:
        return self.run.moment(self.checked(at).index, self.belief(at))

    def particles(self, at: At) -> list[ParticleTable]:
        return particles.tables(self.belief(at))

    def ancestry(self, at: At, block: int, particle: int, frames: int = 10) -> list[Ancestor]:
        """The particle itself first, then back in time."""
        return list(particles.ancestry(self, self.checked(at), block, particle, frames))

    def moves(self, at: At, particle: int) -> list[Move]:
        """Every proposal of that stage to one particle, in order; none in a stage or a preset without moves."""
        if not self.move_count(at := self.checked(at)):
            return []
        before, after = (self.stepper.snapshot(at.index, self.stage_of(at) - back) for back in (1, 0))
        return particles.moves(before, after, particle, at.move)

    def why(self, at: At, block: int, particle: int) -> Waterfall:
        return self._qualified(at, why.weight(self.belief(at).snapshot, block, particle))

    def why_rather(self, at: At, block: int, particle: int, other: int) -> Waterfall:
        return self._qualified(at, why.between_particles(self.belief(at).snapshot, block, particle, other))

    def why_structure(self, at: At, rank: int, other: int) -> Waterfall:
        """`why_not` then says, of each edge in which they differ, what the poses make of it."""
        belief = replace(self.belief(at), known_structures=None)  # those that the particles at hand do have
        return self._qualified(at, why.between_structures(belief, rank, other))

    def why_not(self, at: At, child: str, parent: str) -> Answer:
        return edges.why_not(self, self.checked(at), self.belief(at), child, parent)

    def edges(self, at: At) -> Edges:
        return edges.edges(self, self.checked(at), self.belief(at))

    def slice(self, at: At, block: int, particle: int, *free: tuple[str, Coordinate], span: float = 1.0) -> Slice:
        """The posterior over one or two variables, such as `("mug", "depth")`, with the rest of the particle held."""
        return slice_at(self, self.checked(at), block, particle, free, span)

    def findings(self) -> list[Finding]:
        return self._findings(count) if (count := self.run.refresh()) else []

    def run_until(self, breakpoints: Iterable[Breakpoint], after: int = -1) -> Hit | None:
        """Looks through the finished frames, then filters on if the run is a `Recorder` with frames to go."""
        breakpoints, run = list(breakpoints), self.run
        while not (hit := first_hit(run, breakpoints, after)):
            if not (isinstance(run, Recorder) and run.header.can_replay and len(run) < run.frame_count):
                break
            after = max(after, len(run) - 1)
            list(self.stepper.advance(len(run) + _STRIDE))
        return hit

    def _qualified(self, at: At, waterfall: Waterfall) -> Waterfall:
        """A run that keeps its own terms needs no excuse for having no replay."""
        has_terms = any(block.terms for block in self.belief(at).snapshot.blocks)
        return waterfall if has_terms else replace(waterfall, caveat=self.caveat(self.checked(at)))
