"""Logging the weighted particles of a filter of one's own."""

from collections.abc import Mapping
from collections.abc import Sequence as Items
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from scenescope.belief import Belief
from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.files import Location
from scenescope.live import checks
from scenescope.live.inputs import Feed, Intrinsics, Rows, SceneLike, number, numbers, poses_of, sequence_of
from scenescope.live.outlets import outlet
from sgcore.arrays import Floats, Ints
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.inference.contacts import likeliest_faces
from sgcore.inference.resampling import effective_sample_size
from sgcore.scene import WORLD_NAME, SceneObject
from sgcore.snapshot import Block, Snapshot


class Logger:
    """`to` is a folder, or the link that `scenescope serve` printed. Every frame is stored as it is given."""

    def __init__(
        self,
        scene: SceneLike,
        to: Location,
        *,
        name: str = "logged",
        camera: Intrinsics | None = None,
        token: str | None = None,
    ) -> None:
        sequence = sequence_of(scene)
        self._scene, self._feed, self._count = sequence.scene, Feed(sequence, camera), 0
        self._outlet = outlet(to, sequence, name, token)
        self.folder = self._outlet.folder

    def frame(
        self,
        poses: Mapping[str, ArrayLike],
        *,
        log_weights: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        parents: Mapping[str, str | Items[str]] | None = None,
        ancestors: ArrayLike | None = None,
        terms: Mapping[str, ArrayLike] | None = None,
        log_evidence: float | None = None,
        in_world: bool = False,
        detections: Rows | None = None,
        frame: int | None = None,
        time: float | None = None,
        image: Location | None = None,
        camera_pose: ArrayLike | None = None,
    ) -> Belief:
        """N joint particles: by name, each object's (N, 4, 4) poses, and its parent's name in each or in all."""
        inputs = self._feed.next(detections, frame, time, image, camera_pose)
        camera = inputs.observation.T_world_camera or Pose.identity()
        objects, blocks = [self._object(name) for name in poses], []
        each = [poses_of(poses[item.name], f"The poses of {item.name}", many=True) for item in objects]
        if len(counts := {its.shape[0] for its in each}) > 1:
            raise UserError(f"The objects have {min(counts)} to {max(counts)} particles. Give each the same number.")
        if objects:
            boxes = Pose.stack([item.shape.centred(its) for item, its in zip(objects, each, strict=True)])
            block = Block(
                np.arange(len(objects)),
                _log_weights(log_weights, weights, boxes.shape[1]),
                boxes if in_world else camera @ boxes,
                ancestors=None if ancestors is None else self._ancestors(ancestors),
                terms={key: numbers(values, f"The term {key!r}") for key, values in (terms or {}).items()},
            )
            blocks.append(block)
        if (table := self._scene.table) is not None and table.pose is not None and table not in objects:
            blocks.append(Block(np.array([len(objects)]), np.zeros(1), table.pose[None, None]))
            objects.append(table)
        if each and parents is not None:
            blocks[0] = _with_parents(blocks, objects, parents)
        evidence = None if log_evidence is None else number(log_evidence, "The log evidence")
        snapshot = checks.checked_snapshot(Snapshot(tuple(objects), tuple(blocks), camera, None, evidence), inputs)
        if each:
            snapshot = replace(snapshot, weighed_sample_size=effective_sample_size(blocks[0].weights))
        belief = self._outlet.add(inputs, snapshot)
        self._feed.last, self._count = inputs, counts.pop() if each else 0
        return replace(belief, scene=self._scene)

    def close(self) -> None:
        self._outlet.finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _object(self, name: str) -> SceneObject:
        """One of the scene's, or a further instance of one, as in "mug#2"."""
        known = {item.name: item for item in self._scene.objects}
        if (item := known.get(name) or known.get(str(name).rpartition("#")[0])) is None:
            raise UserError(f"The scene has no object {name!r}. {suggestion(str(name), known)}")
        return item if item.name == name else replace(item, name=name, pose=None)

    def _ancestors(self, given: ArrayLike) -> Ints:
        values = numbers(given, "The ancestors")
        if not np.isin(values, np.arange(-1, self._count or checks.MOST_PARTICLES)).all():
            raise UserError(
                f"The ancestors should be indices, from 0, among the last frame's {self._count} particles; "
                "or −1 for a new one. If they count from 1, as in Julia, subtract 1."
            )
        return values.astype(int)


def _log_weights(log_weights: ArrayLike | None, weights: ArrayLike | None, count: int) -> Floats:
    if weights is None:
        return np.zeros(count) if log_weights is None else np.atleast_1d(numbers(log_weights, "The log weights"))
    if log_weights is not None:
        raise UserError("Give `weights` or `log_weights`, and not both.")
    if ((values := np.atleast_1d(numbers(weights, "The weights"))) < 0).any():
        raise UserError("A weight is below zero. If these are logarithms, give them as `log_weights`.")
    with np.errstate(divide="ignore"):
        return np.log(values)


def _with_parents(blocks: list[Block], objects: list[SceneObject], given: Mapping[str, str | Items[str]]) -> Block:
    """And with the faces that touch, which the poses imply. An object that is left out rests on nothing."""
    block, columns = blocks[0], {item.name: index for index, item in enumerate(objects)} | {WORLD_NAME: WORLD}
    (size, count), parents = block.poses.shape, np.full((len(objects), block.poses.shape[1]), WORLD)
    for child, names in given.items():
        listed = [names] if isinstance(names, str) else [str(name) for name in names]
        for name in (name for name in {child, *listed} if name not in columns):
            raise UserError(f"The parents name {name!r}, which has no poses in this frame. {suggestion(name, columns)}")
        if len(listed) not in (1, count) or columns[child] not in range(size):
            raise UserError(f"Give parents only to objects with poses: for {child}, one name or {count}.")
        parents[columns[child]] = [columns[name] for name in listed]
    poses = Pose.concatenate([block.poses, *(other.poses[:, 0].repeated(count) for other in blocks[1:])])
    faces = likeliest_faces(np.array([item.shape.size for item in objects]).T, poses, parents)
    return replace(block, parents=parents[:size], faces=faces[:, :size])
