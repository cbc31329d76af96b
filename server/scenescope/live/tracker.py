"""Filtering a live detector's frames as they come."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from scenescope import limits
from scenescope.belief import Belief
from scenescope.files import Location
from scenescope.formats.rows import check_in_view
from scenescope.live.inputs import Feed, Intrinsics, Rows, SceneLike, sequence_of
from scenescope.live.outlets import outlet
from scenescope.settings import resolve_settings
from sgcore.inference.filter import Filter
from sgcore.presets import build_model


class Tracker:
    """With `to`, a folder or a server's link, the run is recorded too. Other keywords are settings."""

    def __init__(
        self,
        scene: SceneLike,
        to: Location | None = None,
        *,
        name: str = "live",
        camera: Intrinsics | None = None,
        token: str | None = None,
        settings: Location | None = None,
        seed: int = 0,
        **overrides: object,
    ) -> None:
        sequence = sequence_of(scene)
        chosen = resolve_settings(sequence.model, None if settings is None else Path(settings), **overrides)
        limits.check_particles(chosen.particles, len(sequence.scene.objects))
        limits.check_seed(seed)
        self._feed, self._filter = Feed(sequence, camera), Filter(build_model(sequence.scene, chosen), seed)
        self._scene = sequence.scene
        self._diameters = {item.kind: item.shape.diameter for item in sequence.scene.objects}
        self._state, self._has_seen = self._filter.model.start(), False
        self._outlet = None if to is None else outlet(to, sequence, name, token, chosen, seed)
        self.folder = self._outlet.folder if self._outlet is not None else None

    def push(
        self,
        detections: Rows,
        *,
        frame: int | None = None,
        time: float | None = None,
        image: Location | None = None,
        camera_pose: ArrayLike | None = None,
    ) -> Belief:
        """No detections means that the detector found nothing. A frame that is refused changes nothing."""
        inputs = self._feed.next(detections, frame, time, image, camera_pose)
        if (found := inputs.observation.detections) and not self._has_seen:  # later, a wild one is only an outlier
            diameters = np.array([self._diameters[kind] for kind in found.kinds])
            check_in_view(found.poses.position, diameters, "The detections", "m", "stated")
        state = self._filter.step(self._state, inputs.observation)
        snapshot = self._filter.model.snapshot(state)
        belief = self._outlet.add(inputs, snapshot) if self._outlet is not None else Belief.of(snapshot)
        self._state, self._feed.last, self._has_seen = state, inputs, self._has_seen or bool(found)
        return replace(belief, scene=self._scene)

    def close(self) -> None:
        if self._outlet is not None:
            self._outlet.finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
