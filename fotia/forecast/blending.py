"""Makes one model of several."""

import json
import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fotia.base import limits
from fotia.base.errors import FotiaError
from fotia.base.files import atomic_write, exclusive
from fotia.base.ownership import require_own
from fotia.base.settings import as_list
from fotia.datacube.profile import Profile
from fotia.forecast.features import Channel, Features
from fotia.forecast.kinds.blend import part_folder
from fotia.forecast.model import Model, Training, load_model, write_model
from fotia.forecast.samples.settings import Years
from fotia.learning.tracking import tracked


def blend(models: Sequence[Model | str | Path], out: str | Path, weights: Sequence[float] | None = None) -> Model:
    """Write into the new folder `out` a model whose log-odds are the weighted mean of these models'.

    It holds a copy of each. Without `weights` they count alike.

    Example:
        trees = fotia.train("cube.nc", "blended-trees", learner="trees", rounds=20, min_leaf=20)
        print(fotia.blend(["model", trees], "blended", weights=[1, 2]))
    """
    parts = [load_model(model) for model in as_list(models)]
    weights = [1.0] * len(parts) if weights is None else as_list(weights)
    if len(parts) < 2:
        raise FotiaError("A blend needs two models or more.")
    limits.refuse_above(limits.MEMBERS, len(parts), "models in a blend")
    if len(weights) != len(parts) or not all(0 < weight < math.inf for weight in weights):
        raise FotiaError(f"A blend of {len(parts)} models needs {len(parts)} weights above 0, or none.")
    out = Path(out).absolute()
    with exclusive(out):
        require_own(out)
        write_blend(out, parts, weights, {"learner": "blend", "models": [part.name for part in parts]})
    return load_model(out)


def write_blend(out: Path, parts: Sequence[Model], weights: Sequence[float], recipe: dict[str, Any]) -> None:
    if any(out.resolve().is_relative_to(part.path.resolve()) for part in parts):
        raise FotiaError(f"{out} lies inside one of the models that it blends. Choose another folder.")
    features = _all_features(parts)
    profile = _joined_profile(parts)
    shares = [weight / sum(weights) for weight in weights]
    listing = [{"weight": share, "hash": part.hash} for part, share in zip(parts, shares, strict=True)]
    with tracked(out.name) as run, atomic_write(out) as draft:
        run.log_settings(recipe | {"weights": shares, "runs": [part.training.mlflow_run for part in parts]})
        for number, part in enumerate(parts):
            shutil.copytree(part.path, draft / part_folder(number))
        training = Training(
            profile=profile,
            years=_years_seen(parts),
            settings=recipe,
            samples={},
            scores={},
            mlflow_run=run.id,
            cube=parts[0].training.cube,
        )
        files = {"parts.json": json.dumps(listing, indent=2).encode()}
        write_model(draft, files, {"learner": "blend"}, features, training)


def _all_features(parts: Sequence[Model]) -> Features:
    daily: dict[str, Channel] = {}
    static: dict[str, Channel] = {}
    for part in parts:
        for known, channels in ((daily, part.features.daily), (static, part.features.static)):
            for channel in channels:
                first = known.setdefault(channel.name, channel)
                if first.meaning != channel.meaning:
                    raise FotiaError(
                        f"{part.name} was trained on {channel.name} {channel.meaning}, and another of the models "
                        f"on it {first.meaning}. No cube can serve both."
                    )
    history = max(part.features.history for part in parts)
    return Features(daily=[*daily.values()], static=[*static.values()], history=history)


def _joined_profile(parts: Sequence[Model]) -> Profile:
    """The fullest of their profiles, with what the others add. A cube without one of its own is read under it."""
    profiles = sorted((part.training.profile for part in parts), key=lambda profile: -len(profile.features))
    joined = profiles[0]
    for other in profiles[1:]:
        sections = {key: dict(getattr(joined, key)) for key in ("daily", "static", "derived")}
        for key, section in sections.items():
            section |= {name: entry for name, entry in getattr(other, key).items() if name not in section}
        joined = joined.updated(**sections)
    return joined


def _years_seen(parts: Sequence[Model]) -> Years:
    """A year that any part learned from is no longer fit to validate or test the blend."""
    years: dict[str, set[int]] = {}
    for split in Years.model_fields:
        own = {year for part in parts for year in getattr(part.training.years, split)}
        years[split] = own.difference(*years.values())
    return Years.of(years)
