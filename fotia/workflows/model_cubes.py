"""Opens one cube for several models, which may have been trained on different features."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fotia.base.errors import FotiaError, listed
from fotia.datacube.cube import Cube, open_cube, open_with_fallback
from fotia.datacube.profile import Profile, ProfileLike
from fotia.datacube.stack import Source
from fotia.forecast.model import Model

# The parts of a profile that say which cells are scored, and what burned.
_TRUTH = "land_cover", "region", "mask", "fires"
# What only names or checks things, and changes no value that is read.
_LABELS: dict[str, Any] = {
    "daily": {"__all__": {"group"}},
    "static": {"__all__": {"group"}},
    "land_cover": {"names"},
    "fires": {"related", "known"},
}


def open_for_models(
    source: Cube | Source, models: Sequence[Model], profile: ProfileLike | None
) -> tuple[Cube, Callable[[Model], Cube]]:
    """The cube to score on, and the cube as each model reads it.

    Without a profile that is given or that the cube carries, each model reads it as it did in training.
    """
    if not models or profile is not None:
        cube = open_cube(source, profile)
        return cube, lambda model: cube
    profiles = {model.training.profile.model_dump_json(): model.training.profile for model in models}
    opened = {key: open_with_fallback(source, None, trained_with) for key, trained_with in profiles.items()}

    def cube_of(model: Model) -> Cube:
        return opened[model.training.profile.model_dump_json()]

    return scoring_cube([cube_of(model) for model in models], [model.name for model in models]), cube_of


def scoring_cube(cubes: Sequence[Cube], names: Sequence[str]) -> Cube:
    """The cube under what its profiles agree on, with the indices of them all. `names` say whose each profile is."""
    first = cubes[0].profile
    indices = dict(first.indices)
    for name, cube in zip(names, cubes, strict=True):
        profile = cube.profile
        differing = differing_parts(profile, first, _TRUTH)
        differing += [key for key, index in profile.indices.items() if indices.setdefault(key, index) != index]
        if differing:
            raise FotiaError(
                f"The profiles of {listed(sorted({names[0], name}))} differ in {listed(differing)}, and all forecasts "
                "must be scored alike. Give a --profile that offers the features of each."
            )
    if indices == first.indices and all(list(cube.profile.indices) == list(indices) for cube in cubes):
        return cubes[0]
    return Cube(cubes[0].stack, first.updated(indices=dict(sorted(indices.items()))))


def differing_parts(first: Profile, second: Profile, parts: Iterable[str]) -> list[str]:
    """Those of the parts under which the two profiles read other values from a cube."""
    one = first.model_dump(exclude=_LABELS)
    other = second.model_dump(exclude=_LABELS)
    return [part for part in parts if one[part] != other[part]]
