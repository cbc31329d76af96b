"""Extremely randomised trees as plain arrays. scikit-learn grows them; NumPy alone reads them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sgcore.arrays import Floats, Ints

LEAF = -1
_TREES = 128
Tree = tuple[Ints, Floats, Ints]  # one tree's features, thresholds and targets


@dataclass(frozen=True, eq=False)
class Forest:
    """All trees' nodes in one list. A branch is followed at once by its side for values up to the threshold."""

    roots: Ints
    features: Ints  # LEAF at a leaf
    thresholds: Floats
    targets: Ints  # a branch's distance to its other side, or a leaf's label

    @staticmethod
    def of(trees: list[Tree]) -> "Forest":
        lengths = np.array([len(targets) for *_, targets in trees])
        return Forest(lengths.cumsum() - lengths, *map(np.concatenate, zip(*trees, strict=True)))

    @staticmethod
    def grow(features: Floats, labels: Ints) -> "Forest":
        from sklearn.tree import ExtraTreeClassifier  # a second's import, which parsing does without

        samples, trees = np.asfortranarray(features.T, np.float32), []
        for seed in range(_TREES):
            grown = ExtraTreeClassifier(max_features=0.3, random_state=seed).fit(samples, labels.astype(float))
            tree, is_leaf = grown.tree_, grown.tree_.children_left < 0
            votes = grown.classes_[tree.value[:, 0].argmax(1)].astype(int)
            targets = np.where(is_leaf, votes, tree.children_right - np.arange(tree.node_count))
            trees.append(
                (np.where(is_leaf, LEAF, tree.feature), np.where(is_leaf, 0, tree.threshold.round(3)), targets)
            )
        return Forest.of(trees)

    def trees(self) -> list[Tree]:
        arrays: list[Any] = [
            np.split(array, self.roots[1:]) for array in (self.features, self.thresholds, self.targets)
        ]
        return list(zip(*arrays, strict=True))

    def votes(self, features: Floats, labels: int) -> Floats:
        """(labels, N): each label's share of the trees."""
        count = features.shape[1]
        nodes, samples = self.roots.repeat(count), np.tile(np.arange(count), len(self.roots))
        falling = np.arange(len(nodes))
        while len(falling := falling[self.features[nodes[falling]] != LEAF]):
            at = nodes[falling]
            is_low = features[self.features[at], samples[falling]] <= self.thresholds[at]
            nodes[falling] += np.where(is_low, 1, self.targets[at])
        tally = np.bincount(self.targets[nodes] * count + samples, minlength=labels * count)
        return tally.reshape(labels, count) / len(self.roots)
