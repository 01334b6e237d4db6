"""The command line. Command modules import their work inside the function, so that help is instant."""

import logging
import sys
from collections.abc import Callable

from typer import Typer

from fotia.base.errors import FotiaError
from fotia.cli import (
    blend,
    calibrate,
    cross_validate,
    cube_append,
    cube_build,
    cube_check,
    cube_fwi,
    cube_rechunk,
    cube_synth,
    demo,
    detect,
    detection,
    ensemble,
    evaluate,
    explain,
    fetch,
    init,
    nightly,
    study,
    train,
)
from fotia.cli import map as map_days


def _group(about: str | None, *commands: Callable[..., None]) -> Typer:
    group = Typer(help=about, no_args_is_help=len(commands) > 1, add_completion=False, pretty_exceptions_enable=False)
    for command in commands:
        group.command()(command)
    return group


app = _group(
    "Next-day wildfire probability maps from a daily datacube, judged on whole maps.",
    demo.demo,
    train.train,
    map_days.map,
    evaluate.evaluate,
    ensemble.ensemble,
    calibrate.calibrate,
    explain.explain,
    blend.blend,
    study.study,
    cross_validate.cross_validate,
    init.init,
    fetch.fetch,
    nightly.nightly,
    detect.detect,
)
app.add_typer(
    _group(
        "Check, make and extend datacubes.",
        cube_check.check,
        cube_synth.synth,
        cube_build.build,
        cube_append.append,
        cube_fwi.fwi,
        cube_rechunk.rechunk,
    ),
    name="cube",
)
app.add_typer(_group("Train and compare Landsat fire detectors.", *detection.COMMANDS), name="detection")


def main(commands: Typer = app) -> None:
    log = logging.getLogger("fotia")
    handler = logging.StreamHandler(sys.stderr)
    if not sys.stderr.isatty():
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        commands()
    except (FotiaError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory.")
    finally:
        log.removeHandler(handler)


def evaluate_main() -> None:
    main(_group(None, evaluate.evaluate))
