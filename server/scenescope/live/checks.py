"""What a scene, a frame and a snapshot must be to enter a run, whether a caller or a request has made them."""

import math

import numpy as np
from numpy.typing import NDArray

from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats.rows import FARTHEST
from scenescope.sequence import Frame
from sgcore.geometry.graph import WORLD, is_tree
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT
from sgcore.scene import WORLD_NAME, Scene
from sgcore.snapshot import UNASSIGNED, Block, Snapshot

MOST_PARTICLES = 100_000
MOST_POSES = 2_000_000  # particles × objects in one frame
MOST_TERMS = 1_000


def checked_scene(scene: Scene) -> Scene:
    limits.check(len(scene.objects), limits.TRACKED_OBJECTS, "objects", "The scene", "Leave some out.")
    names = [item.name for item in scene.objects]
    for item in scene.objects:
        _texts([item.name, item.kind, item.label or item.name, item.supported_by or item.name], "An object's name")
        _need(
            item.name != WORLD_NAME and names.count(item.name) == 1, f"The name {item.name!r} is taken. Give another."
        )
        shape, what = item.shape, f"The size of {item.name}"
        _array(shape.size, (3,), what)
        _need((shape.size >= 0).all() and shape.size.any(), f"{what} should be its three full extents, in metres.")
        for part in (
            shape.centre,
            shape.symmetry.pivot,
            *([] if shape.symmetry.axis is None else [shape.symmetry.axis]),
        ):
            _array(part, (3,), f"The shape of {item.name}")
        _array(shape.symmetry.turns, (4, max(shape.symmetry.turns.shape[-1], 1)), f"The symmetry of {item.name}")
        if shape.mesh is not None:
            _array(shape.mesh.vertices, (3, -1), f"The mesh of {item.name}")
            _indices(shape.mesh.triangles, (3, -1), range(shape.mesh.vertices.shape[1]), f"The mesh of {item.name}")
        if item.pose is not None:
            _poses(item.pose, (), f"The pose of {item.name}")
    _need(bool(names), "The scene has no objects. Give each one's name and size.")
    _array(scene.bounds, (2, 3), "The scene's bounds")
    _need(scene.volume > 0, "The scene's bounds should enclose some space.")
    if scene.up is not None:
        _array(scene.up, (3,), "The scene's up")
    return scene


def checked_frame(frame: Frame, last: Frame | None) -> Frame:
    now, camera = frame.observation, frame.camera
    _need(type(now.frame) is int and abs(now.frame) < 2**53, "A frame's id should be a whole number, below 2⁵³.")
    _need(math.isfinite(now.time), f"Frame {now.frame}'s time should be a finite number of seconds.")
    if last is not None:
        before = last.observation
        _need(now.frame > before.frame, f"Frame {now.frame} came after frame {before.frame}. Give frames in order.")
        _need(now.time >= before.time, f"Frame {now.frame}'s time, {now.time:g} s, is before {before.time:g} s.")
    if (found := now.detections) is not None:
        limits.check(len(found), limits.ROWS_PER_FRAME, "detections", f"Frame {now.frame}", "Keep the best.")
        _texts(found.kinds, "A detection's class")
        _array(found.scores, (len(found),), "The detections' scores")
        _poses(found.poses, (len(found),), "The detections")
    if now.T_world_camera is not None:
        _poses(now.T_world_camera, (), "camera_pose")
    _texts([name for ruling in now.rulings for name in (ruling.child, ruling.parent)], "A ruling's object")
    if camera is not None:
        _array(np.array([camera.fx, camera.fy, camera.cx, camera.cy, *camera.distortion], float), (-1,), "The camera")
        is_sound = min(camera.fx, camera.fy, camera.width, camera.height) > 0
        _need(
            is_sound and type(camera.width) is type(camera.height) is int,
            "The camera's fx, fy, width and height should be above 0.",
        )
        limits.check(camera.width * camera.height, limits.IMAGE_PIXELS, "pixels", "The camera", "Check its size.")
    if (truth := frame.truth) is not None:
        _texts([*truth.names, *(name for names in truth.supports.values() for name in names)], "A true object's name")
        _poses(truth.poses, (len(truth.names),), "The truth")
    return frame


def checked_snapshot(snapshot: Snapshot, frame: Frame) -> Snapshot:
    count, names = len(snapshot.objects), [item.name for item in snapshot.objects]
    limits.check(count, limits.STRUCTURE_OBJECTS, "objects", "This frame", "Leave some out.")
    _texts(names, "An object's name")
    _need(len({*names, WORLD_NAME}) == count + 1, "Two objects have one name. Give each its own.")
    owned = sorted(index for block in snapshot.blocks for index in block.objects.tolist())
    _need(owned == list(range(count)), "Every object should be in exactly one block of particles.")
    total = sum(len(block.objects) * len(block.log_weights) for block in snapshot.blocks)
    limits.check(total, MOST_POSES, "poses", "This frame", "Log a sample of the particles.")
    _poses(snapshot.T_world_camera, (), "camera_pose")
    for block in snapshot.blocks:
        _check_block(block, count)
    if (verdicts := snapshot.verdicts) is not None:
        rows = (len(frame.observation.detections or ()),)
        _indices(verdicts.objects, rows, range(UNASSIGNED, count), "The detections' objects")
        _array(verdicts.inlier_probabilities, rows, "The detections' verdicts")
    if (existence := snapshot.existence) is not None:
        _shaped(existence, (count,), "The objects' existence")
        _need(((existence >= 0) & (existence <= 1)).all(), "Each object's existence should be from 0 to 1.")
    for value in (snapshot.log_evidence, snapshot.weighed_sample_size, *snapshot.acceptance.values()):
        _need(value is None or math.isfinite(value), "The log evidence should be a finite number.")
    _texts(list(snapshot.acceptance), "A kind of move")
    return snapshot


def _check_block(block: Block, objects: int) -> None:
    shape = len(block.objects), len(block.log_weights)
    limits.check(shape[1], MOST_PARTICLES, "particles", "This frame", "Log a sample of them.")
    _need(min(shape) > 0, "A block needs an object and a particle.")
    _poses(block.poses, shape, "The poses")
    _log_values(block.log_weights, shape[1], "The weights")
    _need(np.isfinite(block.log_weights).any(), "Every particle's weight is zero. Give at least one some weight.")
    limits.check(len(block.terms), MOST_TERMS, "terms", "This frame", "Sum some of them.")
    _texts(list(block.terms), "A term's name")
    for name, values in block.terms.items():
        _log_values(values, shape[1], f"The term {name!r}")
    if block.parents is not None:
        _indices(block.parents, shape, range(WORLD, objects), "The parents")
        places = np.full(objects + 1, WORLD)  # a parent in another block ends the line, as WORLD does
        places[block.objects] = range(shape[0])
        is_sound = is_tree(places[block.parents])
        _need(is_sound.all(), f"In particle {is_sound.argmin()} the parents form a cycle. Each must be a tree.")
    if block.faces is not None:
        _indices(block.faces, (2, *shape), range(FACE_COUNT), "The faces")
    if block.covariances is not None:
        _array(block.covariances, (6, 6, *shape), "The covariances")
    if block.ancestors is not None:
        _indices(block.ancestors, shape[1:], range(-1, MOST_PARTICLES), "The ancestors")


def _need(holds: object, message: str) -> None:
    if not holds:
        raise UserError(message)


def _texts(values: list[str] | tuple[str, ...], what: str) -> None:
    for value in values:
        _need(isinstance(value, str) and value, f"{what} should be some text, but is {value!r}.")


def _shaped(values: NDArray[np.generic], shape: tuple[int, ...], what: str) -> None:
    """In `shape`, −1 stands for any length."""
    fits = values.ndim == len(shape) and all(want in (-1, has) for want, has in zip(shape, values.shape, strict=True))
    _need(fits, f"{what} should have shape {shape}, but has {values.shape}.")


def _array(values: NDArray[np.floating], shape: tuple[int, ...], what: str) -> None:
    _shaped(values, shape, what)
    _need((np.abs(values) < 10 * FARTHEST).all(), f"{what} should hold no number that is NaN, infinite or huge.")


def _log_values(values: NDArray[np.floating], count: int, what: str) -> None:
    _shaped(values, (count,), what)
    _need((values < np.inf).all(), f"{what} should hold no NaN or +∞, but particle {(values < np.inf).argmin()} has.")


def _indices(values: NDArray[np.integer], shape: tuple[int, ...], allowed: range, what: str) -> None:
    _shaped(values, shape, what)
    is_within = values.dtype.kind == "i" and ((values >= allowed.start) & (values < allowed.stop)).all()
    _need(is_within, f"{what} should be whole numbers from {allowed.start} to {allowed.stop - 1}.")


def _poses(poses: Pose, shape: tuple[int, ...], what: str) -> None:
    _array(poses.position, (3, *shape), what)
    _array(poses.wxyz, (4, *shape), what)
    _need(np.allclose(np.square(poses.wxyz).sum(0), 1, atol=1e-3), f"{what} should have rotations of unit length.")
