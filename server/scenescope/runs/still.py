"""A scene whose file states the poses, shown with its exact posterior over structures. It needs no run."""

from dataclasses import replace

from scenescope.belief import MOST_STRUCTURES, Belief, Moment
from scenescope.posterior import check_posed
from scenescope.sequence import Sequence
from sgcore.inference.structure import exact_samples, exact_structure
from sgcore.model.settings import ThesisSettings

_SAMPLES = 64  # they supply the contacts' faces, and the collage
_MOST_WORK = 64 * 60**3  # a sample costs the cube of the number of objects


def still_moment(sequence: Sequence, settings: ThesisSettings, seed: int = 0, index: int = 0) -> Moment:
    scene = sequence.scene
    check_posed(sequence)
    frame = sequence.frames[index] if sequence.frames else None
    snapshot = exact_samples(scene, settings, min(_SAMPLES, 4 + _MOST_WORK // len(scene.objects) ** 3), seed)
    if frame is not None and frame.observation.T_world_camera is not None:
        snapshot = replace(snapshot, T_world_camera=frame.observation.T_world_camera)
    posterior = exact_structure(scene, settings, MOST_STRUCTURES)
    exact = replace(
        Belief.of(snapshot), parent_probabilities=posterior.parent_probabilities, known_structures=posterior.top
    )
    return Moment(scene, frame, exact)


def is_still(sequence: Sequence) -> bool:
    return all(frame.observation.detections is None for frame in sequence.frames)
