"""Intrinsics from the files that hold them, and fitting them to the images. A width of 0 means none was recorded."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import parse_mapping, read_text
from scenescope.errors import UserError
from scenescope.formats.tum import read_lines
from sgcore.geometry.camera import Camera

_KINDS = "ROS's camera_info.yaml, cam_K.txt, NDDS's _camera_settings.json, or JSON or YAML with fx, fy, cx and cy"


def read_camera(path: Path, access: Access, rectified: bool = False) -> Camera:
    if path.suffix.lower() not in (".json", ".yaml", ".yml"):
        return from_matrix(read_lines(path, access)[0].ravel().tolist(), (0, 0), path)
    # OpenCV marks its files in ways that YAML does not allow, and `ros2 topic echo` ends each message with ---.
    text = re.sub(r"\A%YAML:.*|!!opencv-matrix", "", read_text(path, access, limits.DOCUMENT_BYTES))
    record = parse_mapping(re.split(r"(?<=\S)\s*\n---", text)[0], path)
    try:
        return _from_record(record, rectified, path)
    except KeyError as error:
        raise UserError(f"{path}: the key {error} is missing. A camera's file is {_KINDS}.") from None
    except (IndexError, TypeError, ValueError, OverflowError, AttributeError) as error:
        raise UserError(f"{path}: a value is not what it should be ({error}). A camera's file is {_KINDS}.") from None


def from_matrix(matrix: Sequence[float], size: tuple[int, int], where: object) -> Camera:
    if len(matrix) != 9 or list(matrix[6:]) != [0, 0, 1]:
        raise UserError(f"{where}: the camera's matrix should be row-major: fx, 0, cx, 0, fy, cy, 0, 0, 1.")
    return checked(Camera(matrix[0], matrix[4], matrix[2], matrix[5], *size), where)


def from_camera_info(
    K: Sequence[float],
    P: Sequence[float],
    D: Sequence[float],
    model: str,
    size: tuple[int, int],
    rectified: bool,
    where: object,
) -> Camera:
    """ROS's CameraInfo: K and D describe the raw images, and P the rectified ones."""
    if rectified:
        return from_matrix([value for at, value in enumerate(P) if at % 4 < 3], size, where)
    if model in ("equidistant", "fisheye", "kannala_brandt") or any(D[8:]):
        raise UserError(
            f"{where}: the distortion model {model!r} is not supported. Use the rectified images, "
            "with `rectified: true` under camera in a scene file."
        )
    return checked(replace(from_matrix(K, size, where), distortion=tuple(D[:8]) if any(D) else ()), where)


def checked(camera: Camera, where: object) -> Camera:
    numbers = np.array([camera.fx, camera.fy, camera.cx, camera.cy, *camera.distortion])
    if not (np.abs(numbers) < 1e9).all() or min(camera.fx, camera.fy) <= 0 or min(camera.width, camera.height) < 0:
        raise UserError(f"{where}: the intrinsics should be finite, with positive focal lengths. Calibrate the camera.")
    limits.check(camera.width * camera.height, limits.IMAGE_PIXELS, "pixels", where, "Scale the images down.")
    return camera


def fitted(camera: Camera, size: tuple[int, int] | None, where: object) -> tuple[Camera, list[str]]:
    """The intrinsics for images of this size, if there are any, and a notice if that took more than the size."""
    if not camera.width or not camera.height:
        width, height = size or (max(round(2 * camera.cx), 1), max(round(2 * camera.cy), 1))
        camera = checked(replace(camera, width=width, height=height), where)
        if abs(camera.cx / width - 0.5) < 0.2 and abs(camera.cy / height - 0.5) < 0.2:
            return camera, []
        return camera, [
            f"{where}: the principal point is far from the middle of the {width}×{height} images. If they were "
            "resized, give the original `width` and `height` under camera in a scene file, or in BOP's camera.json."
        ]
    if size is None or size == (camera.width, camera.height):
        return camera, []
    width, height = size
    mismatch = f"{where}: the intrinsics are for {camera.width}×{camera.height}, but the images are {width}×{height}"
    across, down = width / camera.width, height / camera.height
    if abs(camera.height * across - height) > 1 and abs(camera.width * down - width) > 1:
        raise UserError(f"{mismatch}, which is another aspect ratio. Give the intrinsics of these images.")
    # Pixels' centres are whole numbers, so it is the image's corner, at -0.5, that stays put.
    cx, cy = (camera.cx + 0.5) * across - 0.5, (camera.cy + 0.5) * down - 0.5
    scaled = replace(camera, fx=camera.fx * across, fy=camera.fy * down, cx=cx, cy=cy, width=width, height=height)
    return scaled, [f"{mismatch}, so they were rescaled."]


def from_keys(intrinsics: dict[str, Any], size: dict[str, Any], where: object) -> Camera:
    fx, fy, cx, cy = (float(intrinsics[key]) for key in ("fx", "fy", "cx", "cy"))
    return checked(Camera(fx, fy, cx, cy, *_size(size)), where)


def _from_record(record: dict[str, Any], rectified: bool, path: Path) -> Camera:
    def values(key: str) -> list[float]:
        entry = record.get(key) or []
        return np.array(entry["data"] if isinstance(entry, dict) else entry, float).ravel().tolist()

    if "camera_settings" in record:  # NDDS; of a stereo pair, the left is first
        first = record["camera_settings"][0]
        return from_keys(first["intrinsic_settings"], first["captured_image_size"], path)
    if "rig" in record:  # YCB-Video; the colour camera is first
        model = record["rig"]["camera"][0]["camera_model"]
        fx, fy, cx, cy, k1, k2, k3 = map(float, model["params"])
        return checked(Camera(fx, fy, cx, cy, *_size(model), () if rectified else (k1, k2, 0, 0, k3)), path)
    # A calibration's file, then a message as ROS 1 and ROS 2 print it.
    for names in (("camera_matrix", "projection_matrix", "distortion_coefficients"), "KPD", "kpd"):
        if names[0] in record:
            K, P, D = map(values, names)
            return from_camera_info(K, P, D, record.get("distortion_model") or "", _size(record), rectified, path)
    return from_keys(record, record, path)


def _size(record: dict[str, Any]) -> tuple[int, int]:
    width, height = (int(float(record.get(key) or record.get(f"image_{key}") or 0)) for key in ("width", "height"))
    return width, height
