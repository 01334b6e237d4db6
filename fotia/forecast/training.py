"""From a cube to a model bundle."""

from pathlib import Path
from typing import Unpack

from fotia.base.errors import FotiaError
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.forecast.kinds.network import OwnNetwork
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import TrainOptions, TrainSettings


@lists_options(TrainSettings)
def train(
    cube: Cube | Source,
    out: str | Path,
    settings: TrainSettings | None = None,
    *,
    network: str | OwnNetwork | None = None,
    profile: ProfileLike | None = None,
    **options: Unpack[TrainOptions],
) -> Model:
    """Train a model into the new folder `out`; after an interruption, the same call resumes.

    `network` is the name of one of the paper's, a `torch.nn.Module`, or a function that makes one from the number of
    channels. A module is copied, and left as it is. `settings` is a project's `train` section, which the options
    override.

    Example:
        model = fotia.train("cube.nc", "my-model", network="basic-cnn", epochs=1, sampling={"max_positives": 50})
        print(model.score_table())
    """
    own = network if callable(network) else None
    (settings,) = with_options(options, settings or TrainSettings())
    settings = settings.updated(network=network if own is None else "custom")
    cube = open_cube(cube, profile)
    out = Path(out).absolute()
    require_own(out)
    if not cube.profile.features:
        raise FotiaError(f"The profile {cube.profile.name!r} has no `daily` or `static` feature to learn from.")
    cube.require([feature.variable or name for name, feature in cube.profile.features.items()])
    from fotia.forecast.learners.network import train_networks

    train_networks(cube, out, settings, settings.cache or out.parent / ".fotia-samples", own)
    return load_model(out, own)
