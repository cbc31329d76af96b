"""A frame's pixels, wherever they are kept: in an image file, a video or a bag."""

from pathlib import Path

from PIL import Image

from scenescope.errors import UserError
from scenescope.formats.images import open_image


def read_photo(path: Path) -> Image.Image:
    try:
        with open_image(path) as image:
            return image.convert("RGB")
    except OSError as error:  # a file that is cut short opens well enough
        raise UserError(f"{path} cannot be read as an image ({error}). Replace or remove it.") from None
