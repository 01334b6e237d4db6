"""Which layers of which files make up a raster, with their dates and their quality layers."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from os.path import commonprefix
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
_LONGEST_LABEL = 200


@dataclass(frozen=True)
class Layer:
    """A variable, a band, or a whole GeoTIFF."""

    file: RasterFile
    # Empty for a whole GeoTIFF.
    name: str
    # Its own, or else the one in its file's name.
    days: tuple[date, ...] = field(compare=False)
    labels: str = field(compare=False)
    # Empty unless a catalogue keeps one.
    file_hash: str = field(compare=False)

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


def open_files(settings: RasterFiles) -> OpenFiles:
    return OpenFiles(parse_crs(settings.crs) if settings.crs else None)


def list_layers(settings: RasterFiles, catalogue: Catalogue | None = None) -> Listing:
    """With a catalogue only new files are opened, and there need be none."""
    find: Callable[[list[Path]], list[Path]] = find_files if catalogue else require_files
    held = _layers_of(find(settings.files), settings.crs, catalogue)
    layers = _chosen(held, settings)
    if not isinstance(settings, Raster) or settings.quality is False:
        return Listing(layers, {})
    given = settings.quality
    if given and given.files:
        held = _layers_of(find(given.files), settings.crs, catalogue)
    chosen = set(layers)
    return Listing(layers, _paired(layers, [layer for layer in held if layer not in chosen], given))


def _paired(
    layers: list[Layer], others: list[Layer], given: Quality | None
) -> dict[Layer, tuple[Quality, list[Layer]]]:
    """Each layer's quality layers are those in its own file, or else those of its days, the likest in name first."""
    by_rule: dict[str | None, dict[date | None, list[Layer]]] = {}
    pairs = {}
    for layer in layers:
        for rule in [given] if given else products.usual_quality(layer.labels):
            if rule.variable not in by_rule:
                by_rule[rule.variable] = _by_day([other for other in others if _is_named_by(rule, other)])
            matches = dict.fromkeys(other for day in _days(layer) for other in by_rule[rule.variable].get(day, []))
            own = [other for other in matches if other.file == layer.file]
            if matches:
                pairs[layer] = rule, own or _likest_first(layer, list(matches))
                break
    return pairs


def _likest_first(layer: Layer, others: list[Layer]) -> list[Layer]:
    """Day and night, and two satellites, have quality layers of the same name, date and pixels."""
    return sorted(others, key=lambda other: -len(commonprefix([str(layer.file), str(other.file)])))


def _days(layer: Layer) -> Sequence[date | None]:
    return layer.days or [None]


def stated_days(settings: Raster) -> int | None:
    """The days that the last file's layer says it covers; None if there is no file to ask."""
    if not (paths := _rasters_among(find_files(settings.files))):
        return None
    named = [path for path in paths if settings.variable and _has_words(path.name, settings.variable)]
    files = files_in((named or paths)[-1])
    named_files = [file for file in files if settings.variable and _has_words(file.name, settings.variable)]
    file = (named_files or files)[-1]
    with closing(open_files(settings)) as opened:
        layers = [_layer(file.path, entry, "") for entry in _described(file, opened)]
    chosen = _chosen(layers, settings)
    return products.composite_days(chosen[0].labels) if chosen else None


def _is_named_by(rule: Quality, layer: Layer) -> bool:
    return rule.variable is None or _has_words(layer.name or layer.labels, rule.variable)


def _by_day(layers: list[Layer]) -> dict[date | None, list[Layer]]:
    days: dict[date | None, list[Layer]] = {}
    for layer in layers:
        for day in _days(layer):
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
    """Where only variables or bands are called so, the name is meant for those, and whole GeoTIFFs are all taken."""
    called = [layer for layer in layers if layer.is_called(name)]
    if called and all(layer.name for layer in called):
        return called + [layer for layer in layers if not layer.name]
    if called or not layers:
        return called
    if names := dict.fromkeys(layer.name for layer in layers if layer.name):
        raise FotiaError(f"{layers[0].file} holds {listed(names, 30)}, and no {name}. Name one as `variable`.")
    raise FotiaError(f"{layers[0].file} is not named {name}, nor is any other of `files`. Correct or drop `variable`.")


def _rasters_among(paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if not _NOT_RASTERS.search(path.name)]


def _layers_of(paths: Sequence[Path], crs: str | None, catalogue: Catalogue | None) -> list[Layer]:
    layers = []
    for path in _rasters_among(paths) or paths:
        content, found = catalogue.describe(path, _survey, crs) if catalogue else ("", _survey(path, crs))
        layers += [_layer(path, entry, content) for entry in found]
    return layers


def _layer(path: Path, entry: dict[str, Any], content: str) -> Layer:
    file = RasterFile(path, entry["member"])
    days = tuple(map(date.fromisoformat, entry["days"]))
    if not days and (named := first_date_in(file.name) or first_date_in(path.name)):
        days = (named,)
    labels = f"{entry['title']} {file.name} {entry['name']} {entry['long_name']}"
    return Layer(file, entry["name"], days, labels, content)


def _survey(path: Path, crs: str | None) -> list[dict[str, Any]]:
    with closing(OpenFiles(parse_crs(crs) if crs else None, most=1)) as opened:
        found = [entry for file in files_in(path) for entry in _described(file, opened)]
    if not found:
        raise FotiaError(f"{path} holds no map: no variable runs along just y, x and time.")
    return found


def _described(file: RasterFile, opened: OpenFiles) -> list[dict[str, Any]]:
    """Its layers, in a form that suits JSON."""
    entries = []
    with opened.layers(file) as layers:
        for name in layers.names:
            tags = layers.image(name, None).tags
            labels = {key: tags.get(key, "")[:_LONGEST_LABEL] for key in ("title", "long_name")}
            entries.append({"member": file.member, "name": name, "days": [*map(str, layers.days(name))]} | labels)
    return entries
