from pathlib import Path
from typing import Annotated

from typer import Option


def blend(
    models: Annotated[list[Path], Option("--model", "--models", help="A model to blend; give two or more.")],
    out: Annotated[Path, Option(help="The new model's folder.")],
    weights: Annotated[
        list[float] | None, Option("--weight", "--weights", help="One for each model; by default they count alike.")
    ] = None,
) -> None:
    """Make one model of several finished ones: the weighted mean of their log-odds."""
    from fotia.forecast import blending

    blending.blend(models, out, weights or None)
    print(f"The model is in {out}")
