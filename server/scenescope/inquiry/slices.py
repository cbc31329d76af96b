"""The posterior around one particle, with one or two of its variables set free: as numbers, a chart and a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import get_args

from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.figures.chart import Chart
from scenescope.figures.palette import Palette
from scenescope.figures.view import Theme
from scenescope.files import replacing
from scenescope.inquiry.edges import last_settled
from scenescope.inquiry.particles import block_at
from scenescope.inquiry.slice_charts import Side, describe
from scenescope.inquiry.travel import At, Traveller
from sgcore.arrays import Floats
from sgcore.inference.held import MOST_CANDIDATES, HeldGraph
from sgcore.inference.slices import Coordinate, Freedom, Held, slice_posterior
from sgcore.inference.thesis_filter import ThesisModel
from sgcore.models.tracker.explanations import HeldHypothesis
from sgcore.models.tracker.model import TrackerModel
from sgcore.scene import TABLE_NAME, WORLD_NAME, SceneObject
from sgcore.snapshot import Snapshot

LEAST_SPAN, MOST_SPAN = 0.1, 100.0
_PARALLEL = 0.9999


@dataclass(frozen=True, eq=False)
class Slice:
    """`density` has an axis for each free variable. Shifts are in metres and turns in radians, from the particle."""

    values: list[Floats | list[str]]  # along each axis; for a parent, names
    density: Floats
    terms: dict[str, Floats]  # they sum to its logarithm, up to a constant; none where faces were summed out
    chart: Chart
    sentence: str
    note: str  # what was held

    def render(self, file_format: str, theme: Theme = "light") -> bytes:
        from scenescope.figures.chart_painter import render_charts

        return render_charts([self.chart], file_format, theme=theme)

    def save(self, out: str | PathLike[str], theme: Theme = "light") -> None:
        """As PNG, SVG or PDF, by the file's name."""
        data = self.render((path := Path(out)).suffix[1:].lower(), theme)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(data)

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()


def slice_at(
    traveller: Traveller, at: At, block: int, particle: int, free: Sequence[tuple[str, Coordinate]], span: float
) -> Slice:
    if not 1 <= len(free) <= 2 or any(isinstance(each, str) or len(each) != 2 for each in free):
        raise UserError('Free one or two variables, each like ("mug", "depth").')
    if not LEAST_SPAN <= span <= MOST_SPAN:
        raise UserError(f"The span should be from {LEAST_SPAN:g} to {MOST_SPAN:g}, but is {span}.")
    asked, at = at, last_settled(traveller, at)
    if caveat := traveller.caveat(at):
        raise UserError(f"A slice needs the run's own model. {caveat}")
    snapshot = traveller.snapshot(at)
    own = [snapshot.objects[index] for index in block_at(snapshot, block, particle).objects]
    children = [_child(name, coordinate, own, snapshot) for name, coordinate in free]
    held, note = _held(traveller, at, snapshot, block, particle)
    camera = snapshot.T_world_camera.position
    freed = [Freedom.of(held, child, each[1], camera) for child, each in zip(children, free, strict=True)]
    _check(held, freed)
    posterior = slice_posterior(held, freed, span)

    names, palette = [*(item.name for item in snapshot.objects), WORLD_NAME], Palette(traveller.run.scene)
    values: list[Floats | list[str]] = [
        [names[parent] for parent in variable.values] if each.coordinate == "parent" else variable.values
        for each, variable in zip(freed, posterior.free, strict=True)
    ]
    sides = [
        Side(palette.label(own[each.child].name), each, variable, listed if isinstance(listed, list) else [])
        for each, variable, listed in zip(freed, posterior.free, values, strict=True)
    ]
    chart, sentence = describe(posterior, sides, palette)
    frees_parent = any(each.coordinate == "parent" for each in freed)
    if frees_parent and isinstance(held, HeldGraph) and len(own) > MOST_CANDIDATES + 1:
        note += f" Of the other objects, only the {MOST_CANDIDATES} likeliest are weighed as parents."
    if at.index != asked.index:
        note += f" This is frame {traveller.run.frame(at.index).observation.frame}, the detector's last."
    return Slice(values, posterior.density, dict(posterior.terms), chart, sentence, note)


def _child(name: str, coordinate: str, own: list[SceneObject], snapshot: Snapshot) -> int:
    """The object's place in the block."""
    names, known = [item.name for item in own], [item.name for item in snapshot.objects]
    if coordinate not in get_args(Coordinate):
        raise UserError(f"There is no variable {coordinate!r}. {suggestion(str(coordinate), get_args(Coordinate))}")
    if name not in known:
        raise UserError(f"There is no {name!r} in this frame's belief. {suggestion(name, known)}")
    if name not in names:
        block = next(number for number, each in enumerate(snapshot.blocks) if known.index(name) in each.objects)
        raise UserError(f"{name!r} has particles of its own, in block {block}. A slice stays within one block.")
    if name == TABLE_NAME and ((table := own[names.index(name)]).pose is not None or table.shape.is_plane):
        raise UserError("The table is no variable of a particle. Choose another object.")
    return names.index(name)


def _held(traveller: Traveller, at: At, snapshot: Snapshot, block: int, particle: int) -> tuple[Held, str]:
    stepper, stage = traveller.stepper, traveller.stage_of(at)
    model, state = stepper.model(at.index), stepper.state(at.index, stage)
    if isinstance(model, ThesisModel):
        if at.move is not None:
            state = model.partway(stepper.state(at.index, stage - 1), state, at.move + 1)
        return HeldGraph(model, state, particle), "Held: every other pose and contact, and the particle's past."
    assert isinstance(model, TrackerModel)
    note = "Held: its hypothesis, and the rest of its pose. The camera and the other objects are summed out."
    return HeldHypothesis.of(state, model.settings, snapshot, block, particle), note


def _check(held: Held, freed: list[Freedom]) -> None:
    for each in freed:
        if each.coordinate == "parent" and not len(held.candidates(each.child)):
            raise UserError('Supports are weighed only in the stage "settle". Go to that, or free another variable.')
        if each.coordinate == "lift" and each.direction is None:
            raise UserError("There is no surface here to lift it from. Free its depth, or a shift along x, y or z.")
    first, second = freed[0], freed[-1]
    if first is second or first.child != second.child or first.is_turn != second.is_turn:
        return
    alike = first.coordinate == second.coordinate
    if alike or (
        first.direction is not None
        and second.direction is not None
        and abs(first.direction @ second.direction) > _PARALLEL
    ):
        raise UserError(f"Here {first.coordinate} and {second.coordinate} are one and the same variable. Change one.")
