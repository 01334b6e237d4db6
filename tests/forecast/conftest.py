import pytest
import xarray as xr

import fotia

SMALL = {"sampling": {"max_positives": 60}, "trees": {"rounds": 25, "min_leaf": 20, "rate": 0.15}}


@pytest.fixture(scope="session")
def cube_in_memory(synthetic_cube):
    return fotia.open_cube(xr.load_dataset(synthetic_cube))


@pytest.fixture(scope="session")
def blended(cube_in_memory, tmp_path_factory):
    """Two forests, which count three times, and a logistic regression without the land's cover."""
    parts = [{"learner": "trees", "members": 2, "weight": 3}, {"learner": "logistic", "without": "CLC_*"}]
    return fotia.train(cube_in_memory, tmp_path_factory.mktemp("blend") / "blend", blend=parts, **SMALL)


@pytest.fixture(scope="session")
def trees(blended):
    return fotia.load_model(blended.path / "part-0")


@pytest.fixture(scope="session")
def logistic(blended):
    return fotia.load_model(blended.path / "part-1")
