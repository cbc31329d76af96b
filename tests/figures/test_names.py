"""Names stay literal text in every output. tests/browser/test_export.py has the HTML file."""

import json
import shutil
import subprocess

import pygraphviz
import pytest
from matplotlib.backends.backend_agg import RendererAgg

import scenescope
from tests.figures.awkward import NAMES, write_awkward
from tests.figures.test_export import svg_texts
from tests.figures.test_table import rows_of

VIEWS = ["figure", "structure", "timeline"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    return scenescope.track(write_awkward(folder / "scène $x$"), folder / "run")


@pytest.mark.parametrize("view", VIEWS)
def test_svg(run, tmp_path, view):
    assert set(NAMES) <= set(svg_texts(scenescope.export(run, tmp_path / "a.svg", view=view).read_bytes()))


@pytest.mark.parametrize("view", VIEWS)
def test_pdf(run, tmp_path, view, missing):
    if not shutil.which("pdftotext"):
        missing("poppler-utils")
    text = subprocess.check_output(["pdftotext", "-raw", scenescope.export(run, tmp_path / "a.pdf", view=view), "-"])
    assert [name for name in NAMES if name not in text.decode()] == []


def test_dot(run, tmp_path):
    dot = scenescope.export(run, tmp_path / "a.dot").read_text("utf-8")
    assert set(NAMES) <= set(svg_texts(pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot")))


@pytest.mark.parametrize("name", ["a.png", "a.mp4", "a.gif"])
def test_pictures(run, tmp_path, monkeypatch, name):
    """Pixels cannot be read back, so this listens to what the rasteriser is asked to set."""
    asked, draw_text = set(), RendererAgg.draw_text

    def listen(renderer, pen, x, y, text, font, angle, ismath=False, **rest):
        asked.add((text, bool(ismath)))
        draw_text(renderer, pen, x, y, text, font, angle, ismath, **rest)

    monkeypatch.setattr(RendererAgg, "draw_text", listen)
    scenescope.export(run, tmp_path / name)
    assert {(text, False) for text in NAMES} <= asked


def test_csv(run, tmp_path):
    rows = rows_of(scenescope.export(run, tmp_path / "a.csv"))
    written = {"'=1+1" if name == "=1+1" else name for name in NAMES}
    assert {row["object"] for row in rows} == {row["label"] for row in rows} == written
    assert "'=1+1" in {row["parent"] for row in rows}
    again = scenescope.open(run.header.scene_path, tmp_path / "a.csv")
    assert set(again.frames[-1].observation.detections.kinds) == set(NAMES)


def test_json_lines_and_poses(run):
    last = json.loads((run.folder / "structure.jsonl").read_text("utf-8").splitlines()[-1])
    assert set(last["parents"]) == set(run.belief(-1).poses) - {"table"} == set(NAMES)
    assert {row["obj_id"] for row in rows_of(run.folder / "poses.csv")} == set("1234")  # BOP's format has only numbers


def test_names_can_be_turned_off(run, tmp_path):
    assert not set(NAMES) & set(svg_texts(scenescope.export(run, tmp_path / "a.svg", names=False).read_bytes()))
    assert "=1+1" not in scenescope.export(run, tmp_path / "a.dot", names=False).read_text("utf-8")
