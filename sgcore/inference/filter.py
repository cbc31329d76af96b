"""The loop that every filter shares: one frame at a time, in named stages, deterministic under a seed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from sgcore.observation import Observation
from sgcore.snapshot import Snapshot

State = TypeVar("State")

# A stage's matrices are small. On a busy machine, BLAS's threads spend five times as long waiting for each other.
_THREADS = ThreadpoolController()


class Model(Protocol[State]):
    """States are private to the model and never changed in place, so keeping one is a checkpoint."""

    @property
    def version(self) -> int:
        """Rises whenever the same inputs and settings would give other results. Only its own version replays a run."""

    @property
    def stages(self) -> tuple[str, ...]:
        """The names of a frame's stages, in order. A name may repeat, as for the sweeps of "rejuvenate"."""

    def start(self) -> State:
        """The state before the first frame."""

    def advance(self, state: State, observation: Observation, stage: str, rng: np.random.Generator) -> State: ...

    def snapshot(self, state: State) -> Snapshot: ...


@dataclass(frozen=True)
class Filter(Generic[State]):
    model: Model[State]
    seed: int = 0

    def stages(self, state: State, observation: Observation) -> Iterator[State]:
        """The state after each of `model.stages`."""
        for index, stage in enumerate(self.model.stages):
            # Keyed by frame and stage, so that a replay or a fork draws what the original drew.
            rng = np.random.default_rng([self.seed, observation.frame % 2**64, index])
            with _THREADS.limit(limits=1, user_api="blas"):
                state = self.model.advance(state, observation, stage, rng)
            yield state

    def step(self, state: State, observation: Observation) -> State:
        """The state after the frame's last stage."""
        for state in self.stages(state, observation):  # noqa: B007, B020
            pass
        return state

    def run(self, observations: Iterable[Observation]) -> Iterator[Snapshot]:
        state = self.model.start()
        for observation in observations:
            state = self.step(state, observation)
            yield self.model.snapshot(state)
