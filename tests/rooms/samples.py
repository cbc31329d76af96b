"""One small room, a floor with a desk of three parts and a turned book, as each modeller's format would hold it."""

import base64
import json

import numpy as np
from scipy.spatial.transform import Rotation

# Name: size, centre, degrees about z. In metres, with z up.
PARTS = {
    "floor": ((4, 3, 0.1), (0, 0, -0.05), 0),
    "top": ((1.2, 0.6, 0.04), (1, 0.5, 0.72), 0),
    "left": ((0.04, 0.6, 0.7), (0.42, 0.5, 0.35), 0),
    "right": ((0.04, 0.6, 0.7), (1.58, 0.5, 0.35), 0),
    "book": ((0.3, 0.2, 0.05), (1, 0.5, 0.765), 25),
    "wall": ((4, 0.1, 2.6), (0, 1.45, 1.3), 0),
    "door": ((0.9, 0.05, 2.5), (-1, 1.3, 1.25), 0),
}
DESK = ("top", "left", "right")
CUBE = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
TRIANGLES = QUADS[:, [0, 1, 2, 0, 2, 3]].ravel()
Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


def matrix(name):
    """From the unit cube to the part."""
    size, centre, degrees = PARTS[name]
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = Rotation.from_euler("z", degrees, degrees=True).as_matrix() * size, centre
    return result


def gltf(nodes=None, **keys):
    data = CUBE.astype("<f4").tobytes() + TRIANGLES.astype("<u2").tobytes()
    if nodes is None:
        parts = [{"name": name, "mesh": 0, "matrix": matrix(name).T.ravel().tolist()} for name in PARTS]
        wrapper = {"name": "root", "matrix": Y_UP.T.ravel().tolist(), "children": [2, 1, 6, 7, 8]}
        nodes = [wrapper, {"name": "desk", "children": [3, 4, 5]}, *parts]
    return {
        "asset": {"version": "2.0", "copyright": "A. Maker, CC BY 4.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 96, "componentType": 5123, "count": 36, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}],
    } | keys


def write_gltf(path, nodes=None, **keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(gltf(nodes, **keys)))
    return path


def write_obj(path, per_metre=1.0, up="y", header="", merged=False):
    lines = [header, "mtllib room.mtl", "usemtl red"]
    for name in PARTS:
        if not merged:
            lines += [f"o {'desk' if name in DESK else name}", *([f"g {name}"] if name in DESK else [])]
        placed = (Y_UP if up == "y" else np.eye(4)) @ matrix(name)
        lines += ["v {:.7f} {:.7f} {:.7f}".format(*p) for p in (CUBE @ placed[:3, :3].T + placed[:3, 3]) * per_metre]
        lines += ["f " + " ".join(f"{corner - 8}//1" for corner in quad) for quad in QUADS]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name("room.mtl").write_text("newmtl red\nKd 1 0 0\n")
    path.write_text("\n".join(lines) + "\n")
    return path


def write_collada(path, library="", scene=None):
    """In inches, with the desk as a component."""

    def node(name):
        numbers = " ".join(map(str, (np.diag([1 / 0.0254] * 3 + [1]) @ matrix(name)).ravel()))
        return f'<node name="{name}"><matrix>{numbers}</matrix><instance_geometry url="#cube"/></node>'

    loose = "".join(node(name) for name in PARTS if name not in DESK)
    path.write_text(f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><contributor><author>A. Maker</author><copyright>CC BY 4.0</copyright></contributor>
<unit meter="0.0254" name="inch"/><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="cube"><mesh>
<source id="p"><float_array id="a" count="24">{" ".join(map(str, CUBE.ravel()))}</float_array>
<technique_common><accessor source="#a" count="8" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="6"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4 4 4 4 4 4</vcount>
<p>{" ".join(map(str, QUADS.ravel()))}</p></polylist>
</mesh></geometry></library_geometries>
<library_nodes><node id="component">{"".join(map(node, DESK))}</node>{library}</library_nodes>
<library_visual_scenes><visual_scene id="s">
{scene or f'<node name="desk"><instance_node url="#component"/></node>{loose}'}
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>
""")
    return path


WHOLE_SCENES = {
    "cafe/meshes/cafe.dae": 517,
    "kitchen.glb": 240,
    "isometric_room.glb": 49,
    "study-living-room/scene.gltf": 179,
    "neon-bedroom/scene.gltf": 13,
}
