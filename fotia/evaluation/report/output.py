"""Writes a folder of results, and logs an evaluation to MLflow."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from fotia.base.errors import FotiaError, listed
from fotia.base.files import atomic_write, exclusive, write_json, write_text
from fotia.base.ownership import require_own
from fotia.base.spreadsheet import write_csv
from fotia.datacube.netcdf import write_netcdf
from fotia.evaluation.season.results import Evaluation
from fotia.learning.tracking import tracked

# Its first line is the command that wrote the folder, and the others are the files that it wrote.
_MANIFEST = ".fotia-results"
_NAMES = ("summary.json", "days.csv", "report.html", "spread.nc", "tables", "figures")


@contextmanager
def claimed(out: Path, command: str) -> Iterator[None]:
    """Hold a folder for one run. It may hold this command's earlier results, and nothing else under their names."""
    if out.exists() and not out.is_dir():
        raise FotiaError(f"{out} is a file, and the results need a folder.")
    with exclusive(out / "results"):
        require_own(out, partial(_other_results, command=command))
        yield


@contextmanager
def replacing_results(out: Path, command: str) -> Iterator[Path]:
    """Yield a draft folder. Its files replace the earlier results only once all are written, summary.json last."""
    with atomic_write(out / "summary.json") as summary:
        draft = summary.parent
        yield draft
        files = sorted(file.relative_to(draft).as_posix() for file in draft.rglob("*") if file.is_file())
        present = (file.relative_to(out).as_posix() for name in _NAMES for file in [out / name, *out.glob(f"{name}/*")])
        stale = set(present) & set(_manifest(out)[1:]) - set(files)
        write_text(out / _MANIFEST, "\n".join([command, *files]))
        for name in stale:
            (out / name).unlink(missing_ok=True)
        for name in set(files) - {summary.name}:
            (out / name).parent.mkdir(exist_ok=True)
            (draft / name).replace(out / name)


def write_evaluation(evaluation: Evaluation, out: Path, command: str) -> None:
    with replacing_results(out, command) as draft:
        write_json(draft / "summary.json", evaluation.summary)
        write_csv(draft / "days.csv", evaluation.days, for_programs=True)
        for name, table in evaluation.tables.items():
            write_csv(draft / "tables" / f"{name}.csv", table)
        if evaluation.spread is not None:
            write_netcdf(draft / "spread.nc", evaluation.spread.to_dataset().assign_attrs(Conventions="CF-1.8"))
        if evaluation.season.settings.report:
            _write_report(draft, evaluation)


def write_report_figures(folder: Path, evaluation: Evaluation, only: Collection[str]) -> None:
    """Some of the report's figures, without the report."""
    from fotia.evaluation.report.contents import charts_of, sections_of
    from fotia.evaluation.report.figure_files import write_charts

    charts = charts_of(sections_of(evaluation))
    write_charts(folder, {name: chart for name, chart in charts.items() if name in only}, ["png"])


def log_evaluation(evaluation: Evaluation, out: Path | None, command: str, training_runs: Sequence[str]) -> None:
    """A run in the training runs' experiment, tagged with theirs; under its training run if there is only one."""
    tags = {f"training_run.{number}": run for number, run in enumerate(training_runs)}
    if len(training_runs) == 1:
        tags["mlflow.parentRunId"] = tags["training_run.0"]
    with tracked(f"{command} {', '.join(evaluation.summary['dates'])}"[:200], tags | {"command": command}) as run:
        run.log_settings(evaluation.season.settings.model_dump(mode="json") | {"cube": evaluation.season.cube.label})
        run.log_metrics(
            {f"{name}/{key}": e.value for name, measures in evaluation.measures.items() for key, e in measures.items()}
        )
        for file in [out / "summary.json", out / "days.csv", out / "report.html"] if out else []:
            if file.exists():
                run.log_file(file)


def _write_report(folder: Path, evaluation: Evaluation) -> None:
    from fotia.evaluation.report.contents import charts_of, sections_of
    from fotia.evaluation.report.document import report_page
    from fotia.evaluation.report.figure_files import write_charts

    sections = sections_of(evaluation)
    pngs = write_charts(folder, charts_of(sections), evaluation.season.settings.figure_formats)
    write_text(folder / "report.html", report_page(evaluation, sections, pngs))


def _other_results(out: Path, command: str) -> str | None:
    owner = _manifest(out)[:1]
    taken = [name for name in _NAMES if (out / name).exists()]
    if owner == [command] or not taken:
        return None
    maker = f"`fotia {owner[0]}`" if owner else "other work"
    return f"holds {listed(taken)} from {maker}"


def _manifest(out: Path) -> list[str]:
    path = out / _MANIFEST
    return path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
