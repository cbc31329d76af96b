"""A take's pictures, by pyrender: in daylight, with one lamp that casts shadows."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from scenescope.errors import UserError
from scenescope.formats.scene_objects import looking_at
from scenescope.formats.scene_schema import Look
from scenescope.simulation.gl import NO_GL, load_pyrender
from scenescope.simulation.script import Take
from scenescope.simulation.solids import Patch, patches
from sgcore.arrays import Floats, cross, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose

_OVERSAMPLING = 2
_BACKDROP = (0.80, 0.82, 0.85)
_OPENCV_FROM_OPENGL = np.diag([1.0, -1.0, -1.0, 1.0])
_one_at_a_time = threading.Lock()


def frames_of(take: Take) -> Iterator[Image.Image]:
    pyrender, camera = load_pyrender(), take.camera
    stage = _lit_stage(pyrender, take)
    classes = list(dict.fromkeys(item.kind for item in take.cast))
    nodes = []
    for item, entry in zip(take.cast, take.entries, strict=True):
        surface = patches(item, entry.look or Look(), classes.index(item.kind))
        nodes.append(stage.add(pyrender.Mesh([_primitive(pyrender, patch) for patch in surface])))
    # OpenGL counts from a pixel's corner, OpenCV from its centre.
    lens = np.array([camera.fx, camera.fy, camera.cx + 0.5, camera.cy + 0.5]) * _OVERSAMPLING
    eye = stage.add(pyrender.IntrinsicsCamera(*lens, znear=0.02, zfar=100))
    poses, eye_poses = take.poses.matrix(), take.T_world_camera.matrix() @ _OPENCV_FROM_OPENGL

    with _one_at_a_time:
        try:
            renderer = pyrender.OffscreenRenderer(camera.width * _OVERSAMPLING, camera.height * _OVERSAMPLING)
        except Exception as error:  # each platform has its own errors for a missing driver
            raise UserError(f"{NO_GL} ({type(error).__name__})") from None
        try:
            for frame, eye_pose in enumerate(eye_poses):
                stage.set_pose(eye, eye_pose)
                for node, pose in zip(nodes, poses[:, frame], strict=True):
                    stage.set_pose(node, pose)
                pixels, _ = renderer.render(stage, pyrender.RenderFlags.SHADOWS_DIRECTIONAL)
                yield Image.fromarray(pixels).reduce(_OVERSAMPLING)
        finally:
            renderer.delete()


def _primitive(pyrender: Any, patch: Patch) -> Any:
    sampler = pyrender.Sampler(minFilter=pyrender.GLTF.LINEAR_MIPMAP_LINEAR, magFilter=pyrender.GLTF.LINEAR)
    texture = pyrender.Texture(
        sampler=sampler, source=np.asarray(patch.texture.convert("RGBA")), source_channels="RGBA"
    )
    material = pyrender.MetallicRoughnessMaterial(baseColorTexture=texture, metallicFactor=0.0, roughnessFactor=0.75)
    return pyrender.Primitive(
        patch.vertices, patch.normals, texcoord_0=patch.uv, indices=patch.triangles, material=material
    )


def _lit_stage(pyrender: Any, take: Take) -> Any:
    """pyrender spreads its shadow map over the whole scene, walls and all. Ours covers the action alone."""
    action = take.poses.position[:, take.tracked].reshape(3, -1)
    centre = (action.min(1) + action.max(1)) / 2
    reach = np.linalg.norm(np.ptp(action, axis=1)) / 2 + 3 * max(take.cast[i].shape.diameter for i in take.tracked)

    class Stage(pyrender.Scene):  # type: ignore[misc]
        centroid, scale = centre, reach

    class Lamp(pyrender.DirectionalLight):  # type: ignore[misc]
        def _get_shadow_camera(self, scale: float) -> Any:
            return pyrender.OrthographicCamera(scale, scale, znear=0.01 * scale, zfar=6 * scale)

    up = take.document.up
    right = quaternion.rotate(take.T_world_camera.wxyz[:, len(take.times) // 2], np.array([1.0, 0.0, 0.0]))
    toward_eye = cross(right, up)

    def shining_from(direction: Floats) -> Floats:
        pose: Pose = looking_at(centre + unit(direction), centre, up)
        return pose.matrix() @ _OPENCV_FROM_OPENGL

    stage = Stage(bg_color=_BACKDROP, ambient_light=(0.46, 0.47, 0.50))
    stage.add(Lamp((1.0, 0.96, 0.9), 2.5), pose=shining_from(1.5 * up - 0.7 * right + 0.6 * toward_eye))
    return stage
