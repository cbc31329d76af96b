"""A scene, and then each frame with its snapshot, as the bodies of requests: the record's own MessagePack maps."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from scenescope import limits
from scenescope.errors import UserError
from scenescope.live import checks
from scenescope.runs import codec
from scenescope.runs.header import checked_name
from scenescope.sequence import Frame, Sequence
from sgcore.scene import INFERRED_TABLE, Scene, SceneObject
from sgcore.snapshot import Snapshot, Verdicts

VERSION = 2
MOST_BYTES = 128 << 20  # of one request


def scene_body(sequence: Sequence, name: str) -> bytes:
    entries = codec.scene_entries(sequence.scene)
    return codec.pack({"version": VERSION, "name": name, "scene": sequence.name, "entries": entries})


def read_scene(body: bytes) -> tuple[Sequence, str]:
    with _reading():
        message, objects = codec.unpack(body), list[SceneObject]()
        if message["version"] != VERSION:
            raise UserError("The server and the program that logs to it have different releases. Upgrade the older.")
        limits.check(len(message["entries"]) - 1, limits.TRACKED_OBJECTS, "objects", "The scene", "Leave some out.")
        for entry in message["entries"][1:]:
            objects.append(codec.next_object(entry, objects))
        scene = checks.checked_scene(codec.scene_of(message["entries"][0] | {"hierarchy": ()}, objects))
        return Sequence(checked_name(message["scene"]), scene), checked_name(message["name"])


def frame_body(frame: Frame, snapshot: Snapshot) -> bytes:
    camera, verdicts = snapshot.T_world_camera, snapshot.verdicts
    return codec.pack(
        {
            "frame": codec.frame_entry(frame),
            "objects": [(item.name, item.kind) for item in snapshot.objects],
            "blocks": [codec.block_entry(block, camera.position) for block in snapshot.blocks],
            "camera": codec.pose_array(camera),
            "verdicts": verdicts and (verdicts.objects, verdicts.inlier_probabilities),
            "log_evidence": snapshot.log_evidence,
            "acceptance": dict(snapshot.acceptance),
            "sample_size": snapshot.weighed_sample_size,
            "existence": snapshot.existence,
        }
    )


def read_frame(body: bytes, scene: Scene, last: Frame | None) -> tuple[Frame, Snapshot]:
    known = (INFERRED_TABLE, *scene.objects)
    by_name, by_kind = {item.name: item for item in known}, {item.kind: item for item in known[::-1]}
    with _reading():
        message = codec.unpack(body)
        frame, camera = checks.checked_frame(codec.frame_of(message["frame"]), last), codec.pose_of(message["camera"])
        snapshot = Snapshot(
            tuple(
                by_name.get(name) or replace(by_kind[kind], name=name, pose=None) for name, kind in message["objects"]
            ),
            tuple(codec.block_of(entry, camera.position) for entry in message["blocks"]),
            camera,
            None if message["verdicts"] is None else Verdicts(*message["verdicts"]),
            message["log_evidence"],
            message["acceptance"],
            message["sample_size"],
            message["existence"],
        )
        return frame, checks.checked_snapshot(snapshot, frame)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise UserError(
            f"This is not what `scenescope.Logger` sends ({type(error).__name__}). Log with that."
        ) from None
