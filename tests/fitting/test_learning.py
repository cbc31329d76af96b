"""The fit's mathematics, against SciPy and closed forms."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.spatial.transform import Rotation

from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.learning import ascent
from sgcore.learning.residuals import Student, contour
from sgcore.model import densities
from sgcore.models.tracker.fitting.errors import detection_errors
from sgcore.models.tracker.known_bias import with_errors


@pytest.mark.parametrize("true", [(0.013, 0.008, 0.1), (0.06, 0.0005, 0.3), (0.001, 0.04, 0.02)])
@pytest.mark.parametrize("count", [20, 200_000])
def test_the_ascent_ends_at_the_closed_form_and_never_goes_downhill(true, count):
    samples, start = np.random.default_rng(2).normal(0, true, (count, 3)), np.array([0.01, 0.01, 0.25])
    squares = ascent.Squares(np.full(3, float(count)), np.square(samples).sum(0))
    path = ascent.ascend(squares, start)
    assert squares.optimum(start) == pytest.approx([stats.norm.fit(each, floc=0)[1] for each in samples.T])
    assert path[-1] == pytest.approx(squares.optimum(start), rel=1e-3)
    assert (np.diff(squares.log_likelihoods(path), axis=0) >= 0).all()
    assert squares.log_likelihoods(start) == pytest.approx(stats.norm.logpdf(samples, 0, start).sum(0))
    slope = optimize.approx_fprime(start, lambda sigmas: squares.log_likelihoods(sigmas).sum(), 1e-8)
    assert squares.gradient(start) == pytest.approx(slope, rel=1e-3)


def test_a_deviation_that_nothing_measures_stays():
    squares, start = ascent.Squares(np.array([9.0, 0, 0]), np.zeros(3)), np.array([0.01, 0.01, 0.25])
    assert ascent.ascend(squares, start)[-1] == pytest.approx([1e-4, 0.01, 0.25])
    assert squares.optimum(start) == pytest.approx([1e-4, 0.01, 0.25])


def test_a_table_is_found_under_boxes_that_lie_on_different_faces():
    table = Pose(quaternion.from_rotation_vector(np.array([2.3, 0.1, 0])), np.array([0, 0.1, 0.9]))
    turns = Rotation.from_euler("xz", [[0, 10], [90, 70], [180, 200]], degrees=True).as_quat(scalar_first=True)
    boxes = Pose(turns.T, np.array([[-0.2, 0, 0.15], [0.2, 0.1, 0.1], [0, -0.1, 0.15]]).T)
    found = table.inverse() @ ascent.table_under(table[None] @ boxes, np.tile([[0.1], [0.2], [0.3]], 3))
    assert found.position == pytest.approx(np.zeros(3), abs=1e-9)
    assert found.matrix()[2, 2] == pytest.approx(1)


def test_errors_and_displacement_are_inverses():
    rng = np.random.default_rng(4)
    poses = densities.draw_uniform_pose(np.array([[-0.4, -0.4, 0.5], [0.4, 0.4, 2]]), (50,), rng)
    errors = rng.normal(0, 0.2, (50, 6))
    assert detection_errors(poses, with_errors(poses, errors)) == pytest.approx(errors, abs=1e-6)


def test_the_residuals_density_is_scipys_student_t():
    errors = stats.t.rvs(4, scale=0.02, size=2000, random_state=5)
    fitted = Student.fitted(errors[:, None], tail=4)
    assert fitted.scale == pytest.approx(stats.t.fit(errors, fdf=4, floc=0)[2], rel=0.01)
    assert fitted.density(errors) == pytest.approx(stats.t.pdf(errors, 4, scale=fitted.scale))


def test_a_contour_holds_its_share():
    x, y = contour(Student(2.0), Student(0.5), 0.95)
    assert np.hypot(x / 2, y / 0.5) == pytest.approx(np.full(len(x), stats.chi.ppf(0.95, 2)), rel=0.02)
