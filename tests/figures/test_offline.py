"""What an exported page holds. tests/browser/test_export.py opens one."""

import base64
import gzip
import re

import msgpack
import numpy as np
import pytest

import scenescope
from scenescope.errors import UserError
from scenescope.figures import overlay
from scenescope.figures.view import View
from scenescope.publishing import offline


def parts_of(path):
    found = re.findall(r'<script type="text/plain" id="([\w-]+)">([^<]*)', path.read_text("utf-8"))
    return {name: base64.b64decode(text) for name, text in found}


def unpacked(part):
    return msgpack.unpackb(gzip.decompress(part), ext_hook=lambda _, floats: np.frombuffer(floats, "<f4"))


def test_it_holds_the_chosen_frames_to_a_tenth_of_a_pixel_and_no_path(clip, tmp_path):
    parts = parts_of(scenescope.export(clip, tmp_path / "a.html", frames=(12, None, 2)))
    run = unpacked(parts["run"])
    assert run["info"]["frames"] == [12, 16, 20] and len(run["timeline"]["lanes"][0]["missed"]) == 3
    assert set(parts) == {"run", "views-0", "photo-0", "photo-1", "photo-2"}
    drawing = overlay.camera_drawing(clip.moment(3), View(layers=("truth", "contacts", "boxes", "detections")))
    assert unpacked(parts["views-0"])[1][0]["drawing"]["segments"] == pytest.approx(drawing.segments.ravel(), abs=0.07)
    everything = (tmp_path / "a.html").read_bytes() + gzip.decompress(parts["run"]) + gzip.decompress(parts["views-0"])
    assert clip.folder.parent.name.encode() + b"/" not in everything


def test_a_page_too_large_to_open_is_refused(clip, tmp_path, monkeypatch):
    monkeypatch.setattr(offline, "MOST_BYTES", 1000)
    monkeypatch.setattr(offline, "_CHUNK", 1)
    with pytest.raises(UserError, match="Take fewer frames"):
        scenescope.export(clip, tmp_path / "a.html")
    assert not list(tmp_path.iterdir())
