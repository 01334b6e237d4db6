from typing import Any

from fotia.base.options import with_options
from fotia.cli.evaluate import print_place
from fotia.cli.options import Config, CubePath, ModelPath, ProfilePath, options_of
from fotia.evaluation.settings import EnsembleSettings
from fotia.forecast.settings import EngineSettings
from fotia.project import load_project, required


@options_of(EngineSettings, panel="Engine")
@options_of(EnsembleSettings, rules="--rule", show_days="--show-day", figure_formats="--figure-format")
def ensemble(
    cube: CubePath = None, model: ModelPath = None, profile: ProfilePath = None, config: Config = None, **options: Any
) -> None:
    """Score each member of an ensemble and their mean, median and max, and study how far they agree."""
    project = load_project(config).updated(cube=cube, model=model, profile=profile)
    settings, engine = with_options(options, project.ensemble, project.engine)
    source = required(project.cube, "cube")
    members = required(project.model, "model")

    from fotia.workflows.ensemble import ensemble as study

    folder = settings.folder("ensemble", [members])
    print(study(source, members, settings, out=folder, profile=project.profile, **engine.as_options()))
    print_place(folder, settings)
