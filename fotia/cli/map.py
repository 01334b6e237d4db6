from typing import Annotated

from typer import Option

from fotia.cli.options import Config, CubePath, Device, ModelPath, OutFolder, ProfilePath, Scheduler, Tolerance


def map(
    cube: CubePath = None,
    model: ModelPath = None,
    date: Annotated[list[str] | None, Option(help="DAY, FROM..TO or latest (default); may be repeated.")] = None,
    out: OutFolder = None,
    engine: Annotated[str | None, Option(help="shared (default), or patchwise, the slow reference.")] = None,
    tolerance: Tolerance = None,
    device: Device = None,
    scheduler: Scheduler = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace maps that another model made.")] = False,
    profile: ProfilePath = None,
    config: Config = None,
) -> None:
    """Write a fire probability map for each day. Maps that are up to date are skipped."""
    from fotia.forecast.mapping import write_maps
    from fotia.project import load_project, required

    project = load_project(config, cube=cube, model=model, profile=profile)
    settings = project.map.updated(date=date, out=out)
    how = project.engine.updated(method=engine, tolerance=tolerance, device=device, scheduler=scheduler)
    maps = write_maps(
        required(project.cube, "cube"),
        required(project.model, "model"),
        settings.date,
        settings.out,
        profile=project.profile,
        overwrite=overwrite,
        **how.model_dump(),
    )
    for path, written in zip(maps.path, maps.written, strict=True):
        print(path if written else f"{path} is up to date")
