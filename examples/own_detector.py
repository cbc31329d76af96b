"""Swap in your own detector model. Its terms appear in Why, here and in the page.

python examples/own_detector.py my-run        then: scenescope serve my-run
"""

import sys
from typing import Any

import numpy as np
from scipy.stats import t

import scenescope


def heavy_tails(name: str, seen: Any, poses: Any) -> dict[str, Any]:
    """Log densities of one 4×4 detection under (N, 4, 4) poses: depth is four times as uncertain as the rest."""
    log_densities = t.logpdf(seen[:3, 3] - poses[:, :3, 3], df=2, scale=[0.004, 0.004, 0.016])
    turns = np.arccos(np.clip(((seen[:3, :3] * poses[:, :3, :3]).sum((1, 2)) - 1) / 2, -1, 1))
    return {"sideways": log_densities[:, :2].sum(1), "depth": log_densities[:, 2], "turn": t.logpdf(turns, 2, 0, 0.05)}


run = scenescope.track(scenescope.examples()["story"], sys.argv[1], detector=heavy_tails, particles=50, sweeps=1)
for term in scenescope.inquire(run).why(scenescope.At(100), block=0, particle=0).terms:
    print(f"{term.label:20} {term.nats:8.2f} nats")
