"""A run that is cut short shows only what is whole, and says what it lacks."""

import json
import random
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import scenescope
from scenescope.cli import main
from scenescope.errors import UserError
from scenescope.runs.header import FRAMES, HEADER, LOGS, OBJECTS, PARTICLES
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper
from tests.faults.campaign import campaign
from tests.faults.inputs import STORED
from tests.faults.mutation import mutated_file
from tests.runs.samples import stack_sequence

WHOLE = STORED / "runs-0.1.0/fork"


def chunk_ends(part):
    ends = [0]
    for chunk in Run(WHOLE).chunks(part):
        ends.append(ends[-1] + 8 + len(chunk))
    return ends


@pytest.mark.parametrize("part", LOGS)
@pytest.mark.parametrize("padded", [False, True], ids=["cut", "zeroed, as by a power cut"])
def test_a_log_cut_at_any_offset(tmp_path, rounds, part, padded):
    folder, content, ends = shutil.copytree(WHOLE, tmp_path / "run"), (WHOLE / part).read_bytes(), chunk_ends(part)
    whole, rng = Run(WHOLE), random.Random(part)
    offsets = {end + near for end in ends for near in (-1, 0, 1, 4, 8, 9)} & set(range(len(content)))
    for offset in offsets | set(rng.sample(range(len(content)), min(20 * rounds, len(content)))):
        (folder / part).write_bytes(cut := content[:offset].ljust(len(content) * padded, b"\0"))
        if (kept := sum(cut[:end] == content[:end] for end in ends[1:])) == len(ends) - 1:
            continue  # it ended in zeros anyway
        if part == OBJECTS:
            with pytest.raises(UserError, match="lacks part of its run"):
                Run(folder)
            continue
        with closing(Run(folder)) as run:
            assert len(run) == len(run.timeline().frames) == kept
            assert f"only {kept} of its 8 frames" in run.shortfall
            assert not kept or run.belief(-1).parents == whole.belief(kept - 1).parents


@pytest.mark.parametrize("part", LOGS[2:])
def test_lost_results_are_computed_again(tmp_path, part):
    whole = scenescope.track(stack_sequence(8), tmp_path / "whole", preset="default")
    folder, content = shutil.copytree(whole.folder, tmp_path / "run"), (whole.folder / part).read_bytes()
    (folder / part).write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    list(Stepper(run := Recorder(folder)).advance())
    assert (run.shortfall, run.belief(7).parents) == (None, whole.belief(7).parents)


def test_nothing_writes_to_a_run_that_has_lost_inputs(tmp_path, capsys):
    folder = shutil.copytree(WHOLE, tmp_path / "run")
    (folder / FRAMES).write_bytes((WHOLE / FRAMES).read_bytes()[:1500])
    with pytest.raises(UserError, match="is cut short"):
        Recorder(folder)
    assert (folder / PARTICLES).read_bytes() == (WHOLE / PARTICLES).read_bytes()
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["export", str(folder), "--out", str(tmp_path / "a.csv")])
    assert "is cut short" in capsys.readouterr().err


@pytest.mark.parametrize("part", [FRAMES, OBJECTS, PARTICLES])
def test_a_scene_whose_run_is_damaged_gets_a_new_one_and_the_old_can_be_deleted(app_client, world, part):
    recipe = {"scene": str(world / "bop/scene.yaml"), "seed": 7}
    app_client.wait(old := app_client.post("/api/runs", json=recipe).json())
    content = (file := Path(old, part)).read_bytes()
    file.write_bytes(content[:50] + (b"?" + content[51:] if part == PARTICLES else b""))
    assert (new := app_client.post("/api/runs", json=recipe).json()) != old
    assert app_client.wait(new)["done"] == 6
    assert app_client.delete("/api/runs", params={"run": old}).status_code == 200
    assert not Path(old).exists()


def test_a_damaged_run_fails_neither_the_lists_nor_its_page(app_client, runs, rounds):
    folder = Path(runs[0]).with_name("damaged")

    def case(rng, note):
        shutil.copytree(WHOLE, folder)
        try:
            header = json.loads((WHOLE / HEADER).read_text()) | {
                "created": f"2026-01-01T00:00:{rng.random():09.6f}+00:00"
            }
            (folder / HEADER).write_text(json.dumps(header | {"detector": "mine"}))  # so that no process is started
            file = folder / rng.choice([HEADER] * 8 + [*LOGS])
            file.write_bytes(mutated_file(file.read_bytes(), rng))
            note(file.name)
            for listing in ("/api/runs", "/api/scenes"):
                assert app_client.get(listing).status_code == 200
            view = {"kind": "view", "index": 4, "stage": None, "view": {}}
            for request in (view, *({"kind": kind} for kind in ("info", "timeline", "inputs", "findings"))):
                problem = app_client.reply(folder, request)["problem"]
                assert "terminal has the details" not in (problem or ""), problem
        finally:
            shutil.rmtree(folder)

    campaign("run", 6 * rounds, case)
