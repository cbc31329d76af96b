"""What a BOP data set keeps beside its scenes: models, their names, and the camera."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from scenescope.access import Access
from scenescope.documents import read_mapping
from scenescope.errors import UserError
from scenescope.formats import calibration
from scenescope.formats.bop_frames import numbers, whole_key
from scenescope.formats.folders import absolute
from scenescope.formats.meshes import SUFFIXES, shape_with_mesh
from scenescope.formats.rows import METRES, checked_poses
from sgcore.arrays import Floats, unit
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry

_MODEL_FOLDERS = ("models", "models_cad", "models_eval", "models_reconst")
_MM = METRES["mm"]
_LEAST_PIVOT = 1e-4  # metres; less is rounding


@dataclass(frozen=True)
class Dataset:
    root: Path
    models: Path

    @staticmethod
    def around(scene: Path) -> "Dataset":
        """Usually two folders up; a scene copied out of its split may have the models nearer."""
        given = absolute(scene)  # a linked scene may belong where the link is
        roots = [root for path in (given, scene.resolve()) for root in (path, *path.parents[:2])]
        found = (Dataset(root, root / name) for root in roots for name in _MODEL_FOLDERS)
        usual = Dataset(given.parent.parent, given.parent.parent / "models")
        return next((dataset for dataset in found if dataset.has_models), usual)

    @property
    def has_models(self) -> bool:
        """Many a folder is called `models`; BOP's hold these files."""
        return any(self.models.glob("models_info.json")) or any(self.models.glob("obj_*"))

    @property
    def names_file(self) -> Path:
        return self.root / "object_names.json"

    @property
    def camera_file(self) -> Path:
        """YCB-Video and T-LESS have one for each sensor; the test images are of the one named here."""
        files = [self.root / f"camera{sensor}.json" for sensor in ("", "_uw", "_primesense")]
        return next(filter(Path.is_file, files), files[0])

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.models, self.names_file, self.camera_file

    def result_files(self) -> list[Path]:
        return sorted([*self.root.glob("*.csv"), *self.root.glob("results*/*.csv")])

    def camera(self, access: Access, sources: list[Path]) -> Camera | None:
        if not access.allows(self.camera_file) or not self.camera_file.exists():
            return None
        sources.append(self.camera_file)
        return calibration.read_camera(self.camera_file, access)

    def labels(self, access: Access, sources: list[Path]) -> dict[int, str]:
        names = _optional(self.names_file, access, sources)
        return {whole_key(key, self.names_file): str(name) for key, name in names.items() if name}

    def shapes(self, access: Access, sources: list[Path]) -> Callable[[str], Shape | None]:
        """By a name such as obj_000003. Only those asked for are loaded, and their files added to `sources`."""
        info_file = self.models / "models_info.json"

        @cache
        def infos() -> dict[int, Any]:
            return {whole_key(key, info_file): info for key, info in _optional(info_file, access, sources).items()}

        def shape_of(name: str) -> Shape | None:
            if not re.fullmatch("obj_[0-9]+", name) or not self.has_models:
                return None
            meshes = (access.check(self.models) / f"{name}{suffix}" for suffix in SUFFIXES)
            mesh, id_ = next(filter(Path.is_file, meshes), None), int(name[4:])
            if mesh is None and id_ not in infos():
                return None
            sources.extend([mesh] if mesh else [])
            return _shape(infos().get(id_, {}), mesh, f"{info_file}, object {id_}", access)

        return shape_of


def _optional(path: Path, access: Access, sources: list[Path]) -> dict[str, Any]:
    if not access.allows(path) or not path.exists():
        return {}
    sources.append(path)
    return read_mapping(path, access)


def _shape(info: Any, mesh: Path | None, where: str, access: Access) -> Shape:
    if not isinstance(info, dict) or (mesh is None and "size_x" not in info):
        raise UserError(
            f"{where}: the object has neither a size nor a mesh. Add its min_x, min_y, min_z, size_x, size_y and "
            "size_z in mm."
        )
    size, centre = None, None
    if "size_x" in info:
        size, low = (
            np.array([numbers([info], f"{key}_{axis}", 1, lambda _: where).item() for axis in "xyz"]) * _MM
            for key in ("size", "min")
        )
        if (size < 0).any() or not size.any():
            raise UserError(f"{where}: size_x, size_y and size_z should be positive.")
        centre = low + size / 2
        if mesh is None:
            return Shape(size, centre, _symmetry(info, centre, where))
    assert mesh is not None
    shape = shape_with_mesh(mesh, _MM, access, Symmetry(), size, centre, "BOP has both in millimetres.")
    return replace(shape, symmetry=_symmetry(info, shape.centre, where))


def _symmetry(info: dict[str, Any], centre: Floats, where: str) -> Symmetry:
    discrete, continuous = (info.get(f"symmetries_{kind}") or [] for kind in ("discrete", "continuous"))
    if not isinstance(discrete, list) or not isinstance(continuous, list):
        raise UserError(f"{where}: symmetries_discrete and symmetries_continuous should be lists.")
    key = "symmetries_discrete"
    matrices = numbers([{key: matrix} for matrix in discrete], key, 16, lambda _: where).reshape(-1, 4, 4)
    turns = checked_poses(matrices[:, :3, :3].reshape(-1, 9), matrices[:, :3, 3] * _MM, lambda _: f"{where}, {key}")
    axes = numbers(continuous, "axis", 3, lambda _: f"{where}, symmetries_continuous")
    if not axes.any(1).all():
        raise UserError(f"{where}: the axis of a continuous symmetry should not be zero.")
    axis = unit(axes[0]) if len(axes) else None
    # Each symmetry says A·pivot = b: a turn leaves the pivot in place, and the spin's axis passes through it.
    equations = [(np.eye(3) - matrix[:3, :3], matrix[:3, 3]) for matrix in turns.matrix()]
    if axis is not None:
        offset = numbers([{"offset": [0, 0, 0]} | continuous[0]], "offset", 3, lambda _: where)[0] * _MM
        across = np.eye(3) - np.outer(axis, axis)
        equations.append((across, across @ offset))
    return Symmetry(np.c_[quaternion.IDENTITY, turns.wxyz], axis, _pivot(equations, centre))


def _pivot(equations: list[tuple[Floats, Floats]], centre: Floats) -> Floats:
    """From the centre. Where a whole axis stays in place, to within rounding, it is the nearest point of that."""
    if not equations:
        return np.zeros(3)
    left, right = (np.concatenate(side) for side in zip(*equations, strict=True))
    pivot = np.linalg.lstsq(left, right - left @ centre, rcond=0.05)[0]
    return pivot if np.linalg.norm(pivot) >= _LEAST_PIVOT else np.zeros(3)
