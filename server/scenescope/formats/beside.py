"""What lies beside the poses in a folder: images or a video, the camera's file, and meshes named for their classes."""

from dataclasses import replace
from pathlib import Path

from scenescope.access import Access
from scenescope.formats import calibration, images, video
from scenescope.formats.folders import files_in, folders_in
from scenescope.formats.meshes import SUFFIXES as MESH_SUFFIXES
from scenescope.formats.meshes import shape_with_mesh
from scenescope.formats.recording import Footage, Recording
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry

_IMAGE_FOLDERS = ("rgb", "color", "images", "frames")
_MESH_FOLDERS = ("mesh", "meshes", "models")
_LARGEST_IN_METRES = 3.0  # a larger mesh may well be in another unit, which is then asked for


def completed(recording: Recording, folder: Path, access: Access, first_frame: int) -> Recording:
    """With what the folder adds. Where it holds several videos or cameras' files, none is taken."""
    footage, meshes = Footage(), meshes_near(folder, access)
    if not recording.footage.images:
        footage = pictures(folder, access, first_frame)
    if len(files := calibrations(folder, access)) == 1:
        recording.sources.append(files[0])
        footage = replace(footage, camera=calibration.read_camera(files[0], access))

    def shape_of(kind: str) -> Shape | None:
        named = [mesh for mesh in meshes if mesh.stem == kind or (recording.is_class_guessed and len(meshes) == 1)]
        if (shape := recording.shape_of(kind)) or not named:
            return shape
        recording.sources.append(named[0])
        shape = shape_with_mesh(named[0], 1.0, access, Symmetry(), None, None, "")
        return shape if shape.size.max() < _LARGEST_IN_METRES else None

    return replace(recording, footage=recording.footage.over(footage), shape_of=shape_of)


def has_companions(folder: Path, access: Access) -> bool:
    return bool(_picture_places(folder, access) or calibrations(folder, access) or meshes_near(folder, access))


def pictures(folder: Path, access: Access, first_frame: int = 0) -> Footage:
    if not (places := _picture_places(folder, access)):
        return Footage()
    if places[0].is_dir():
        return images.numbered(files_in(places[0], images.SUFFIXES), access)
    return video.read(places[0], access, first_frame)


def calibrations(path: Path, access: Access) -> list[Path]:
    files = files_in(_folder(path), (".yaml", ".yml", ".json", ".txt"))
    starts = ("camera_info", "cam_k", "_camera_settings", "camera.json", "camera.yaml", "intrinsics")
    return [file for file in files if file.name.lower().startswith(starts) and access.allows(file)]


def meshes_near(path: Path, access: Access) -> list[Path]:
    folders = [_folder(path), *(inner for inner in folders_in(_folder(path)) if inner.name.lower() in _MESH_FOLDERS)]
    return [file for folder in folders for file in files_in(folder, MESH_SUFFIXES) if access.allows(file)]


def _picture_places(folder: Path, access: Access) -> list[Path]:
    named = [inner for name in _IMAGE_FOLDERS for inner in folders_in(folder) if inner.name.lower() == name]
    videos = files_in(folder, tuple(video.CONTAINERS))
    return list(filter(access.allows, named + (videos if len(videos) == 1 else [])))


def _folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent
