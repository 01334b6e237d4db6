"""The files of one issue."""

import io
import textwrap
from datetime import UTC
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from PIL import Image
from rasterio.io import MemoryFile

from fotia.datacube.cube import Cube
from fotia.datacube.grid import Grid
from fotia.datacube.netcdf import write_netcdf
from fotia.evaluation.calibration import CLASS_NAMES
from fotia.evaluation.figure_style import house_style, rendered
from fotia.evaluation.map_figure import Basemap, ColourScale, draw_map
from fotia.forecast.map_file import map_variable
from fotia.nightly.archive import MAP_FILE, Issue
from fotia.nightly.conditions import AXES
from fotia.nightly.region import Region
from fotia.viewer.colours import MUTED, danger_colours

_PANEL_INCHES = 9
_CLASSES = np.arange(1, len(CLASS_NAMES) + 1, dtype=np.int8)


def stamped(product: xr.Dataset, issue: Issue) -> xr.Dataset:
    """With its time of issue and its notes."""
    issued = issue.issued.astimezone(UTC).replace(tzinfo=None)
    product.coords["forecast_reference_time"] = xr.Variable(
        (),
        np.datetime64(issued, "ns"),
        {"standard_name": "forecast_reference_time", "long_name": "time of issue"},
        {"units": "seconds since 1970-01-01", "calendar": "standard", "dtype": "float64", "_FillValue": None},
    )
    return product.assign_attrs(
        issue_time=f"{issued:%Y-%m-%dT%H:%M:%SZ}", valid_day=str(issue.day), notes=" ".join(issue.notes)
    )


def with_change(product: xr.Dataset, classes_before: np.ndarray | None) -> xr.Dataset:
    """`classes_before` are those of the day before, if it has a map."""
    if classes_before is None:
        return product
    classes = product["danger_class"].values
    change = np.where(classes > 0, classes - classes_before, np.nan).astype(np.float32)
    variable = map_variable(AXES, change, "danger class less that of the day before, as known at the time of issue")
    variable.encoding |= {"dtype": "int8", "_FillValue": np.int8(-128)}
    return product.assign(change=variable)


def write_products(folder: Path, product: xr.Dataset, cube: Cube, region: Region, issue: Issue, title: str) -> None:
    write_netcdf(folder / MAP_FILE, product)
    tags = {name: str(product.attrs[name]) for name in ("issue_time", "valid_day", "model_hash", "notes")}
    if "calibrated_probability" in product:
        chance = product["calibrated_probability"].values[0]
        (folder / "probability.tif").write_bytes(_geotiff(chance, cube.grid, "calibrated_probability", tags))
    classes = product["danger_class"].values[0]
    (folder / "danger.tif").write_bytes(_geotiff(classes.astype(np.uint8), cube.grid, "danger_class", tags))
    _briefing(product, cube, region, issue, title).save(folder / "map.png", compress_level=3)


def _geotiff(values: np.ndarray, grid: Grid, name: str, tags: dict[str, str]) -> bytes:
    """Cloud-optimised. It is made in memory because GDAL may meet a full disk without a word."""
    is_class = values.dtype.kind == "u"
    layout = {"height": grid.shape[0], "width": grid.shape[1], "crs": grid.crs, "transform": grid.transform}
    storage = {"nodata": 0 if is_class else np.nan, "resampling": "nearest" if is_class else "average"}
    with MemoryFile() as memory:
        with memory.open(
            driver="COG", count=1, dtype=values.dtype, compress="deflate", level=1, **layout, **storage
        ) as file:
            file.write(values, 1)
            file.set_band_description(1, name)
            file.update_tags(**tags)
            if is_class:
                colours = danger_colours(len(CLASS_NAMES)).tolist()
                file.write_colormap(1, {0: (0, 0, 0, 0)} | {n: (*rgb, 255) for n, rgb in enumerate(colours, 1)})
        return memory.read()


def _class_scale(product: xr.Dataset, issue: Issue) -> ColourScale:
    names = [f"{number}  {name}" for number, name in enumerate(CLASS_NAMES, 1)]
    if issue.kind == "fwi":
        starts = [0, *product["danger_class"].attrs["class_limits"]]
        names = [f"{name}\nFWI from {start:g}" for name, start in zip(names, starts, strict=True)]
    return ColourScale("Danger", _CLASSES[1:].tolist(), danger_colours(len(names)), names)


def _briefing(product: xr.Dataset, cube: Cube, region: Region, issue: Issue, title: str) -> Image.Image:
    """The danger classes, a model's beside the FWI, over a footer that says when and from what they were made."""
    day = f"{issue.day:%A} {issue.day.day} {issue.day:%B %Y}"
    rehearsal = "REHEARSAL. " if issue.rehearsal else ""
    basis = "" if issue.kind == "model" else ", by the FWI alone"
    basemap = Basemap(cube, issue.day, region.districts)
    classes = product["danger_class"].where(product["danger_class"] > 0).values[0]
    heading = f"{rehearsal}{title}{basis}: {day}"
    figures = [draw_map(basemap, classes, _class_scale(product, issue), heading, region.places)]
    if issue.kind == "model" and "fwi" in product and (limits := cube.profile.indices["fwi"].class_limits):
        scale = ColourScale("FWI", limits, danger_colours(len(limits) + 1))
        figures.append(draw_map(basemap, product["fwi"].values[0], scale, f"Fire Weather Index: {day}", region.places))
    about = f"Issued {issue.issued:%Y-%m-%d %H:%M %Z}, number {issue.number} for this day."
    if issue.kind == "model":
        about += f" Model {issue.model_hash[:12]}."
    lines = textwrap.wrap(" ".join([about, *issue.notes]), 110 * len(figures))
    for figure in figures:
        figure.set_size_inches(figure.get_size_inches() * _PANEL_INCHES / figure.get_figwidth())
    with house_style():
        footer = Figure(figsize=(_PANEL_INCHES * len(figures), 0.2 + 0.19 * len(lines)))
        footer.text(0.06 / len(figures), 0.9, "\n".join(lines), color=MUTED, va="top")
    *panels, below = (
        np.asarray(Image.open(io.BytesIO(rendered(figure))).convert("RGB")) for figure in [*figures, footer]
    )
    return Image.fromarray(np.vstack([np.hstack(panels), below]))
