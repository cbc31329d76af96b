"""A sequence's image files, and intrinsics that fit them."""

import re
import warnings
from dataclasses import replace
from pathlib import Path

from PIL import Image

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import readable, reading
from scenescope.errors import UserError
from sgcore.geometry.camera import Camera

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")


def numbered_images(folder: Path, access: Access) -> dict[int, Path]:
    """By frame id, which is the last number in a file's name. The pixels are not read."""
    with reading(folder):
        paths = sorted(access.check(folder).iterdir())
    images: dict[int, Path] = {}
    for path in paths:
        if path.suffix.lower() not in SUFFIXES or path.name.startswith("."):
            continue
        if numbers := re.findall(r"[0-9]+", path.stem):
            earlier = images.setdefault(int(numbers[-1]), access.check(path) if path.is_symlink() else path)
            if earlier.stem != path.stem:
                raise UserError(f"{folder}: {earlier.name} and {path.name} have the same frame number. Move one away.")
    return images


def image_file(path: Path) -> Path:
    """The file on disk: the image itself, or the video or bag that it is in."""
    return path.parent if path.parent.is_file() else path


def has_image(path: Path) -> bool:
    return image_file(path).is_file()


def open_image(path: Path) -> Image.Image:
    try:
        return Image.open(path)
    except (OSError, Image.DecompressionBombError):
        raise UserError(f"{path}: this is not an image that can be read. Replace or remove it.") from None


def image_size(path: Path, access: Access) -> tuple[int, int]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(readable(path, access)) as image:
            width, height = image.size
    except Image.DecompressionBombError:
        raise UserError(f"{path}: it has more than {limits.IMAGE_PIXELS:,} pixels. Scale the images down.") from None
    except OSError:
        raise UserError(f"{path}: this is not an image that can be read. Replace or remove it.") from None
    limits.check(width * height, limits.IMAGE_PIXELS, "pixels", path, "Scale the images down.")
    return width, height


def fitted(camera: Camera, size: tuple[int, int], where: object) -> tuple[Camera, list[str]]:
    """The intrinsics for images of this size, and a notice if they had to be rescaled."""
    width, height = size
    if size == (camera.width, camera.height):
        return camera, []
    mismatch = f"{where}: the intrinsics are for {camera.width}×{camera.height}, but the images are {width}×{height}"
    across, down = width / camera.width, height / camera.height
    if abs(camera.height * across - height) > 1 and abs(camera.width * down - width) > 1:
        raise UserError(f"{mismatch}, which is another aspect ratio. Give the intrinsics of these images.")
    # Pixels' centres are whole numbers, so it is the image's corner, at -0.5, that stays put.
    cx, cy = (camera.cx + 0.5) * across - 0.5, (camera.cy + 0.5) * down - 0.5
    scaled = replace(camera, fx=camera.fx * across, fy=camera.fy * down, cx=cx, cy=cy, width=width, height=height)
    return scaled, [f"{mismatch}, so they were rescaled."]
