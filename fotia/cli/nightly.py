from typing import Annotated, Any

from typer import Option

from fotia.base.options import with_options
from fotia.cli.options import Config, CubePath, ModelPath, ProfilePath, options_of
from fotia.forecast.settings import EngineSettings
from fotia.nightly.settings import NightlySettings
from fotia.project import load_project, required

Now = Annotated[str | None, Option(metavar="TIME", help="Rehearse, as in 2021-08-02T18:00, into OUT-rehearsal.")]


@options_of(EngineSettings, only=["engine", "tolerance", "device"], panel="Engine")
@options_of(NightlySettings)
def nightly(
    cube: CubePath = None,
    model: ModelPath = None,
    now: Now = None,
    profile: ProfilePath = None,
    config: Config = None,
    **options: Any,
) -> None:
    """Take in the new files, and issue the maps, tables and page for the coming days."""
    project = load_project(config).updated(cube=cube, model=model, profile=profile)
    settings, engine = with_options(options, project.nightly, project.engine)

    from fotia.nightly.night import run_nightly

    issues = run_nightly(
        required(project.cube, "cube"),
        project.model,
        settings,
        sources=project.build if project.build.model_fields_set else None,
        fwi=project.fwi,
        feeds=project.fetch,
        train=project.train,
        calibrate=project.calibrate,
        profile=project.profile,
        now=now,
        **engine.as_options(),
    )
    for issue in issues.itertuples():
        outcome = "issued" if issue.written else "is up to date"
        print(f"{issue.folder} {outcome}. {issue.notes}".strip())
