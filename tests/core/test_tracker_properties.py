"""What holds of the `default` preset on any scene: its invariances, and the soundness of its snapshots."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.inference import summaries
from sgcore.scene import Scene
from tests.core.stage import BIASES, SCENE, Shoot, bounds, carrying, garbage, matrix, parents, poses, tracker


def eventful(seed, **options):
    """A stack starts to move, while the detector is biased and now and then reports a false tin."""

    def cluttered(frame, rows):
        return [*rows, ("tin", garbage(frame))] if frame % 7 == 3 else rows

    return Shoot(carrying, range(20 + seed, 45 + seed), bias=BIASES, tamper=cluttered, **options)


def assert_alike(snapshots, others, scale=1):
    """The others are the same beliefs as seen from the camera, with all lengths `scale` times as long."""
    for snapshot, other in zip(snapshots, others, strict=True):
        assert parents(other) == parents(snapshot)
        assert other.existence == pytest.approx(snapshot.existence, abs=1e-3)
        believed, scaled = poses(snapshot), poses(other)
        for name in parents(snapshot):
            assert scaled[name][:3] / (1, 1, 1, scale) == pytest.approx(believed[name][:3], abs=1e-4)
    assert bounds(other) == pytest.approx({name: scale * bound for name, bound in bounds(snapshot).items()}, rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_moving_the_world_frame_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    world = matrix(rng.normal(0, 10**seed, 3), rng.normal(0, 2, 3))
    assert_alike(eventful(seed).run(), eventful(seed, world=world).run())


@pytest.mark.parametrize("extrinsics", [True, False])
@pytest.mark.parametrize("scale", [0.01, 10])
def test_a_scene_ten_times_as_large_has_ten_times_the_error(scale, extrinsics):
    def enlarge(pose):
        return pose and Pose(pose.wxyz, scale * pose.position)

    shoot = eventful(0, extrinsics=extrinsics)
    scene = Scene(tuple(replace(item, shape=Shape(scale * item.shape.size)) for item in SCENE.objects))
    observations = [
        replace(
            each,
            detections=replace(each.detections, poses=enlarge(each.detections.poses)),
            T_world_camera=enlarge(each.T_world_camera),
        )
        for each in shoot.observations()
    ]
    assert_alike(shoot.run(), tracker(scene).run(observations), scale)


def test_the_order_of_rows_changes_nothing():
    shoot = eventful(0)
    backwards = replace(shoot, tamper=lambda frame, rows: shoot.tamper(frame, rows)[::-1])
    assert_alike(shoot.run(), backwards.run())


def test_the_time_at_which_a_video_starts_changes_nothing():
    shoot = eventful(0)
    later = [replace(each, time=each.time + 1.7e9) for each in shoot.observations()]
    assert_alike(shoot.run(), tracker().run(later))


@pytest.mark.parametrize("frames", [1, 15])
def test_more_sweeps_do_not_count_the_evidence_again(frames):
    def variances(sweeps):
        last = Shoot(frames=range(frames)).run(sweeps=sweeps)[-1]
        return np.array([block.covariances[:, :, 0, block.weights.argmax()].diagonal() for block in last.blocks[:4]])

    # Counting it ten times would leave about a tenth.
    assert (variances(10) > 0.7 * variances(1)).all()


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif is_dataclass(value):
        yield from arrays_in([getattr(value, each.name) for each in fields(value)])
    elif isinstance(value, Mapping):
        yield from arrays_in(list(value.values()))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from arrays_in(item)


def contents(value):
    return [array.tobytes() for array in arrays_in(value)]


@pytest.mark.parametrize("extrinsics", [True, False])
def test_states_and_observations_are_never_changed_so_a_kept_state_is_a_checkpoint(extrinsics):
    causal = tracker(sweeps=2)
    observations = eventful(0, extrinsics=extrinsics, azimuth=lambda frame: frame // 15).observations()
    kept = [(observations, contents(observations))]
    states = [causal.model.start()]
    for observation in observations:
        for state in causal.stages(states[-1], observation):
            kept.append((state, contents(state)))
            causal.model.snapshot(state)
        states.append(state)
    assert all(contents(value) == original for value, original in kept)
    for index in (0, 1, 20):
        assert contents(causal.step(states[index], observations[index])) == contents(states[index + 1])


@pytest.mark.parametrize("seed", range(9))
def test_any_detections_give_sound_snapshots_at_every_stage(seed):
    rng = np.random.default_rng(seed)

    def wild_error():
        return matrix(rng.standard_cauchy(3) * 10.0 ** rng.integers(-4, 0), rng.standard_cauchy(3) / 9)

    def wild(_frame, rows):
        rows = [(kind, pose @ wild_error()) for kind, pose in rows for _ in range(rng.poisson(1))]
        return [None, [], rows, rows, rows][rng.integers(5)]

    frames = np.cumsum(rng.choice([0, 1, 1, 1, 7, 3000], 30)).tolist()
    causal = tracker(particles=[1, 4, 40][seed // 3], sweeps=seed % 3)
    state = causal.model.start()
    sizes = {}
    for observation in Shoot(frames=frames, extrinsics=seed % 2, tamper=wild).observations():
        if rng.random() < 0.1:
            observation = replace(observation, T_world_camera=None)
        for state in causal.stages(state, observation):  # noqa: B020
            snapshot = causal.model.snapshot(state)
            assert_sound(snapshot, sizes)
            sizes = {snapshot.objects[block.objects[0]].name: len(block.weights) for block in snapshot.blocks}


def assert_sound(snapshot, earlier_sizes):
    assert np.isfinite(summaries.mean_poses(snapshot).matrix()).all()
    assert summaries.likeliest_structures(snapshot, 1)
    assert len({item.name for item in snapshot.objects}) == len(snapshot.objects)
    for index, (item, block) in enumerate(zip(snapshot.objects, snapshot.blocks, strict=True)):
        if item.name == "table":
            continue
        assert 0 <= snapshot.existence[index] <= 1 + 1e-9
        assert np.isfinite(block.log_weights).all()
        assert sum(block.terms.values()) == pytest.approx(block.log_weights)
        assert np.linalg.eigvalsh(block.covariances[:, :, 0].T).min() > 0
        if block.ancestors is not None and item.name in earlier_sizes:
            assert block.ancestors.max() < earlier_sizes[item.name]
