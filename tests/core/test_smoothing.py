"""Smoothing is never worse than the causal filter, and keeps all that its snapshots say."""

import numpy as np
import pytest

from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry
from sgcore.inference import smoothing
from sgcore.inference.filter import Filter
from sgcore.inference.fusion import Estimate, fuse
from sgcore.model.settings import ThesisSettings
from sgcore.presets import build_model
from sgcore.scene import SceneObject
from sgcore.snapshot import Block, Snapshot, Verdicts
from tests.core.stage import (
    BIASES,
    SCENE,
    STILL_PARENTS,
    Shoot,
    bounds,
    carrying,
    changed,
    corner_error,
    degrees_between,
    hidden,
    matrix,
    parents,
    poses,
    tracker,
)

TIN = SCENE.objects[1]


def smoothed(shoot, causal=None):
    return list(smoothing.smooth(causal or tracker(), shoot.observations()))


def tins(positions, deviation=0.005, existence=1.0, rows=None, turn=(0, 0, 0), shape=TIN.shape):
    """A pass's estimate of tins at these places along x. `rows` holds the tin that made each detection."""
    objects = tuple(SceneObject(f"tin#{index}", shape, "tin") for index in range(len(positions)))
    covariance = deviation**2 * np.eye(6)[:, :, None, None]
    blocks = tuple(
        Block(
            np.array([index]),
            np.zeros(1),
            Pose.from_matrix(matrix((x, 0, 1), turn))[None, None],
            covariances=covariance,
        )
        for index, x in enumerate(positions)
    )
    verdicts = None if rows is None else Verdicts(np.array(rows), np.ones(len(rows)))
    return Estimate.of(Snapshot(objects, blocks, verdicts=verdicts, existence=np.full(len(objects), existence)))


def test_the_same_belief_twice_is_no_surer_than_once():
    assert fuse(tins([0]), tins([0])).covariances == pytest.approx(tins([0]).covariances)


def test_beliefs_that_agree_meet_nearer_the_narrower():
    assert fuse(tins([0]), tins([0.01])).means.position[0] == pytest.approx(0.005)
    assert 0.008 < fuse(tins([0]), tins([0.01], deviation=0.002)).means.position[0, 0] < 0.01


def test_of_beliefs_that_disagree_the_surer_is_taken_and_the_other_widens_the_bound():
    assert fuse(tins([0], deviation=0.001), tins([0.3])).means.position[0] == pytest.approx(0)
    close_call = fuse(tins([0]), tins([0.3]))
    assert close_call.means.position[0] == pytest.approx(0.3)
    assert bounds(close_call.snapshot())["tin#0"] > 0.2


def test_copies_are_matched_by_place_and_not_by_name():
    fused = fuse(tins([0, 0.2, 0.4]), tins([0.21, 0.01]))
    assert fused.means.position[0] == pytest.approx([0.005, 0.205, 0.4])


def test_a_spin_about_an_axis_of_symmetry_is_no_disagreement():
    shape = Shape(np.array([0.06, 0.06, 0.1]), symmetry=Symmetry(axis=np.eye(3)[2]))
    fused = fuse(tins([0], shape=shape), tins([0.01], turn=(0, 0, 2), shape=shape))
    assert fused.means.matrix()[0] == pytest.approx(matrix((0.005, 0, 1)))
    assert fused.covariances[0, 5, 5] == pytest.approx(0)


def test_hindsight_confirms_a_new_object_and_drops_one_that_is_never_seen_again():
    assert fuse(tins([0], existence=0.3, rows=[0]), tins([0], rows=[0])).existence[0] > 0.5
    assert fuse(tins([0], existence=0.9), tins([])).existence[0] < 0.5


@pytest.mark.parametrize("extrinsics", [True, False])
def test_a_still_scene_comes_out_clearly_better(extrinsics):
    shoot = Shoot(frames=range(30), extrinsics=extrinsics, bias=BIASES)
    assert shoot.errors(smoothed(shoot)).mean() < 0.9 * shoot.errors(shoot.run()).mean()


@pytest.mark.parametrize("extrinsics", [True, False])
def test_a_carried_stack_comes_out_better_with_its_structure_and_honest_bounds(extrinsics):
    shoot = Shoot(carrying, range(110), extrinsics=extrinsics, bias=BIASES)
    snapshots = smoothed(shoot)
    assert shoot.errors(snapshots).mean() < shoot.errors(shoot.run()).mean()
    assert parents(snapshots[0]) == STILL_PARENTS
    assert parents(snapshots[62]) == STILL_PARENTS | {"crate": "world"}
    covered = []
    for frame in range(0, 110, 5):
        believed, bound = poses(snapshots[frame]), bounds(snapshots[frame])
        covered += [corner_error(kind, believed[kind], pose) < bound[kind] for kind, pose in shoot.truth(frame)]
    assert np.mean(covered) > 0.8


def test_the_thesis_preset_is_smoothed_too():
    shoot = Shoot(carrying, range(110), bias=BIASES)
    causal = Filter(build_model(SCENE, ThesisSettings(particles=50, sweeps=1)))
    assert shoot.errors(smoothed(shoot, causal)).mean() < 0.95 * shoot.errors(causal.run(shoot.observations())).mean()


def test_a_flip_in_the_first_frames_is_put_right():
    flipped = changed("tin", lambda pose: pose @ matrix((0, 0, 0), (0, 0, np.pi)), lambda frame: frame < 2)
    shoot = Shoot(frames=range(40), tamper=flipped)
    first = smoothed(shoot)[0]
    assert degrees_between(poses(first)["tin"], dict(shoot.truth(0))["tin"]) < 6
    assert first.verdicts.inlier_probabilities[shoot.observation(0).detections.kinds.index("tin")] < 0.5


def test_an_object_stays_out_until_it_is_seen():
    snapshots = smoothed(Shoot(frames=range(12), tamper=hidden("tin", lambda frame: frame < 6)))
    assert ["tin" in poses(each) for each in snapshots] == [False] * 6 + [True] * 6


@pytest.mark.parametrize("frames", [0, 1, 5])
def test_short_videos_and_frames_with_no_detections_are_smoothed(frames):
    shoot = Shoot(frames=range(frames), tamper=lambda frame, rows: [None, [], rows, rows, None][frame])
    assert [len(parents(each)) for each in smoothed(shoot)] == [0, 0, 4, 4, 4][:frames]


def test_a_long_video_is_smoothed_a_window_at_a_time(monkeypatch):
    monkeypatch.setattr(smoothing, "WINDOW_FRAMES", 10)
    monkeypatch.setattr(smoothing, "LOOKAHEAD_FRAMES", 4)
    shoot = Shoot(frames=range(32), orbit=0.02)
    steps = []
    stream = smoothing.smooth(tracker(), shoot.observations(), lambda: steps.append(1))
    first = next(stream)
    assert len(steps) == 10 + 4 + 10
    snapshots = [first, *stream]
    assert len(steps) == smoothing.PASSES * 32
    for snapshot, frame in zip(snapshots, shoot.frames, strict=True):
        assert snapshot.T_world_camera.matrix() == pytest.approx(shoot.camera(frame))
    assert shoot.errors(snapshots).mean() < shoot.errors(shoot.run()).mean()
