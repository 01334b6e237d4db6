from typing import Any

from fotia.base.options import with_options
from fotia.cli.evaluate import print_place
from fotia.cli.options import Config, CubePath, ProfilePath, options_of
from fotia.evaluation.settings import EvaluateSettings
from fotia.forecast.settings import EngineSettings, TrainSettings
from fotia.project import load_project
from fotia.workflows.study_settings import CrossValidationSettings


@options_of(EngineSettings, panel="Engine")
@options_of(EvaluateSettings, only=["months", "areas", "verdict_area", "reference", "report", "track"], panel="Scoring")
@options_of(TrainSettings, only=["epochs", "seamless", "members"], panel="Training", seamless="--seamless/--padded")
@options_of(CrossValidationSettings, networks="--network", learners="--learner")
def cross_validate(cube: CubePath = None, profile: ProfilePath = None, config: Config = None, **options: Any) -> None:
    """Choose between recipes: score many seasons, each by models that saw only earlier years. A rerun resumes."""
    project = load_project(config).updated(cube=cube, profile=profile)
    sections = project.cross_validation, project.evaluate, project.train, project.engine
    settings, scoring, recipe, engine = with_options(options, *sections)
    opened = project.open_cube()

    from fotia.workflows.cross_validation import cross_validate as judge

    print(judge(opened, settings, train=recipe, evaluate=scoring, **engine.as_options()))
    print_place(settings.out / "evaluation", scoring)
