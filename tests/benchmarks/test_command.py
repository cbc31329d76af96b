import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.figures import Cost, Figure, table, timed
from benchmarks.inputs import write_videos
from benchmarks.live_app import find_chromium
from benchmarks.measuring import in_python


def test_the_command_runs_through_every_interface(tmp_path, missing):
    if find_chromium() is None:
        missing("chromium")
    command = ["-m", "benchmarks", "--quick", "--only", "structure", "runs", "--json", tmp_path / "figures.json"]
    printed = subprocess.check_output([sys.executable, *command], cwd=Path(__file__).parents[2], text=True)
    figures = json.loads((tmp_path / "figures.json").read_text())["figures"]
    assert {figure["interface"] for figure in figures} == {"Python", "command", "HTTP", "browser"}
    assert all(figure["value"] > 0 and figure["task"] in printed for figure in figures)


def test_a_line_pairs_the_two_inputs_and_says_which_target_is_missed():
    figures = [
        timed("Open", "Python", "600 frames", Cost(0.25, 10), at_most=1),
        Figure("Play", "browser", "", 30, "frames/s", at_least=29),
        timed("Open", "Python", "6,000 frames", Cost(2.0, 40), at_most=1),
    ]
    assert [" ".join(line.split()) for line in table(figures).splitlines()[1:]] == [
        "Open Python 600 / 6,000 frames 250 ms 2 s 8.0 10, 40 ≤ 1 s: met; ≤ 1 s: MISSED",
        "Play browser 30 frames/s ≥ 29 frames/s: met",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_the_peak_counts_memory_that_is_freed_again():
    assert in_python(bytes.zfill, b"1", 80_000_000).megabytes == pytest.approx(80, abs=10)


def test_a_long_video_turns_round_without_a_jump(tmp_path):
    frames = write_videos(tmp_path, None, 320).open().frames
    before, after = (frames[index].observation.detections.poses.position for index in (295, 306))
    assert len(frames) == 320 and before.size and (before == after).all()
