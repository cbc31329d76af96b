"""How much larger or smaller than the examples a room was modelled: many are scaled by eye."""

import numpy as np

from sgcore.arrays import Floats
from sgcore.grammar.boxes import Boxes
from sgcore.grammar.grammar import Grammar

_SCALES = np.exp(np.arange(-4, 6) * 0.15)
_MOST_THINGS, _MOST_EXAMPLES = 60, 1500
_FEWEST_ROOMS = 10  # fewer do not show what sizes are usual
_DOUBT, _DOUBT_EACH = 5.0, 0.15  # nats that any other scale than 1 must gain, and more for each thing


def likeliest_scale(things: Boxes, grammar: Grammar) -> float:
    """By a coarse density of all the examples' sizes and heights above the floor."""
    if grammar.rooms < _FEWEST_ROOMS:
        return 1.0
    sizes, things = grammar.sizes, things[things.bulkiest_first()[:: len(things) // _MOST_THINGS + 1]]
    some = slice(None, None, len(sizes.weights) // _MOST_EXAMPLES + 1)
    examples, weights = _in_bandwidths(sizes.outlines[:3, some], sizes.outlines[3, some]), sizes.weights[some]
    scores = []
    for scale in _SCALES:
        own = _in_bandwidths(np.log(things.size / scale), things.low[2] / scale)
        squared = (own**2).sum(0)[:, None] + (examples**2).sum(0) - 2 * own.T @ examples
        scores.append(np.log(np.exp(-np.minimum(squared, 60) / 2) @ weights / weights.sum() + 2e-5).sum())
    return float(_SCALES[np.argmax(scores - (_SCALES != 1) * (_DOUBT + _DOUBT_EACH * len(things)))])


def _in_bandwidths(log_sizes: Floats, heights: Floats) -> Floats:
    return np.vstack([log_sizes / 0.25, np.arcsinh(heights / 0.5) / 0.15])
