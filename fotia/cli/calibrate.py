from typing import Annotated

from typer import Option

from fotia.cli.evaluate import Months
from fotia.cli.options import Config, CubePath, Device, ModelPath, OutFolder, ProfilePath, Scheduler, Tolerance


def calibrate(
    cube: CubePath = None,
    model: ModelPath = None,
    days: Annotated[list[str] | None, Option(help="FROM..TO within the validation years; by default all.")] = None,
    months: Months = None,
    out: OutFolder = None,
    tolerance: Tolerance = None,
    device: Device = None,
    scheduler: Scheduler = None,
    profile: ProfilePath = None,
    config: Config = None,
) -> None:
    """Fit real probabilities and five danger classes on the validation years' maps, and store them with the model."""
    from fotia.project import load_project, required

    project = load_project(config, cube=cube, model=model, profile=profile)
    source, folder = required(project.cube, "cube"), required(project.model, "model")
    beside = folder.resolve().with_name(f"{folder.resolve().name}-calibration")
    settings = project.calibrate.updated(days=days, months=months, out=out or project.calibrate.out or beside)
    engine = project.engine.updated(tolerance=tolerance, device=device, scheduler=scheduler)

    from fotia.workflows.calibrate import calibrate as fit

    print(fit(source, folder, settings, profile=project.profile, engine=engine))
    print(f"\nThe calibration is in {folder}, and its reliability diagram in {settings.out}")
