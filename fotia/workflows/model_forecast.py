"""A trained model as a forecast. Its maps are cached, so that no comparison runs its networks twice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from fotia.datacube.cube import Cube
from fotia.datacube.inputs import MissingInput
from fotia.evaluation.calibration import Calibration, load_calibration
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.forecast import Forecast, NoMap, ValueMeaning
from fotia.evaluation.sources.members import Combined
from fotia.forecast.map_file import map_path, stored_members
from fotia.forecast.mapper import Mapper
from fotia.forecast.model import Model
from fotia.forecast.settings import EngineSettings


@dataclass(eq=False)
class Inference:
    """One Mapper for all the models that read a cube alike, so that each of its layers is read once."""

    engine: EngineSettings
    cache: Cache
    # Where `fotia map` may already have made some of the maps.
    map_folder: Path | None = None
    _mappers: dict[Cube, Mapper] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Inference, (self.engine, self.cache, self.map_folder and self.map_folder.absolute())

    def mapper(self, cube: Cube) -> Mapper:
        if cube not in self._mappers:
            self._mappers[cube] = Mapper(cube, self.engine)
        return self._mappers[cube]


@dataclass(eq=False)
class ModelMaps:
    inference: Inference
    cube: Cube
    model: Model
    _versions: dict[date, str] = field(default_factory=dict)
    _gaps: dict[date, list[str]] = field(default_factory=dict)
    _latest: tuple[date, np.ndarray] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A fresh copy of the model leaves its built networks behind.
        return ModelMaps, (self.inference, self.cube, replace(self.model))

    def version(self, day: date) -> str:
        if day not in self._versions:
            try:
                self._versions[day] = self.inference.mapper(self.cube).inputs_hash(self.model, day)
            except MissingInput as cause:
                raise NoMap(str(cause)) from cause
        return self._versions[day]

    def input_gaps(self, day: date) -> list[str]:
        if day not in self._gaps:
            self._gaps[day] = self.inference.mapper(self.cube).notes(self.model, day)
        return self._gaps[day]

    def members(self, day: date) -> np.ndarray:
        if self._latest is None or self._latest[0] != day:
            self._latest = day, self.inference.cache.array(str(day), self.version(day), lambda: self._make(day))
        return self._latest[1]

    def _make(self, day: date) -> np.ndarray:
        folder = self.inference.map_folder
        mapper = self.inference.mapper(self.cube)
        stored = stored_members(map_path(folder, day), self.version(day), self.cube.mask(day)) if folder else None
        return mapper.map(self.model, day).members if stored is None else stored


def model_forecast(
    maps: ModelMaps, name: str, calibration: Calibration | None, threshold: float | None = None
) -> Forecast:
    """The mean of the model's members. `threshold` takes the place of the model's own."""
    model = maps.model
    years = maps.model.training.years
    model.features.require_in(maps.cube)
    meaning = ValueMeaning(class_limits=calibration.class_limits if calibration else (), calibration=calibration)
    return Forecast(
        name,
        "model",
        Combined(maps, "mean", tuple(range(model.members))),
        meaning if threshold is None else replace(meaning, threshold=threshold),
        seen_years=dict.fromkeys(years.train, "train") | dict.fromkeys(years.validation, "validation"),
        test_scores=_both_classes(model.training.scores.get("test", {}), model.training.samples.get("test", {})),
        input_gaps=maps.input_gaps,
    )


def stored_model_forecast(maps: ModelMaps, name: str, threshold: float | None) -> Forecast:
    """With the calibration in its folder."""
    return model_forecast(maps, name, load_calibration(maps.model.path, maps.model.hash), threshold)


def as_seeds(runs: Sequence[Forecast]) -> list[Forecast]:
    """One recipe's forecasts, all of its name. The first keeps that, and the others become `name/seed-1` and so on."""
    first, *others = runs
    repeats = [
        replace(run, name=f"{first.name}/seed-{number}", kind="seed", recipe=first.name)
        for number, run in enumerate(others, 1)
    ]
    return [first, *repeats]


def _both_classes(scores: Mapping[str, float | None], samples: Mapping[str, int]) -> dict[str, float | None]:
    """The fire class's scores, and the no-fire class's, which follow from them and the numbers of samples."""
    recall = scores.get("recall")
    precision = scores.get("precision")
    # With a precision of 0 there is no telling how many samples were flagged.
    if recall is None or precision == 0 or not samples.get("no_fire"):
        return dict(scores)
    hits = recall * samples["fire"]
    false_alarms = hits / precision - hits if precision else 0
    right = round(samples["no_fire"] - false_alarms)
    unflagged = round(right + samples["fire"] - hits)
    return dict(scores) | {
        "no_fire_recall": right / samples["no_fire"],
        "no_fire_precision": right / unflagged if unflagged else None,
        "no_fire_f1": 2 * right / (unflagged + samples["no_fire"]),
    }


def names_of(paths: Sequence[Path], reserved: Sequence[str] = ()) -> list[str]:
    """Each path's stem; with its parent's name in front where that alone would not tell it from another."""
    full = [path.resolve() if path.name in ("", "..") else path.absolute() for path in paths]
    stems = [path.name if path.is_dir() and path.suffix.lower() != ".zarr" else path.stem for path in full]
    taken = [*stems, *reserved]
    return [
        f"{path.parent.name}/{stem}" if taken.count(stem) > 1 else stem for path, stem in zip(full, stems, strict=True)
    ]
