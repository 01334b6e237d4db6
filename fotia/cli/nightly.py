from datetime import datetime
from typing import Annotated

from typer import Option

from fotia.cli.options import Config, CubePath, Device, ModelPath, OutFolder, ProfilePath

_TIMES = ["%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M%z"]


def nightly(
    cube: CubePath = None,
    model: ModelPath = None,
    out: OutFolder = None,
    now: Annotated[
        datetime | None,
        Option(formats=_TIMES, metavar="TIME", help="Rehearse, as in 2021-08-02T18:00, into OUT-rehearsal."),
    ] = None,
    device: Device = None,
    profile: ProfilePath = None,
    config: Config = None,
) -> None:
    """Take in the new files, and issue the maps, tables and page for the coming days."""
    from fotia.nightly.night import run_nightly
    from fotia.project import load_project, required

    project = load_project(config, cube=cube, model=model, profile=profile)
    issues = run_nightly(
        required(project.cube, "cube"),
        required(project.model, "model"),
        project.nightly.updated(out=out),
        sources=project.build if project.build.model_fields_set else None,
        fwi=project.fwi,
        profile=project.profile,
        engine=project.engine.updated(device=device),
        now=now,
    )
    for issue in issues.itertuples():
        print(f"{issue.folder} {'issued' if issue.written else 'is up to date'}. {issue.notes}".strip())
