"""The whole job in small, on a synthetic cube. It leaves a project folder to try the other commands in."""

from pathlib import Path

from fotia.base.derived_files import copy_if_changed
from fotia.base.files import exclusive
from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.base.settings import read_yaml
from fotia.datacube.synth import synthesize
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.settings import EvaluateSettings
from fotia.forecast.mapping import write_maps
from fotia.forecast.settings import TrainSettings
from fotia.forecast.training import train
from fotia.workflows.evaluate import evaluate

# A folder is known as the demo's by this file, so any change to it makes earlier demos other work.
_PROJECT = Path(__file__).with_name("demo.yaml")


def demo(out: str | Path = "demo") -> Evaluation:
    """Make a synthetic cube, train a network and trees, map and evaluate, all in the folder `out`.

    A second run reuses what the first made.

    Example:
        print(fotia.demo("demo"))
    """
    folder = Path(out)
    project = folder / "fotia.yaml"
    cube = folder / "cube.nc"
    model = folder / "model"
    trees = folder / "trees"
    with exclusive(project):
        require_own(folder, _other_work)
        copy_if_changed(project, _PROJECT)
        sections = read_yaml(project)
        if not cube.exists():
            log.info("Making a synthetic cube")
            synthesize(cube).close()
        recipe = TrainSettings.of(sections["train"], project)
        if not model.exists():
            train(cube, model, recipe)
        if not trees.exists():
            train(cube, trees, recipe, learner="trees")
        write_maps(cube, model, sections["map"]["date"], folder / "maps")
        return evaluate(cube, [model, trees], settings=EvaluateSettings.of(sections["evaluate"], project))


def _other_work(folder: Path) -> str | None:
    project = folder / "fotia.yaml"
    if project.is_file() and project.read_bytes() == _PROJECT.read_bytes():
        return None
    is_empty = all(entry.name.startswith(".") for entry in folder.iterdir())
    return None if is_empty else "holds other work than an unchanged demo"
