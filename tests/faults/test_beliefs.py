"""Whatever a live detector sends that is accepted, however odd, the beliefs stay finite."""

import random
from contextlib import suppress
from dataclasses import fields
from functools import partial

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import scenescope
from scenescope.errors import UserError
from sgcore.presets import PRESETS
from tests.faults.campaign import campaign
from tests.faults.inputs import check_beliefs
from tests.formats.samples import matrix

ODD_PLACES = [(0, 0, 1e-9), (1, 0, 0), (0, 0, -1), (0, 0, 1e4), (1e6, 1e6, 1e6), (0, 0, 1), (0, 0, 1e-3)]
GAPS = [*[1 / 30] * 6, 1e-9, 1e-3, 10, 3600, 1e7]


def within_limits(value, limits):
    return min(max(value, limits.get("ge", value)), limits.get("le", 0.999 * limits.get("lt", 1e9)))


def odd_settings(preset, rng):
    """A few at once, up to a thousand times more or less than is usual."""
    numbers = [key for key in fields(PRESETS[preset]) if "float" in str(key.type)]
    chosen = {
        key: (key.default or 0.01) * 10 ** rng.uniform(-3, 3) for key in rng.sample(numbers, rng.choice([0, 0, 4]))
    }
    values = {key.name: within_limits(value, key.metadata) for key, value in chosen.items()}
    thesis = {"dynamics": rng.choice(["independent", "markov"]), "slack_prior": rng.choice(["fixed", "exponential"])}
    return (
        values
        | {"particles": rng.choice([1, 5]), "sweeps": rng.choice([0, 1, 1])}
        | (thesis if preset == "thesis" else {})
    )


def track_oddly(preset, rng, note):
    def rotation():
        return Rotation.from_rotvec([rng.choice([0, 0, np.pi / 2, np.pi, rng.random()]) for _ in range(3)])

    sizes = {name: [rng.choice([0.1, 0.1, 0.1, 0.3, 1e-4, 2]) for _ in range(3)] for name in "abc"[: rng.randint(1, 3)]}
    usual = {name: matrix(rotation(), [0, rng.choice([0, -0.1, 0.1]), 1]) for name in sizes}
    settings, time, oddness, moves = odd_settings(preset, rng), 0, rng.choice([0.05, 0.3, 0.8]), rng.random() < 0.4
    note([settings, sizes])
    tracker, stay = scenescope.Tracker(sizes, preset=preset, **settings), None
    for _ in range(12):
        if rng.random() < oddness:  # for a while, so that the filter may come to believe it
            stay = rng.choice([None, matrix(rotation(), rng.choice(ODD_PLACES))])
        poses = usual | ({} if stay is None else {"a": stay})
        rows = [(name, pose) for name, pose in poses.items() for _ in range(rng.choice([1, 1, 1, 1, 0, 2]))]
        camera = matrix(rotation(), rng.choice(ODD_PLACES)) if rng.random() < oddness else np.eye(4)
        time += rng.choice(GAPS)
        note([round(time, 2), stay is not None and stay[:3, 3].tolist(), moves and camera[:3, 3].tolist()])
        with suppress(UserError):
            check_beliefs([tracker.push(rows, time=time, camera_pose=camera if moves else None)])


@pytest.mark.parametrize("preset", PRESETS)
def test_odd_detections_and_settings_give_finite_beliefs(preset, rounds):
    campaign(preset, 8 * rounds, partial(track_oddly, preset))


@pytest.mark.parametrize("seed", ["default 50", "default 96"], ids=["poses at the lens", "and months apart"])
def test_the_cases_that_once_failed(seed):
    track_oddly("default", random.Random(seed), print)
