from dataclasses import replace

import numpy as np
import pytest

from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry
from sgcore.inference import smoothing, summaries
from sgcore.inference.filter import Filter
from sgcore.model.settings import DefaultSettings, ThesisSettings
from sgcore.observation import Ruling
from sgcore.presets import build_model
from sgcore.scene import Scene, SceneObject
from tests.core.stage import SCENE, Shoot, degrees_between, ease, matrix, parents, poses, standing, still_life

STILL_PARENTS = {"crate": "table", "tin": "table", "book": "table", "brick": "crate"}
BIASES = {"crate": 0.03, "tin": -0.02, "book": 0.01, "brick": -0.02}
MODEL = build_model(SCENE, DefaultSettings())


def changed(kind, change, when):
    def tamper(frame, rows):
        rows = [(name, change(pose) if name == kind and when(frame) else pose) for name, pose in rows]
        return [(name, pose) for name, pose in rows if pose is not None]

    return tamper


def carrying(frame):
    """The crate is lifted with the brick on it, taken aside and set down."""
    lift = 0.12 * (ease(frame, 30, 50) - ease(frame, 75, 95))
    rows = still_life()
    for index in (0, 3):
        rows[index] = rows[index][0], matrix((0, 0.2 * ease(frame, 50, 75), lift)) @ rows[index][1]
    return rows


@pytest.mark.parametrize("extrinsics", [True, False])
def test_it_finds_the_table_the_stack_and_the_biases(extrinsics):
    shoot = Shoot(frames=range(0, 180, 2), extrinsics=extrinsics, bias=BIASES)
    snapshots = shoot.run()
    assert parents(snapshots[-1]) == STILL_PARENTS
    assert shoot.errors(snapshots)[-20:].mean() < 6  # the biases alone are 10 to 30 mm
    table = shoot.camera(shoot.frames[-1]) @ poses(snapshots[-1])["table"]
    assert table[2, 2] > np.cos(np.radians(2)) and abs(table[2, 3]) < 0.006


def test_contacts_and_bias_each_earn_their_place():
    shoot = Shoot(bias=BIASES)
    whole, *lesser = (shoot.errors(shoot.run(**change)).mean() for change in ({}, {"sweeps": 0}, {"depth_bias": False}))
    assert whole < 0.9 * min(lesser)


def test_the_world_frame_does_not_matter():
    shoot = Shoot(frames=range(20))
    moved = replace(shoot, world=matrix((3, -2, 5), (1, -2, 0.5)))
    for here, there in zip(shoot.run(), moved.run(), strict=True):
        assert parents(here) == parents(there)
        for kind in STILL_PARENTS:
            assert poses(here)[kind] == pytest.approx(poses(there)[kind], abs=2e-3)


@pytest.mark.parametrize("noise", [0.3, 3])
def test_it_learns_how_noisy_the_detector_is(noise):
    state = MODEL.start()
    for observation in Shoot(noise=noise).observations():
        state = Filter(MODEL).step(state, observation)
    assert state.noise.sigmas.mean(0) == pytest.approx(noise * np.repeat([0.002, 0.0102, 0.03], [2, 1, 3]), rel=0.3)


@pytest.mark.parametrize("extrinsics", [True, False])
def test_a_stack_is_carried_while_its_top_is_hidden(extrinsics):
    shoot = Shoot(
        carrying, range(130), 0.002, extrinsics, tamper=changed("brick", lambda _: None, lambda f: 55 < f < 100)
    )
    snapshots = shoot.run()
    assert parents(snapshots[65]) == STILL_PARENTS | {"crate": "world"}
    assert parents(snapshots[-1]) == STILL_PARENTS
    assert shoot.errors(snapshots)[60:].mean(0).max() < 20  # the brick goes 200 mm unseen


@pytest.mark.parametrize("extrinsics", [True, False])
def test_a_precise_detector_and_a_still_camera_come_out_no_worse(extrinsics):
    shoot = Shoot(lambda _: still_life()[:1], orbit=0, extrinsics=extrinsics, noise=0.15)
    assert shoot.errors(shoot.run())[10:].mean() < 1.3  # a detection is 1.3 mm off


def test_a_stack_does_not_bend_the_table_in_the_very_first_frame():
    shoot = Shoot(frames=range(1), noise=0.15)
    assert shoot.errors(shoot.run()).max() < 6


def test_the_table_stays_when_the_only_object_is_lifted():
    shoot = Shoot(lambda frame: [standing("crate", 0, 0, 0.15 * ease(frame, 30, 50))], range(110), orbit=0)
    snapshots = shoot.run()
    assert [parents(snapshots[frame])["crate"] for frame in (25, 109)] == ["table", "world"]


def test_a_dropped_object_is_found_on_the_table():
    def dropping(frame):
        held = 0.15 * ease(frame, 20, 40) - 9.8 / 2 * (max(frame - 50, 0) / 30) ** 2
        return [*still_life()[:2], standing("book", -0.25, -0.1, max(held, 0))]

    shoot = Shoot(dropping, range(75))
    snapshots = shoot.run()
    assert [parents(snapshots[frame])["book"] for frame in (45, 65)] == ["world", "table"]
    assert shoot.errors(snapshots)[65:, 2].mean() < 10


def test_an_object_that_is_pushed_over_an_edge_is_found_on_its_side():
    def toppling(frame):
        brick = matrix((0.02 + 0.1 * ease(frame, 20, 50), 0.06, 0.105))
        return [*still_life()[:3], ("brick", brick if frame < 48 else matrix((0.2, 0.1, 0.04), (np.pi / 2, 0, 0)))]

    shoot = Shoot(toppling, range(70))
    snapshots = shoot.run()
    assert parents(snapshots[60])["brick"] == "table"
    assert shoot.errors(snapshots)[60:, 3].max() < 15


def test_an_object_on_something_unseen_is_not_pulled_down_and_does_not_tilt_the_table():
    shoot = Shoot(lambda _: [*still_life()[:3], standing("brick", 0.05, -0.2, 0.07)])
    snapshots = shoot.run()
    assert parents(snapshots[-1]) == STILL_PARENTS | {"brick": "world"}
    assert shoot.errors(snapshots)[-10:].mean(0).max() < 7


@pytest.mark.parametrize("when", [lambda f: f == 0, lambda f: 30 < f < 50, lambda f: f % 4 == 1])
@pytest.mark.parametrize("wrong", [matrix((0, 0, 0), (0, 0, np.pi)), matrix((0.1, 0.3, -0.2), (2, 0, 1))])
def test_flips_and_ghosts_are_outvoted(wrong, when):
    shoot = Shoot(tamper=changed("tin", lambda pose: pose @ wrong, when))
    snapshots = shoot.run()
    for frame in (10, 49, 59):
        assert degrees_between(poses(snapshots[frame])["tin"], dict(shoot.truth(frame))["tin"]) < 6
    assert shoot.errors(snapshots)[10:, 1].max() < 20


def test_a_declared_symmetry_is_no_outlier():
    round_tin = replace(
        SCENE.objects[1], shape=Shape(np.array([0.06, 0.06, 0.1]), symmetry=Symmetry(axis=np.eye(3)[2]))
    )
    spins = np.random.default_rng(0)
    shoot = Shoot(
        frames=range(30),
        tamper=changed("tin", lambda pose: pose @ matrix((0, 0, 0), (0, 0, spins.uniform(0, 6))), bool),
    )
    snapshots = shoot.run(Scene((SCENE.objects[0], round_tin, *SCENE.objects[2:])))
    assert min(each.verdicts.inlier_probabilities.min() for each in snapshots) > 0.5
    assert degrees_between(poses(snapshots[-1])["tin"], poses(snapshots[-2])["tin"]) < 2


@pytest.mark.parametrize("declared", [False, True])
def test_objects_of_one_class_keep_their_names(declared):
    def tins(frame):
        return [
            standing("tin", -0.2, 0),
            standing("tin", 0, 0.1, yaw=1),
            standing("tin", 0.2, 0.2 * ease(frame, 20, 50)),
        ]

    names = ["tin", "tin#2", "tin#3"]
    scene = Scene(tuple(replace(SCENE.objects[1], name=name) for name in names[: 3 if declared else 1]))
    shoot = Shoot(tins, tamper=lambda frame, rows: [row for n, row in enumerate(rows) if frame < 9 or (frame + n) % 7])
    snapshots, whose = shoot.run(scene), set()
    for frame in range(0 if declared else 8, 60):
        believed = poses(snapshots[frame])
        assert sorted(believed) == ["table", *names]
        whose.add(tuple(min(names, key=lambda n: np.linalg.norm(believed[n] - pose)) for _, pose in shoot.truth(frame)))
    assert len(whose) == 1 and len(set(*whose)) == 3


def test_false_rows_make_no_objects():
    def cluttered(frame, rows):
        rng = np.random.default_rng(frame)
        return [*rows, ("tin", matrix(rng.uniform((-0.3, -0.2, 0.6), (0.3, 0.2, 1.4)), rng.normal(size=3)))]

    shoot = Shoot(tamper=cluttered)
    snapshots = shoot.run()
    assert parents(snapshots[-1]) == STILL_PARENTS
    assert shoot.errors(snapshots)[10:].mean() < 6


def test_an_object_that_is_only_ever_garbage_harms_no_other_and_is_found_in_the_end():
    def garbled(frame, rows):
        rng = np.random.default_rng(frame)
        wild = matrix(rng.uniform((-0.3, -0.2, 0.6), (0.3, 0.2, 1.8)), rng.normal(size=3))
        return [rows[0], ("tin", wild) if frame < 70 else rows[1]]

    shoot = Shoot(lambda _: still_life()[:2], range(90), tamper=garbled)
    errors = shoot.errors(shoot.run())
    assert errors[15:, 0].mean() < 8 and errors[15:, 0].max() < 25 and errors[80:, 1].max() < 20


def test_an_object_appears_leaves_and_comes_back_under_its_name():
    shoot = Shoot(frames=range(90), orbit=0, tamper=changed("tin", lambda _: None, lambda f: f < 5 or 20 < f < 80))
    snapshots = shoot.run(patience=1.0)
    assert ["tin" in poses(snapshots[frame]) for frame in (4, 5, 40, 70, 80)] == [False, True, True, False, True]
    assert parents(snapshots[-1]) == STILL_PARENTS


def test_frames_without_the_detector_follow_the_camera_and_change_nothing_later():
    sparse = Shoot(frames=[0, 1, 2, 3, 9, 10, 40, 41])
    full = Shoot(frames=range(42), tamper=lambda frame, rows: rows if frame in sparse.frames else None)
    snapshots = full.run()
    assert poses(snapshots[-1])["tin"] == pytest.approx(poses(sparse.run()[-1])["tin"])
    assert full.errors(snapshots)[10:].max() < 12


def test_the_users_table_is_kept_and_no_other_is_inferred():
    table = SceneObject("table", Shape(np.array([1, 1, 0.04])), "table", pose=Pose.translation(np.array([0, 0, -0.02])))
    shoot = Shoot(frames=range(15), orbit=0, bias=dict.fromkeys(STILL_PARENTS, 0.02))
    snapshots = shoot.run(Scene((table, *SCENE.objects), up=np.array([0, 0, 1.0])))
    assert snapshots[-1].objects[-1] is table and parents(snapshots[-1]) == STILL_PARENTS
    assert shoot.errors(snapshots)[-1].mean() < 8  # a still camera could not have told this 20 mm bias


@pytest.mark.parametrize(
    ("ruling", "parent"),
    [
        (Ruling("brick", "crate", False), "world"),
        (Ruling("brick", "table", True), "table"),
        (Ruling("tin", "book", True), "book"),
        (Ruling("crate", "brick", True), "brick"),
        (Ruling("tin", "nothing of that name", True), "table"),
    ],
)
def test_rulings_are_obeyed(ruling, parent):
    observations = [replace(each, rulings=(ruling,)) for each in Shoot(frames=range(12)).observations()]
    *_, last = Filter(MODEL).run(observations)
    assert parents(last)[ruling.child] == parent
    assert summaries.likeliest_structures(last, 1)[0].probability > 0.3


@pytest.mark.parametrize("seed", range(8))
def test_any_detections_give_sound_snapshots_at_every_stage(seed):
    rng = np.random.default_rng(seed)

    def wild(_frame, rows):
        rows = [row for row in rows for _ in range(rng.poisson(1))]
        rows = [
            (kind, pose @ matrix(rng.standard_cauchy(3) * 10.0 ** rng.integers(-4, 0), rng.standard_cauchy(3) / 9))
            for kind, pose in rows
        ]
        return [None, [], rows, rows, rows][rng.integers(5)]

    frames = np.cumsum(rng.choice([1, 1, 1, 7, 3000], 40)).tolist()
    model = build_model(SCENE, DefaultSettings(particles=int(rng.choice([1, 13, 40])), sweeps=seed % 3, patience=0.2))
    state, sizes = model.start(), {}
    for observation in Shoot(frames=frames, extrinsics=seed % 2, tamper=wild).observations():
        observation = replace(observation, T_world_camera=None) if rng.random() < 0.1 else observation
        for state in Filter(model).stages(state, observation):  # noqa: B020
            snapshot = model.snapshot(state)
            assert np.isfinite(summaries.mean_poses(snapshot).matrix()).all()
            assert summaries.likeliest_structures(snapshot, 1)
            for item, block in zip(snapshot.objects, snapshot.blocks, strict=True):
                if item.name != "table":
                    assert sum(block.terms.values()) == pytest.approx(block.log_weights)
                    assert np.linalg.eigvalsh(block.covariances[:3, :3, 0].T).min() > 0
                    if block.ancestors is not None and item.name in sizes:
                        assert block.ancestors.max() < sizes[item.name]
            sizes = {
                item.name: len(block.weights) for item, block in zip(snapshot.objects, snapshot.blocks, strict=True)
            }


def test_a_kept_state_is_a_checkpoint():
    observations, states = Shoot(carrying, range(25, 60)).observations(), [MODEL.start()]
    for observation in observations:
        states.append(Filter(MODEL).step(states[-1], observation))
    for index in (0, 1, 20, 34):
        again = Filter(MODEL).step(states[index], observations[index])
        assert again.particles.mean.tobytes() == states[index + 1].particles.mean.tobytes()


@pytest.mark.parametrize("settings", [DefaultSettings(), ThesisSettings(particles=50, sweeps=1)])
def test_smoothing_beats_the_causal_filter(settings):
    shoot, causal = Shoot(carrying, range(110), bias=BIASES), Filter(build_model(SCENE, settings))
    smoothed = list(smoothing.smooth(causal, shoot.observations()))
    assert shoot.errors(smoothed).mean() < 0.95 * shoot.errors(list(causal.run(shoot.observations()))).mean()


def test_smoothing_keeps_an_object_out_until_it_is_seen():
    shoot = Shoot(frames=range(12), tamper=changed("tin", lambda _: None, lambda frame: frame < 6))
    smoothed = list(smoothing.smooth(Filter(MODEL), shoot.observations()))
    assert ["tin" in poses(each) for each in smoothed] == [False] * 6 + [True] * 6
