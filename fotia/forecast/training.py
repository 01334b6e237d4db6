"""From a cube to a model bundle."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from fotia.base.digest import digest
from fotia.base.errors import FotiaError, listed
from fotia.base.files import exclusive
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.forecast.blending import write_blend
from fotia.forecast.kinds.blend import part_folder
from fotia.forecast.kinds.network import OwnNetwork
from fotia.forecast.learners.cellwise import train_cellwise
from fotia.forecast.model import Model, load_model
from fotia.forecast.selection import chosen_features
from fotia.forecast.settings import TrainOptions, TrainSettings
from fotia.learning.bundle import DESCRIPTION_FILE
from fotia.learning.processes import is_helper_process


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
        model = fotia.train("cube.nc", "my-trees", learner="trees", rounds=20, min_leaf=20)
        print(model.score_table())
    """
    own = network if callable(network) else None
    named = {"network": network if own is None else "custom"}
    (settings,) = with_options(named | options, settings or TrainSettings())
    cube = open_cube(cube, profile)
    out = Path(out).absolute()
    if is_helper_process() and (out / DESCRIPTION_FILE).exists():
        return load_model(out, own)
    require_own(out)
    cache = settings.cache or out.parent / ".fotia-samples"
    if settings.learner == "blend":
        _train_blend(cube, out, settings, cache, own)
    else:
        _train_one(cube, out, settings, cache, own)
    return load_model(out, own)


def _train_one(
    cube: Cube, out: Path, settings: TrainSettings, cache: Path, own: OwnNetwork | None, shared: Sequence[str] = ()
) -> None:
    cube.require_features(_features_of(cube, [settings]))
    if settings.learner == "network":
        from fotia.forecast.learners.network import train_networks

        train_networks(cube, out, settings, cache, own if settings.network == "custom" else None)
    else:
        train_cellwise(cube, out, settings, cache, shared)


def _train_blend(cube: Cube, out: Path, settings: TrainSettings, cache: Path, own: OwnNetwork | None) -> None:
    """Finished parts wait beside `out`, so that an interrupted run goes on with the others."""
    weights, parts = zip(*settings.parts(), strict=True)
    cube.require_features(_features_of(cube, parts))
    waiting = out.with_name(f".{out.name}.training")
    data = cube.profile.model_dump_json(), cube.stack.version()
    folders = [
        waiting / digest(part.recipe(), data) / f"{out.name}-{part_folder(number)}" for number, part in enumerate(parts)
    ]
    networks = [(folder, part) for folder, part in zip(folders, parts, strict=True) if part.learner == "network"]
    for _, part in networks:
        _require_network(part.network, own)
    if networks and is_helper_process():
        # The other parts, and the blend itself, are the first process's work.
        for folder, part in networks:
            if not folder.exists():
                _train_one(cube, folder, part, cache, own)
        raise SystemExit
    with exclusive(out):
        require_own(out)
        for number, (folder, part) in enumerate(zip(folders, parts, strict=True)):
            if not folder.exists():
                log.info("Training part %d of %d", number + 1, len(parts))
                alike = [
                    each for each in parts if each.learner != "network" and each.full_sampling == part.full_sampling
                ]
                _train_one(cube, folder, part, cache, own, _features_of(cube, alike))
        write_blend(out, [load_model(folder) for folder in folders], weights, settings.recipe())
        shutil.rmtree(waiting)


def _require_network(name: str, own: OwnNetwork | None) -> None:
    """A mistyped learner reads as a network's name, and would show only after the parts before it were trained."""
    from fotia.forecast.networks import NAMES

    is_own = name == "custom" and own is not None
    if name not in NAMES and not is_own:
        raise FotiaError(f"Cannot blend {name!r}. A part is one of trees, logistic, {listed(NAMES)}.")


def _features_of(cube: Cube, recipes: Sequence[TrainSettings]) -> list[str]:
    used = {name for recipe in recipes for name in chosen_features(cube.profile, recipe.features, recipe.without)}
    return [name for name in cube.profile.features if name in used]
