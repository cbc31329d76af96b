"""Results on YCB-Video's keyframes: `0048_025_mug.txt` has a line `qw qx qy qz x y z` for each in `keyframe.txt`."""

import re
from pathlib import Path

import numpy as np

from scenescope.access import Access
from scenescope.documents import read_text
from scenescope.errors import UserError
from scenescope.formats.bop_results import chosen_scene
from scenescope.formats.folders import absolute, files_in
from scenescope.formats.recording import Options, Recording
from scenescope.formats.rows import METRES, pose_rows
from scenescope.formats.tum import read_lines

_NAME = re.compile(r"([0-9]{4})_([0-9]{3}_.+)")


def recognises(path: Path, _: Access) -> bool:
    return any(_NAME.fullmatch(file.stem) for file in files_in(path, (".txt",))) and bool(brings(path))


def brings(folder: Path) -> list[Path]:
    lists = (above / "keyframe.txt" for above in (folder, *absolute(folder).parents[:2]))
    return list(filter(Path.is_file, lists))[:1]


def read(folder: Path, options: Options, access: Access) -> Recording:
    named = {file: name for file in files_in(folder, (".txt",)) if (name := _NAME.fullmatch(file.stem))}
    scene_id = chosen_scene(sorted({int(name[1]) for name in named.values()}), options.scene_id, folder)
    (listing,) = brings(folder)
    keyframes = [int(frame) for frame in re.findall(rf"\b{scene_id:04d}/([0-9]{{1,9}})", read_text(listing, access))]
    files, parts, places = [file for file, name in named.items() if int(name[1]) == scene_id], [], []
    for file in files:
        values, lines = read_lines(file, access, 7)
        if len(lines) != len(keyframes):
            raise UserError(f"{file}: it has {len(lines)} poses, but {listing} lists {len(keyframes)} of this scene's.")
        parts.append(values)
        places += [f"{file}, line {line}" for line in lines]
    values, unit = np.concatenate(parts), options.units or "m"
    # PoseCNN regresses its quaternions, and leaves it to the reader to normalise them.
    lengths = np.linalg.norm(values[:, :4], axis=1, keepdims=True)
    wxyz = values[:, :4] / np.where(np.isfinite(lengths) & (lengths > 0), lengths, 1)
    names = [named[file][2] for file in files for _ in keyframes]
    frames = np.array(keyframes * len(files), int)
    rows = pose_rows(folder, frames, names, wxyz, values[:, 4:] * METRES[unit], places.__getitem__)
    return Recording(rows, unit=unit, scene_id=scene_id, sources=[listing, *files])
