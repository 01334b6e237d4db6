from typing import Any

from fotia.base.errors import FotiaError, listed
from fotia.cli.options import Config, CubePath, ProfilePath, options_of
from fotia.forecast.settings import TrainSettings
from fotia.project import load_project, required


@options_of(TrainSettings, seamless="--seamless/--padded")
def train(cube: CubePath = None, profile: ProfilePath = None, config: Config = None, **options: Any) -> None:
    """Train trees, logistic regression, networks or a blend of them. The same command resumes an interrupted run."""
    project = load_project(config).updated(cube=cube, profile=profile)
    settings = project.train.updated(**options)
    if ignored := settings.ignored(options):
        names = listed(f"--{name.replace('_', '-')}" for name in ignored)
        raise FotiaError(f"{names} would change nothing, since the learner is {settings.learner}. Check --learner.")
    folder = required(settings.out or project.model, "out")
    opened = project.open_cube()

    from fotia.forecast import training

    model = training.train(opened, folder, settings)
    scores = model.score_table().dropna(how="all")
    if not scores.empty:
        print(scores.to_string(float_format="{:.3f}".format, na_rep="-"))
    print(f"The model is in {folder}")
