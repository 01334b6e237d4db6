from pathlib import Path
from typing import Annotated

from typer import Option


def demo(out: Annotated[Path, Option(help="A new folder.")] = Path("demo")) -> None:
    """Make a small synthetic cube, train a network and trees on it, map it and score the maps."""
    from fotia.workflows import demo as workflow

    print(workflow.demo(out))
    print(f"\nReport:   {out / 'evaluation' / 'report.html'}")
    print(f"Pictures: {out / 'evaluation' / 'figures'}")
    print(f"Maps:     {out / 'maps'}")
