import json
import subprocess
import sys

import pytest

from scenescope.cli import main

STACK = """
objects:
  - {name: base, size: [0.3, 0.3, 0.1], position: [0, 0, 0]}
  - {name: lid, size: [0.1, 0.1, 0.1], contact: {parent: base}}
"""


@pytest.fixture
def structure(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main(["structure", *map(str, arguments)])
        assert not end.value.code
        return capsys.readouterr().out

    return run


def assert_matches(found, expected, tolerance):
    assert found["parents"].keys() == expected["parents"].keys()
    for child, parents in expected["parents"].items():
        assert found["parents"][child] == pytest.approx(parents, abs=tolerance)


@pytest.mark.parametrize("case", ["three", "five", "tight", "broad"])
def test_exact_inference_matches_a_list_of_every_tree(shared, structure, case):
    found = json.loads(structure(shared / f"cases/structure/{case}.json", "--json"))
    expected = json.loads((shared / f"cases/structure/{case}.expected.json").read_text())
    assert found["log_evidence"] == pytest.approx(expected["log_evidence"], abs=1e-6)
    assert_matches(found, expected, 1e-6)


def test_the_sampler_matches_too_and_gives_no_evidence(shared, structure):
    found = json.loads(structure(shared / "cases/structure/broad.json", "--json", "--method", "rjmcmc"))
    assert "log_evidence" not in found
    assert_matches(found, json.loads((shared / "cases/structure/broad.expected.json").read_text()), 0.02)


def test_without_json_it_prints_tables(tmp_path, structure):
    (tmp_path / "stack.yaml").write_text(STACK)
    text = structure(tmp_path / "stack.yaml")
    assert "lid     base 50.0%, world 50.0%" in text.replace("world 50.0%, base 50.0%", "base 50.0%, world 50.0%")
    assert "lid on base" in text


def test_a_mistake_is_one_message_and_no_traceback(tmp_path):
    (tmp_path / "stack.yaml").write_text(STACK.replace(", contact: {parent: base}", ""))
    command = [sys.executable, "-m", "scenescope", "structure", tmp_path / "stack.yaml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "'lid' has no pose" in result.stderr
