"""An evaluation's figures, as files."""

from collections.abc import Mapping
from pathlib import Path

from fotia.base.files import atomic_write
from fotia.evaluation.figure_style import house_style, png_of
from fotia.evaluation.report.blocks import Chart


def write_charts(folder: Path, charts: Mapping[str, Chart]) -> dict[str, bytes]:
    """Write each into `folder`/figures, and return their PNGs."""
    pngs = {}
    for name, chart in charts.items():
        with house_style():
            pngs[name] = png_of(chart.draw())
        with atomic_write(folder / "figures" / f"{name}.png") as draft:
            draft.write_bytes(pngs[name])
    return pngs
