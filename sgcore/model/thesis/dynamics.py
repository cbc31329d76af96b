"""How a frame's scene graphs follow from the last frame's (§2.1.4 and §4.2.2)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, dot, draw_index
from sgcore.geometry.contact import Contact
from sgcore.geometry.graph import WORLD, SceneGraphs, descends_from
from sgcore.geometry.pose import Pose
from sgcore.model import densities
from sgcore.model.thesis.prior import Prior

P_TREE_WALK = 0.9  # eq. 2.5


class Transition(Protocol):
    """The density of this frame's graphs, each particle given its own past."""

    @property
    def prior(self) -> Prior: ...

    def draw(self, rng: np.random.Generator) -> tuple[SceneGraphs, Floats]:
        """Graphs and their (N,) log importance weights."""

    def log_edges(self, graphs: SceneGraphs) -> Floats:
        """(K, N) terms, each of which depends on one object and its parent alone."""

    def log_tree(self, parents: Ints) -> Floats | float: ...

    def select(self, particles: Ints) -> Self: ...


@dataclass(frozen=True, eq=False)
class IndependentTrees:
    """Absolute poses take a random walk, and each frame's tree is new, from the uniform prior.

    The density is walk × prior ÷ the prior of floating: a floating object does nothing but walk, and
    a contact multiplies that by its odds against floating.
    """

    prior: Prior
    centres: Pose  # (K, N)
    sigmas: Floats  # (K, 1)
    kappas: Floats  # (K, 1)

    def draw(self, rng: np.random.Generator) -> tuple[SceneGraphs, Floats]:
        walked = densities.draw_pose_noise(self.centres, self.sigmas, self.kappas, rng)
        graphs, log_density = self.prior.draw_structure(
            Pose.where(self.prior.fixed[:, None], self.centres, walked), rng
        )
        return graphs, log_density - len(self.sigmas) * self.prior.log_floating

    def log_walk(self, graphs: SceneGraphs) -> Floats:
        return densities.log_pose_noise(graphs.poses, self.centres, self.sigmas, self.kappas)

    def log_edges(self, graphs: SceneGraphs) -> Floats:
        return self.log_walk(graphs) + (self.prior.log_edges(graphs) - self.prior.log_floating)

    def log_tree(self, parents: Ints) -> float:
        return self.prior.log_tree

    def select(self, particles: Ints) -> Self:
        return replace(self, centres=self.centres[:, particles])


@dataclass(frozen=True, eq=False)
class MarkovTrees:
    """The tree takes a random walk (eq. 2.5). A lasting edge mostly walks; a new one forgets the pose (eq. 2.6).

    A contact walks along its face and about its normal, and draws its slack afresh.
    """

    prior: Prior
    before: SceneGraphs
    sigma: float
    kappa: float

    def draw(self, rng: np.random.Generator) -> tuple[SceneGraphs, Floats]:
        before, fixed = self.before, self.prior.fixed[:, None]
        parents = self._draw_trees(rng)
        while not (obeys := self.prior.obeyed_by(parents)).all():  # it ends, since the trees before obey and may stay
            parents = np.where(obeys, parents, self._draw_trees(rng))
        faces, fresh = self.prior.draw_edges(parents, rng)
        walks = (parents == before.parents) & (rng.random(parents.shape) >= self.prior.settings.p_redraw)
        slid, was = self.prior.draw_contacts(parents.shape, rng), self._contacts
        offset = np.concatenate([rng.normal(was.offset[:2], self.sigma), slid.offset[2:]])
        sliding = before.face_pairs().place(Contact(offset, rng.vonmises(was.angle, self._kappa_angle), slid.normal))
        walked = Pose.where(
            before.in_contact, sliding, densities.draw_pose_noise(before.poses, self.sigma, self.kappa, rng)
        )
        relative = Pose.where(fixed, before.poses, Pose.where(walks, walked, fresh))
        graphs = SceneGraphs.from_relative(before.sizes, parents, np.where(walks, before.faces, faces), relative)
        return graphs, np.zeros(parents.shape[1])

    def log_walk(self, graphs: SceneGraphs) -> Floats:
        """(K, N), of edges that last and are not redrawn."""
        now, was = graphs.face_pairs().measure(graphs.relative_poses()), self._contacts
        step = now.offset[:2] - was.offset[:2]
        sliding = (
            densities.log_normal(dot(step, step), self.sigma, 2)
            + densities.log_von_mises(now.angle - was.angle, self._kappa_angle)
            + self.prior.log_slack(graphs.slack())
        )
        return np.where(
            graphs.in_contact,
            np.where((graphs.faces == self.before.faces).all(0), sliding, -np.inf),
            densities.log_pose_noise(graphs.poses, self.before.poses, self.sigma, self.kappa),
        )

    def log_edges(self, graphs: SceneGraphs) -> Floats:
        fresh, redraw = self.prior.log_edges(graphs), self.prior.settings.p_redraw
        lasting = np.logaddexp(np.log1p(-redraw) + self.log_walk(graphs), np.log(redraw) + fresh)
        return np.where(graphs.parents == self.before.parents, lasting, fresh)

    def log_tree(self, parents: Ints) -> Floats:
        changed, movable = parents != self.before.parents, ~self.prior.fixed
        # Regrafting an object gives this tree if no other object's parent differs.
        reaches = (changed.sum(0) - changed == 0) / self._graft_sites.sum(0)
        return np.log(P_TREE_WALK * reaches[movable].mean(0) + (1 - P_TREE_WALK) * np.exp(self.prior.log_tree))

    def select(self, particles: Ints) -> Self:
        return replace(self, before=self.before.select(particles))

    def _draw_trees(self, rng: np.random.Generator) -> Ints:
        count, particles = self.before.parents.shape
        columns, parents = np.arange(particles), self.before.parents.copy()
        severed = rng.choice(np.flatnonzero(~self.prior.fixed), particles)
        sites = draw_index(np.where(self._graft_sites[:, severed, columns], 0.0, -np.inf), rng)
        parents[severed, columns] = np.where(sites == count, WORLD, sites)
        unruled = replace(self.prior, ruled_out=None)
        return np.where(rng.random(particles) < P_TREE_WALK, parents, unruled.draw_trees(particles, rng))

    @property
    def _kappa_angle(self) -> float:
        return self.kappa / 4  # a quaternion turns through half the angle

    @cached_property
    def _contacts(self) -> Contact:
        return self.before.face_pairs().measure(self.before.relative_poses())

    @cached_property
    def _graft_sites(self) -> Bools:
        """(K + 1 sites, K severed objects, N): a site must not be in the severed subtree."""
        count, particles = self.before.parents.shape
        sites = np.broadcast_to(np.r_[:count, WORLD][:, None, None], (count + 1, 1, particles))
        return ~descends_from(self.before.parents, sites, np.arange(count)[:, None])
