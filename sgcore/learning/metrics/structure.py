"""Errors in what rests on what. They are given by object, and a frame's are their sum.

An object that bridges several supports rests rightly on any one of them.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sgcore.scene import WORLD_NAME

Supports = Mapping[str, Collection[str]]  # the truth; WORLD_NAME or nothing for an object that rests on nothing


def directed_distances(parents: Mapping[str, str], supports: Supports) -> dict[str, int]:
    """Edges to add and to remove, where "a on b" is not "b on a". An object that `parents` lacks rests on nothing."""
    distances = {}
    for child, true in supports.items():
        parent = parents.get(child, WORLD_NAME)
        is_right = parent in (true or [WORLD_NAME])
        distances[child] = 0 if is_right else (parent != WORLD_NAME) + _is_supported(true)
    return distances


def undirected_distances(parents: Mapping[str, str], supports: Supports) -> dict[str, int]:
    """The thesis's (§5.2.2): the symmetric difference of the pairs in contact, whichever is on top."""
    claims = {child: parents.get(child, WORLD_NAME) for child in supports}
    # A claim that is right as it stands is settled first, so that no other object takes its edge.
    settled = {child for child, parent in claims.items() if parent != WORLD_NAME and parent in supports[child]}
    spare = {frozenset(edge): edge[0] for edge in claims.items() if edge[1] != WORLD_NAME}
    for child in settled:
        spare.pop(frozenset((child, claims[child])), None)
    distances = dict.fromkeys(supports, 0)
    for child, true in supports.items():
        if child not in settled:
            reversed_edge = next((edge for parent in true if (edge := frozenset((child, parent))) in spare), None)
            if reversed_edge is None:
                distances[child] += _is_supported(true)
            else:
                del spare[reversed_edge]
    for claimant in spare.values():
        distances[claimant] += 1
    return distances


@dataclass(frozen=True)
class Forecast:
    """One object's probabilities of its parents, judged."""

    brier: float  # their squared error, from 0 to 2
    confidence: float  # in the likeliest answer
    is_right: bool

    @staticmethod
    def of(probabilities: Mapping[str, float], true: Collection[str]) -> "Forecast":
        true = set(true or [WORLD_NAME])
        right = sum(share for parent, share in probabilities.items() if parent in true)
        wrong = [share for parent, share in probabilities.items() if parent not in true]
        rival = max(wrong, default=0.0)
        return Forecast((1 - right) ** 2 + sum(share**2 for share in wrong), max(right, rival), right > rival)


def _is_supported(true: Collection[str]) -> bool:
    return bool(true) and WORLD_NAME not in true
