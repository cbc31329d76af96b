"""Log weights, and the differences between them, as named terms that add up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.inquiry.particles import block_at
from scenescope.runs.recorder import THINNING
from scenescope.wording import label_of, nats
from sgcore.arrays import Floats, log_sum_exp, softmax
from sgcore.inference.summaries import has_structure
from sgcore.scene import SceneObject
from sgcore.snapshot import Block, Snapshot

_REST = "unexplained"
_ROUNDING = 1e-7  # relative, of a term that was recorded in single precision
_MEANINGS = {
    "carried": "The weight that it brought from the frame before.",
    "structure": "How well its poses fit some tree of contacts, against all floating.",
    "first detection": "The prior density of where the object first appeared.",
    "detection": "How well it explains this frame's detection.",
    "resampling": "What resampling added or took away to make the weights equal.",
    "motion": "What its hypothesis lost, or won back, by the chance that the object has just been put elsewhere.",
    "lost": "The probability that the object is somewhere that the detector has not reported.",
    "support": "The prior of this support. Until the contacts are weighed, what the last frame's made of it.",
    "gap": "How well the gap beneath it suits this support.",
    "tilt": "How flush it lies.",
    "offset": "How well it is centred over its support, or how little it overhangs it.",
    "weight": "Its log weight as recorded, which came without terms.",
    THINNING: "What makes it stand in for the particles that the run did not record.",
    "number of particles": "The log of the effective number of particles that have this structure.",
    "ruling": "You pinned or forbade this edge.",
    _REST: "The part of the logged weight that its logged terms leave out.",
}


@dataclass(frozen=True)
class Term:
    label: str  # "mug: detection"
    name: str | None  # the object that it is about, if one
    nats: float
    meaning: str


@dataclass(frozen=True)
class Waterfall:
    terms: tuple[Term, ...]
    total: float  # what they sum to: a log weight, or the log of a ratio
    sentence: str
    caveat: str | None = None


def weight(snapshot: Snapshot, block: int, particle: int) -> Waterfall:
    """Its sentence compares the particle with the rest of its block, since only differences matter."""
    its = block_at(snapshot, block, particle)
    terms = _terms(snapshot, its)
    live = its.weights > 0
    edges = named(
        {key: values[particle] - values[live] @ its.weights[live] for key, values in terms.items()}, snapshot.objects
    )
    sentence = f"It has {its.weights[particle]:.1%} of the weight."
    if (most := max(edges, key=lambda term: abs(term.nats))) and abs(most.nats) >= 0.05:
        verb = "gains" if most.nats > 0 else "loses"
        sentence += f" Against the average particle it {verb} most by “{most.label}”: {nats(most.nats)}."
    found = named({key: values[particle] for key, values in terms.items()}, snapshot.objects)
    return Waterfall(found, float(its.log_weights[particle]), sentence)


def between_particles(snapshot: Snapshot, block: int, particle: int, other: int) -> Waterfall:
    its = block_at(snapshot, block, particle, other)
    if np.isneginf(its.log_weights[[particle, other]]).all():
        raise UserError(f"Particles {particle} and {other} both have no weight. Compare one with a likelier particle.")
    terms = named({key: each[particle] - each[other] for key, each in _terms(snapshot, its).items()}, snapshot.objects)
    total = float(its.log_weights[particle] - its.log_weights[other])
    return Waterfall(terms, total, contrast(f"Particle {particle}", f"particle {other}", terms, total))


def between_structures(belief: Belief, rank: int, other: int) -> Waterfall:
    """Ranks count from 1. A structure's log mass is its particles' mean log weight plus their weights' entropy."""
    structures, snapshot, sums = belief.structures, belief.snapshot, defaultdict[str, float](float)
    if not (1 <= rank <= len(structures) and 1 <= other <= len(structures)):
        raise UserError(f"This belief has {len(structures)} ranked structures, counted from 1. Choose two of them.")
    total = 0.0
    for block in snapshot.blocks:
        first, second = (has_structure(snapshot, block, structures[each - 1].parents) for each in (rank, other))
        if (first == second).all():
            continue
        for sign, its in ((1, first), (-1, second)):
            mass, shares = float(log_sum_exp(block.log_weights[its])), softmax(block.log_weights[its])
            for key, values in _terms(snapshot, block).items():
                sums[key] += sign * float(values[its] @ shares)
            sums["number of particles"] += sign * (mass - float(block.log_weights[its] @ shares))
            total += sign * mass
    terms = named(sums, snapshot.objects)
    return Waterfall(terms, total, contrast(f"Structure {rank}", f"structure {other}", terms, total))


def contrast(first: str, second: str, terms: Sequence[Term], total: float) -> str:
    if abs(total) < 0.05:
        return f"{first} and {second} are about equally likely."
    most = max(terms, key=lambda term: term.nats * np.sign(total))
    if np.isinf(total):
        return f"{first if total < 0 else second.capitalize()} is ruled out by “{most.label}”."
    side = "likelier" if total > 0 else "less likely"
    return f"{first} is {nats(total)} {side} than {second}, mostly by “{most.label}” ({nats(most.nats)})."


def named(values: Mapping[str, float], objects: Sequence[SceneObject]) -> tuple[Term, ...]:
    """A key may start with an object's name and a colon."""
    terms = []
    for key, value in values.items():
        name = max((item.name for item in objects if key.startswith(f"{item.name}: ")), key=len, default=None)
        what = key.removeprefix(f"{name}: ") if name else key
        label = f"{label_of(name, objects)}: {what}" if name else key
        terms.append(Term(label, name, float(value), _MEANINGS.get(what, "A term of your own model.")))
    return tuple(terms)


def _terms(snapshot: Snapshot, block: Block) -> dict[str, Floats]:
    """Whatever a filter gave, these sum to its log weights. In a block of one object, they are that object's."""
    terms = dict(block.terms) or {"weight": block.log_weights}
    total = np.sum(list(terms.values()), 0)
    sizes = np.abs(np.nan_to_num(list(terms.values()), neginf=0)).sum(0)
    if not np.isclose(total, block.log_weights, rtol=0, atol=1e-9 + _ROUNDING * sizes).all():
        terms[_REST] = block.log_weights - np.where(np.isfinite(total), total, 0)
    if len(block.objects) > 1 or len(snapshot.blocks) == 1:
        return terms
    prefix = f"{snapshot.objects[block.objects[0]].name}: "
    return {prefix + key.removeprefix(prefix): values for key, values in terms.items()}
