"""The whole job in small, on a synthetic cube. It leaves a project folder to try the other commands in."""

from pathlib import Path

from fotia.base.errors import FotiaError
from fotia.base.files import exclusive, write_text
from fotia.base.progress import log
from fotia.base.settings import read_yaml
from fotia.datacube.synth import synthesize
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.settings import EvaluateSettings
from fotia.forecast.mapping import write_maps
from fotia.forecast.settings import TrainSettings
from fotia.forecast.training import train
from fotia.workflows.evaluate import evaluate

_PROJECT = Path(__file__).with_name("demo.yaml")


def demo(out: str | Path = "demo") -> Evaluation:
    """Make a cube, train, map and evaluate in the folder `out`. A second run reuses what the first made."""
    folder = Path(out)
    project, cube, model = folder / "fotia.yaml", folder / "cube.nc", folder / "model"
    with exclusive(project):
        _claim(folder, project)
        sections = read_yaml(project)
        if not cube.exists():
            log.info("Making a synthetic cube")
            synthesize(cube).close()
        if not model.exists():
            train(cube, model, TrainSettings.of(sections["train"], project))
        write_maps(cube, model, sections["map"]["date"], folder / "maps")
        return evaluate(cube, model, settings=EvaluateSettings.of(sections["evaluate"], project))


def _claim(folder: Path, project: Path) -> None:
    text = _PROJECT.read_text("utf-8")
    if all(entry.name.startswith(".") for entry in folder.iterdir()):
        write_text(project, text)
    elif not project.is_file() or project.read_text("utf-8", "replace") != text:
        raise FotiaError(f"{folder} holds other work than an unchanged demo. Choose another folder with --out.")
