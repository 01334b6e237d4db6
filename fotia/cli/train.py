from pathlib import Path
from typing import Annotated

from typer import Option

from fotia.cli.options import Config, CubePath, ProfilePath, Seed

YearRange = Annotated[str | None, Option(help="Such as 2019, 2009..2018 or 2020,2021.", rich_help_panel="Years")]


def train(
    cube: CubePath = None,
    network: Annotated[str | None, Option(help="convlstm (default), basic-cnn, deeper-cnn-1 or deeper-cnn-2.")] = None,
    seamless: Annotated[bool | None, Option("--seamless/--padded", help="Seamless maps are far faster.")] = None,
    members: Annotated[int | None, Option(help="Train an ensemble of this many.")] = None,
    epochs: Annotated[int | None, Option(help="Default 30.")] = None,
    out: Annotated[Path | None, Option(help="The new model's folder.")] = None,
    batch_size: Annotated[int | None, Option(help="Default 256.")] = None,
    learning_rate: Annotated[float | None, Option(help="Default 0.0001.")] = None,
    train_years: YearRange = None,
    validation_years: YearRange = None,
    test_years: YearRange = None,
    accelerator: Annotated[str | None, Option(help="As in Lightning.", rich_help_panel="Hardware")] = None,
    devices: Annotated[str | None, Option(help="As in Lightning.", rich_help_panel="Hardware")] = None,
    strategy: Annotated[str | None, Option(help="As in Lightning.", rich_help_panel="Hardware")] = None,
    seed: Seed = None,
    profile: ProfilePath = None,
    config: Config = None,
) -> None:
    """Train a network, or an ensemble of them. The same command resumes an interrupted run."""
    from fotia.project import load_project, required

    project = load_project(config, cube=cube, profile=profile)
    settings = project.train.updated(
        network=network,
        seamless=seamless,
        members=members,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        seed=seed,
        years=project.train.years.updated(train=train_years, validation=validation_years, test=test_years),
        hardware=project.train.hardware.updated(accelerator=accelerator, devices=devices, strategy=strategy),
    )
    folder, opened = required(out or settings.out or project.model, "out"), project.open_cube()

    from fotia.forecast import training

    model = training.train(opened, folder, settings)
    print(model.score_table().to_string(float_format="{:.3f}".format, na_rep="-"))
    print(f"The model is in {folder}")
