"""The posterior over a still scene's contact trees, by its objects' names."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from scenescope import limits
from scenescope.errors import UserError
from scenescope.sequence import Sequence
from scenescope.settings import resolve_settings
from sgcore.inference.structure import exact_structure, sampled_structure
from sgcore.model.settings import ThesisSettings
from sgcore.scene import WORLD_NAME

_WORTH_SHOWING = 0.001


@dataclass(frozen=True)
class NamedTree:
    probability: float
    parents: dict[str, str]


@dataclass(frozen=True)
class StructureReport:
    log_evidence: float | None  # with the prior over trees; the sampler gives none
    parents: dict[str, dict[str, float]]  # child, then parent, likeliest first
    top: list[NamedTree]

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def as_text(self) -> str:
        width = max(map(len, [*self.parents, "Object"]))
        lines = [f"{'Object':{width}}  Rests on ({WORLD_NAME}: nothing)"]
        for child, parents in self.parents.items():
            likely = [f"{parent} {share:.1%}" for parent, share in parents.items() if share >= _WORTH_SHOWING]
            lines.append(f"{child:{width}}  {', '.join(likely[:4])}")
        lines += ["", "Likeliest trees"]
        for tree in self.top:
            usual = dict.fromkeys(self.parents, WORLD_NAME) if tree is self.top[0] else self.top[0].parents
            edges = [f"{child} on {parent}" for child, parent in tree.parents.items() if parent != usual[child]]
            opening = "" if tree is self.top[0] else "as the first, but "
            lines.append(f"{tree.probability:6.1%}  {opening}{', '.join(edges) or 'no contacts'}")
        lines.append(f"{max(0, 1 - sum(tree.probability for tree in self.top)):6.1%}  all other trees")
        if self.log_evidence is not None:
            lines += ["", f"Log evidence: {self.log_evidence:.6f} nats"]
        return "\n".join(lines)


def check_posed(sequence: Sequence) -> None:
    """Refuses a scene whose structure cannot be inferred from its stated poses."""
    scene = sequence.scene
    limits.check(len(scene.objects), limits.STRUCTURE_OBJECTS, "objects", sequence.name, "Split the scene.")
    if not scene.objects:
        raise UserError(f"{sequence.name}: the scene has no objects. Give a results file with --detections.")
    if unplaced := [item.name for item in scene.objects if item.pose is None]:
        raise UserError(
            f"{sequence.name}: {unplaced[0]!r} has no pose. Give every object a position or a contact, "
            "or track the scene from a results file, which goes after --detections."
        )


def infer_structure(
    sequence: Sequence,
    method: Literal["exact", "rjmcmc"] = "exact",
    *,
    particles: int = 10_000,
    sweeps: int = 200,
    seed: int = 0,
    top: int = 5,
) -> StructureReport:
    """Under the `thesis` preset, with the scene's own settings. `particles`, `sweeps` and `seed` are the sampler's."""
    scene = sequence.scene
    check_posed(sequence)
    settings = resolve_settings(sequence.model, preset="thesis")
    assert isinstance(settings, ThesisSettings)
    if method == "exact":
        posterior = exact_structure(scene, settings, top)
    else:
        limits.check_particles(particles, len(scene.objects))
        posterior = sampled_structure(scene, settings, particles, sweeps, seed, top)

    names = [*(item.name for item in scene.objects), WORLD_NAME]
    parents = {
        names[child]: {names[parent]: float(row[parent]) for parent in (-row).argsort(stable=True) if parent != child}
        for child, row in enumerate(posterior.parent_probabilities)
    }
    trees = [
        NamedTree(tree.probability, {names[child]: names[parent] for child, parent in enumerate(tree.parents)})
        for tree in posterior.top
    ]
    return StructureReport(posterior.log_evidence, parents, trees)
