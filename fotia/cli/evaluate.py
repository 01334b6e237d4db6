from pathlib import Path
from typing import Any

from fotia.base.options import with_options
from fotia.cli.options import Config, CubePath, ProfilePath, options_of
from fotia.evaluation.settings import EvaluateSettings, ScoringSettings
from fotia.forecast.settings import EngineSettings
from fotia.project import load_project, required


@options_of(EngineSettings, panel="Engine")
@options_of(
    EvaluateSettings,
    models="--model",
    variables="--variable",
    thresholds="--threshold",
    units="--unit",
    show_days="--show-day",
    figure_formats="--figure-format",
)
def evaluate(cube: CubePath = None, profile: ProfilePath = None, config: Config = None, **options: Any) -> None:
    """Score models, stored maps and the cube's own indices on whole daily maps, and compare them."""
    project = load_project(config).updated(cube=cube, profile=profile)
    if "models" not in options:
        options["models"] = [] if "maps" in options else project.evaluate.models or project.model
    settings, engine = with_options(options, project.evaluate, project.engine)
    settings = settings.updated(map_folder=settings.map_folder or project.map.out)
    names_years = "train" in project.train.years.model_fields_set
    if settings.climatology_years is None and not settings.models and names_years:
        settings = settings.updated(climatology_years=project.train.years.train)
    source = required(project.cube, "cube")

    from fotia.workflows.evaluate import evaluate as score

    folder = settings.folder("evaluation", [*settings.models, *settings.maps])
    print(score(source, settings=settings, out=folder, profile=project.profile, **engine.as_options()))
    print_place(folder, settings)


def print_place(folder: Path, settings: ScoringSettings) -> None:
    report = f"; open {folder / 'report.html'}" if settings.report else ""
    print(f"\nThe results are in {folder}{report}")
