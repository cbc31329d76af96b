"""A small sample of every kind of file that we parse, and all that the product then does with it."""

import json
import shutil
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import trimesh

import scenescope
from scenescope.api import wire
from scenescope.api.previews import preview_of
from scenescope.formats import discover, open_sequence, outline
from scenescope.formats.grammar_file import read_grammar
from scenescope.rooms.grammars import parse_room
from scenescope.rooms.room import read_room
from scenescope.rooms.shelf import found_below
from scenescope.rooms.surfaces import surfaces_of
from scenescope.runs.still import is_still
from scenescope.settings import resolve_settings
from tests.formats import bags, samples
from tests.formats.samples import OBJECTS, write
from tests.rooms import samples as rooms

STORED = Path(__file__).parents[1] / "stored"
CAMERA = "camera: {fx: 150, fy: 155, cx: 79.5, cy: 59.5, width: 160, height: 120}\n"


def check_beliefs(beliefs):
    for belief in beliefs:
        weights = [block.weights for block in belief.snapshot.blocks]
        numbers = belief.means.wxyz, belief.means.position, belief.parent_probabilities, belief.spread.covariances
        assert all(np.isfinite(each).all() for each in (*numbers, *weights)), "a belief is not finite"
        assert np.isfinite(belief.snapshot.log_evidence or 0), "the evidence is not finite"


def use_scene(path, access):
    discover(path.parent, access)
    outline(path, access)
    sequence = open_sequence(path, access=access)
    wire.pack(preview_of(sequence))
    if is_still(sequence):
        report = scenescope.structure(sequence)
        assert np.isfinite([p for each in report.parents.values() for p in each.values()]).all(), "a parent is NaN"
        return
    for settings in ({"preset": "default"}, {"preset": "thesis", "particles": 6, "sweeps": 1}):
        check_beliefs(step.belief for step in islice(scenescope.step(sequence, **settings), samples.FRAMES))


def use_settings(path, _):
    resolve_settings(None, path)
    sequence = open_sequence(path.with_name("scene.yaml"))
    check_beliefs(step.belief for step in scenescope.step(sequence, settings=path))


def use_room(path, access):
    list(found_below(path.parent, access))
    room = read_room(path, access, split=True)
    assert all(np.isfinite([*o.shape.size, *o.pose.position, *o.pose.wxyz]).all() for o in room.scene.objects), "NaN"
    wire.pack(surfaces_of(room.scene))


def use_grammar(path, access):
    parsed = parse_room(_plain_room(), read_grammar(path, access))
    assert np.isfinite(parsed.energy), "the energy is not finite"


def use_annotations(path, access):
    from scenescope.api import annotating
    from scenescope.fitting.annotations import Annotator

    annotator = Annotator(open_sequence(path, access=access), path.parent)
    wire.pack([annotating.sheet_of(annotator, annotator.current()), annotating.picture_of(annotator, 0)])


def use_script(path, _):
    shutil.rmtree(out := path.with_name("out"), ignore_errors=True)
    check_beliefs(step.belief for step in islice(scenescope.step(scenescope.simulate(out, path, images=False)), 2))


def script(folder):
    """The built-in story, at a tenth of its frames."""
    text = (Path(scenescope.__file__).parent / "builtin/scripts/story.yaml").read_text()
    return write(folder / "script.yaml", f"{text}frame_rate: 3\n")


@cache
def _plain_room():
    return read_room(STORED / "rooms-v1/room.gltf")


def table(folder):
    write(folder / "poses.csv", samples.csv_text())
    return write(folder / "scene.yaml", f"version: 1\ndetections: poses.csv\n{OBJECTS}")


def timed_table(folder):
    cells = [
        [1e3 * samples.EPOCH + 100 * f, name, *1000 * p, *r.as_euler("xyz", True)] for f, name, r, p in samples.rows()
    ]
    lines = (";".join(map(str, [*row, 0.9])).replace(".", ",") + "\r\n" for row in cells)
    write(folder / "t.csv", "Time (ms);Object;x_mm;y_mm;z_mm;roll_deg;pitch_deg;yaw_deg;Score\r\n" + "".join(lines))
    return write(folder / "scene.yaml", f"detections: t.csv\n{OBJECTS}")


def bop(folder):
    scene, numbers = folder / "test/000001", {"box": 1, "mug": 2}
    spin = {"symmetries_continuous": [{"axis": [0, 0, 1], "offset": [0, 0, 0]}]}
    turn = {"symmetries_discrete": [np.diag([-1, -1, 1, 1]).ravel().tolist()]}
    models = {
        numbers[name]: {f"size_{axis}": 1000 * side for axis, side in zip("xyz", size, strict=True)}
        | {f"min_{axis}": -500 * side for axis, side in zip("xyz", size, strict=True)}
        | (spin if name == "mug" else turn)
        for name, size in samples.SIZES.items()
    }
    camera = {"cam_K": samples.K.ravel().tolist(), "cam_R_w2c": np.eye(3).ravel().tolist(), "cam_t_w2c": [0, 0, 10]}
    truth, lines = {}, ["scene_id,im_id,obj_id,score,R,t,time\n"]
    for frame, name, rotation, position in samples.rows():
        R, t = rotation.as_matrix().ravel().round(6).tolist(), (1000 * position).tolist()
        truth.setdefault(frame, []).append({"obj_id": numbers[name], "cam_R_m2c": R, "cam_t_m2c": t})
        lines.append(f"1,{frame},{numbers[name]},0.9,{' '.join(map(str, R))},{' '.join(map(str, t))},-1\n")
    documents = {
        folder / "models/models_info.json": models,
        folder / "camera.json": {
            "fx": 150,
            "fy": 155,
            "cx": 79.5,
            "cy": 59.5,
            "width": samples.WIDTH,
            "height": samples.HEIGHT,
        },
        folder / "object_names.json": {1: "Box", 2: "Mug"},
        scene / "scene_camera.json": dict.fromkeys(truth, camera),
        scene / "scene_gt.json": truth,
        scene / "scene_support.json": {"all": {"obj_000002": ["obj_000001"]}},
    }
    for path, document in documents.items():
        write(path, json.dumps(document))
    trimesh.creation.box([200, 100, 50]).export(folder / "models/obj_000001.ply", encoding="ascii")
    write(folder / "results.csv", "".join(lines))
    (scene / "rgb").mkdir()
    samples.picture(0).save(scene / "rgb/000000.png")
    return write(folder / "scene.yaml", "data: test/000001\ndetections: results.csv\n")


def with_keys(write_data, keys=""):
    def write_both(folder):
        data = write_data(folder / "data")
        return write(folder / "scene.yaml", f"data: {data.relative_to(folder)}\n{keys}")

    return write_both


def foundationpose(folder):
    np.savetxt(samples.write_foundationpose(folder) / "cam_K.txt", samples.K)
    trimesh.creation.box(samples.SIZES["mug"]).export(folder / "mug.obj")
    return folder


def ycb_video(folder):
    samples.write_ycb_video(folder)
    write(folder / "image_sets/classes.txt", "001_box\n002_mug\n")
    write(folder / "image_sets/keyframe.txt", "0003/000001\n0003/000004\n")
    for number, name in enumerate(samples.SIZES, 1):
        (folder / "models" / name).rename(folder / "models" / f"{number:03}_{name}")
        poses = (samples.pose(name, frame) for frame in (0, 3))
        lines = (" ".join(map(str, [*r.as_quat(scalar_first=True), *p])) + "\n" for r, p in poses)
        write(folder / f"image_sets/results/0003_{number:03}_{name}.txt", "".join(lines))
    return write(folder / "scene.yaml", "data: data/0003\ndetections: image_sets/results\n")


def bag(version, storage):
    return with_keys(lambda folder: folder.mkdir(parents=True) or bags.write_bag(folder, version, storage))


def stored(name, file):
    return lambda folder: shutil.copytree(STORED / name, folder, dirs_exist_ok=True) / file


def settings(name):
    return lambda folder: Path(shutil.copy(STORED / name, table(folder).with_name("settings.yaml")))


def glb(folder):
    trimesh.load(rooms.write_gltf(folder / "room.gltf")).export(folder / "room.glb")
    (folder / "room.gltf").unlink()
    return folder / "room.glb"


@dataclass(frozen=True)
class Input:
    write: object  # into a folder; gives the path to open
    use: object = use_scene
    damaged: str = "**/*"  # which of the files


INPUTS = {
    "still": Input(stored("scenes-1", "still.yaml"), damaged="still.yaml"),
    "video scene": Input(stored("scenes-1", "video.json"), damaged="video.json"),
    "table": Input(table),
    "timed table": Input(timed_table),
    "bop": Input(bop),
    "loose files": Input(with_keys(samples.write_loose_files, OBJECTS)),
    "tum": Input(with_keys(samples.write_tum, OBJECTS + CAMERA)),
    "dope": Input(with_keys(samples.write_dope)),
    "foundationpose": Input(with_keys(foundationpose)),
    "ycb-video": Input(ycb_video),
    "ros 1": Input(bag("noetic", None)),
    "mcap": Input(bag("humble", "MCAP")),
    "sqlite": Input(bag("foxy", "SQLITE3")),
    "default settings": Input(settings("fitted-settings-1.yaml"), use_settings, "settings.yaml"),
    "thesis settings": Input(settings("thesis-settings-1.yaml"), use_settings, "settings.yaml"),
    "simulation": Input(script, use_script, "script.yaml"),
    "annotations": Input(stored("annotations-1", "scene.yaml"), use_annotations, "annotations/*"),
    "gltf": Input(lambda folder: rooms.write_gltf(folder / "room.gltf"), use_room),
    "glb": Input(glb, use_room),
    "obj": Input(lambda folder: rooms.write_obj(folder / "room.obj"), use_room),
    "collada": Input(lambda folder: rooms.write_collada(folder / "room.dae") or folder / "room.dae", use_room),
    "room labels": Input(stored("rooms-v1", "room.labels.json"), use_room, "room.labels.json"),
    "exported room": Input(stored("rooms-v1", "exported.json"), use_room, "exported.json"),
    "grammar": Input(lambda folder: Path(shutil.copy(STORED / "grammar-1.json", folder)), use_grammar),
}
