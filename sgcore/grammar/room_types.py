"""Types of room: those that the examples name, and clusters of the others by the labels that they hold."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.grammar.cardinality import histograms
from sgcore.grammar.grammar import RoomType

UNTYPED = "room"
_MOST_TYPES = 8
_FEWEST_ROOMS = 4


def room_types(
    censuses: Sequence[Counter[str]], names: Sequence[str | None], bulk: dict[str, float]
) -> tuple[RoomType, ...]:
    by_type = defaultdict(list)
    for census, name in zip(censuses, names, strict=True):
        by_type[name].append(census)
    if unnamed := by_type.pop(None, []):
        labels = sorted(bulk)
        holds = np.array([[label in census for label in labels] for census in unnamed])
        clusters = _clusters(holds)
        for cluster in np.unique(clusters):
            telling = _telling(holds, clusters == cluster, np.array([bulk[label] for label in labels]))
            name = f"{UNTYPED} with {labels[telling]}" if np.ptp(clusters) else UNTYPED
            by_type[name] += [census for census, its in zip(unnamed, clusters, strict=True) if its == cluster]
    return tuple(RoomType(str(name), len(rooms), histograms(rooms)) for name, rooms in by_type.items())


def _clusters(holds: Bools) -> Ints:
    """The cut of Ward's tree that best predicts each room's labels from the other rooms of its cluster."""
    if len(holds) < 2 * _FEWEST_ROOMS:
        return np.zeros(len(holds), int)
    from scipy.cluster import hierarchy  # a slow import, which parsing does without

    tree = hierarchy.ward(holds / np.sqrt(holds.sum(1, keepdims=True).clip(min=1)))
    cuts = [hierarchy.fcluster(tree, count, "maxclust") - 1 for count in range(1, _MOST_TYPES + 1)]
    return max((cut for cut in cuts if np.bincount(cut).min() >= _FEWEST_ROOMS), key=lambda cut: _fit(holds, cut))


def _fit(holds: Bools, clusters: Ints) -> float:
    peers = (clusters[:, None] == clusters) - np.eye(len(holds))
    expected = (peers @ holds + 2 * holds.mean(0)) / (peers.sum(1, keepdims=True) + 2)
    membership = np.log(peers.sum(1) / len(holds)).sum()
    # Ward's tree has seen the room that is left out, so a further cluster must earn two nats from each room.
    return (
        np.log(np.where(holds, expected, 1 - expected)).sum() + membership - 2 * len(holds) * np.log(clusters.max() + 1)
    )


def _telling(holds: Bools, is_inside: Bools, bulk: Floats) -> int:
    """The label that these rooms have and others lack; of equally telling ones, the bulkiest."""
    lift = holds[is_inside].mean(0) - holds[~is_inside].sum(0) / max((~is_inside).sum(), 1)
    return int((lift + 0.05 * np.log(bulk)).argmax())
