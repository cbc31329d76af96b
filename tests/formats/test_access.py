import pytest
import trimesh

from scenescope.access import Access
from scenescope.errors import UserError
from scenescope.formats import access_for, discover, open_sequence, outline

BOX = "objects: [{name: box, size: [0.1, 0.1, 0.1]}]\n"
ROW = "7,1,1,1,1 0 0 0 1 0 0 0 1,0 0 800,-1\n"
CAMERA = "camera: {fx: 1, fy: 1, cx: 0, cy: 0, width: 4, height: 4"


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "private.csv").write_text(ROW)
    trimesh.creation.box().export(tmp_path / "private.ply")
    (folder := tmp_path / "workspace").mkdir()
    (folder / "link.csv").symlink_to(tmp_path / "private.csv")
    return folder


@pytest.mark.parametrize(
    "text",
    [
        BOX + "detections: ../private.csv",
        BOX + "detections: ../absent.csv",
        BOX + "detections: link.csv",
        BOX + "truth: {poses: ../private.csv}",
        BOX + CAMERA + "}\nimages: ..",
        BOX + CAMERA + ", poses: ../private.csv}",
        "objects: [{name: box, mesh: ../private.ply}]",
        "data: ..",
    ],
)
def test_a_scene_file_in_a_folder_cannot_point_out_of_it(workspace, text):
    (workspace / "scene.yaml").write_text(text)
    with pytest.raises(UserError, match="outside the folders"):
        open_sequence(workspace, access=access_for([workspace]))


def test_a_scene_file_that_is_named_outright_brings_its_files(workspace):
    (path := workspace / "mine.yaml").write_text(BOX + "detections: ../private.csv")
    access = access_for([path])
    assert len(open_sequence(path, access=access).frames) == 1
    assert not access.allows(workspace.parent / "private.ply")


def test_a_bop_scene_brings_its_models_and_no_more(dataset):
    (results := dataset.parents[1] / "results.csv").write_text(ROW)
    assert len(open_sequence(dataset, results, access_for([dataset, results])).scene.objects) == 1
    assert not access_for([dataset]).allows(results)
    with pytest.raises(UserError, match="outside the folders"):
        open_sequence(dataset, results, Access((dataset, results)))


def test_a_link_in_a_folder_brings_no_data_set(dataset, workspace):
    (workspace / "000007").symlink_to(dataset)
    access = access_for([workspace])
    assert not access.allows(dataset.parents[1] / "models")
    assert discover(workspace, access) == []


def test_discovery_pairs_scenes_with_the_results_that_cover_them(dataset, tmp_path):
    root = dataset.parents[1]
    (root / "ours.csv").write_text(ROW)
    (root / "other_scene.csv").write_text("8" + ROW[1:])
    (root / "budget.csv").write_text("a,b\n1,2\n")
    (tmp_path / "room.yaml").write_text(BOX)
    (tmp_path / "settings.yaml").write_text("particles: 3")
    (tmp_path / "loop").symlink_to(tmp_path)
    found = [(scene.name, scene.results) for scene in discover(tmp_path)]
    assert found == [("000007", (root / "ours.csv",)), ("room", ())]
    assert (outline(dataset).frames, outline(tmp_path / "room.yaml").objects) == (5, ("box",))
    with pytest.raises(UserError, match=r"such as .*000007"):
        open_sequence(root)
