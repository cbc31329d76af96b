"""Splitting a part into its connected pieces, for files whose meshes were merged by material."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.formats.models.graph import mesh_of
from scenescope.rooms.boxes import boxed, upright_axes
from scenescope.rooms.tree import Member, groups_in, tops_of
from sgcore.arrays import Ints
from sgcore.geometry.shape import Mesh
from sgcore.scene import Group, Scene, SceneObject

_WELD = 1e-5  # of a part's size: exporters repeat a vertex for each normal and texture coordinate that it has


def split_parts(scene: Scene, names: Collection[str], path: Path) -> Scene:
    """Each named part that has several pieces becomes a group of them, under its own name and label."""
    found = {o.name: _pieces(o.shape.mesh) for o in scene.objects if o.name in names and o.shape.mesh}
    total = len(scene.objects) + sum(int(numbers.max()) for numbers in found.values())
    limits.check(total, limits.ROOM_PARTS, "parts", f"{path}, once split", "Split fewer of them.")
    taken = {item.name for item in scene.objects} | {group.name for group in groups_in(scene.hierarchy)}
    objects, groups = [], {}
    for item in scene.objects:
        pieces = _as_objects(item, found[item.name], taken) if item.name in found else []
        if len(pieces) > 1:
            members = tuple(piece.name for piece in pieces)
            groups[item.name] = Group(item.name, item.label, members, item.label is not None, item.confidence)
        objects += pieces if len(pieces) > 1 else [item]

    def member(each: Member) -> Member:
        return (
            groups.get(each, each) if isinstance(each, str) else replace(each, members=tuple(map(member, each.members)))
        )

    objects = [replace(item, supported_by=None) if item.supported_by in groups else item for item in objects]
    tops = map(member, tops_of(scene))
    return replace(scene, objects=tuple(objects), hierarchy=tuple(top for top in tops if isinstance(top, Group)))


def _pieces(mesh: Mesh) -> Ints:
    """Each triangle's piece, numbered in the file's order so that names do not depend on the scale or the axis."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    cells = np.round(mesh.vertices / (_WELD * np.ptp(mesh.vertices, axis=1).max()) + 0.0).astype(int)
    corners = np.unique(cells, axis=1, return_inverse=True)[1].ravel()[mesh.triangles]
    ends = np.tile(corners[0], 2), corners[1:].ravel()
    links = coo_array((np.ones(len(ends[0]), bool), ends), shape=(corners.max() + 1,) * 2)
    _, firsts, numbers = np.unique(connected_components(links, False)[1][corners[0]], True, True)
    return firsts.argsort().argsort()[numbers]


def _as_objects(item: SceneObject, numbers: Ints, taken: set[str]) -> list[SceneObject]:
    assert item.shape.mesh and item.pose
    mesh, pieces = item.shape.mesh, []
    vertices = item.pose.apply(mesh.vertices).T
    by_piece = np.split(mesh.triangles.T[numbers.argsort(kind="stable")], np.bincount(numbers).cumsum()[:-1])
    for number, triangles in enumerate(by_piece, 1):
        piece, name = mesh_of(vertices, triangles, mesh.colour), f"{item.name[:180]}/{number}"
        if np.ptp(piece.vertices, axis=1).any():
            while name in taken:
                name += "'"
            taken.add(name)
            shape, pose = boxed(piece, upright_axes(piece.vertices))
            pieces.append(SceneObject(name, shape, name, pose=pose))
    return pieces
