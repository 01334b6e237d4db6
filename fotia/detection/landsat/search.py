"""The scenes among the files and folders that a user names."""

import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from fotia.base.errors import FotiaError, listed
from fotia.base.settings import as_list
from fotia.detection.landsat.names import split_kind
from fotia.detection.landsat.stacks import companions

Scenes = Path | str | Sequence[Path | str]

_ARCHIVES = (".tar", ".tar.gz", ".tgz")
_STACKS = (".tif", ".tiff")
_MTL = re.compile(r"(.*?)_?mtl\.(txt|xml|json)", re.IGNORECASE)
_BAND_FILE = re.compile(r".*_(b\d\d?|bqa|qa_\w+|[sv][az]a)(_p\d+)?\.tiff?", re.IGNORECASE)


def find_scenes(given: Scenes) -> list[Path]:
    """A folder that is no product stands for the scenes in it. A scene's quality band, MTL or label is none."""
    paths = []
    for path in map(Path, as_list(given)):
        if not path.exists():
            raise FotiaError(f"{path} does not exist.")
        paths += _in_folder(path) if path.is_dir() else [path]
    stacks = [path for path in paths if path.name.lower().endswith(_STACKS)]
    beside = {companion for stack in stacks for companion in companions(stack).values()}
    if not (scenes := [path for path in paths if path not in beside]):
        raise FotiaError(f"There is no Landsat product or ten-band GeoTIFF in {listed(as_list(given)) or 'no path'}.")
    return scenes


def scene_stem(path: Path) -> str:
    """The scene's name, unless its files were renamed. It is known without opening them."""
    return re.sub(r"(_mtl)?\.(tar|tar\.gz|tgz|tiff?|txt|xml|json)$", "", path.name, flags=re.IGNORECASE)


def _in_folder(folder: Path) -> list[Path]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    names = [path.name.lower() for path in entries]
    products = {
        match[1].lower(): path
        for path in entries
        if (match := _MTL.fullmatch(path.name))
        and any(name.startswith(match[1].lower()) and _is_band(name) for name in names)
    }
    # An archive that was unpacked where it lies is one scene.
    scenes = {scene_stem(path).lower(): path for path in _other_scenes(entries, list(products))}
    scenes = {name: path for name, path in scenes.items() if not _belongs_to_another(name, scenes)}
    if len(products) == 1 and scenes.keys() <= products.keys():
        return [folder]
    return sorted((scenes | products).values())


def _other_scenes(entries: list[Path], products: list[str]) -> Iterator[Path]:
    for path in entries:
        name = path.name.lower()
        is_stack = name.endswith(_STACKS) and not _BAND_FILE.fullmatch(name) and not name.startswith(tuple(products))
        if path.is_dir():
            if any(_MTL.fullmatch(inner.name) for inner in path.iterdir()):
                yield from _in_folder(path)
        elif is_stack or name.endswith(_ARCHIVES):
            yield path


def _belongs_to_another(name: str, names: Container[str]) -> bool:
    """As a scene's label, mask or exported composite does."""
    scene = split_kind(name.removesuffix("_composite"))[0]
    return scene != name and scene in names


def _is_band(name: str) -> bool:
    return bool(re.search(r"b\d\d?\.tiff?$", name))
