"""The project file, `fotia.yaml`, which supplies the options missing from a command line."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import Field

from fotia.base.errors import FotiaError, listed
from fotia.base.settings import ConfigPath, Settings
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.profile import ProfileSetting
from fotia.detection.settings import DetectionSettings
from fotia.evaluation.settings import CalibrateSettings, EnsembleSettings, EvaluateSettings
from fotia.feeds.settings import FetchSettings
from fotia.forecast.settings import EngineSettings, MapSettings, TrainSettings
from fotia.nightly.settings import NightlySettings
from fotia.workflows.study_settings import CrossValidationSettings, StudySettings

if TYPE_CHECKING:
    from fotia.datacube.cube import Cube

PROJECT_FILE = Path("fotia.yaml")

Value = TypeVar("Value")


class Project(Settings):
    """A project file. Each attribute is one of its keys; a section is the `settings` of that command's function.

    Example:
        print(fotia.load_project().train.epochs)
    """

    cube: ConfigPath | None = None
    profile: ProfileSetting | None = None
    # What `train` writes and the other commands read, unless they are told otherwise.
    model: ConfigPath | None = None
    engine: EngineSettings = Field(default_factory=EngineSettings)
    train: TrainSettings = Field(default_factory=TrainSettings)
    map: MapSettings = Field(default_factory=MapSettings)
    evaluate: EvaluateSettings = Field(default_factory=EvaluateSettings)
    ensemble: EnsembleSettings = Field(default_factory=EnsembleSettings)
    calibrate: CalibrateSettings = Field(default_factory=CalibrateSettings)
    study: StudySettings = Field(default_factory=StudySettings)
    cross_validation: CrossValidationSettings = Field(default_factory=CrossValidationSettings)
    fetch: FetchSettings | None = None
    build: BuildSettings = Field(default_factory=BuildSettings)
    fwi: FwiSettings = Field(default_factory=FwiSettings)
    nightly: NightlySettings = Field(default_factory=NightlySettings)
    detection: DetectionSettings = Field(default_factory=DetectionSettings)

    def __repr__(self) -> str:
        return f"<Project with {listed(sorted(self.model_fields_set), 20) or 'the defaults'}>"

    def open_cube(self) -> "Cube":
        from fotia.datacube.cube import open_cube

        return open_cube(required(self.cube, "cube"), self.profile)


def load_project(config: str | Path | None = None) -> Project:
    """The named project file, else `fotia.yaml` here, else the defaults.

    Example:
        project = fotia.load_project("fotia.yaml")
        model = fotia.train(project.cube, "second-model", project.train, epochs=1)
    """
    path = Path(config or PROJECT_FILE)
    return Project.from_file(path) if config or path.exists() else Project()


def required(value: Value | None, option: str) -> Value:
    if value is None:
        raise FotiaError(f"Give --{option}, or set `{option}` in {PROJECT_FILE}.")
    return value
