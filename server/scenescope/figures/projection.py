"""From the world to a camera's pixels, with clipping and lens distortion."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scenescope.figures.primitives import Drawing, transformed
from sgcore.arrays import Floats, Ints
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose

_NEAR = 0.01  # metres
_MARGIN = 0.5  # of the image's size, kept on each side for a view that is zoomed out
_PIECE = 12  # pixels: a lens bends a line this short by far less than a pixel


@dataclass(frozen=True, eq=False)
class Viewpoint:
    camera: Camera
    T_world_camera: Pose


def project(drawing: Drawing, viewpoint: Viewpoint) -> Drawing:
    camera = viewpoint.camera
    segments, sources = _clip(transformed(drawing.segments, viewpoint.T_world_camera.inverse()), _frustum(camera))
    if any(camera.distortion):
        segments, parts = _subdivide(segments, _PIECE / camera.fx)
        sources = sources[parts]
    pixels = camera.project(segments.reshape(-1, 3).T).T.reshape(-1, 2, 2)
    offsets = sources.searchsorted(drawing.offsets)
    shown = np.flatnonzero(np.diff(offsets))
    return Drawing(tuple(drawing.strokes[index] for index in shown), np.append(offsets[shown], len(pixels)), pixels)


def _clip(segments: Floats, planes: Floats) -> tuple[Floats, Ints]:
    """The parts of segments on the inner side of every plane, and the segment that each came from."""
    heights = (planes[:, :3] @ segments.reshape(-1, 3).T + planes[:, 3:]).reshape(len(planes), -1, 2)
    lowest = heights.min(0)
    crossing = np.flatnonzero(np.minimum(lowest[:, 0], lowest[:, 1]) < 0)
    start, end = heights[:, crossing, 0], heights[:, crossing, 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        meets = start / (start - end)
    enters, leaves = np.where(start < 0, meets, 0).max(0), np.where(end < 0, meets, 1).min(0)
    kept = np.isfinite(heights[0, :, 0] + heights[0, :, 1])
    kept[crossing] &= (enters < leaves) & ~((start < 0) & (end < 0)).any(0)
    first, last = segments[crossing, :1], segments[crossing, 1:]
    shares = np.stack([enters, leaves], 1).clip(0, 1)[..., None]
    segments[crossing] = first * (1 - shares) + last * shares
    return segments[kept], np.flatnonzero(kept)


def _subdivide(segments: Floats, longest: float) -> tuple[Floats, Ints]:
    """Pieces of equal length on the plane z = 1, and the segment that each came from."""
    flat = segments / segments[..., 2:]
    counts = (np.linalg.norm(flat[:, 1] - flat[:, 0], axis=1) // longest).astype(int) + 1
    sources = np.arange(len(flat)).repeat(counts)
    steps = np.arange(len(sources)) - (counts.cumsum() - counts)[sources]
    shares = (np.stack([steps, steps + 1], 1) / counts[sources, None])[..., None]
    return flat[sources, :1] * (1 - shares) + flat[sources, 1:] * shares, sources


@lru_cache(maxsize=16)
def _frustum(camera: Camera) -> Floats:
    """(P, 4) planes about what is drawn, positive inside."""
    left, right = (np.array([-_MARGIN, 1 + _MARGIN]) * camera.width - camera.cx) / camera.fx
    top, bottom = (np.array([-_MARGIN, 1 + _MARGIN]) * camera.height - camera.cy) / camera.fy
    if not any(camera.distortion):
        sides = [[1, 0, -left, 0], [-1, 0, right, 0], [0, 1, -top, 0], [0, -1, bottom, 0]]
        return np.array([[0, 0, 1, -_NEAR], *sides])
    # Far from the axis a lens's polynomial turns back, and would fold what is out of sight into the picture.
    radii = np.linspace(0, 2 * np.hypot(max(-left, right), max(-top, bottom)), 400)
    seen = (camera.project(np.array([radii, 0 * radii, 1 + 0 * radii]))[0] - camera.cx) / camera.fx
    reach = radii[np.argmax(np.append((np.diff(seen) <= 0) | (seen[1:] > radii[-1] / 2), True))]
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    return np.array([[0, 0, 1, -_NEAR], *([np.cos(a), np.sin(a), reach * np.cos(np.pi / 12), 0] for a in angles)])
