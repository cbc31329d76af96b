"""Image files, in a form that browsers show pixel for pixel."""

import io
from pathlib import Path

from PIL import ExifTags, Image

from scenescope.api.messages import Photo
from scenescope.errors import UserError
from scenescope.formats.images import image_file, open_image

_SHOWN_AS_THEY_ARE = {"PNG", "JPEG", "WEBP"}


def read_photo(path: Path, width: int | None = None) -> Photo:
    """Whatever is not an image is refused, so this cannot be used to read other files."""
    try:
        with open_image(path) as image:
            # A browser would turn a photo by its EXIF tag, away from the intrinsics. This call leaves a PNG undecoded.
            is_turned = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) != 1
            if image.format in _SHOWN_AS_THEY_ARE and not is_turned and width is None and image_file(path) == path:
                return Photo(Image.MIME[image.format], path.read_bytes())
            if width is not None:
                image.thumbnail((width, width))
            image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=92)
    except (OSError, Image.DecompressionBombError):
        raise UserError(f"{path} cannot be read as an image. Replace or remove it.") from None
    return Photo("image/jpeg", file.getvalue())
