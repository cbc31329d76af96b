import shutil

import pytest

from scenescope.builtin import builtin_scenes

DESK = next(path for path in builtin_scenes() if "desk" in str(path))


@pytest.fixture
def file(tmp_path):
    return shutil.copytree(DESK if DESK.is_dir() else DESK.parent, tmp_path / "desk") / "scene.yaml"


def save(client, scene, text, original):
    return client.post(
        "/api/scene-file/save", json={"recipe": {"scene": str(scene)}, "text": text, "original": original}
    )


def test_saving_keeps_the_files_line_ends_and_mode(serve, file):
    text = file.read_text()
    file.write_text(text, newline="\r\n")
    file.chmod(0o600)
    client = serve(file.parent)
    assert client.get("/api/scene-file", params={"scene": file.parent}).json()["text"] == text
    assert save(client, file.parent, text + "# é\n", text).status_code == 200
    assert file.read_bytes() == (text + "# é\n").replace("\n", "\r\n").encode()
    assert file.stat().st_mode & 0o777 == 0o600


def test_saving_never_loses_another_edit_or_writes_a_broken_or_built_in_scene(serve, file, tmp_path):
    client, text = serve(file.parent), file.read_text()
    (tmp_path / "private.png").touch()
    assert "has changed" in save(client, file, text, "an older text").json()["detail"]
    assert "not valid YAML" in save(client, file, text + "[", text).json()["detail"]
    assert "outside" in save(client, file, text.replace("images: rgb", "images: ../private.png"), text).json()["detail"]
    assert "read-only" in save(client, DESK, text, text).json()["detail"]
    assert file.read_text() == text


def test_bare_data_gets_a_text_that_runs_and_is_never_written(client, stack):
    found = client.get("/api/scene-file", params={"scene": stack.scene}).json()
    assert not found["writable"]
    recipe = {"scene": str(stack.scene), "detections": str(stack.results)}
    text = found["text"] + "model: {preset: thesis, particles: 7}\n"
    client.wait(run := client.post("/api/scene-file/run", json={"recipe": recipe, "text": text}).json())
    assert client.view(run, 59)["particles"] == 7
    assert not (stack.scene / "scene.yaml").exists()
