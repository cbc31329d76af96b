"""A belief as a notebook shows it: the figure, and a table of what rests on what. It needs no script and no server."""

import base64
from html import escape

import numpy as np

from scenescope.belief import Moment
from scenescope.figures.export import render
from scenescope.figures.view import Kind, View
from scenescope.wording import label_of, length, resting, share

_PARENTS_SHOWN = 3
_TITLES = ("Object", "Rests", "Position from the camera (m)", "Score", "90% error bound")


def as_html(moment: Moment) -> str:
    belief, rows = moment.belief, []
    objects, poses, parents = belief.snapshot.objects, belief.poses, belief.parents
    if not objects:
        return "<p>Nothing has been detected yet.</p>"
    for index in np.flatnonzero(belief.snapshot.is_confirmed):
        item = objects[index]
        likely = [(name, p) for name, p in parents[item.name].items() if p >= 0.005][:_PARENTS_SHOWN]
        cells = (
            label_of(item.name, objects),
            ", ".join(f"{resting(name, objects)} {share(p)}" for name, p in likely) if belief.structures else "",
            ", ".join(f"{value:.3f}" for value in poses[item.name][:3, 3]),
            share(belief.score[index]),
            length(belief.error_90[index]),
        )
        rows.append(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>")
    head = "".join(f"<th>{title}</th>" for title in _TITLES)
    kind: Kind = "figure" if belief.structures else "camera" if moment.frame and moment.frame.camera else "3d"
    picture = base64.b64encode(render(moment, View(kind), "svg")).decode()
    return (
        f'<img alt="The belief" style="max-width: min(100%, 720px)" src="data:image/svg+xml;base64,{picture}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    )
