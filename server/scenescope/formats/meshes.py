"""Objects' surfaces, from whatever trimesh loads."""

import bz2
import tarfile
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import readable
from scenescope.errors import UserError
from sgcore.arrays import Floats
from sgcore.geometry.shape import Mesh, Shape
from sgcore.geometry.symmetry import Symmetry

if TYPE_CHECKING:
    import trimesh

SUFFIXES = (".ply", ".obj", ".glb", ".gltf", ".stl", ".off", ".dae", ".3mf")
_ARCHIVES = (".zip", ".gz", ".bz2", ".3mf", ".zae", ".3dxml")
_SIZE_MISMATCH = 3  # no measurement is off by this factor, and every wrong unit is


def load_surface(path: Path, access: Access, textured: bool = False) -> "trimesh.Trimesh":
    """In the file's own frame and unit."""
    import trimesh
    from trimesh.resolvers import FilePathResolver

    class ConfinedResolver(FilePathResolver):
        """A mesh may name other files: materials, textures, buffers."""

        def get(self, name: str) -> bytes:
            return readable(path.parent / name.strip(), access).read_bytes()

    readable(path, access)
    try:
        limits.check(_unpacked_bytes(path), limits.ARCHIVE_BYTES, "unpacked bytes", path, "Unpack the mesh.")
        surface = trimesh.load_mesh(
            path, resolver=ConfinedResolver(str(path)), process=False, skip_materials=not textured
        )
    except UserError:
        raise
    except Exception as error:  # each of trimesh's many parsers fails in its own way
        raise UserError(f"{path}: this mesh cannot be read ({error}). Export it again as PLY, OBJ or GLB.") from None
    vertices, faces = np.asarray(surface.vertices), np.asarray(surface.faces)
    is_solid = vertices.shape[1:] == faces.shape[1:] == (3,) and len(faces)
    if not is_solid or not np.isfinite(vertices).all() or faces.min() < 0 or faces.max() >= len(vertices):
        raise UserError(f"{path}: the mesh has no triangles, or broken ones. Export it again as a surface.")
    return surface


def _unpacked_bytes(path: Path) -> int:
    """Of an archive, which trimesh unpacks into memory. Counting stops just past the limit."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names, size = archive.namelist(), sum(member.file_size for member in archive.infolist())
    elif ".tar" in path.name.lower() and tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            names, size = [], 0
            while size <= limits.ARCHIVE_BYTES and (member := tar.next()):
                names.append(member.name)
                size += member.size + tarfile.BLOCKSIZE
    elif path.suffix.lower() == ".bz2":
        with bz2.open(path) as file:
            names, size = [path.stem], file.seek(limits.ARCHIVE_BYTES + 1)
    else:
        return 0
    if inner := next((name for name in names if name.lower().endswith(_ARCHIVES)), None):
        raise UserError(f"{path}: {inner} is an archive within an archive. Unpack the mesh.")
    return size


def shape_with_mesh(
    path: Path, metres: float, access: Access, symmetry: Symmetry, size: Floats | None, centre: Floats | None, cure: str
) -> Shape:
    surface = load_surface(path, access)
    mesh = Mesh(np.asarray(surface.vertices).T, np.array(surface.faces).T)
    return shape_around(mesh, path, metres, symmetry, size, centre, cure)


def shape_around(
    mesh: Mesh, path: Path, metres: float, symmetry: Symmetry, size: Floats | None, centre: Floats | None, cure: str
) -> Shape:
    """The box is the mesh's own bounds, where `size` and `centre` do not say otherwise."""
    vertices = mesh.vertices * metres
    low, high = vertices.min(1), vertices.max(1)
    size = high - low if size is None else size
    centre = (low + high) / 2 if centre is None else centre
    across, stated = np.linalg.norm(high - low), np.linalg.norm(size)
    if not stated / _SIZE_MISMATCH < across < stated * _SIZE_MISMATCH:
        raise UserError(f"{path}: the mesh is {across:.3g} m across, but its object's size is {stated:.3g} m. {cure}")
    return Shape(size, centre, symmetry, Mesh(vertices - centre[:, None], mesh.triangles, mesh.colour))
