import pytest

import fotia
from fotia.datacube.profile import merge_changes
from fotia.workflows.model_cubes import scoring_cube
from fotia.workflows.recipes import Recipe


def test_a_model_is_reused_when_its_profile_has_only_gained_labels(stored_format, tmp_path):
    """As the built-in profile has, since the first release."""
    folder = stored_format("forecast-1", tmp_path)
    model = fotia.load_model(folder / "model")
    settings = fotia.TrainSettings.of(model.training.settings)
    feature = next(iter(model.training.profile.daily))

    def cube_with(**changes):
        return fotia.open_cube(folder / "cube.nc", merge_changes(model.training.profile.model_dump(), changes))

    labelled = cube_with(daily={feature: {"group": "heat"}}, fires={"related": ["ignition_points"]})
    assert Recipe("model", labelled, settings).models(folder / "model")[0].hash == model.hash
    assert scoring_cube([labelled, cube_with()], ["new", "old"]) is labelled
    with pytest.raises(fotia.FotiaError, match="differs in fires"):
        Recipe("model", cube_with(fires={"at_least": 9}), settings).models(folder / "model")
