"""Writing a run, from any filter's snapshots."""

from collections import abc
from contextlib import closing
from dataclasses import asdict, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.files import scratch
from scenescope.runs import codec, vitals
from scenescope.runs.header import FRAMES, HEADER, LOGS, OBJECTS, Header, digest
from scenescope.runs.log import Log
from scenescope.runs.record import Run
from scenescope.sequence import Frame, Sequence
from sgcore.arrays import Floats
from sgcore.inference.resampling import systematic
from sgcore.presets import Settings, build_model
from sgcore.scene import SceneObject
from sgcore.snapshot import Block, Snapshot

# The most particles of a block that are recorded, when a replay can give back the rest.
KEPT_POINTS = 256
KEPT_GAUSSIANS = 40
THINNING = "thinning"  # the term for what a particle gains by standing in for those that are not recorded
_NEGLIGIBLE = 1e-9
_CHUNKS_AT_ONCE = 256


class Recorder(Run):
    """The one writer of a run, which also reads it. Opening a run this way resumes it after its last whole frame."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, _writable=True)
        if self.loss:
            raise UserError(self.loss)
        for log, count in zip(self._logs, (len(self._object_log), self.frame_count, len(self), len(self)), strict=True):
            log.truncate(count)
        self._numbers = {_identity(item): number for number, item in enumerate(self._objects)}

    @staticmethod
    def create(
        folder: Path,
        sequence: Sequence,
        settings: Settings | None = None,
        seed: int = 0,
        *,
        smoothed: bool = False,
        detector: str | None = None,
        name: str | None = None,
        scene_path: Path | None = None,
        detections_path: Path | None = None,
    ) -> "Recorder":
        """An empty run with all of the sequence's inputs in it. Without settings, it is for the user's own filter."""
        limits.check_seed(seed)
        preset = f"{settings and settings.preset}{f' with {detector}' if detector else ''}{', smoothed' * smoothed}"
        header = Header(
            name or (preset if settings else sequence.name),
            sequence.name,
            now(),
            len(sequence.frames),
            asdict(settings) if settings else None,
            seed,
            list(build_model(sequence.scene, settings).stages) if settings and not smoothed and not detector else [],
            smoothed,
            str(scene_path.resolve()) if scene_path else None,
            str(detections_path.resolve()) if detections_path else None,
            {str(path.resolve()): digest(path) for path in sequence.sources if path.is_file()},
            sequence.scene_id,
            dict(sequence.object_ids),
            list(sequence.notices),
            detector=detector,
        ).with_present_model()
        entries = {OBJECTS: codec.scene_entries(sequence.scene), FRAMES: map(codec.frame_entry, sequence.frames)}
        return Recorder.of_chunks(folder, header, {part: map(codec.pack, each) for part, each in entries.items()})

    @staticmethod
    def of_chunks(folder: Path, header: Header, contents: abc.Mapping[str, abc.Iterable[bytes]]) -> "Recorder":
        """A new run whose logs begin with these."""
        if (folder / HEADER).exists():
            raise UserError(f"{folder} already holds a run. Give another folder.")
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder} is a file. Give a folder for the run.")
        with scratch(folder if folder.exists() else folder.parent) as staging:
            staging.mkdir(parents=True)
            for part in LOGS:
                chunks = iter(contents.get(part, ()))
                with closing(Log(staging / part, writable=True)) as log:
                    while some := list(islice(chunks, _CHUNKS_AT_ONCE)):
                        log.extend(some)
                    log.sync()
            header.write(staging)
            folder.mkdir(exist_ok=True)
            for name in (*LOGS, HEADER):  # the header last, since it is what makes the folder a run
                (staging / name).replace(folder / name)
        return Recorder(folder)

    def add_frame(self, frame: Frame) -> None:
        """A frame that the sequence did not have, as from a live camera."""
        if self.frame_count and frame.observation.frame <= (last := self.frame(-1).observation.frame):
            raise UserError(f"Frame {frame.observation.frame} came after frame {last}. Give frames in order.")
        self._frames.extend([codec.pack(codec.frame_entry(frame))])

    def add(self, frame: Frame, snapshot: Snapshot) -> Belief:
        """A new frame and its snapshot, to a run whose frames all come that way."""
        limits.check(len(self) + 1, limits.FRAMES, "frames", self.header.name, "Go on in a new run.")
        self._frames.truncate(len(self))  # a frame whose snapshot was never written would put the two out of step
        self.add_frame(frame)
        return self.extend([snapshot], [frame])[0]

    def append(self, snapshot: Snapshot) -> Belief:
        """Finishes the next frame."""
        return self.extend([snapshot])[0]

    def extend(self, snapshots: abc.Sequence[Snapshot], frames: abc.Sequence[Frame] = ()) -> list[Belief]:
        """Finishes the next frames, at less cost for each. Passing them saves reading them back."""
        if len(self) + len(snapshots) > self.frame_count:
            raise UserError(f"All {self.frame_count} frames of this run are finished. Add a frame before its snapshot.")
        frames = frames or [self.frame(len(self) + ahead) for ahead in range(len(snapshots))]
        beliefs = Belief.of_each(snapshots)
        numbers = [[self._number(item) for item in snapshot.objects] for snapshot in snapshots]
        errors = vitals.errors(self.scene, beliefs, frames)
        summaries = list(map(codec.pack, map(_summary_entry, beliefs, frames, numbers, errors)))
        with self._lock:
            self._particles.extend(codec.pack(self._particles_entry(belief), deflating=True) for belief in beliefs)
            try:
                self._summaries.extend(summaries)
            except OSError:  # the next frames' summaries would be paired with these particles
                self._particles.truncate(len(self._summaries))
                raise
        return beliefs

    def sync(self) -> None:
        """Makes the finished frames outlast a power cut too, and not only the death of the process."""
        for log in self._logs:
            log.sync()

    def finish(self) -> None:
        if self._frames.close.alive:
            self.sync()
            self.close()

    def _number(self, item: SceneObject) -> int:
        key = _identity(item)
        if key not in self._numbers:
            alike = (o for o in self._objects if o.kind == item.kind and np.array_equal(o.shape.size, item.shape.size))
            item = replace(item, shape=next(alike, item).shape)  # so that a mesh is stored once
            self._object_log.extend(map(codec.pack, codec.object_entries([item], self._objects)))
            self._numbers[key] = len(self._objects)
            self._objects.append(item)
        return self._numbers[key]

    def _particles_entry(self, belief: Belief) -> codec.Entry:
        snapshot, verdicts = belief.snapshot, belief.snapshot.verdicts
        is_users = self.header.settings is None or self.header.detector is not None
        blocks = snapshot.blocks if is_users else tuple(map(_thinned, snapshot.blocks))
        is_whole = all(kept.poses is block.poses for kept, block in zip(blocks, snapshot.blocks, strict=True))
        return {
            "blocks": [codec.block_entry(block, snapshot.T_world_camera.position) for block in blocks],
            "verdicts": verdicts and (verdicts.objects, verdicts.inlier_probabilities),
            "covariances": codec.symmetric_array(belief.spread.covariances),
            "structures": None if is_whole else [(found.parents, found.probability) for found in belief.structures],
        }


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _summary_entry(belief: Belief, frame: Frame, numbers: list[int], errors: Floats) -> codec.Entry:
    snapshot, spread = belief.snapshot, belief.spread
    position_errors, rotation_errors, pose_errors = errors
    spreads = np.sqrt(spread.covariances.trace()), spread.angles
    children, parents = np.nonzero(belief.parent_probabilities > _NEGLIGIBLE)
    return {
        "id": frame.observation.frame,
        "time": frame.observation.time,
        "objects": numbers,
        "camera": codec.pose_array(snapshot.T_world_camera),
        "means": codec.pose_array(belief.means),
        "edges": (children.tolist(), parents.tolist(), belief.parent_probabilities[children, parents].tolist()),
        "fates": vitals.fates(snapshot),
        "measures": np.array([position_errors, rotation_errors, *spreads], np.float32),
        "pose_errors": pose_errors,
        "error_90": belief.error_90.astype(np.float32),
        "existence": snapshot.existence,
        "sample_size": snapshot.weighed_sample_size,
        "log_evidence": snapshot.log_evidence,
        "acceptance": dict(snapshot.acceptance),
    }


def _thinned(block: Block) -> Block:
    """What is displayed, without what a replay gives back: ancestors, moves, and particles past the limit.

    Terms are rounded to single precision.
    """
    limit = KEPT_POINTS if block.covariances is None else KEPT_GAUSSIANS
    if len(block.log_weights) > limit:
        block = _sample(block, limit)
    with np.errstate(over="ignore"):  # a term beyond single precision rules its particle out either way
        terms = {name: values.astype(np.float32) for name, values in block.terms.items()}
    return replace(block, ancestors=None, terms=terms, moves=())


def _sample(block: Block, limit: int) -> Block:
    """The heaviest particles stay as they are, so that they keep their ranks; an even sample stands in for the rest."""
    order = np.argsort(-block.log_weights, kind="stable")
    weights, heavy = block.weights[order], limit // 4
    drawn, counts = np.unique(systematic(weights[heavy:], limit - heavy, 0.5), return_counts=True)
    shares = np.concatenate([weights[:heavy], counts * weights[heavy:].sum() / (limit - heavy)])
    kept = np.concatenate([order[:heavy], order[heavy + drawn]])[shares > 0]
    gains = np.log(shares[shares > 0] / block.weights[kept])
    terms = {name: values[kept] for name, values in block.terms.items()}
    return Block(
        block.objects,
        block.log_weights[kept] + gains,
        block.poses[:, kept],
        None if block.parents is None else block.parents[:, kept],
        None if block.faces is None else block.faces[..., kept],
        None if block.covariances is None else block.covariances[..., kept],
        terms=terms | {THINNING: gains} if terms else {},
    )


def _identity(item: SceneObject) -> tuple[object, ...]:
    """A filter may build its objects anew for every snapshot."""
    return item.name, item.kind, item.label, item.shape.size.tobytes()
