"""Given a direction of gravity: on which face each particle lies, and what it might be resting on."""

from dataclasses import dataclass

import numpy as np
import scipy

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.resting import Fall, clearance, resting
from sgcore.geometry.shape import Shape
from sgcore.inference.factored import apply
from sgcore.model.default import table
from sgcore.model.default.particles import Particles

TABLE = -2  # as a parent

# By Motion: the prior of being on the table, on a given object, or on nothing that the detector sees.
LOG_SUPPORT_PRIORS = np.log([[0.75, 0.07, 0.05], [0.25, 0.02, 0.7], [0.1, 0.02, 0.85], [0.005, 0.33, 0.005]])
_TABLE_AREA = 0.25  # m², over which an object on the table might have been anywhere
_SIGMA_MESH_GAP = 0.006  # two scans touch less exactly than a scan and a plane
_SIGMA_OVERHANG = 0.015
_REACH = 0.06  # a gap beyond this is never a contact
_DECISIVE = 3.0  # an object lies flat or it leans; half-way between is surely wrong
_CELLS = 14  # of a height map, along an object's diameter


@dataclass(frozen=True, eq=False)
class Solids:
    """The objects' resting geometry, stacked."""

    shapes: tuple[Shape, ...]
    normals: Floats
    log_priors: Floats
    outlines: Floats
    diameters: Floats

    @staticmethod
    def of(shapes: tuple[Shape, ...]) -> "Solids":
        each = [resting(shape) for shape in shapes]
        return Solids(
            shapes,
            np.array([one.normals for one in each]),
            np.array([one.log_priors for one in each]),
            np.array([one.outline for one in each]),
            np.array([shape.diameter for shape in shapes]),
        )


@dataclass(frozen=True, eq=False)
class Stance:
    """How each particle stands. It lies flat on a face of its hull, or else leans."""

    axes: Floats  # (3, 3): rows level, level and up
    rotations: Floats  # (P, 3, 3), into those axes
    tilts: Floats  # (P, 2): the turn about the level axes that would level its likeliest face
    log_face_priors: Floats
    flatness: Floats  # the probability that it lies on that face
    tilt_noise: Floats  # as evidence of gravity: the variance under which one Gaussian acts as the mixture does
    levelling: Floats  # the share of the tilt that is the estimate's error, and not the object's own
    lean_variances: Floats  # of the lowest point's height, if it leans
    depths: Floats  # of its lowest point below its centre
    radii: Floats  # of its footprint

    @staticmethod
    def of(particles: Particles, solids: Solids, up: Floats, doubts: Floats, slack: float) -> "Stance":
        """`doubts` are the variances of the tilts."""
        axes, owner = quaternion.to_matrix(quaternion.from_z_to(up)).T, particles.owner
        rotations = axes @ particles.rotations
        downs, outlines = -rotations[:, 2], solids.outlines[owner]
        cosines = apply(solids.normals[owner], downs)
        faces = table.likeliest_faces(cosines, solids.log_priors[owner], doubts[:, None], slack)
        normals, log_priors = solids.normals[owner, faces], solids.log_priors[owner, faces]
        x, y, z = apply(rotations, normals).T
        log_odds, gains = table.log_flat(2 + 2 * z, doubts, slack)
        log_odds += log_priors + np.log(table.P_FLAT / (1 - table.P_FLAT))
        flatness = scipy.special.expit(log_odds)
        heights = apply(outlines, np.where(flatness[:, None] > 0.5, normals, downs))
        radii = np.sqrt(((np.vecdot(solids.outlines, solids.outlines))[owner] - heights**2).max(1))
        return Stance(
            axes=axes,
            rotations=rotations,
            tilts=np.stack([-y, x], 1) / np.sinc(np.arccos(np.clip(-z, 0, 1)) / np.pi)[:, None],
            log_face_priors=log_priors,
            flatness=flatness,
            tilt_noise=np.maximum(1 / (gains * flatness + 1e-9) - doubts, slack**2),
            levelling=np.maximum(scipy.special.expit(_DECISIVE * log_odds) * (1 - slack**2 * gains), 1e-6),
            lean_variances=(1 - flatness) * doubts * radii**2,
            depths=heights.max(1),
            radii=radii,
        )

    def surface(self, particle: int, shape: Shape) -> Floats:
        """Points on it, about its centre and in the level axes; levelled, if it lies flat."""
        turn = np.append(self.tilts[particle], 0) * (self.flatness[particle] > 0.5)
        levelled = quaternion.to_matrix(quaternion.from_rotation_vector(turn)) @ self.rotations[particle]
        return resting(shape).surface @ levelled.T


@dataclass(frozen=True, eq=False)
class Supports:
    """Candidates, sorted by particle. Each particle has TABLE, then WORLD, then any objects under it."""

    particles: Ints
    parents: Ints
    gaps: Floats  # above the table, for WORLD too
    gap_noise: Floats
    log_priors: Floats

    @staticmethod
    def of(
        particles: Particles,
        solids: Solids,
        allowed: Bools,
        stance: Stance,
        places: Floats,
        doubts: Floats,
        slack: float,
    ) -> "Supports":
        """`allowed` is (K, K + 2), child by parent. `places` are the particles' positions in the table's frame,
        and `doubts` their variances there."""
        leaders, every = particles.leaders, np.arange(len(particles))
        bottoms, priors = places[:, 2] - stance.depths, LOG_SUPPORT_PRIORS[particles.motion]
        noise = slack**2 + stance.lean_variances
        found = [
            (every, np.full(len(every), TABLE), bottoms, noise, priors[:, 0]),
            (every, np.full(len(every), WORLD), bottoms, noise, priors[:, 2]),
        ]
        apart = places[leaders, None] - places[leaders]
        near = np.hypot(apart[..., 0], apart[..., 1]) < 0.9 * (stance.radii[leaders, None] + stance.radii[leaders])
        near &= bottoms[leaders, None] - places[leaders, 2] < solids.diameters / 2 + _REACH
        near &= (apart[..., 2] > 0) & (bottoms[leaders, None] > bottoms[leaders] + 0.005)  # so no cycle can form
        pinned = allowed.sum(1) == 1
        for child, parent in np.argwhere((near | pinned[:, None]) & allowed[:, :TABLE]).tolist():
            upper, lower, shapes = leaders[child], leaders[parent], (solids.shapes[child], solids.shapes[parent])
            cell = float(solids.diameters[child] + solids.diameters[parent]) / (2 * _CELLS)
            fall = clearance(
                stance.surface(upper, shapes[0]), stance.surface(lower, shapes[1]) - apart[child, parent], cell
            )
            if not pinned[child] and (fall is None or abs(fall.gap) > _REACH):
                continue
            if fall is None:  # beside it, and not over it
                top = stance.surface(lower, shapes[1])[:, 2].max() + places[lower, 2]
                fall = Fall(bottoms[upper] - top, np.hypot(*apart[child, parent, :2]) - stance.radii[lower])
            is_close = np.square(places - places[upper]).sum(1) < _REACH**2
            alike = np.flatnonzero((particles.owner == child) & (is_close | pinned[child]))
            leeway = _SIGMA_OVERHANG**2 + (doubts[upper, :2].sum() + doubts[lower, :2].sum()) / 2
            log_place = np.log(_TABLE_AREA / (np.pi * (stance.radii[lower] ** 2 + 2 * leeway)))
            log_place -= min(fall.overhang**2 / (2 * leeway), 8)
            roughness = noise[lower] + _SIGMA_MESH_GAP**2 * any(shape.mesh is not None for shape in shapes)
            gaps = fall.gap + bottoms[alike] - bottoms[upper]
            found.append(
                (alike, np.full(len(alike), parent), gaps, noise[alike] + roughness, priors[alike, 1] + log_place)
            )
        columns = [np.concatenate(column) for column in zip(*found, strict=True)]
        columns[-1][~allowed[particles.owner[columns[0]], columns[1]]] = -np.inf
        order = columns[0].argsort(kind="stable")
        return Supports(*(column[order] for column in columns))
