"""What might have been, to draw over a belief: a move's proposal, and another run's boxes."""

from collections.abc import Iterator

import numpy as np

from scenescope.belief import Belief, Moment
from scenescope.figures import outlines
from scenescope.figures.arrangement import box_sizes
from scenescope.figures.palette import WHITE, Palette
from scenescope.figures.primitives import Path, Stroke
from sgcore.geometry.pose import Pose
from sgcore.scene import TABLE_NAME

GHOST = Stroke("particles", None, WHITE, width=2.5, dash=(0.1, 5), halo=2)


def proposal(moment: Moment, name: str, before: Pose, proposed: Pose) -> Iterator[Path]:
    """The proposed box in white beads, a faint one where the object was, and the line between them."""
    sizes = box_sizes(moment.belief.snapshot)[:, [moment.belief.names.index(name)] * 2]
    was, ghost = outlines.boxes(Pose.stack([before, proposed]), sizes)
    faint = Stroke("particles", name, Palette(moment.scene).colour(name), 0.7, halo=1)
    yield faint, was
    yield faint._replace(colour=WHITE), np.array([[before.position, proposed.position]])
    yield GHOST._replace(object=name), ghost


def other_run(moment: Moment, other: Belief) -> Iterator[Path]:
    """Its means in beads of each object's colour. The two runs share a camera, but need not share a world."""
    T_world_other = moment.belief.snapshot.T_world_camera @ other.snapshot.T_world_camera.inverse()
    colour = Palette(moment.scene).colour
    boxes = outlines.boxes(T_world_other[None] @ other.means, box_sizes(other.snapshot))
    for name, box, is_confirmed in zip(other.names, boxes, other.snapshot.is_confirmed, strict=True):
        if is_confirmed and name != TABLE_NAME:
            yield GHOST._replace(object=name, colour=colour(name), width=2, halo=1.5), box
