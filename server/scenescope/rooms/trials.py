"""A labelled room as a test: its answers hidden, its objects cut up, and its near copies kept out of training."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sgcore.arrays import Floats, Ints
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.grammar.marks import marked_things, marks_of
from sgcore.grammar.shell import is_shell_label
from sgcore.scene import Scene, SceneObject

_PLACED_ALIKE = 3  # so many boxes in common make two rooms one family


@dataclass(frozen=True)
class Trial:
    scene: Scene  # what the parser is shown
    things: dict[frozenset[str], str]  # the answers: each thing's leaves, and its label
    groups: dict[frozenset[str], str]  # and those of the groups that the file names


def trial_of(scene: Scene, rng: np.random.Generator | None = None, jitter: float = 0.0) -> Trial:
    """The floor or shell is given, and not scored. With `rng`, each labelled leaf is cut into two to four."""
    marks, shown, pieces = marks_of(scene), list[SceneObject](), list[list[str]]()
    for item in scene.objects:
        boxes = [(item.shape, item.pose)] if rng is None or is_shell_label(item.label) else _cut(item, rng, jitter)
        pieces.append([str(len(shown) + index) for index in range(len(boxes))])
        label = item.label if is_shell_label(item.label) else None
        shown += [
            SceneObject(name, shape, name, label, pose) for name, (shape, pose) in zip(pieces[-1], boxes, strict=True)
        ]

    def names(leaves: Sequence[int]) -> frozenset[str]:
        return frozenset(name for leaf in leaves for name in pieces[leaf])

    marked = marked_things(scene, marks)
    things = {names(thing.leaves): thing.label for thing in marked if thing.label and not is_shell_label(thing.label)}
    whole = {thing.group for thing in marked}
    groups = {names(mark.leaves): mark.group.label for mark in marks if mark.group.label and mark.group not in whole}
    return Trial(Scene(tuple(shown), up=scene.up), things, groups)


def families_of(scenes: Sequence[Scene]) -> Ints:
    """A number for each room, the same for cut-outs and variants of one another, counting up in the rooms' order."""
    placed, modelled = defaultdict(set), defaultdict(set)
    for room, scene in enumerate(scenes):
        for item in scene.objects:
            if item.pose is not None and not is_shell_label(item.label):
                size = tuple(np.sort(item.shape.size).round(3))
                placed[size, tuple(item.pose.position.round(3))].add(room)
                modelled[size].add(room)
    models = Counter(room for rooms in modelled.values() for room in rooms)
    same_places, same_models = (
        Counter(pair for rooms in sharers.values() for pair in itertools.combinations(sorted(rooms), 2))
        for sharers in (placed, modelled)
    )
    kin = [
        (one, other)
        for (one, other), shared in same_models.items()
        if same_places[one, other] >= _PLACED_ALIKE or shared > max(0.6 * min(models[one], models[other]), 2)
    ]
    return joined(kin, len(scenes))


def joined(pairs: Sequence[tuple[int, int]], count: int) -> Ints:
    links = coo_array((np.ones(len(pairs)), np.array(pairs, int).reshape(-1, 2).T), (count, count))
    return connected_components(links, directed=False)[1]


def _cut(item: SceneObject, rng: np.random.Generator, jitter: float) -> list[tuple[Shape, Pose | None]]:
    """Each cut halves a random piece, across a side picked by its length, somewhere in its middle half."""
    assert item.pose is not None
    corners: list[Floats] = [np.array([-item.shape.size, item.shape.size]) / 2]
    for _ in range(rng.integers(1, 4)):
        below = corners[rng.integers(len(corners))]
        above, sides = below.copy(), np.ptp(below, axis=0) + 1e-9
        axis = rng.choice(3, p=sides / sides.sum())
        below[1, axis] = above[0, axis] = below[0, axis] + rng.uniform(0.25, 0.75) * sides[axis]
        corners.append(above)
    corners = [piece + jitter * np.ptp(piece, axis=0) * rng.standard_normal((2, 3)) for piece in corners]
    return [(Shape(np.ptp(piece, axis=0)), item.pose @ Pose.translation(piece.mean(0))) for piece in corners]
