import pytest

from fotia.detection.dataset.patches import cut_patches
from fotia.detection.settings import PatchSettings
from tests.detection.scenes import SIX_FIRES, burning, write_product


@pytest.fixture
def product(tmp_path):
    return write_product(tmp_path / "product", burning())


@pytest.fixture(scope="session")
def six_fires(tmp_path_factory):
    numbers = burning((240, 390), SIX_FIRES, seed=3, radius=7)
    return write_product(tmp_path_factory.mktemp("six-fires"), numbers, saturated=numbers[6] == 65535)


@pytest.fixture(scope="session")
def patch_folder(six_fires, tmp_path_factory):
    out = tmp_path_factory.mktemp("data") / "patches"
    cut_patches([six_fires], out, PatchSettings(size=64, overlap=36, labels="murphy"))
    return out
