"""A moment, as the page's message. What is drawn is decided in `scenescope.figures`."""

from scenescope.api.messages import FrameView, ObjectInfo, Orbit, Size
from scenescope.belief import Moment
from scenescope.figures import arrangement, overlay, staging, structures
from scenescope.figures.palette import Palette
from scenescope.figures.primitives import Drawing
from scenescope.figures.view import View


def object_info(palette: Palette, name: str) -> ObjectInfo:
    return ObjectInfo(name, palette.label(name), palette.colour(name))


def camera_size(moment: Moment) -> Size:
    camera = staging.camera_viewpoint(moment).camera
    return Size(camera.width, camera.height)


def frame_view(moment: Moment, view: View, index: int, stage: int | None, filtered: bool) -> FrameView:
    palette, drawing, orbit, cells = Palette(moment.scene), Drawing.of(()), None, []
    if view.kind == "3d":
        drawing, start = overlay.world_drawing(moment, view), staging.default_orbit(moment)
        orbit = Orbit(start.eye.tolist(), start.target.tolist(), start.up.tolist(), staging.ORBIT_FIELD_OF_VIEW)
    elif view.kind == "collage":
        cells = overlay.collage(moment, view)
    else:
        drawing = overlay.camera_drawing(moment, view)
    snapshot = overlay.shown_belief(moment, view).snapshot
    detections = moment.observation.detections if moment.observation else None
    return FrameView(
        index=index,
        stage=stage,
        kind=view.kind,
        filtered=filtered,
        objects=[object_info(palette, name) for name in sorted(moment.belief.names, key=palette.place)],
        detections=None if detections is None else len(detections),
        camera=camera_size(moment),
        drawing=drawing,
        orbit=orbit,
        cells=cells,
        particles=arrangement.particle_count(snapshot),
        particle_probability=arrangement.particle(snapshot, view.particle).probability
        if view.mode == "particle"
        else 1,
        trees=structures.likeliest_trees(moment, view.trees),
        parents=moment.belief.parents,
    )
