"""The fit of the tracker's biases, on offsets that are drawn from a random-effects model."""

import numpy as np
import pytest

from sgcore.models.tracker.fitting.biases import (
    CLASS_DEPTH,
    CLASS_TURN,
    COMMON_DEPTH,
    COMMON_SIDEWAYS,
    estimate_biases,
    remaining_offsets,
)
from sgcore.models.tracker.fitting.offsets import Offsets
from sgcore.models.tracker.fitting.selection import Trial, select_groups
from sgcore.models.tracker.fitting.shrinkage import shrunk_means
from sgcore.models.tracker.fitting.spread import with_spread
from sgcore.models.tracker.settings import TrackerSettings

GROUPS = (COMMON_SIDEWAYS, COMMON_DEPTH, CLASS_DEPTH, CLASS_TURN)
KINDS = 8


def draw_offsets(rng, by_kind=0.0, scenes=6, by_scene=0.01, own=0.01):
    """Every class in every scene. `by_kind` holds the (KINDS, 6) biases that recur; the others are deviations."""
    values = by_kind + rng.normal(0, by_scene, (scenes, 1, 6)) + rng.normal(0, own, (scenes, KINDS, 6))
    scene_numbers, kinds = np.indices((scenes, KINDS)).reshape(2, -1).astype(str)
    return Offsets(values.reshape(-1, 6), kinds, scene_numbers, np.zeros(len(kinds), bool))


def passed(offsets):
    return [group for group, trial in select_groups(offsets, GROUPS, offsets.scenes).items() if trial.is_passed]


@pytest.mark.parametrize(("effect", "noise"), [(1.0, 0.3), (1.0, 1.0), (0.4, 1.0)])
def test_shrinkage_approaches_the_posterior_mean_under_the_true_variances(effect, noise):
    rng = np.random.default_rng(0)
    values = rng.normal(0, effect, (4000, 1)) + rng.normal(0, noise, (4000, 3))
    keys, units = np.indices(values.shape).reshape(2, -1).astype(str)
    found = shrunk_means(values.reshape(-1, 1), keys, units)
    posterior = values.mean(1) * effect**2 / (effect**2 + noise**2 / 3)
    assert [found[str(key)][0] for key in range(4000)] == pytest.approx(posterior, rel=0.1)


def test_many_copies_in_one_scene_are_no_recurrence():
    same = np.full(50, "a")
    assert shrunk_means(np.ones((50, 1)), same, same)["a"] == pytest.approx(0.5)
    assert shrunk_means(np.ones((50, 1)), same, np.arange(50).astype(str))["a"] == pytest.approx(1, abs=0.001)


def test_only_the_groups_that_recur_pass():
    by_kind = np.zeros((KINDS, 6))
    by_kind[:, 0] = 0.03
    by_kind[:, 2] = np.linspace(-0.06, 0.06, KINDS)
    offsets = draw_offsets(np.random.default_rng(1), by_kind, by_scene=0.003)
    assert passed(offsets) == [COMMON_SIDEWAYS, CLASS_DEPTH]
    settings = estimate_biases(offsets, passed(offsets))
    assert settings.bias_right == pytest.approx(0.03, abs=0.005)
    assert [own.bias_depth for own in settings.classes.values()] == pytest.approx(by_kind[:, 2], abs=0.01)


def test_biases_that_do_not_recur_seldom_pass_and_cost_new_scenes_little():
    rng = np.random.default_rng(2)
    passes, before, after = 0, 0.0, 0.0
    for _ in range(40):
        seen, new = draw_offsets(rng), draw_offsets(rng)
        groups = passed(seen)
        passes += len(groups)
        before += np.abs(new.values).mean()
        after += np.abs(remaining_offsets(new, estimate_biases(seen, groups))).mean()
    assert passes < 0.1 * 40 * len(GROUPS)
    assert after < 1.02 * before


def test_one_class_says_less_about_new_classes_than_about_itself():
    offsets = draw_offsets(np.random.default_rng(3), 0.06, by_scene=0.001, own=0.001)
    settings = estimate_biases(offsets[offsets.kinds == "0"], GROUPS)
    assert settings.bias_depth == pytest.approx(0.03, abs=0.002)
    assert settings.classes["0"].bias_depth == pytest.approx(0.06, abs=0.002)


def test_a_symmetric_class_gets_no_turn():
    offsets = draw_offsets(np.random.default_rng(4), 0.1)
    offsets.is_symmetric[offsets.kinds == "0"] = True
    classes = estimate_biases(offsets, GROUPS).classes
    assert classes["0"].turn_x == 0 and classes["1"].turn_x == pytest.approx(0.1, abs=0.02)


def test_classes_that_are_never_seen_twice_cannot_pass():
    offsets = draw_offsets(np.random.default_rng(5), 0.1)
    assert passed(offsets[offsets.kinds == offsets.scenes]) == [COMMON_SIDEWAYS, COMMON_DEPTH]


@pytest.mark.parametrize(
    ("after", "is_passed"), [([8, 9, 8], True), ([9.9] * 3, False), ([1, 11, 11], False), ([1], False)]
)
def test_a_gain_must_be_large_steady_and_repeated(after, is_passed):
    trial = Trial("", "mm", list("abc"[: len(after)]), np.full(len(after), 10.0), np.array(after, float))
    assert trial.is_passed is is_passed


def test_the_spread_is_recovered_and_never_widened():
    rng, usual = np.random.default_rng(6), TrackerSettings()
    own, common = 0.6 * usual.sigma_bias, 0.6 * usual.common_ratio * usual.sigma_bias
    found = with_spread(usual, draw_offsets(rng, scenes=200, by_scene=common, own=own), [])
    assert (found.sigma_bias, found.sigma_bias * found.common_ratio) == pytest.approx((own, common), rel=0.15)
    wide = with_spread(usual, draw_offsets(rng, by_scene=0.3, own=0.3), [])
    assert (wide.sigma_bias, wide.common_ratio) == pytest.approx((usual.sigma_bias, usual.common_ratio))
