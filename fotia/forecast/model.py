"""A trained forecast model of any kind: its features, what turns them into a map, and how it was trained."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fotia.base.digest import digest
from fotia.base.errors import FotiaError, explaining
from fotia.base.settings import Settings
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import InputReader, MissingInput
from fotia.datacube.profile import Profile
from fotia.forecast.features import Features
from fotia.forecast.kinds.blend import BlendPredictor, Part, part_folder
from fotia.forecast.kinds.cellwise import CellwisePredictor, MemberReader
from fotia.forecast.kinds.logistic import Regression
from fotia.forecast.kinds.network import NetworkPredictor, OwnNetwork
from fotia.forecast.kinds.trees import Forest
from fotia.forecast.predictor import Predictor
from fotia.forecast.samples.settings import Years
from fotia.learning.bundle import Bundle, open_bundle, write_bundle

if TYPE_CHECKING:
    from torch.nn import Module

KIND = "forecast"
MEMBER_READERS: dict[str, MemberReader] = {"trees": Forest.read, "logistic": Regression.read}


class Training(Settings):
    """How a model came about. `years` holds only years that gave samples."""

    profile: Profile
    years: Years
    settings: dict[str, Any]
    # Fire and no-fire samples of each split.
    samples: dict[str, dict[str, int]]
    # recall, precision, f1, auroc, auprc of the members' mean, by split (validation, test); None if undefined.
    scores: dict[str, dict[str, float | None]]
    mlflow_run: str | None = None
    # `day_fingerprint` of a few training days, which tells the cube from another wherever it is moved.
    cube: dict[date, str] = {}


def day_fingerprint(cube: Cube, day: date) -> str | None:
    """A hash of the day's features, mask and fires; None if the cube lacks them."""
    try:
        inputs = InputReader(cube).inputs(day, 1, [*cube.profile.daily], [*cube.profile.static])
    except MissingInput:
        return None
    fires = cube.fires(day)
    return digest(inputs.digest, cube.mask(day), fires and fires.burned)


@dataclass(frozen=True, repr=False)
class Model:
    """A trained model, as `train` and `load_model` give it. Its weights are read when it first makes a map.

    Example:
        model = fotia.load_model("model")
        print(model, model.training.years.train, model.score_table())
    """

    bundle: Bundle
    features: Features
    training: Training
    predictor: Predictor

    def __repr__(self) -> str:
        kind = self.training.settings.get("network") if self.learner == "network" else self.learner
        members = f"{self.members} members of " if self.members > 1 else ""
        first, *later = self.training.years.train
        years = f"{first} to {later[-1]}" if later else first
        return f"<Model {self.name}: {members}{kind}, {len(self.features.channels)} features, trained on {years}>"

    @property
    def learner(self) -> str:
        return _learner_of(self.bundle)

    @property
    def path(self) -> Path:
        return self.bundle.path

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def hash(self) -> str:
        return self.bundle.hash

    @property
    def members(self) -> int:
        return self.bundle.members

    def score_table(self) -> pd.DataFrame:
        """The scores on the validation and test samples. A blend has no samples, and gives those of its parts."""
        if self.learner == "blend":
            return pd.concat({f"{part.name} ({part.learner})": part.score_table() for _, part in _parts(self.bundle)})
        return pd.DataFrame(self.training.scores, dtype=float).T

    @property
    def networks(self) -> list["Module"]:
        """The PyTorch module of each member."""
        if not isinstance(self.predictor, NetworkPredictor):
            raise FotiaError(f"{self.path} is no network: its learner is {self.learner}.")
        return [*self.predictor.networks]


def load_model(path: Model | str | Path, network: OwnNetwork | None = None) -> Model:
    """Open a model's folder.

    `network` is needed only for a network with layers that fotia cannot describe: the module, which is copied and
    left as it is, or the function that makes it.

    Example:
        print(fotia.load_model("model"))
    """
    if isinstance(path, Model):
        return path if network is None else load_model(path.path, network)
    bundle = open_bundle(Path(path), KIND)
    features = Features.of(bundle.model.get("features"), bundle.path)
    training = Training.of(bundle.training, bundle.path)
    return Model(bundle, features, training, _predictor(bundle, features, network))


def _predictor(bundle: Bundle, features: Features, network: OwnNetwork | None) -> Predictor:
    learner = _learner_of(bundle)
    if learner == "network":
        return NetworkPredictor(bundle, features, network)
    if learner in MEMBER_READERS:
        return CellwisePredictor(bundle, features, MEMBER_READERS[learner])
    if learner == "blend":
        return BlendPredictor(features, [Part(w, part.features, part.predictor) for w, part in _parts(bundle, network)])
    raise FotiaError(f"{bundle.path} is a model of another kind ({learner}); upgrade fotia to open it.")


def _parts(bundle: Bundle, network: OwnNetwork | None = None) -> list[tuple[float, Model]]:
    """The models in a blend, with their weights. A user's `network` is for those that hold none."""
    parts = []
    with explaining(f"The model {bundle.path} is damaged", ValueError, KeyError, TypeError):
        for number, entry in enumerate(json.loads(bundle.read(0))):
            part = load_model(bundle.path / part_folder(number))
            if part.hash != entry["hash"]:
                raise FotiaError(f"The model {bundle.path} is damaged: {part.name} is not the model that it blended.")
            is_described = bool(part.bundle.model.get("network"))
            parts.append((float(entry["weight"]), part if is_described else load_model(part, network)))
    return parts


def write_model(
    folder: Path, files: Mapping[str, bytes], description: dict[str, Any], features: Features, training: Training
) -> None:
    """Fill a draft folder with a file for each member, and with what their predictor needs to know besides."""
    model = description | {"features": features.model_dump(mode="json")}
    write_bundle(folder, KIND, files, model, training.model_dump(mode="json"))


def _learner_of(bundle: Bundle) -> str:
    return bundle.model.get("learner", "network")
