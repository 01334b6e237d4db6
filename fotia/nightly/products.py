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
from fotia.evaluation.calibration import CLASS_NAMES, Calibration
from fotia.evaluation.figure_style import house_style, rendered
from fotia.evaluation.map_figure import Basemap, ColourScale, draw_map
from fotia.forecast.map_file import map_dataset, map_variable
from fotia.forecast.mapper import DayMap
from fotia.nightly.archive import MAP_FILE, Issue
from fotia.nightly.region import Region
from fotia.viewer.colours import MUTED, danger_colours

_AXES = ("time", "y", "x")
_PANEL_INCHES = 9
_CLASSES = np.arange(1, len(CLASS_NAMES) + 1, dtype=np.int8)


def product_dataset(day_map: DayMap, calibration: Calibration, fwi: np.ndarray | None, issue: Issue) -> xr.Dataset:
    """The map file of `fotia map`, with what is needed to hand it on."""
    product = map_dataset(day_map)
    scores = product["fire_probability"].values
    chance = "chance that the cell is a fire pixel on the day"
    product["calibrated_probability"] = map_variable(
        _AXES, calibration.probability(scores), chance, base_rate=calibration.base_rate
    )
    product["danger_class"] = map_variable(
        _AXES,
        calibration.danger_class(scores).astype(np.int8),
        "danger class",
        flag_values=_CLASSES,
        flag_meanings=" ".join(name.replace(" ", "_") for name in CLASS_NAMES),
        class_limits=np.array(calibration.class_limits),
        comment="Classes 2 to 5 start at these values of fire_probability, fixed on the validation years.",
    )
    product["danger_class"].encoding["_FillValue"] = np.int8(0)
    if len(day_map.members) > 1:
        spread = day_map.on_grid(day_map.members.std(axis=0))[None]
        product["spread"] = map_variable(_AXES, spread, "standard deviation of the members' scores")
    if fwi is not None:
        product["fwi"] = map_variable(_AXES, fwi[None], "Fire Weather Index, as known at the time of issue")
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
    variable = map_variable(_AXES, change, "danger class less that of the day before, as known at the time of issue")
    variable.encoding |= {"dtype": "int8", "_FillValue": np.int8(-128)}
    return product.assign(change=variable)


def write_products(folder: Path, product: xr.Dataset, cube: Cube, region: Region, issue: Issue, title: str) -> None:
    write_netcdf(folder / MAP_FILE, product)
    tags = {name: str(product.attrs[name]) for name in ("issue_time", "valid_day", "model_hash", "notes")}
    chance, classes = (product[name].values[0] for name in ("calibrated_probability", "danger_class"))
    (folder / "probability.tif").write_bytes(_geotiff(chance, cube.grid, "calibrated_probability", tags))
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


def _briefing(product: xr.Dataset, cube: Cube, region: Region, issue: Issue, title: str) -> Image.Image:
    """The danger classes beside the FWI, over a footer that says when and from what they were made."""
    day = f"{issue.day:%A} {issue.day.day} {issue.day:%B %Y}"
    heading = f"{'REHEARSAL. ' if issue.rehearsal else ''}{title}: {day}"
    basemap = Basemap(cube, issue.day, region.districts)
    names = [f"{number}  {name}" for number, name in enumerate(CLASS_NAMES, 1)]
    scale = ColourScale("Danger", _CLASSES[1:].tolist(), danger_colours(len(names)), names)
    classes = product["danger_class"].where(product["danger_class"] > 0).values[0]
    figures = [draw_map(basemap, classes, scale, heading, region.places)]
    if "fwi" in product and (limits := cube.profile.indices["fwi"].class_limits):
        scale = ColourScale("FWI", limits, danger_colours(len(limits) + 1))
        figures.append(draw_map(basemap, product["fwi"].values[0], scale, f"Fire Weather Index: {day}", region.places))
    about = (
        f"Issued {issue.issued:%Y-%m-%d %H:%M %Z}, number {issue.number} for this day. Model {issue.model_hash[:12]}."
    )
    lines = textwrap.wrap(" ".join([about, *issue.notes]), 120 * len(figures))
    for figure in figures:
        figure.set_size_inches(figure.get_size_inches() * _PANEL_INCHES / figure.get_figwidth())
    with house_style():
        footer = Figure(figsize=(_PANEL_INCHES * len(figures), 0.2 + 0.19 * len(lines)))
        footer.text(0.06 / len(figures), 0.9, "\n".join(lines), color=MUTED, va="top")
    *panels, below = (
        np.asarray(Image.open(io.BytesIO(rendered(figure))).convert("RGB")) for figure in [*figures, footer]
    )
    return Image.fromarray(np.vstack([np.hstack(panels), below]))
