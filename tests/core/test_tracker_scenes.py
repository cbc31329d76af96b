"""What the `default` preset promises its users, each on a scripted scene."""

from dataclasses import replace

import numpy as np
import pytest

from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry
from sgcore.inference import summaries
from sgcore.observation import Ruling
from sgcore.scene import Scene, SceneObject
from tests.core.stage import (
    BIASES,
    SCENE,
    STILL_PARENTS,
    Shoot,
    bounds,
    carrying,
    changed,
    degrees_between,
    ease,
    garbage,
    hidden,
    matrix,
    millimetres_between,
    parents,
    poses,
    rearranged,
    standing,
    still_life,
    tracker,
)

with_and_without_extrinsics = pytest.mark.parametrize("extrinsics", [True, False])


def known_fault(reason):
    """For a promise that the model does not yet keep. The test fails once it does, so that the mark is removed."""
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)


def with_extrinsics_and_faulty_without(reason):
    return pytest.mark.parametrize("extrinsics", [True, pytest.param(False, marks=known_fault(reason))])


def error_ratio(shoot, frames=slice(None)):
    """The tracks' mean error in those frames, as a multiple of the detections'."""
    return shoot.errors(shoot.run())[frames].mean() / shoot.row_errors()[frames].mean()


class TestContacts:
    @with_extrinsics_and_faulty_without("Without extrinsics, about 13 mm of the biases remain.")
    def test_the_table_the_stack_and_the_biases_are_found(self, extrinsics):
        shoot = Shoot(frames=range(0, 180, 2), extrinsics=extrinsics, bias=BIASES)
        snapshots = shoot.run()
        table = shoot.camera(shoot.frames[-1]) @ poses(snapshots[-1])["table"]
        assert parents(snapshots[-1]) == STILL_PARENTS
        assert shoot.errors(snapshots)[-20:].mean() < 6  # the biases alone are 10 to 30 mm
        assert table[2, 2] > np.cos(np.radians(2))
        assert abs(table[2, 3]) < 0.006

    def test_contacts_and_bias_each_earn_their_place(self):
        shoot = Shoot(bias=BIASES)
        whole = shoot.errors(shoot.run()).mean()
        assert whole < 0.9 * shoot.errors(shoot.run(sweeps=0)).mean()
        assert whole < 0.9 * shoot.errors(shoot.run(depth_bias=False)).mean()

    @with_and_without_extrinsics
    def test_a_stack_is_carried_while_its_top_is_hidden(self, extrinsics):
        shoot = Shoot(carrying, range(130), 0.002, extrinsics, tamper=hidden("brick", lambda frame: 55 < frame < 100))
        snapshots = shoot.run()
        assert parents(snapshots[65]) == STILL_PARENTS | {"crate": "world"}
        assert parents(snapshots[-1]) == STILL_PARENTS
        assert shoot.errors(snapshots)[60:].mean(0).max() < 20  # the brick goes 200 mm unseen

    def test_the_table_stays_when_the_only_object_is_lifted(self):
        shoot = Shoot(lambda frame: [standing("crate", 0, 0, 0.15 * ease(frame, 30, 50))], range(110), orbit=0)
        snapshots = shoot.run()
        assert [parents(snapshots[frame])["crate"] for frame in (25, 109)] == ["table", "world"]

    def test_a_dropped_object_is_found_on_the_table(self):
        def dropping(frame):
            height = 0.15 * ease(frame, 20, 40) - 9.8 / 2 * (max(frame - 50, 0) / 30) ** 2
            return [*still_life()[:2], standing("book", -0.25, -0.1, max(height, 0))]

        shoot = Shoot(dropping, range(75))
        snapshots = shoot.run()
        assert [parents(snapshots[frame])["book"] for frame in (45, 65)] == ["world", "table"]
        assert shoot.errors(snapshots)[65:, 2].mean() < 10

    def test_an_object_that_is_pushed_over_an_edge_is_found_on_its_side(self):
        def toppling(frame):
            pushed = matrix((0.02 + 0.1 * ease(frame, 20, 50), 0.06, 0.105))
            fallen = matrix((0.2, 0.1, 0.04), (np.pi / 2, 0, 0))
            return [*still_life()[:3], ("brick", pushed if frame < 48 else fallen)]

        shoot = Shoot(toppling, range(70))
        snapshots = shoot.run()
        assert parents(snapshots[60])["brick"] == "table"
        assert shoot.errors(snapshots)[60:, 3].max() < 15

    def test_an_object_on_something_unseen_is_not_pulled_down(self):
        shoot = Shoot(lambda _: [*still_life()[:3], standing("brick", 0.05, -0.2, 0.07)])
        snapshots = shoot.run()
        assert parents(snapshots[-1]) == STILL_PARENTS | {"brick": "world"}
        assert shoot.errors(snapshots)[-10:].mean(0).max() < 7

    def test_a_stated_table_is_kept_and_no_other_is_inferred(self):
        pose = Pose.translation(np.array([0, 0, -0.02]))
        table = SceneObject("table", Shape(np.array([1, 1, 0.04])), "table", pose=pose)
        shoot = Shoot(frames=range(15), orbit=0, bias=dict.fromkeys(STILL_PARENTS, 0.02))
        snapshots = shoot.run(Scene((table, *SCENE.objects)))
        assert [item for item in snapshots[-1].objects if item.name == "table"] == [table]
        assert parents(snapshots[-1]) == STILL_PARENTS
        assert shoot.errors(snapshots)[-1].mean() < 8  # a still camera could not have told this 20 mm bias

    def test_a_stated_up_is_the_tables_normal(self):
        world = matrix((1, 2, 3), (2, 0.5, -1))
        last = Shoot(frames=range(5), world=world, noise=2).run(replace(SCENE, up=world[:3, 2]))[-1]
        table = last.T_world_camera.matrix() @ poses(last)["table"]
        assert table[:3, 2] == pytest.approx(world[:3, 2], abs=2e-3)

    @pytest.mark.parametrize(
        ("ruling", "parent"),
        [
            (Ruling("brick", "crate", False), "world"),
            (Ruling("brick", "table", True), "table"),
            (Ruling("tin", "book", True), "book"),
            (Ruling("crate", "brick", True), "brick"),
            (Ruling("tin", "world", True), "world"),
            (Ruling("tin", "nothing of that name", True), "table"),
        ],
    )
    def test_pinned_and_forbidden_edges_are_obeyed(self, ruling, parent):
        observations = [replace(each, rulings=(ruling,)) for each in Shoot(frames=range(12)).observations()]
        *_, last = tracker().run(observations)
        assert parents(last)[ruling.child] == parent
        assert summaries.likeliest_structures(last, 1)[0].probability > 0.3

    def test_doubt_about_structure_carries_through_predict_and_weigh(self):
        def structure(state):
            return summaries.parent_probabilities(causal.model.snapshot(state))

        shoot = Shoot(lambda _: [*still_life()[:3], standing("brick", 0.05, -0.2, 0.03)], range(12), noise=2)
        causal = tracker()
        state = causal.step(causal.model.start(), shoot.observation(0))
        least_sure = 1.0
        for observation in shoot.observations()[1:]:
            before = structure(state)
            predicted, weighed, state = causal.stages(state, observation)
            assert structure(predicted) == pytest.approx(before, abs=0.02)
            assert structure(weighed) == pytest.approx(before, abs=0.1)
            least_sure = min(least_sure, before.max(1).min())
        assert least_sure < 0.95  # or there was no doubt to carry


class TestPreciseRowsBeatThePrior:
    @with_and_without_extrinsics
    @pytest.mark.parametrize("turn", [(0.05, 0, 0), (0.15, 0.1, 1), (0, 0.5, 0), (0.8, 0.6, 2), (3, 0.3, 0)])
    def test_twenty_identical_rows_come_out_as_that_pose(self, turn, extrinsics):
        shoot = Shoot(lambda _: [("tin", matrix((0.1, 0, 0.2), turn))], range(20), 0, extrinsics, noise=0)
        believed = poses(shoot.run()[-1])["tin"]
        [(_, row)] = shoot.rows(0)
        assert degrees_between(believed, row) < 0.5
        assert millimetres_between(believed, row) < 0.5

    @with_and_without_extrinsics
    @pytest.mark.parametrize("noise", [0.15, 1])
    def test_the_first_frames_are_as_good_as_their_rows(self, noise, extrinsics):
        openings = [Shoot(frames=range(at, at + 3), extrinsics=extrinsics, noise=noise) for at in range(0, 500, 100)]
        assert np.mean([error_ratio(shoot) for shoot in openings]) < 1.1

    def test_tilted_and_hovering_objects_stay_as_they_are_seen(self):
        tilted = ("book", matrix((-0.25, -0.1, 0.03), (0.15, 0, 0)))
        shoot = Shoot(lambda _: [*still_life()[:2], tilted, standing("brick", 0, -0.2, 0.02)], range(30), noise=0.1)
        snapshots = shoot.run()
        assert degrees_between(poses(snapshots[-1])["book"], dict(shoot.truth(29))["book"]) < 0.5
        assert shoot.errors(snapshots)[-10:].mean(0).max() < 1.5
        assert parents(snapshots[-1])["brick"] == "world"


class TestMotion:
    def test_a_creep_of_millimetres_is_followed(self):
        shoot = Shoot(lambda frame: [standing("crate", 5e-5 * frame, 0)], range(120), orbit=0, noise=0.05)
        assert error_ratio(shoot, slice(30, None)) < 1

    def test_a_throw_is_followed_from_its_fourth_row(self):
        """Until then, its rows are likelier to be outliers."""

        def thrown(frame):
            seconds = max(frame - 20, 0) / 60
            position = (-0.4 + 1.5 * seconds, 0, 0.025 + 2.5 * seconds - 4.9 * seconds**2)
            return [still_life()[1], ("brick", matrix(position, np.array([8, 3, 0]) * seconds))]

        shoot = Shoot(thrown, range(50), orbit=0, noise=0.3, rate=60)
        snapshots = shoot.run()
        assert shoot.errors(snapshots)[24:, 1].mean() < 1.1 * shoot.row_errors()[24:, 1].mean()
        assert degrees_between(poses(snapshots[-1])["brick"], dict(shoot.truth(49))["brick"]) < 3
        assert parents(snapshots[35]) == {"tin": "table", "brick": "world"}

    @pytest.mark.parametrize(("rate", "most"), [(1 / 3, 1.15), (5, 1), (200, 0.7)])
    def test_any_frame_rate_will_do(self, rate, most):
        """At the lowest, one picture says nothing of the moving object in the next, so there is nothing to gain."""

        def circling(frame):
            angle = 0.5 * frame / rate
            return [*still_life()[:2], standing("brick", 0.15 * np.cos(angle), 0.15 * np.sin(angle), 0.2, angle)]

        shoot = Shoot(circling, orbit=0, rate=rate)
        assert (shoot.errors(shoot.run()).mean(0) < most * shoot.row_errors().mean(0)).all()

    @pytest.mark.parametrize("noise", [0.15, 1])
    def test_one_object_with_no_extrinsics_is_followed(self, noise):
        def waved(frame):
            phase = frame / 15
            return [("tin", matrix((0.15 * np.sin(phase), 0.1 * np.cos(phase), 0.2), (np.sin(phase), 0.3, phase / 2)))]

        assert error_ratio(Shoot(waved, range(90), extrinsics=False, noise=noise)) < 1

    @with_and_without_extrinsics
    def test_one_still_object_and_a_precise_detector_come_out_better(self, extrinsics):
        assert error_ratio(Shoot(lambda _: still_life()[:1], orbit=0, extrinsics=extrinsics, noise=0.15)) < 0.8

    @with_and_without_extrinsics
    def test_a_camera_that_jumps_is_found_again(self, extrinsics):
        shoot = Shoot(frames=range(30), extrinsics=extrinsics, azimuth=lambda frame: 2.0 * (frame // 3))
        snapshots = shoot.run()
        assert shoot.errors(snapshots).mean() < 0.8 * shoot.row_errors().mean()
        assert parents(snapshots[-1]) == STILL_PARENTS

    def test_a_slow_tumble_at_two_frames_a_second_is_followed_through_flips(self):
        def tumbling(frame):
            return [("crate", matrix((0, 0.004 * frame, 0.2)) @ matrix((0, 0, 0), np.array([0.05, 0.1, 0.03]) * frame))]

        flip = matrix((0, 0, 0), (0, 0, np.pi))
        tamper = changed("crate", lambda pose: pose @ flip, lambda frame: frame % 9 > 6)
        shoot = Shoot(tumbling, orbit=0, extrinsics=False, rate=2, tamper=tamper)
        turns = [
            degrees_between(poses(snapshot)["crate"], shoot.truth(frame)[0][1])
            for frame, snapshot in enumerate(shoot.run())
        ]
        assert max(turns[12:]) < 15

    @with_and_without_extrinsics
    def test_objects_that_are_rearranged_are_found_at_once(self, extrinsics):
        shoot = Shoot(lambda frame: rearranged(frame // 10), range(50), extrinsics=extrinsics)
        snapshots = shoot.run()
        assert shoot.errors(snapshots).mean() < shoot.row_errors().mean()
        assert parents(snapshots[-1]) == dict.fromkeys(STILL_PARENTS, "table")

    @known_fault("Where an object happens to be near where it last was, the two poses are averaged.")
    @with_and_without_extrinsics
    def test_unrelated_images_come_out_no_worse_than_their_detections(self, extrinsics):
        assert error_ratio(Shoot(rearranged, range(30), orbit=2.0, extrinsics=extrinsics)) < 1.05


class TestWrongDetections:
    @pytest.mark.parametrize(
        "when",
        [
            lambda frame: frame == 0,
            lambda frame: frame % 4 == 1,
        ],
        ids=["first", "scattered"],
    )
    @pytest.mark.parametrize(
        "wrong", [matrix((0, 0, 0), (0, 0, np.pi)), matrix((0.1, 0.3, -0.2), (2, 0, 1))], ids=["flip", "elsewhere"]
    )
    def test_outliers_are_outvoted(self, wrong, when):
        shoot = Shoot(tamper=changed("tin", lambda pose: pose @ wrong, when))
        snapshots = shoot.run()
        for frame in (10, 49, 59):
            assert degrees_between(poses(snapshots[frame])["tin"], dict(shoot.truth(frame))["tin"]) < 6
        assert shoot.errors(snapshots)[10:, 1].max() < 20

    def test_a_long_run_of_flips_is_outvoted(self):
        flip = matrix((0, 0, 0), (0, 0, np.pi))
        shoot = Shoot(frames=range(50), tamper=changed("tin", lambda pose: pose @ flip, lambda frame: frame > 30))
        assert degrees_between(poses(shoot.run()[-1])["tin"], dict(shoot.truth(49))["tin"]) < 6

    def test_an_error_that_follows_the_viewpoint_is_not_taken_for_a_move(self):
        def straying(frame, rows):
            share = ease(frame, 50, 110)
            rows = [(kind, pose.copy()) for kind, pose in rows]
            rows[1][1][:3, 3] *= 1 + 0.08 * share
            return [(kind, pose @ matrix((0, 0, 0), (0, 0, 0.4 * share * (kind == "tin")))) for kind, pose in rows]

        shoot = Shoot(frames=range(120), orbit=0.01, tamper=straying)
        snapshots = shoot.run()
        assert shoot.errors(snapshots)[-10:, 1].mean() < 20  # the rows are 80 mm and 23° off
        assert degrees_between(poses(snapshots[-1])["tin"], dict(shoot.truth(119))["tin"]) < 10

    def test_a_long_known_pose_outlasts_a_spell_of_garbage(self):
        def garbled(frame, rows):
            return [(kind, garbage(frame) if kind == "tin" and frame >= 60 else pose) for kind, pose in rows]

        shoot = Shoot(frames=range(100), tamper=garbled)
        assert shoot.errors(shoot.run())[60:, 1].max() < 10

    def test_an_object_that_is_also_reported_under_another_class_makes_no_second_object(self):
        scene = Scene((*SCENE.objects, replace(SCENE.objects[1], name="jar", kind="jar")))
        jar = ("jar", standing("tin", 0, -0.2)[1])

        def confused(frame, rows):
            return [*rows, ("jar", rows[1][1])] if frame > 10 else rows

        last = Shoot(lambda _: [*still_life(), jar], range(40), tamper=confused).run(scene)[-1]
        assert parents(last) == STILL_PARENTS | {"jar": "table"}

    def test_a_declared_symmetry_is_no_outlier(self):
        shape = Shape(np.array([0.06, 0.06, 0.1]), symmetry=Symmetry(axis=np.eye(3)[2]))
        scene = Scene(tuple(replace(item, shape=shape) if item.name == "tin" else item for item in SCENE.objects))
        rng = np.random.default_rng(0)
        spun = changed("tin", lambda pose: pose @ matrix((0, 0, 0), (0, 0, rng.uniform(0, 6))), bool)
        snapshots = Shoot(frames=range(30), tamper=spun).run(scene)
        assert min(each.verdicts.inlier_probabilities.min() for each in snapshots) > 0.5
        assert degrees_between(poses(snapshots[-1])["tin"], poses(snapshots[-2])["tin"]) < 2

    def test_false_rows_make_no_objects(self):
        shoot = Shoot(tamper=lambda frame, rows: [*rows, ("tin", garbage(frame))])
        snapshots = shoot.run()
        assert all(parents(each) == STILL_PARENTS for each in snapshots[10:])
        assert shoot.errors(snapshots)[10:].mean() < 6

    def test_a_lost_lock_with_low_scores_is_not_followed(self):
        def is_lost(frame):
            return 20 <= frame < 50

        def wandering(frame, rows):
            astray = matrix(np.array([0.004, 0.002, 0.003]) * (frame - 19), (0.03 * (frame - 19), 0, 0))
            return [(kind, pose @ astray if is_lost(frame) else pose) for kind, pose in rows]

        shoot = Shoot(
            lambda _: still_life()[:1], noise=0.3, tamper=wandering, score=lambda frame, _: 0.1 if is_lost(frame) else 1
        )
        errors = shoot.errors(shoot.run())
        assert errors[20:50].mean() < 15  # the rows are 80 mm off
        assert errors[52:].max() < 5

    @with_extrinsics_and_faulty_without("The first ten frames after the garbage are worse than their rows.")
    def test_a_video_that_opens_on_garbage_recovers(self, extrinsics):
        def garbled(frame, rows):
            return [(kind, garbage(4 * frame + index)) for index, (kind, _) in enumerate(rows)] if frame < 10 else rows

        shoot = Shoot(frames=range(45), extrinsics=extrinsics, tamper=garbled)
        snapshots = shoot.run()
        assert shoot.errors(snapshots)[12:].mean() < shoot.row_errors()[12:].mean()
        assert parents(snapshots[-1]) == STILL_PARENTS

    def test_an_object_that_is_long_garbage_harms_no_other_and_is_found_in_the_end(self):
        def garbled(frame, rows):
            return [rows[0], ("tin", garbage(frame))] if frame < 70 else rows

        shoot = Shoot(lambda _: still_life()[:2], range(90), tamper=garbled)
        errors = shoot.errors(shoot.run())
        assert errors[15:, 0].mean() < 8
        assert errors[80:, 1].max() < 20

    @with_and_without_extrinsics
    @pytest.mark.parametrize("frame", [0, 5])
    def test_a_pose_at_the_lens_does_no_lasting_harm(self, frame, extrinsics):
        at_the_lens = changed("tin", lambda _: np.eye(4), lambda now: now == frame)
        shoot = Shoot(frames=range(15), extrinsics=extrinsics, tamper=at_the_lens)
        assert error_ratio(shoot, slice(10, None)) < 1


class TestTrackList:
    @pytest.mark.parametrize("declared", [1, 3])
    def test_objects_of_one_class_keep_their_names(self, declared):
        def tins(frame):
            pushed = standing("tin", 0.2, 0.2 * ease(frame, 20, 50))
            return [standing("tin", -0.2, 0), standing("tin", 0, 0.1, yaw=1), pushed]

        def with_misses(frame, rows):
            return [row for index, row in enumerate(rows) if frame < 9 or (frame + index) % 7]

        names = ["tin", "tin#2", "tin#3"]
        shoot = Shoot(tins, tamper=with_misses)
        snapshots = shoot.run(Scene(tuple(replace(SCENE.objects[1], name=name) for name in names[:declared])))
        namings = set()
        for frame, snapshot in enumerate(snapshots):
            believed = poses(snapshot)
            assert sorted(believed) == ["table", *names]
            distances = [
                [millimetres_between(believed[name], pose) for name in names] for _, pose in shoot.truth(frame)
            ]
            namings.add(tuple(np.argmin(distances, 1)))
        assert [sorted(naming) for naming in namings] == [[0, 1, 2]]

    def test_touching_and_stacked_copies_are_each_tracked_from_the_first_frame(self):
        def wall(_frame):
            return [standing("brick", 0.05 * column, 0, 0.05 * level) for column in range(4) for level in range(2)]

        shoot = Shoot(wall, range(20), noise=0.3)
        snapshots = shoot.run()
        assert [len(parents(each)) for each in snapshots] == [8] * 20
        assert shoot.errors(snapshots).max() < 12
        assert list(parents(snapshots[-1]).values()).count("table") == 4

    @known_fault("A copy that enters just as another vanishes takes over that one's track, a frame late.")
    def test_each_copy_on_a_conveyor_is_tracked_from_its_first_row_until_it_leaves(self):
        def conveyor(frame):
            travels = [0.015 * (frame - start) for start in range(0, frame + 1, 10)]
            return [standing("brick", travel - 0.3, 0) for travel in travels if travel < 0.6]

        shoot = Shoot(conveyor, range(90), orbit=0, noise=0.3)
        for frame, snapshot in zip(shoot.frames, shoot.run(), strict=True):
            assert replace(shoot, frames=[frame]).errors([snapshot]).max() < 15, frame
            assert len(parents(snapshot)) <= len(conveyor(frame)) + 1, frame

    def test_an_object_appears_leaves_and_comes_back_under_its_name(self):
        absent = hidden("tin", lambda frame: frame < 5 or 20 < frame < 80)
        snapshots = Shoot(frames=range(90), orbit=0, tamper=absent, rate=0.5).run()
        assert ["tin" in poses(snapshots[frame]) for frame in (4, 5, 21, 79, 81)] == [False, True, True, False, True]
        assert parents(snapshots[-1]) == STILL_PARENTS


class TestGaps:
    def test_frames_without_the_detector_follow_the_camera_and_change_nothing_later(self):
        sparse = Shoot(frames=[0, 1, 2, 3, 9, 10, 40, 41])
        full = Shoot(frames=range(42), tamper=lambda frame, rows: rows if frame in sparse.frames else None)
        snapshots = full.run()
        assert poses(snapshots[-1])["tin"] == pytest.approx(poses(sparse.run()[-1])["tin"])
        assert full.errors(snapshots)[10:].max() < 12

    def test_doubt_about_a_moving_object_grows_while_the_detector_is_not_run(self):
        shoot = Shoot(carrying, range(75), tamper=lambda frame, rows: rows if frame <= 62 else None)
        snapshots = shoot.run()
        assert bounds(snapshots[74])["crate"] > 1.5 * bounds(snapshots[62])["crate"]

    @pytest.mark.parametrize(
        ("gap", "extrinsics"),
        [
            (3000, True),
            (3000, False),
            (10**8, True),
            (10**8, False),
        ],
    )
    def test_a_very_long_gap_is_no_harm(self, gap, extrinsics):
        shoot = Shoot(frames=[*range(10), *range(gap, gap + 10)], extrinsics=extrinsics)
        snapshots = shoot.run()
        assert shoot.errors(snapshots)[10:].mean() < shoot.row_errors()[10:].mean()
        assert parents(snapshots[-1]) == STILL_PARENTS
