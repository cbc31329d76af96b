"""Which format a file or folder is in, told by its layout. A new format gets a line in `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import readable
from scenescope.errors import UserError
from scenescope.formats import (
    bag,
    beside,
    bop,
    bop_results,
    dope,
    foundationpose,
    named_csv,
    tables,
    tum,
    video,
    ycb_keyframes,
    ycb_video,
)
from scenescope.formats.folders import files_in
from scenescope.formats.recording import Footage, Options, Recording

KNOWN = (
    "BOP, DOPE or NDDS JSON, FoundationPose, YCB-Video, TUM trajectories, a ROS bag, "
    "or a CSV with columns such as frame, class, x, y, z, qw, qx, qy, qz"
)


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Path, Access], bool]
    read: Callable[[Path, Options, Access], Recording]
    pictures: Callable[[Path, Access], Footage] = lambda *_: Footage()  # cheaply, for a card
    brings: Callable[[Path], list[Path]] = lambda _: []  # what it reads outside its own folder
    home: Callable[[Path], Path] | None = None  # the folder whose images, camera and meshes belong to it, if any


def _lone_table(folder: Path, access: Access) -> Path | None:
    found = [file for file in files_in(folder, named_csv.SUFFIXES) if named_csv.recognises(file, access)]
    return found[0] if len(found) == 1 and beside.has_companions(folder, UNRESTRICTED) else None


def _read_lone_table(folder: Path, options: Options, access: Access) -> Recording:
    return named_csv.read(_lone_table(folder, access) or folder, options, access) if options.wants_rows else Recording()


def _read_video(path: Path, options: Options, access: Access) -> Recording:
    return Recording(footage=video.read(path, access, options.first_frame))


def _itself(path: Path) -> Path:
    return path


BOP = Format("BOP", bop.recognises, bop.read, bop.pictures, bop.brings)
BAG = Format("ROS bag", bag.recognises, bag.read, bag.first_picture)
TUM = Format("TUM trajectories", tum.recognises, tum.read, home=_itself)
TABLE_FOLDER = Format("CSV", lambda *place: _lone_table(*place) is not None, _read_lone_table, home=_itself)
FORMATS = (
    Format("YCB-Video", ycb_video.recognises, ycb_video.read, ycb_video.pictures, ycb_video.brings),
    BOP,
    BAG,
    Format("FoundationPose", foundationpose.recognises, foundationpose.read, home=foundationpose.home),
    Format("DOPE", dope.recognises, dope.read, dope.pictures, home=_itself),
    Format("YCB-Video keyframes", ycb_keyframes.recognises, ycb_keyframes.read, brings=ycb_keyframes.brings),
    Format("Video", lambda path, _: path.suffix.lower() in video.CONTAINERS, _read_video),
    Format("CSV", named_csv.recognises, named_csv.read),
    Format("BOP results", bop_results.recognises, bop_results.read),
    TUM,
    TABLE_FOLDER,
)


def format_of(path: Path, access: Access) -> Format | None:
    return next((each for each in FORMATS if each.recognises(path, access)), None)


def read(path: Path, options: Options, access: Access) -> Recording:
    if not access.check(path).exists():
        raise UserError(f"{path}: there is no such file or folder. Check the path.")
    if (found := format_of(path, access)) is None:
        if path.is_file() and not "".join(tables.head(readable(path, access))).strip():
            raise UserError(f"{path}: the file is empty. Choose another.")
        raise UserError(f"{path}: this is in none of the formats that Scenescope reads: {KNOWN}.")
    recording = found.read(path, options, access)
    if found.home is None or not path.is_dir() or not access.allows(home := found.home(path)):
        return recording
    return beside.completed(recording, home, access, options.first_frame)
