"""Writes a commented project file, and says what it will need."""

import json
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Unpack

import geopandas as gpd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import write_text
from fotia.base.options import lists_options
from fotia.base.ownership import require_own
from fotia.datacube.build.target_grid import target_grid
from fotia.datacube.grid import WGS84
from fotia.datacube.readers.vectors import read_shapes
from fotia.feeds.download import NEEDS_EXTRA
from fotia.starter.settings import InitOptions, InitSettings
from fotia.starter.sizes import cube_size, download_sizes, in_words

_REGION_FILE = "fotia-region.geojson"
_ACCOUNTS = """Two free accounts are needed:
  1. The Climate Data Store. Register at https://cds.climate.copernicus.eu, accept the licence of "ERA5-Land hourly
     data", and save your key in ~/.cdsapirc as https://cds.climate.copernicus.eu/how-to-api shows.
  2. NASA FIRMS. Ask for a key at https://firms.modaps.eosdis.nasa.gov/api/map_key/, and set FIRMS_MAP_KEY to it."""


@dataclass(frozen=True, repr=False)
class NewProject:
    """What `init` wrote. Printing it gives the accounts that are needed, and the size of the downloads.

    Example:
        print(fotia.init(bounds=[19.3, 34.7, 28.4, 41.8], out="greece").path)
    """

    path: Path
    about: str
    # Rough sizes in bytes.
    downloads: dict[str, float]
    cube_bytes: float

    def __repr__(self) -> str:
        return f"<NewProject {self.path}>"

    def __str__(self) -> str:
        sizes = [f"  {in_words(size):>8}  {what}" for what, size in self.downloads.items()]
        place = "" if self.path.parent == Path() else f" in {self.path.parent}"
        parts = [
            f"Wrote {self.path}: {self.about}.",
            _ACCOUNTS,
            "\n".join(["It will download about:", *sizes, f"The cube will take up to {in_words(self.cube_bytes)}."]),
            f"Then run `fotia fetch` and `fotia nightly`{place}.",
        ]
        return "\n\n".join(parts)


@lists_options(InitSettings)
def init(**options: Unpack[InitOptions]) -> NewProject:
    """Write `fotia.yaml` for `bounds` or a `region`, with a grid, time zone, season and free sources that suit it.

    Nothing is downloaded.

    Example:
        print(fotia.init(bounds=[-73.9, -39.6, -70.8, -35.9], out="chile"))
    """
    with explaining(NEEDS_EXTRA, ModuleNotFoundError):
        from fotia.starter.place import Place

    settings = InitSettings.of(options)
    path = settings.out / "fotia.yaml"
    require_own(path)
    polygons = _polygons(settings.region, settings.field) if settings.region else None
    place = Place.within(*settings.bounds or ()) if polygons is None else Place.of_polygons(polygons.geometry)
    cells = place.grid(settings.resolution)
    grid = target_grid(cells)
    today = date.today()
    since = date(today.year - settings.years, 1, 1)
    timezone = str(settings.timezone or place.timezone)
    text = _template().render(
        grid=cells,
        timezone=timezone,
        season=place.season,
        countries=place.countries,
        since=since,
        last_year=today.year - 1,
        title=settings.title,
        region_file=None if polygons is None else _REGION_FILE,
    )
    if polygons is not None:
        _write_region(settings.out / _REGION_FILE, polygons)
    write_text(path, text)
    rows, columns = grid.shape
    about = (
        f"{rows} x {columns} cells of {grid.transform.a / 1000:g} km, {timezone}, fire season in months {place.season}"
    )
    days = (today - since).days
    return NewProject(path, about, download_sizes(grid, days, len(place.countries)), cube_size(grid, days))


def _polygons(path: Path, field: str | None) -> gpd.GeoDataFrame:
    """In degrees, each with a `name`. Without names they are one district."""
    shapes, columns = read_shapes(path, [field] if field else [], optional=[] if field else ["name"], polygons=True)
    names = columns.get(field or "name")
    polygons = gpd.GeoDataFrame(geometry=shapes.to_crs(WGS84))
    polygons["name"] = "Region" if names is None else names.fillna("Unnamed").astype(str)
    polygons = polygons[~(shapes.isna() | shapes.is_empty)]
    if polygons.empty:
        raise FotiaError(f"{path} holds no polygon.")
    return polygons


def _write_region(path: Path, polygons: gpd.GeoDataFrame) -> None:
    text = polygons.to_json(drop_id=True, ensure_ascii=False)

    def other_shapes(held: Path) -> str | None:
        return None if held.read_bytes() == text.encode() else "already exists"

    require_own(path, other_shapes)
    write_text(path, text)


def _template() -> Template:
    loader = PackageLoader("fotia.starter", ".")
    templates = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    # JSON is YAML, and keeps a user's text as text.
    templates.filters["quoted"] = partial(json.dumps, ensure_ascii=False)
    return templates.get_template("fotia.yaml.jinja")
