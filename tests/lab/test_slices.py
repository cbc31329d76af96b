from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from scipy import stats

import scenescope
from scenescope import At, RuleEdge, UserError
from sgcore.inference.slices import Coordinate
from sgcore.inference.structure import exact_structure
from sgcore.model.settings import ThesisSettings
from sgcore.scene import Scene
from tests.runs.samples import T_WORLD_CAMERA, stack_sequence

OPTIONS = {
    "default": {"preset": "default"},
    "thesis": {"preset": "thesis", "particles": 20, "sweeps": 2},
    "markov": {"preset": "thesis", "particles": 20, "sweeps": 1, "dynamics": "markov", "slack_prior": "exponential"},
}


@pytest.fixture(scope="module")
def inquiries(tmp_path_factory):
    runs = {
        name: scenescope.track(stack_sequence(8), tmp_path_factory.mktemp(name), **own) for name, own in OPTIONS.items()
    }
    return {name: scenescope.inquire(run) for name, run in runs.items()}


def block_of(inquiry, at, name):
    table = next(table for table in inquiry.particles(at) if name in table.names)
    return table.block, int(table.weights.argmax())


def test_a_floating_objects_slice_is_its_walk_times_its_detection(tmp_path):
    sequence = stack_sequence(3)
    alone = replace(sequence, scene=Scene(sequence.scene.objects[:1]))
    inquiry = scenescope.inquire(scenescope.track(alone, tmp_path, preset="thesis", particles=1, p_outlier=0))
    before, now = (inquiry.snapshot(At(index)).blocks[0].poses.position[2, 0, 0] for index in (1, 2))
    seen = (T_WORLD_CAMERA @ sequence.frames[2].observation.detections.poses[0]).position[2]
    precisions = np.array([1 / (2 * 0.008**2), 1 / 0.01**2])  # the frames are 2/30 s apart
    found = inquiry.slice(At(2), 0, 0, ("base", "z"))
    expected = stats.norm(precisions @ [before, seen] / precisions.sum(), precisions.sum() ** -0.5)
    assert found.density == pytest.approx(expected.pdf(now + found.values[0]), rel=1e-4)
    predicted = inquiry.slice(At(2, 0), 0, 0, ("base", "z"), span=2)
    walked = inquiry.snapshot(At(2, 0)).blocks[0].poses.position[2, 0, 0]
    assert predicted.density == pytest.approx(stats.norm.pdf(walked + predicted.values[0], before, 0.008 * 2**0.5))
    with pytest.raises(UserError, match="no surface"):
        inquiry.slice(At(2), 0, 0, ("base", "lift"))


def test_both_parents_set_free_give_the_matrix_tree_theorems_answer(inquiries):
    snapshot = inquiries["thesis"].snapshot(At(6))
    poses = snapshot.blocks[0].poses
    scene = Scene(tuple(replace(item, pose=poses[index, 7]) for index, item in enumerate(snapshot.objects)))
    found = inquiries["thesis"].slice(At(6), 0, 7, ("base", "parent"), ("top", "parent"))
    assert found.values == [["world", "top"], ["world", "base"]]
    exact = exact_structure(scene, ThesisSettings()).parent_probabilities
    assert found.density[1, 1] == 0
    assert (found.density[1, 0], found.density[0, 1]) == pytest.approx((exact[0, 1], exact[1, 0]))


def test_lifting_a_box_far_enough_makes_it_float(inquiries):
    inquiry = inquiries["thesis"]
    particle = int(np.flatnonzero(inquiry.snapshot(At(6)).blocks[0].parents[1] == 0)[0])
    found = inquiry.slice(At(6), 0, particle, ("top", "lift"), ("top", "parent"))
    floats = found.density[:, 0] / found.density.sum(1)
    assert floats[np.abs(found.values[0]).argmin()] < 0.01 and floats.max() > 0.5


@pytest.mark.parametrize("stage", [0, 1, None])
def test_a_default_slice_is_the_conditional_of_the_particles_gaussian(inquiries, stage):
    inquiry, at = inquiries["default"], At(6, stage)
    block, particle = block_of(inquiry, at, "top")
    found = inquiry.slice(at, block, particle, ("top", "x"), ("top", "depth"), span=1.5)
    own = inquiry.snapshot(at).blocks[block]
    ray = own.poses.position[:, 0, particle] - T_WORLD_CAMERA.position
    directions = np.c_[[1, 0, 0], ray / np.linalg.norm(ray)]
    # With exact rotations in the detections, holding the turn says next to nothing of the position.
    precision = directions.T @ np.linalg.inv(own.covariances[:3, :3, 0, particle]) @ directions
    expected = stats.multivariate_normal(cov=np.linalg.inv(precision)).pdf(
        np.dstack(np.meshgrid(*found.values, indexing="ij"))
    )
    assert found.density == pytest.approx(expected, abs=0.02 * expected.max())


def test_a_default_slice_weighs_the_supports_that_the_filter_drops(inquiries):
    inquiry = inquiries["default"]
    found = inquiry.slice(At(6), *block_of(inquiry, At(6), "top"), ("top", "parent"))
    chances = dict(zip(found.values[0], found.density, strict=True))
    assert chances.keys() == {"world", "base", "table"}
    assert chances["base"] == pytest.approx(inquiry.belief(At(6)).parents["top"]["base"], abs=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", OPTIONS)
def test_every_variable_gives_a_normalised_slice_at_any_point(inquiries, name):
    inquiry, rng, coordinates = inquiries[name], np.random.default_rng(0), get_args(Coordinate)
    places = [At(0), At(3), At(4), At(7), *([] if name == "default" else [At(0, 0), At(5, 1), At(5, 3, 1)])]
    for at in places:
        for first in coordinates:
            second = rng.choice([each for each in coordinates if each != first and {first, each} != {"z", "lift"}])
            free = [("top", first), ("top", str(second))][: rng.integers(1, 3)]
            block = block_of(inquiry, at, "top")[0]
            found = inquiry.slice(at, block, rng.integers(len(inquiry.particles(at)[block].weights)), *free)
            total = found.density
            for values in found.values:
                total = total.sum(0) if isinstance(values, list) else np.trapezoid(total, values, axis=0)
            assert total == pytest.approx(1), (at, free)
            assert "beyond" not in found.sentence or name == "markov", (at, free)  # a redraw may go anywhere


def test_a_frame_that_the_detector_skipped_says_which_frame_it_shows(inquiries):
    assert "This is frame 16" in inquiries["default"].slice(At(4), 0, 0, ("base", "depth")).note


@pytest.mark.parametrize("name", ["default", "thesis"])
def test_a_forbidden_edge_has_no_mass(inquiries, tmp_path, name):
    fork = scenescope.inquire(scenescope.fork(inquiries[name].run, tmp_path, 2, RuleEdge("top", "base", False)))
    found = fork.slice(At(6), *block_of(fork, At(6), "top"), ("top", "parent"))
    assert dict(zip(found.values[0], found.density, strict=True)).get("base", 0) == 0


@pytest.mark.parametrize(
    ("at", "block", "free", "message"),
    [
        (At(6), 1, [], "one or two variables"),
        (At(6), 1, [("tip", "x")], "Did you mean 'top'"),
        (At(6), 1, [("top", "dept")], "Did you mean 'depth'"),
        (At(6), 1, ["top", "depth"], 'each like \\("mug", "depth"\\)'),
        (At(6), 0, [("top", "x")], "in block 1"),
        (At(6), 2, [("table", "z")], "The table is no variable"),
        (At(6), 9, [("top", "x")], "no block 9"),
        (At(6), 1, [("top", "x"), ("top", "x")], "one and the same"),
        (At(6, 1), 1, [("top", "parent")], 'the stage "settle"'),
    ],
)
def test_a_mistake_is_named(inquiries, at, block, free, message):
    with pytest.raises(UserError, match=message):
        inquiries["default"].slice(at, block, 0, *free)


def test_a_run_without_its_model_is_refused(tmp_path):
    inquiry = scenescope.inquire(scenescope.track(stack_sequence(3), tmp_path, preset="default", smooth=True))
    with pytest.raises(UserError, match="needs the run's own model"):
        inquiry.slice(At(1), 0, 0, ("base", "x"))


def test_a_slice_is_saved_by_its_files_name(inquiries, tmp_path):
    found = inquiries["thesis"].slice(At(6), 0, 0, ("top", "lift"), ("base", "lift"))
    found.save(tmp_path / "slice.PDF")
    assert (tmp_path / "slice.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(UserError, match="png, svg or pdf"):
        found.save(tmp_path / "slice.txt")
