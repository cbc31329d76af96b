"""Questions about edges: why one does not hold, and whether the particles agree with the exact answer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from scenescope.belief import Belief
from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.inquiry.travel import At, Traveller
from scenescope.inquiry.why import Waterfall, named
from scenescope.settings import resolve_settings
from scenescope.wording import angle, counted, label_of, length, nats, resting, share
from sgcore.arrays import Floats
from sgcore.geometry.graph import WORLD
from sgcore.inference.contacts import Support, thesis_edges, thesis_support
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import Prior
from sgcore.models.tracker.constants import LEAST_WEIGHT
from sgcore.models.tracker.explanations import WeighedSupports
from sgcore.models.tracker.model import TrackerModel
from sgcore.observation import Ruling
from sgcore.scene import TABLE_NAME, WORLD_NAME

_TERMS = ("support", "gap", "tilt", "offset")
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Answer:
    """To "why does the child not rest on that?". If it does, the rival is the next best parent."""

    child: str
    asked: Support
    rival: Support
    probability: float  # of the edge asked about, by the particles
    waterfall: Waterfall  # asked less rival; its sentence is the answer


@dataclass(frozen=True, eq=False)
class Edges:
    names: tuple[str, ...]
    sampled: Floats  # (K, K + 1), child by parent, with "world" last
    exact: Floats | None  # None where the model does not allow it
    sentence: str  # how they compare, or why there are no exact ones


def why_not(traveller: Traveller, at: At, belief: Belief, child: str, parent: str) -> Answer:
    names = [*belief.names, WORLD_NAME]
    for name, known in ((child, belief.names), (parent, names)):
        if name not in known:
            raise UserError(f"There is no {name!r} in this frame's belief. {suggestion(name, known)}")
    objects = belief.snapshot.objects
    if child in (parent, TABLE_NAME):
        raise UserError(f"{label_of(child, objects)} cannot rest on {label_of(parent, objects)}. Choose another pair.")
    at = last_settled(traveller, at)
    support, covered = _supports(traveller, at, belief, child)
    row = belief.parent_probabilities[names.index(child)]
    others = [index for index, name in enumerate(names) if name not in (child, parent) and row[index] > 1e-6]
    fallbacks = [name for name in (TABLE_NAME, WORLD_NAME) if name in names and name != parent]
    if others:
        rival = support(names[max(others, key=row.__getitem__)])
    else:
        options = fallbacks or [name for name in belief.names if name != child] or [WORLD_NAME]
        rival = max(map(support, options), key=lambda each: each.nats)
    asked, probability = support(parent), float(row[names.index(parent)])
    terms = named({key: asked.terms.get(key, 0) - rival.terms.get(key, 0) for key in _TERMS}, ())
    total, who = asked.nats - rival.nats, label_of(child, objects)
    here, there = resting(parent, objects), resting(rival.parent, objects)

    sentence = f"{who} is {here} with probability {share(probability)}. "
    for ruling in traveller.run.frame(at.index).observation.rulings:
        if ruling.child == child and (ruling.holds or ruling.parent == parent):
            sentence += f"You {'pinned' if ruling.holds else 'forbade'} it {resting(ruling.parent, objects)}. "
    if parent != WORLD_NAME:
        sentence += f"{_measures(asked)}. "
    elif rival.parent != WORLD_NAME:
        sentence += f"{there[0].upper()}{there[1:]}, {_measures(rival).lower()}. "
    sentence += f"That makes it {nats(total)} {'likelier' if total > 0 else 'less likely'} than being {there}"
    most = max(terms, key=lambda term: term.nats * np.sign(total))
    sentence += f", mostly by the {'prior' if most.label == 'support' else most.label} ({nats(most.nats)})."
    if covered < _NEARLY_ALL:
        sentence += f" These figures are of its likeliest hypothesis, which has {share(covered)} of the weight."
    if not asked.is_considered:
        sentence += " So far apart, the filter does not weigh this pair at all."
    elif total > 0 and probability < 0.5 and belief.parents.get(parent, {}).get(child, 0) > 0.5:
        sentence += f" But {label_of(parent, objects)} is believed to rest on {who}, and a tree cannot hold both."
    return Answer(child, asked, rival, probability, Waterfall(terms, total, sentence))


def edges(traveller: Traveller, at: At, belief: Belief) -> Edges:
    names, sampled, blocks = belief.names, belief.parent_probabilities, belief.snapshot.blocks
    at = last_settled(traveller, at)
    rulings, settings = traveller.run.frame(at.index).observation.rulings, _thesis_settings(traveller, at)
    if not names:
        return Edges(names, sampled, None, "Nothing has been detected yet.")
    if settings is not None and settings.dynamics == "markov":
        reason = "Under Markov dynamics a tree's probability is no product over its edges, so there is no exact answer."
        return Edges(names, sampled, None, reason)
    if settings is not None:
        prior = _prior(traveller, belief, settings, rulings)
        exact, used = thesis_edges(prior, blocks[0].poses, blocks[0].weights)
        method = f"Exact given the poses, by the matrix-tree theorem, averaged over {counted(used, 'particle')}."
    elif (weigh := _weigher(traveller, at)) is not None:
        found = weigh(rulings).edges(traveller.snapshot(at)) | {TABLE_NAME: {WORLD_NAME: 1.0}}
        exact = np.array([[found[child].get(parent, 0) for parent in (*names, WORLD_NAME)] for child in names])
        method = f"Exact over every support within reach; the particles leave out those below {LEAST_WEIGHT:.2%}."
    else:
        return Edges(names, sampled, None, "This run's own model is not at hand, so there is no exact answer.")
    child, parent = np.unravel_index(np.abs(sampled - exact).argmax(), exact.shape)
    if abs(sampled[child, parent] - exact[child, parent]) < 0.01:
        return Edges(names, sampled, exact, f"The two agree within 1%. {method}")
    objects = belief.snapshot.objects
    edge = f"{label_of(names[child], objects)} {resting((*names, WORLD_NAME)[parent], objects)}"
    odds = f"{share(sampled[child, parent])} sampled, {share(exact[child, parent])} exact"
    return Edges(names, sampled, exact, f"They differ most on {edge}: {odds}. {method}")


def _measures(support: Support) -> str:
    assert support.gap is not None and support.tilt is not None
    gap = f"The gap is {length(support.gap)}" if support.gap >= 0 else f"The overlap is {length(support.gap)}"
    if not support.offset:
        return f"{gap} and the tilt {angle(support.tilt)}"
    return f"{gap}, the tilt {angle(support.tilt)} and the offset from the centre {length(support.offset)}"


def _supports(traveller: Traveller, at: At, belief: Belief, child: str) -> tuple[Callable[[str], Support], float]:
    """How the child would fare on any parent, whatever has been ruled, according to the run's own model.

    Also returns the share of the child's weight that this speaks for.
    """
    if (weigh := _weigher(traveller, at)) is not None:
        unruled = weigh(())
        hypothesis, covered = weigh(traveller.run.frame(at.index).observation.rulings).likeliest_hypothesis(child)

        def by_tracker(parent: str) -> Support:
            if (found := unruled.support(hypothesis, parent)) is not None:
                return found
            pinned = weigh((Ruling(child, parent, True),)).support(hypothesis, parent)
            assert pinned is not None
            return replace(pinned, is_considered=False)

        return by_tracker, covered
    if (settings := _thesis_settings(traveller, at)) is None:
        reason = traveller.caveat(at) or ""
        raise UserError(f"Only the run's own model could say why, so this cannot be answered. {reason}".strip())
    names, prior = belief.names, _prior(traveller, belief, settings, ())

    def by_thesis(parent: str) -> Support:
        below = WORLD if parent == WORLD_NAME else names.index(parent)
        return thesis_support(prior, belief.means, names.index(child), below, parent)

    return by_thesis, 1.0


def _weigher(traveller: Traveller, at: At) -> Callable[[tuple[Ruling, ...]], WeighedSupports] | None:
    """Under the default preset, weighs the supports given any rulings: as this stage did, or as a first sweep would."""
    if traveller.caveat(at) or not isinstance(model := traveller.stepper.model(at.index), TrackerModel):
        return None
    stage = traveller.stage_of(at)
    state = traveller.stepper.state(at.index, stage)
    if state.filtered is None or not len(state.filtered.tracks):
        return None
    sweeps = max(model.stages[: stage + 1].count("settle"), 1)
    return lambda rulings: WeighedSupports.of(model, state, rulings, sweeps)


def last_settled(traveller: Traveller, at: At) -> At:
    """On a frame that the detector was not run on, the default preset's edges are still those of the last it was."""
    run = traveller.run
    if (run.header.settings_at(at.index) or {}).get("preset") != "default":
        return at
    index = next((i for i in range(at.index, -1, -1) if run.frame(i).observation.detections is not None), at.index)
    return at if index == at.index else At(index)


def _thesis_settings(traveller: Traveller, at: At) -> ThesisSettings | None:
    header = traveller.run.header
    values = header.settings_at(at.index)
    if values is None or values.get("preset") != "thesis" or header.smoothed or header.model_notice:
        return None
    with suppress(UserError):  # another release's settings
        if isinstance(settings := resolve_settings(values), ThesisSettings):
            return settings
    return None


def _prior(traveller: Traveller, belief: Belief, settings: ThesisSettings, rulings: tuple[Ruling, ...]) -> Prior:
    return Prior.of(replace(traveller.run.scene, objects=belief.snapshot.objects), settings, rulings)
