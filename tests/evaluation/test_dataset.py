import shutil
from pathlib import Path

import pytest

from scenescope import UserError
from scenescope.access import Access
from scenescope.formats.dataset import open_dataset
from tests.evaluation.data import write_data


def names(dataset):
    return [scene.name for scene in dataset.scenes]


def test_scenes_without_rows_are_left_out_with_a_notice(data):
    shutil.copytree(data.scene(1), data.scene(7))
    dataset = open_dataset(data.root, data.results())
    assert names(dataset) == ["000001", "000002"] and "000007" in dataset.notices[0]
    assert dataset.scenes[1].open().scene_id == 2
    assert names(open_dataset(data.root, data.results(), only="02")) == ["000002"]
    with pytest.raises(UserError, match="rows for scenes 1, 2, but for none of 000007"):
        open_dataset(data.root, data.results(), only=["7"])
    with pytest.raises(UserError, match="no scene '9'"):
        open_dataset(data.root, data.results(), only=["9"])


def test_the_rows_of_one_split_are_never_scored_on_another(data):
    shutil.copytree(data.root / "test", data.root / "train_pbr")
    dataset = open_dataset(data.root, data.results())
    assert {scene.path.parent.name for scene in dataset.scenes} == {"test"} and "in test" in dataset.notices[0]
    with pytest.raises(UserError, match="both scene 1"):
        open_dataset(data.root, data.results().rename(data.root / "mine.csv"))


def test_rows_that_name_no_scene_serve_only_one(data):
    (file := data.root / "rows.csv").write_text("frame,class,x,y,z,qw,qx,qy,qz\n1,1,0,0,1,1,0,0,0\n")
    with pytest.raises(UserError, match="do not say which of the 2 scenes"):
        open_dataset(data.root, file)
    assert names(open_dataset(data.root, file, only=[1])) == ["000001"]
    file.write_text("scene_id,frame,class,x,y,z,qw,qx,qy,qz\n2,1,1,0,0,1,1,0,0,0\n5,1,1,0,0,1,1,0,0,0\n")
    assert names(open_dataset(data.root, file)) == ["000002"]


def test_each_scene_may_have_a_file_of_the_same_name(data):
    for number in data.scenes:
        shutil.copy(data.results(), data.scene(number) / "found.csv")
    dataset = open_dataset(data.root, Path("found.csv"))
    assert [scene.detections for scene in dataset.scenes] == [data.scene(each) / "found.csv" for each in data.scenes]
    with pytest.raises(UserError, match=r"lost\.csv: there is no such file"):
        open_dataset(data.root, Path("lost.csv"))


def test_nothing_outside_the_allowed_folders_is_read(data, tmp_path):
    with pytest.raises(UserError, match="outside"):
        open_dataset(data.root, write_data(tmp_path / "other").results(), Access((data.root,)))
