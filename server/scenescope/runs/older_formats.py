"""Working out what runs of formats 1 and 2 did not record, from what they did."""

from dataclasses import replace

import numpy as np

from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.pose_error import ROTATION
from sgcore.inference import summaries
from sgcore.inference.summaries import Spread
from sgcore.snapshot import Block, Snapshot


def with_rotation_variances(snapshot: Snapshot, means: Pose, recorded: Spread) -> Snapshot:
    """The snapshot, with covariances of rotation for the particles that have only those of position.

    These formats hold each object's whole spread of rotation. What the scatter of its particles does not account for
    is their own, and is shared evenly among the axes, except for an axis of continuous symmetry.
    """
    if all(block.covariances is None for block in snapshot.blocks):
        return snapshot
    lacking = (recorded.angles**2 - summaries.spread(snapshot, means).angles ** 2).clip(0)

    def completed(block: Block) -> Block:
        if block.covariances is None:
            return block
        covariances = block.covariances.copy()
        for row, index in enumerate(block.objects.tolist()):
            free = np.eye(3)[..., None]  # projects onto the axes that the object can be seen to turn about
            if (axis := snapshot.objects[index].shape.symmetry.axis) is not None:
                axes = quaternion.rotate(block.poses.wxyz[:, row], axis)
                free = free - axes[:, None] * axes
            covariances[ROTATION, ROTATION, row] += lacking[index] * free / free.trace()
        return replace(block, covariances=covariances)

    return replace(snapshot, blocks=tuple(map(completed, snapshot.blocks)))
