"""What the contacts say about the poses.

For objects at rest it makes no difference when Bayes' rule is applied to a contact. So the filter's
Gaussians hold no contacts, and every frame settles them afresh: a contact that was a mistake leaves no trace.
"""

import numpy as np

from sgcore.arrays import Floats, unit
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.inference.factored import Factored, condition, diagonals, times, widened
from sgcore.model.default.contact_odds import IGNORED, TILT, ContactOdds
from sgcore.model.default.particles import POSITION, TURN, normalised, starts_of
from sgcore.model.default.settled import Settled
from sgcore.model.default.table import Plane

_LOG_NEGLIGIBLE = np.log(1e-3)  # of a support, among those of its particle


def settle(odds: ContactOdds, log_negligible: float = _LOG_NEGLIGIBLE) -> Settled:
    particles, supports, contacts, solution = odds.particles, odds.guess.supports, odds.contacts, odds.solution
    kept = np.flatnonzero(normalised(odds.terms.sum(1), supports.particles) > log_negligible)
    which, parents, old = supports.particles[kept], supports.parents[kept], odds.state.camera.factors

    tilt_noise = diagonals(contacts.own_covariances)[kept, TILT] * (1 / odds.guess.stance.levelling[which, None] - 1)
    noise = np.column_stack([tilt_noise + 1e-12, np.where(parents == WORLD, IGNORED, supports.gap_noise[kept])])
    errors = Factored(odds.own[which], widened(odds.loadings[which], len(solution.factors)))
    given = condition(errors, contacts.rows, contacts.shared[kept], contacts.residuals[kept], noise)
    shift = given.shift + given.errors.loadings @ solution.factors
    wxyz = quaternion.multiply(quaternion.from_rotation_vector(shift[:, TURN].T), particles.wxyz[which].T)

    seen = given.errors.loadings.copy()
    seen[..., :old] += (odds.seen - odds.loadings)[which]
    seen = times(seen, solution.root)
    resting = starts_of(supports.particles)[particles.leaders[odds.still]]
    return Settled(
        particles=which,
        parents=parents,
        terms=odds.terms[kept],
        poses=Pose(wxyz, (particles.mean[which, POSITION] + shift[:, POSITION]).T),
        covariances=given.errors.own + seen @ seen.mT,
        T_scene_camera=odds.state.camera.pose_given(solution.factors[:old]),
        plane=_plane(odds, solution.factors[old : old + 3]),
        tilts=np.hypot(*solution.surprises[resting, TILT].T),
    )


def _plane(odds: ContactOdds, factors: Floats) -> Plane:
    tilt_x, tilt_y, rise = odds.contacts.table_mean + odds.contacts.table_root @ factors
    level_x, level_y, up = odds.guess.stance.axes
    return Plane(unit(up - tilt_x * level_y + tilt_y * level_x), odds.guess.plane.point + rise * up)
