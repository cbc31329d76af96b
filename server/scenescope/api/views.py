"""A moment, as the page's message. What is drawn is decided in `scenescope.figures`."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from scenescope.api.messages import DetectionRow, Estimate, FrameView, ObjectInfo, Orbit, Size
from scenescope.belief import Belief, Moment
from scenescope.figures import arrangement, overlay, staging, structures
from scenescope.figures.palette import Palette
from scenescope.figures.primitives import Drawing, Path
from scenescope.figures.projection import project
from scenescope.figures.view import View
from sgcore.scene import TABLE_NAME
from sgcore.snapshot import UNASSIGNED


def object_info(palette: Palette, name: str) -> ObjectInfo:
    return ObjectInfo(name, palette.label(name), palette.colour(name))


def camera_size(moment: Moment) -> Size:
    camera = staging.camera_viewpoint(moment).camera
    return Size(camera.width, camera.height)


def frame_view(
    moment: Moment, view: View, index: int, stage: int | None, filtered: bool, ghosts: Sequence[Path] = ()
) -> FrameView:
    palette, drawing, orbit, cells = Palette(moment.scene), Drawing.of(()), None, []
    if view.kind == "3d":
        drawing, start = overlay.world_drawing(moment, view), staging.default_orbit(moment)
        drawing = _over(drawing, Drawing.of(ghosts)) if ghosts else drawing
        orbit = Orbit(start.eye.tolist(), start.target.tolist(), start.up.tolist(), staging.ORBIT_FIELD_OF_VIEW)
    elif view.kind == "collage":
        cells = overlay.collage(moment, view)
    else:
        drawing = overlay.camera_drawing(moment, view)
        drawing = _over(drawing, project(Drawing.of(ghosts), staging.camera_viewpoint(moment))) if ghosts else drawing
    snapshot = overlay.shown_belief(moment, view).snapshot
    confirmed = compress(moment.belief.names, moment.belief.snapshot.is_confirmed)
    detections = moment.observation.detections if moment.observation else None
    return FrameView(
        index=index,
        stage=stage,
        kind=view.kind,
        filtered=filtered,
        objects=[object_info(palette, name) for name in sorted(confirmed, key=palette.place)],
        estimates=_estimates(moment.belief, palette),
        detections=None if detections is None else len(detections),
        camera=camera_size(moment),
        drawing=drawing,
        orbit=orbit,
        cells=cells,
        particles=arrangement.particle_count(snapshot, view.block),
        particle_probability=arrangement.particle(snapshot, view.particle, view.block).probability
        if view.mode == "particle"
        else 1,
        trees=structures.likeliest_trees(moment, view.trees),
        parents=moment.belief.parents,
    )


def detection_rows(moment: Moment) -> list[DetectionRow]:
    belief, palette, rows = moment.belief, Palette(moment.scene), list[DetectionRow]()
    found, verdicts = moment.observation and moment.observation.detections, belief.snapshot.verdicts
    if not found:
        return rows
    means = belief.snapshot.T_world_camera.inverse().apply(belief.means.position)
    truth, kinds = moment.frame and moment.frame.truth, {item.name: item.kind for item in moment.scene.objects}
    true = list(zip(truth.names, truth.poses.position.T, strict=True)) if truth else []
    for row, (kind, position) in enumerate(zip(found.kinds, found.poses.position.T, strict=True)):
        owner = UNASSIGNED if verdicts is None else verdicts.objects[row]
        errors = (
            float(np.linalg.norm(position - at)) for name, at in true if kinds.get(name.partition("#")[0]) == kind
        )
        rows.append(
            DetectionRow(
                row,
                object_info(palette, kind if owner == UNASSIGNED else belief.names[owner]),
                float(found.scores[row]),
                float(np.linalg.norm(position)),
                None if owner == UNASSIGNED else float(np.linalg.norm(position - means[:, owner])),
                min(errors, default=None),
                None if verdicts is None else float(verdicts.inlier_probabilities[row]),
            )
        )
    return rows


def _estimates(belief: Belief, palette: Palette) -> list[Estimate]:
    rows = zip(belief.names, belief.score, belief.error_90, belief.snapshot.is_confirmed, strict=True)
    estimates = [
        Estimate(object_info(palette, name), float(score), float(bound), not is_confirmed)
        for name, score, bound, is_confirmed in rows
        if name != TABLE_NAME
    ]
    return sorted(estimates, key=lambda each: (each.is_tentative, palette.place(each.object.name)))


def _over(below: Drawing, above: Drawing) -> Drawing:
    offsets = np.append(below.offsets, above.offsets[1:] + len(below.segments))
    return Drawing(below.strokes + above.strokes, offsets, np.concatenate([below.segments, above.segments]))
