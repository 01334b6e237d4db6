"""From a cube to a model bundle."""

from datetime import date
from pathlib import Path
from typing import Unpack

import torch

from fotia.base.errors import FotiaError
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.forecast.members import Members
from fotia.forecast.model import Model, OwnNetwork, Training, day_fingerprint, load_model, own_network, save_model
from fotia.forecast.networks import Network, build_network
from fotia.forecast.sample_scores import sample_scores
from fotia.forecast.samples.patches import Samples, load_samples
from fotia.forecast.samples.sampling import SPLITS
from fotia.forecast.samples.settings import Years
from fotia.forecast.settings import TrainOptions, TrainSettings
from fotia.learning.fitting import fit, workspace
from fotia.learning.tracking import Run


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
    channels. `settings` is a project's `train` section, which the options override.

    Example:
        model = fotia.train("cube.nc", "my-model", network="basic-cnn", epochs=1, sampling={"max_positives": 50})
        print(model.score_table())
    """
    factory = network if callable(network) else None
    (settings,) = with_options(options, settings or TrainSettings())
    settings = settings.updated(network=network if factory is None else "custom")
    cube = open_cube(cube, profile)
    out = Path(out).absolute()
    require_own(out)
    if not cube.profile.features:
        raise FotiaError(f"The profile {cube.profile.name!r} has no `daily` or `static` feature to learn from.")
    cube.require([feature.variable or name for name, feature in cube.profile.features.items()])
    networks = [_member(number, len(cube.profile.features), settings, factory) for number in range(settings.members)]
    cache = settings.cache or out.parent / ".fotia-samples"
    samples = load_samples(cube, settings.years, settings.sampling, networks[0].history, networks[0].patch, cache)
    counts, fingerprints = _sample_counts(samples), _fingerprints(cube, samples)
    recipe = settings.model_dump(mode="json", exclude={"out", "cache"})
    with workspace(out, recipe, samples.folder.name + repr(networks[0])) as space:
        members = Members(networks, samples, settings)
        device = fit(
            members, None, None, space,
            epochs=settings.epochs, seed=settings.seed, hardware=settings.hardware,
            reload_dataloaders_every_n_epochs=1, limit_val_batches=None if counts["validation"]["fire"] else 0,
        )  # fmt: skip
        if space.run is None:
            raise SystemExit  # Only the first process of a multi-device run goes on.
        if not members.best_loss.isfinite().all():
            raise FotiaError("Training diverged: the loss is not a number. Lower the learning rate.")
        training = Training(
            profile=cube.profile,
            years=_years_used(samples),
            settings=recipe,
            samples=counts,
            scores=_scores(members.to(device), samples, space.run),
            mlflow_run=space.run.id,
            cube=fingerprints,
        )
        save_model(out, list(members.best), samples.features, training)  # type: ignore[arg-type]
    return load_model(out, factory)


def _member(number: int, channels: int, settings: TrainSettings, factory: OwnNetwork | None) -> Network:
    torch.manual_seed(settings.seed * 1000 + number)
    if factory is None:
        return build_network(settings.network, channels, settings.seamless)
    return own_network(factory, channels)


def _sample_counts(samples: Samples) -> dict[str, dict[str, int]]:
    labels = {split: samples.table.fire[samples.indices(split)] for split in SPLITS}
    counts = {split: {"fire": int(fire.sum()), "no_fire": int((~fire).sum())} for split, fire in labels.items()}
    log.info(
        "Samples, fire and no fire: %s", ", ".join(f"{s} {n['fire']} and {n['no_fire']}" for s, n in counts.items())
    )
    if not counts["validation"]["fire"]:
        log.warning("The validation years give no sample, so the last epoch's weights are kept")
    return counts


def _fingerprints(cube: Cube, samples: Samples) -> dict[date, str]:
    """Of up to five fire days, spread over the training years."""
    table = samples.table
    days = sorted(set(table.day[(table.split == "train") & table.fire].dt.date))
    return {day: mark for day in days[:: len(days) // 5 + 1] if (mark := day_fingerprint(cube, day))}


def _years_used(samples: Samples) -> Years:
    return Years.of({split: sorted(set(samples.table.day[samples.indices(split)].dt.year)) for split in SPLITS})


def _scores(members: Members, samples: Samples, run: Run) -> dict[str, dict[str, float | None]]:
    scores = {}
    for split in ("validation", "test"):
        fire = samples.table.fire[samples.indices(split)].to_numpy()
        scores[split] = sample_scores(members.probabilities(split), fire)
        run.log_metrics({f"{split}_{name}": score for name, score in scores[split].items()})
    return scores
