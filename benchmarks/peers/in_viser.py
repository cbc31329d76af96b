"""Serves boxes in viser with a slider for the frame, or records them: `python in_viser.py BOXES.npz PORT [OUT]`.

Each is done in the way that suits viser best here: line segments draw sooner, and batched poses are smaller.
"""

import itertools
import sys
from pathlib import Path
from typing import Any

import numpy as np
import viser
import viser.transforms

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_EDGES = np.array([(at, at | bit) for at in range(8) for bit in (1, 2, 4) if not at & bit])


def serve(server: Any, boxes: dict[str, Any]) -> None:
    def segments(frame: int) -> Any:
        turns = viser.transforms.SO3(boxes["wxyz"][frame]).as_matrix()
        corners = (_CORNERS * boxes["sizes"][:, None, None]) @ turns.mT + boxes["positions"][frame, :, :, None]
        return corners[:, :, _EDGES].reshape(-1, 2, 3).astype(np.float32)

    def show(_: object) -> None:
        lines.points = segments(slider.value)
        server.flush()

    points = segments(0)
    colours = boxes["colours"].repeat(points.size // boxes["colours"].size, 0).reshape(points.shape)
    lines = server.scene.add_line_segments("/boxes", points, colours, thickness=1.5, thickness_units="screen")
    slider = server.gui.add_slider("Frame", 0, len(boxes["wxyz"]) - 1, 1, 0)
    slider.on_update(show)
    server.sleep_forever()


def record(server: Any, boxes: dict[str, Any]) -> bytes:
    outline = _EDGES[:, [0, 1, 0]]  # as a wireframe, triangles with no area are the twelve edges
    firsts = zip(boxes["sizes"], boxes["wxyz"][0], boxes["positions"][0], boxes["colours"], strict=True)
    meshes = [
        server.scene.add_batched_meshes_simple(
            f"/object{number}", _CORNERS * size, outline, wxyz, positions, batched_colors=colour, wireframe=True
        )
        for number, (size, wxyz, positions, colour) in enumerate(firsts)
    ]
    serializer = server.get_scene_serializer()
    for frame in range(1, len(boxes["wxyz"])):
        serializer.insert_sleep(1 / 30)
        for mesh, wxyz, positions in zip(meshes, boxes["wxyz"][frame], boxes["positions"][frame], strict=True):
            mesh.batched_wxyzs, mesh.batched_positions = wxyz, positions
    return serializer.serialize()


def main(source: str, port: str, out: str | None = None) -> None:
    boxes, server = dict(np.load(source)), viser.ViserServer(host="127.0.0.1", port=int(port))
    server.initial_camera.position, server.initial_camera.look_at = boxes["eye"], boxes["target"]
    if out is None:
        serve(server, boxes)
    else:
        Path(out).write_bytes(record(server, boxes))


if __name__ == "__main__":
    main(*sys.argv[1:])
