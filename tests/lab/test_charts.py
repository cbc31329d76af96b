import json
from dataclasses import asdict
from xml.etree import ElementTree

import numpy as np
import pytest

from scenescope.figures.chart import Axis, bars, chart, dots, heat_map, line, vertical
from scenescope.figures.chart_painter import render_charts


@pytest.mark.parametrize("seed", range(40))
def test_an_axis_holds_its_data_and_has_a_few_distinct_ticks(seed):
    rng = np.random.default_rng(seed)
    log = bool(seed % 2)
    values = rng.normal(rng.choice([0, 1, 300]), 1, rng.integers(1, 9)) * 10 ** rng.uniform(-9, 9)
    values = 10 ** rng.normal(0, 10 ** rng.uniform(-1, 1), 5) if log else values
    axis = chart("", Axis("x"), Axis("y", log=log), [dots(values, values)]).y
    assert axis.least < values.min() <= values.max() < axis.most
    assert 2 <= len({tick.text for tick in axis.ticks}) == len(axis.ticks) <= 9
    for tick in axis.ticks:
        assert float(tick.text.replace("−", "-").replace(",", "")) == pytest.approx(tick.at)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("log", [False, True])
def test_gaps_and_empty_charts_pass_through_json_and_the_painter(log):
    gappy = chart("", Axis("x"), Axis("y", log=log), [line([0, 1, 2, 3], [1, np.nan, np.inf, 0]), vertical(np.nan)])
    empty = chart("", Axis("x"), Axis("y", log=log), [line([], [])])
    one_cell = chart("", Axis("x"), Axis("y"), [], heat_map([0], [0], [[1]], Axis("z", log=log)))
    assert json.loads(json.dumps(asdict(gappy), allow_nan=False))["marks"][0]["y"] == [1, None, None, 0]
    assert render_charts([gappy, empty, one_cell], "png").startswith(b"\x89PNG")


def test_names_stay_text():
    name = "_$x^$ <b> & 漢"
    drawn = chart(name, Axis(name, categories=[name]), Axis(name), [bars([0], [1], name)])
    assert "".join(ElementTree.fromstring(render_charts([drawn], "svg")).itertext()).count(name) == 5
