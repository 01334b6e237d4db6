"""Which layers of which files make up a raster, with their dates and their quality layers."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.layers import products
from fotia.datacube.build.layers.settings import Quality, Raster, RasterFiles
from fotia.datacube.grid import parse_crs
from fotia.datacube.rasters.archives import RasterFile, files_in
from fotia.datacube.rasters.names import first_date_in
from fotia.datacube.readers.catalogue import Catalogue, find_files, require_files
from fotia.datacube.readers.images import OpenFiles

# What providers deliver beside their rasters, and a pattern such as `modis/*` also matches.
_NOT_RASTERS = re.compile(r"(?i)\.(xml|json|txt|md|csv|pdf|ovr|msk|tfw|tifw|wld|prj|dbf|cpg|qml|lyr|clr|md5|jpg)$")


@dataclass(frozen=True)
class Layer:
    """A variable, a band, or a whole GeoTIFF."""

    file: RasterFile
    # Empty for a whole GeoTIFF.
    name: str
    # Its own, or else the one in its file's name.
    days: tuple[date, ...] = field(compare=False)
    labels: str = field(compare=False)
    # A hash of its file, where a catalogue keeps one.
    content: str = field(compare=False)

    def is_called(self, name: str) -> bool:
        """By its whole name; a whole GeoTIFF, by whole words of its file's name or its description."""
        if self.name:
            return self.name.casefold() == name.casefold()
        return _has_words(self.labels, name)


@dataclass(frozen=True)
class Listing:
    layers: list[Layer]
    # For each layer that has quality layers: the rule, and the layers to which it applies.
    quality: dict[Layer, tuple[Quality, list[Layer]]]


def open_files(settings: RasterFiles, **options: Any) -> OpenFiles:
    return OpenFiles(parse_crs(settings.crs) if settings.crs else None, **options)


def list_layers(settings: RasterFiles, catalogue: Catalogue | None = None) -> Listing:
    """With a catalogue only new files are opened, and there need be none."""
    find: Callable[[list[Path]], list[Path]] = find_files if catalogue else require_files
    held = _layers_of(find(settings.files), settings.crs, catalogue)
    layers = _chosen(held, settings)
    given = settings.quality if isinstance(settings, Raster) else False
    if given is False:
        return Listing(layers, {})
    others = _layers_of(find(given.files), settings.crs, catalogue) if given and given.files else held
    if given and given.files and not given.variable:
        candidates = others
    else:
        chosen = set(layers)
        candidates = [layer for layer in others if layer not in chosen]
    rules = {layer: given or products.usual_quality(layer.labels) for layer in layers}
    found = {
        rule.variable: _by_day([layer for layer in candidates if _is_named_by(rule, layer)])
        for rule in {rule.variable: rule for rule in rules.values() if rule}.values()
    }
    quality = {}
    for layer, rule in rules.items():
        if rule:
            matches = {other: None for day in layer.days or [None] for other in found[rule.variable].get(day, [])}
            own = [other for other in matches if other.file == layer.file]
            quality[layer] = rule, own or list(matches)
    return Listing(layers, quality)


def stated_days(settings: Raster) -> int | None:
    """The days that the last file's layer says it covers; None if there is no file to ask."""
    paths = [path for path in find_files(settings.files) if not _NOT_RASTERS.search(path.name)]
    layers = _chosen(_layers_of(paths[-1:], settings.crs, None), settings)
    return products.composite_days(layers[0].labels) if layers else None


def _is_named_by(rule: Quality, layer: Layer) -> bool:
    return rule.variable is None or _has_words(layer.name or layer.labels, rule.variable)


def _by_day(layers: list[Layer]) -> dict[date | None, list[Layer]]:
    days: dict[date | None, list[Layer]] = {}
    for layer in layers:
        for day in layer.days or [None]:
            days.setdefault(day, []).append(layer)
    return days


def _has_words(text: str, words: str) -> bool:
    return bool(re.search(rf"(?<![a-z]){re.escape(words.casefold())}(?![a-z])", text.casefold()))


def _chosen(held: list[Layer], settings: RasterFiles) -> list[Layer]:
    """Quality layers are left out, unless they are asked for or there is nothing else."""
    outdated = products.superseded([layer.file for layer in held])
    layers = [layer for layer in held if layer.file not in outdated]
    if settings.variable:
        layers = _called(layers, settings.variable)
    rule = settings.quality if isinstance(settings, Raster) else None
    plain = [layer for layer in layers if not _is_quality(layer, rule or None)]
    layers = plain or layers
    names: dict[RasterFile, list[str]] = {}
    for layer in layers:
        names.setdefault(layer.file, []).append(layer.name)
    for file, several in names.items():
        if len(several) > 1:
            raise FotiaError(f"{file} holds {listed(several, 30)}. Name one as `variable`.")
    return layers


def _is_quality(layer: Layer, rule: Quality | None) -> bool:
    if rule and rule.variable and not rule.files and _is_named_by(rule, layer):
        return True
    return products.is_quality_layer(layer.name or layer.file.name)


def _called(layers: list[Layer], name: str) -> list[Layer]:
    """Whole GeoTIFFs are all taken if none is called so, since `variable` may be meant for the other files."""
    called = [layer for layer in layers if layer.is_called(name)]
    whole = [layer for layer in layers if not layer.name]
    if whole and all(layer.name for layer in called):
        called += whole
    if layers and not called:
        names = dict.fromkeys(layer.name for layer in layers)
        raise FotiaError(f"{layers[0].file} holds {listed(names, 30)}, and no {name}. Name one as `variable`.")
    return called


def _layers_of(paths: Sequence[Path], crs: str | None, catalogue: Catalogue | None) -> list[Layer]:
    layers = []
    for path in [path for path in paths if not _NOT_RASTERS.search(path.name)] or paths:
        content, found = catalogue.describe(path, _survey, crs) if catalogue else ("", _survey(path, crs))
        for entry in found:
            file = RasterFile(path, entry["member"])
            days = tuple(map(date.fromisoformat, entry["days"]))
            named = first_date_in(file.name) or first_date_in(path.name)
            dates = days or ((named,) if named else ())
            labels = f"{entry['title']} {file.name} {entry['name']} {entry['long_name']}"
            layers.append(Layer(file, entry["name"], dates, labels, f"{content} {entry['member']}"))
    return layers


def _survey(path: Path, crs: str | None) -> list[dict[str, Any]]:
    found = []
    with closing(OpenFiles(parse_crs(crs) if crs else None, most=1)) as opened:
        for file in files_in(path):
            with opened.layers(file) as layers:
                for name in layers.names:
                    tags = layers.image(name, None).tags
                    described = {key: tags.get(key, "")[:200] for key in ("title", "long_name")}
                    found.append(
                        {"member": file.member, "name": name, "days": [*map(str, layers.days(name))]} | described
                    )
    if not found:
        raise FotiaError(f"{path} holds no map: no variable runs along just y, x and time.")
    return found
