from typing import Any

from fotia.base.options import with_options
from fotia.cli.options import Config, CubePath, ProfilePath, options_of
from fotia.forecast.settings import EngineSettings, TrainSettings
from fotia.project import load_project
from fotia.workflows.study_settings import StudySettings


@options_of(EngineSettings, panel="Engine")
@options_of(TrainSettings, only=["epochs", "seamless", "seed"], panel="Training", seamless="--seamless/--padded")
@options_of(StudySettings, networks="--network", learners="--learner")
def study(cube: CubePath = None, profile: ProfilePath = None, config: Config = None, **options: Any) -> None:
    """Repeat the paper: train what is missing, compare the recipes over seeds, study the ensemble. Reruns resume."""
    project = load_project(config).updated(cube=cube, profile=profile)
    settings, recipe, engine = with_options(options, project.study, project.train, project.engine)
    opened = project.open_cube()

    from fotia.workflows.study import study as repeat

    results = repeat(
        opened, settings, train=recipe, evaluate=project.evaluate, ensemble=project.ensemble, **engine.as_options()
    )
    for name, evaluation in results.items():
        print(f"{evaluation}\n\nThe results are in {settings.out / name}\n")
