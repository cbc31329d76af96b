"""A sequence's images. One inside a video or a bag has a path below that file's, such as `clip.mp4/12`."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import readable
from scenescope.errors import UserError
from scenescope.formats import bag_files, video
from scenescope.formats.folders import by_frame, files_in
from scenescope.formats.recording import Footage

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")


def read_images(path: Path, access: Access, first_frame: int = 0) -> Footage:
    """From a folder, a pattern such as `*-color.png`, a video or a single image. The pixels are not read."""
    if path.suffix.lower() in video.CONTAINERS:
        return video.read(path, access, first_frame)
    is_pattern = "*" in path.name
    if not access.check(path.parent if is_pattern else path).is_dir() and not is_pattern:
        return Footage(images={first_frame: readable(path, access)})
    files = files_in(path.parent if is_pattern else path, SUFFIXES)
    footage = numbered([file for file in files if not is_pattern or file.match(path.name)], access)
    if not footage.images:
        raise UserError(f"{path}: no image there has a frame id in its name, such as 000012.png. Check the path.")
    return footage


def numbered(files: Iterable[Path], access: Access) -> Footage:
    images, is_timed = by_frame(access.check(file) if file.is_symlink() else file for file in files)
    return Footage(images=images, images_are_timed=is_timed)


def image_file(path: Path) -> Path:
    """The file on disk: the image itself, or the video or bag that it is in."""
    return path.parent if path.parent.is_file() else path


def has_image(path: Path) -> bool:
    return image_file(path).is_file()


def open_image(path: Path) -> Image.Image:
    """An image file's pixels are read only when they are used."""
    try:
        if not (file := image_file(path)).is_file():  # opening a pipe would wait for ever
            raise FileNotFoundError
        if file == path:
            with warnings.catch_warnings(action="ignore"):
                image: Image.Image = Image.open(path)
        else:
            image = (video if file.suffix.lower() in video.CONTAINERS else bag_files).picture(file, path.name)
    except Image.DecompressionBombError:
        raise UserError(f"{path}: it has more than {limits.IMAGE_PIXELS:,} pixels. Scale the images down.") from None
    except OSError:
        raise UserError(f"{path}: this is not an image that can be read. Replace or remove it.") from None
    limits.check(image.width * image.height, limits.IMAGE_PIXELS, "pixels", path, "Scale the images down.")
    return image


def image_size(path: Path, access: Access) -> tuple[int, int]:
    with open_image(access.check(path) if image_file(path) != path else readable(path, access)) as image:
        return image.size
