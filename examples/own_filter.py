"""Log a filter of your own, and get every view that applies.

python examples/own_filter.py my-run          then: scenescope serve my-run
python examples/own_filter.py "LINK"          the link that a running `scenescope serve` printed
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

import scenescope


def my_filter(count: int = 200) -> Iterator[tuple[Any, Any, Any, Any]]:
    """Stands for yours, in Gen, JAX or anything: a bootstrap filter on a mug that is lifted off a tray."""
    rng, ancestors = np.random.default_rng(0), np.arange(count)
    mugs = rng.normal([0, 0.05, 0.7], 0.01, (count, 3))
    for frame in range(60):
        seen = rng.normal([0, 0.05 - 0.004 * max(frame - 30, 0), 0.7], 0.004)
        mugs = rng.normal(mugs[ancestors], 0.004)
        log_weights = -np.square((mugs - seen) / 0.004).sum(1) / 2
        yield mugs, log_weights, np.where(mugs[:, 1] > 0.04, "tray", "world"), ancestors
        weights = np.exp(log_weights - log_weights.max())
        ancestors = rng.choice(count, count, p=weights / weights.sum())


sizes = {"mug": (0.08, 0.1, 0.08), "tray": (0.3, 0.02, 0.2)}
with scenescope.Logger(sizes, sys.argv[1], camera=(600, 600, 320, 240, 640, 480)) as log:
    for mugs, log_weights, parents, ancestors in my_filter():
        poses = {"mug": mugs, "tray": np.tile([0, 0.11, 0.7], (len(mugs), 1))}  # or (N, 4, 4) matrices
        log.frame(poses, log_weights=log_weights, parents={"mug": parents}, ancestors=ancestors)
print("Logged to", log.folder)
