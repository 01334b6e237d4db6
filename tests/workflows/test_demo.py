from unittest.mock import Mock

import pytest

from fotia import FotiaError
from fotia.workflows import demo


def test_an_earlier_releases_demo_gains_the_trees_and_a_changed_one_is_left_alone(stored_format, tmp_path, monkeypatch):
    folder = stored_format("demo-1", tmp_path)
    (folder / "cube.nc").touch()
    (folder / "model").mkdir()
    for step in "synthesize", "train", "write_maps", "evaluate":
        monkeypatch.setattr(demo, step, Mock())
    demo.demo(folder)
    assert [call.kwargs for call in demo.train.call_args_list] == [{"learner": "trees"}]
    assert demo.evaluate.call_args.args[1] == [folder / "model", folder / "trees"]

    with (folder / "fotia.yaml").open("a") as project:
        project.write("engine: {tolerance: 0}\n")
    with pytest.raises(FotiaError, match="other work"):
        demo.demo(folder)
