import itertools

import numpy as np

import scenescope
from scenescope.rooms import labels
from scenescope.rooms.frame import extents
from scenescope.rooms.generated import generate, labelled_rooms
from scenescope.rooms.surfaces import surfaces_of
from scenescope.rooms.tree import leaves_in
from tests.rooms.samples import CUBE, QUADS, write_obj


def test_rooms_are_seeded_labelled_throughout_and_uncrowded():
    assert np.array_equal(extents(generate("study", 3)), extents(generate("study", 3)))
    for room in labelled_rooms():
        assert all(node.label for node in labels.walk(labels.nodes_of(room)))
        (low, high), names = extents(room), [item.name for item in room.objects]
        assert (low[:2].T >= low[:2, 0]).all() and (high[:2].T <= high[:2, 0]).all()  # the first is the floor
        areas = [[names.index(name) for name in leaves_in([area])] for area in room.hierarchy[0].members[1:]]
        for a, b in itertools.permutations(areas, 2):
            assert np.maximum(low[:, a].min(1) - high[:, b].max(1), low[:, b].min(1) - high[:, a].max(1)).max() > 0.3


def test_the_rooms_to_parse_give_nothing_away(tmp_path):
    files = scenescope.example_rooms(tmp_path)
    assert (len(files["labelled"]), len(files["unlabelled"])) == (40, 8)
    room = scenescope.open_room(files["unlabelled"][0])
    assert not room.hierarchy and all(item.label is None and item.name.startswith("part-") for item in room.objects)


def test_walls_and_the_ceiling_face_inwards_and_furniture_is_solid(tmp_path):
    path = write_obj(tmp_path / "room.obj", up="z")
    shell = ["o shell", *("v {} {} {}".format(*point) for point in CUBE * [4.2, 3.2, 2.9] + [0, 0, 1.3])]
    path.write_text(path.read_text() + "\n".join([*shell, *("f {} {} {} {}".format(*quad - 8) for quad in QUADS)]))
    scene = scenescope.open_room(path, scale=1, up="+z")
    surfaces = surfaces_of(scene)
    walls = dict(zip([item.name for item in scene.objects], np.diff(surfaces.walls.offsets), strict=True))
    assert walls["shell"] == 12 and walls["wall"] > 0 and walls["top"] == walls["floor"] == 0
    a, b, c = surfaces.walls.corners.transpose(1, 0, 2)
    assert ((np.cross(b - a, c - a) * a).sum(1) < 0).all()
