"""Exporting tracks as the CSV that `track` writes too."""

from typing import BinaryIO

from scenescope.progress import Progress
from scenescope.publishing.footage import Footage, Shot
from scenescope.publishing.order import Order
from scenescope.runs.track_table import TrackTable


def write(footage: Footage, order: Order, file: BinaryIO, progress: Progress) -> None:
    indices = footage.single(order) if order.frame is not None else footage.span(order)
    footage.prepare(indices, progress)
    table = TrackTable(file, footage.scene)
    for done, index in enumerate(indices, 1):
        moment = footage.moment(Shot(index))
        table.write([(moment.observation, moment.belief)])
        progress("Writing", done, len(indices))
