from typing import Any

from fotia.base.options import with_options
from fotia.cli.options import Config, CubePath, ModelPath, ProfilePath, options_of
from fotia.evaluation.settings import CalibrateSettings
from fotia.forecast.settings import EngineSettings
from fotia.project import load_project, required


@options_of(EngineSettings, panel="Engine")
@options_of(CalibrateSettings)
def calibrate(
    cube: CubePath = None, model: ModelPath = None, profile: ProfilePath = None, config: Config = None, **options: Any
) -> None:
    """Fit real probabilities and five danger classes on the validation years' maps, and store them with the model."""
    project = load_project(config).updated(cube=cube, model=model, profile=profile)
    settings, engine = with_options(options, project.calibrate, project.engine)
    source = required(project.cube, "cube")
    folder = required(project.model, "model")
    out = settings.out or folder.resolve().with_name(f"{folder.resolve().name}-calibration")

    from fotia.workflows.calibrate import calibrate as fit

    print(fit(source, folder, settings, out=out, profile=project.profile, **engine.as_options()))
    print(f"\nThe calibration is in {folder}, and its reliability diagram in {out}")
