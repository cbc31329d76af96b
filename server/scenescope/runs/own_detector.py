"""The thesis's filter with the user's own detector model. Its run keeps every term, so no reader needs that code."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from scenescope.errors import UserError
from sgcore.arrays import Floats, Ints
from sgcore.geometry.pose import Pose
from sgcore.inference.filter import Filter
from sgcore.inference.thesis_filter import ThesisModel
from sgcore.model.settings import ThesisSettings
from sgcore.observation import Observation
from sgcore.presets import Settings
from sgcore.scene import Scene, SceneObject
from sgcore.snapshot import Snapshot

# From an object's name, its 4×4 detection and its (N, 4, 4) poses, to the named (N,) terms of the log likelihood.
Detector = Callable[[str, Floats, Floats], Mapping[str, ArrayLike]]

_IMPOSSIBLE = -1e6  # nats. A detection that every particle rules out then leaves their weights as they were.


def name_of(detector: Detector) -> str:
    return str(getattr(detector, "__name__", type(detector).__name__))


def model_with(detector: Detector, scene: Scene, settings: Settings) -> ThesisModel:
    if not isinstance(settings, ThesisSettings):
        raise UserError(
            "Your own detector model needs the thesis preset, whose particles are points. Leave out `preset`."
        )
    return ThesisModel(scene, settings, partial(_terms, detector))


def snapshots(model: ThesisModel, seed: int, observations: Iterable[Observation]) -> Iterator[Snapshot]:
    """Each frame's last, with ancestors that reach back to the frame before."""
    state = model.start()
    for observation in observations:
        ancestors: Ints = np.arange(model.settings.particles)
        for state in Filter(model, seed).stages(state, observation):  # noqa: B020
            ancestors = ancestors if state.ancestors is None else ancestors[state.ancestors]
        yield model.snapshot(replace(state, ancestors=ancestors))


def _terms(detector: Detector, item: SceneObject, seen: Pose, poses: Pose) -> dict[str, Floats]:
    given = detector(item.name, item.shape.uncentred(seen).matrix(), item.shape.uncentred(poses).matrix())
    who, terms = f"The detector model {name_of(detector)}", {}
    if not isinstance(given, Mapping):
        raise UserError(f"{who} returned {type(given).__name__}. Return a dict of log densities by name.")
    for key, values in given.items():
        if np.shape(values) not in ((), poses.shape):
            raise UserError(f"{who} gave {key!r} the shape {np.shape(values)}. Give one number a pose: {poses.shape}.")
        terms[key] = np.maximum(np.broadcast_to(np.asarray(values, float), poses.shape), _IMPOSSIBLE)
        if not np.isfinite(terms[key]).all():
            raise UserError(f"{who} gave NaN or +∞ as {key!r} of {item.name}. Give log densities.")
    return terms
