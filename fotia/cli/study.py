from typing import Annotated

from typer import Option

from fotia.cli.options import Config, CubePath, Device, OutFolder, ProfilePath, Scheduler, Seed


def study(
    cube: CubePath = None,
    out: OutFolder = None,
    network: Annotated[list[str] | None, Option(help="May be repeated. By default the paper's four.")] = None,
    members: Annotated[int | None, Option(help="Of the ensemble. Default 7; 1 leaves it out.")] = None,
    epochs: Annotated[int | None, Option(help="Default 30.")] = None,
    seamless: Annotated[bool | None, Option("--seamless/--padded", help="The paper's networks are padded.")] = None,
    seed: Seed = None,
    device: Device = None,
    scheduler: Scheduler = None,
    profile: ProfilePath = None,
    config: Config = None,
) -> None:
    """Repeat the paper: train what is missing, evaluate the networks, study the ensemble. A rerun resumes."""
    from fotia.project import load_project

    project = load_project(config, cube=cube, profile=profile)
    settings = project.study.updated(out=out, networks=network, members=members)
    recipe = project.train.updated(epochs=epochs, seamless=seamless, seed=seed)
    engine, opened = project.engine.updated(device=device, scheduler=scheduler), project.open_cube()

    from fotia.workflows.study import study as repeat

    results = repeat(
        opened, settings, train=recipe, evaluate=project.evaluate, ensemble=project.ensemble, engine=engine
    )
    for name, evaluation in results.items():
        print(f"{evaluation}\n\nThe results are in {settings.out / name}\n")
