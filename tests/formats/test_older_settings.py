"""Settings that were written for the first `default` model, wherever they may stand."""

import json
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import pytest

import scenescope
from scenescope import ChangeSettings, UserError
from scenescope.settings import parse_settings, resolve_settings
from sgcore.models.tracker.settings import TrackerSettings
from tests.runs.samples import stack_sequence

STORED = Path(__file__).parents[1] / "stored"
TODAY = TrackerSettings()
LIMITS = {field.name: field.metadata for field in fields(TrackerSettings)}


def migrated(**values):
    """The settings of a file in version 1, and its notices."""
    notices = []
    stated = parse_settings(json.dumps({"version": 1} | values), Path("old.json"), notices.append)
    return resolve_settings(stated), notices


def test_the_old_defaults_are_todays_without_a_notice():
    header = json.loads((STORED / "default-0.2.0/tracked/scenescope-run.json").read_text())
    assert migrated(**header["settings"] | {"particles": 13}) == (TODAY, [])


def test_keys_that_keep_their_meaning_carry_over():
    kept = {"sweeps": 3, "depth_bias": False, "noise_depth": 0.02, "p_outlier": 0.2, "bias_down": -0.01}
    assert migrated(**kept) == (replace(TODAY, **kept), [])


def test_counterparts_move_the_way_that_was_meant():
    assert migrated(patience=10)[0].leave_rate == pytest.approx(TODAY.leave_rate / 2)
    assert migrated(particles=26)[0].particles == 2 * TODAY.particles
    assert migrated(particles=1)[0].particles == 1
    assert migrated(sigma_common_bias=0.02, sigma_bias=0.04)[0].common_ratio == pytest.approx(0.5)
    assert migrated(sigma_common_bias=0)[0].common_ratio == LIMITS["common_ratio"]["ge"]
    drifts = {"noise_depth": 0.01, "drift_depth": 0.04, "noise_rotation": 0.1, "drift_rotation": 0.1}
    assert migrated(**drifts)[0].drift_ratio == pytest.approx(2)
    shares = [migrated(move_rate=rate)[0].p_moving for rate in (1e-6, 1e-4, 1e-3, 5)]
    assert shares == sorted(shares) and shares[0] < TODAY.p_moving < shares[-1]


def test_one_notice_names_what_was_clamped_converted_and_dropped():
    settings, (notice,) = migrated(noise_rotation=500, patience=1, p_wide=0.3, sigma_tilt=0.1, p_wild=0.03)
    assert settings.noise_rotation == LIMITS["noise_rotation"]["le"]
    assert "noise_rotation 500 is now" in notice and "patience 1 is now leave_rate" in notice
    assert notice.startswith("old.json: ") and notice.endswith(": p_wide, sigma_tilt.")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"patience": 0}, "patience should be a number greater than 0"),
        ({"patience": "long"}, "patience should be a number greater than 0"),
        ({"noise_depth": -1}, "noise_depth should be greater"),
        ({"noise_dept": 1}, "Did you mean 'noise_depth'"),
        ({"version": 2, "patience": 3}, "no setting 'patience'"),
        ({"version": 3}, "Upgrade Scenescope"),
    ],
)
def test_mistakes_are_still_refused(values, message):
    with pytest.raises(UserError, match=message):
        migrated(**values)


@pytest.mark.filterwarnings("error")
def test_todays_settings_and_the_thesiss_are_taken_as_they_stand(tmp_path):
    assert resolve_settings(particles=13, p_outlier=0.04) == replace(TODAY, particles=13, p_outlier=0.04)
    (file := tmp_path / "old.yaml").write_text("version: 1\nparticles: 13\n")
    assert resolve_settings(None, file, preset="thesis").particles == 13
    assert resolve_settings({"particles": 9}, file).particles == TODAY.particles


def test_a_scene_files_model_is_migrated_in_its_own_units(tmp_path):
    scene = "units: mm\nobjects: [{name: box, size: [90, 90, 90], position: [0, 0, 0], quat_wxyz: [1, 0, 0, 0]}]\n"
    (file := tmp_path / "scene.yaml").write_text(scene + "model: {camera_drift: 20, sigma_gap: 4}")
    sequence = scenescope.open(file)
    assert sequence.model == {"camera_drift": pytest.approx(0.02)}
    assert "sigma_gap" in sequence.notices[-1]
    file.write_text(scene + "model: {version: 2, camera_drift: 0.02}")
    assert scenescope.open(file).model == {"camera_drift": 0.02}


def test_old_keys_work_as_keywords_and_as_a_forks_change(tmp_path):
    with pytest.warns(UserWarning, match="patience 10 is now leave_rate"):
        run = scenescope.track(stack_sequence(4), tmp_path / "run", preset="default", patience=10)
    assert run.header.settings["leave_rate"] == pytest.approx(TODAY.leave_rate / 2)
    with pytest.warns(UserWarning, match="move_rate 5 is now p_moving"):
        fork = scenescope.fork(run, tmp_path / "fork", 2, ChangeSettings({"move_rate": 5}))
    assert fork.header.name.startswith("p_moving") and len(fork) == 4


def test_the_command_line_prints_the_notice_once_and_plainly(tmp_path):
    file = STORED / "default-settings-1.yaml"
    command = ["track", STORED / "scenes-1/video.json", "--preset", "default", "--settings", file, "--out", tmp_path]
    done = subprocess.run([sys.executable, "-m", "scenescope", *command], capture_output=True, text=True, check=True)
    (notice,) = (line for line in done.stderr.splitlines() if "earlier model" in line)
    assert notice.startswith(f"{file}: ")
