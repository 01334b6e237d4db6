"""Command-line options. One that is not given is not passed on, so that the project file decides."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from typer import Option

from fotia.base.errors import FotiaError
from fotia.base.options import describe_option
from fotia.base.settings import Settings

Command = Callable[..., None]

Config = Annotated[Path | None, Option(help="The project file, if not fotia.yaml in this folder.")]
CubePath = Annotated[Path | None, Option("--cube", help="A netCDF file, a Zarr store, or a folder of them.")]
ProfilePath = Annotated[Path | None, Option("--profile", help="What the cube's variables mean; FireCube's by default.")]
ModelPath = Annotated[Path | None, Option("--model", help="A model made by `fotia train`.")]


def options_of(
    section: type[Settings], only: Collection[str] = (), panel: str | None = None, **spellings: str
) -> Callable[[Command], Command]:
    """Give a command's `**options` one option for each plain field of the settings, or for `only` these.

    `spellings` add a name to an option's own, as in `models="--model"`. One of the command's own parameters wins.
    """

    def with_fields(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = [own for own in signature.parameters.values() if own.kind is not own.VAR_KEYWORD]
        kinds = {}
        for name, field in section.option_fields().items():
            kind = _kind_of(field)
            if kind and name not in signature.parameters and (name in only or not only):
                kinds[name] = kind
                parameters.append(_parameter(name, field, kind, spellings.get(name), panel))

        @wraps(command)
        def run(**given: Any) -> None:
            for name, kind in kinds.items():
                value = given.pop(name)
                if value not in (None, []):
                    given[name] = _by_name(name, value) if kind is dict else value
            command(**given)

        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return run

    return with_fields


def _kind_of(field: FieldInfo) -> type | None:
    """How the field is typed on a command line; None if it is a section of its own."""
    choices = _choices(field.annotation)
    kind = get_origin(choices[0]) or choices[0]
    inner = get_args(choices[0])[-1] if kind in (list, dict) else kind
    if any(isinstance(part, type) and issubclass(part, Settings) for part in _choices(inner)):
        return None
    return kind if len(choices) == 1 and kind in (bool, int, float, Path, list, dict) else str


def _choices(annotation: Any) -> list[Any]:
    """The types that an annotation allows, but for None."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _choices(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return [choice for part in get_args(annotation) if part is not NoneType for choice in _choices(part)]
    return [annotation]


def _parameter(name: str, field: FieldInfo, kind: Any, spelling: str | None, panel: str | None) -> inspect.Parameter:
    dashed = name.replace("_", "-")
    own = f"--{dashed}/--no-{dashed}" if kind is bool else f"--{dashed}"
    names = [own]
    if spelling:
        names = [spelling] if kind is bool else [spelling, own]
    metavar = {dict: "NAME=VALUE", list: "<str>"}.get(kind)
    option = Option(*names, help=describe_option(field), metavar=metavar, show_default=False, rich_help_panel=panel)
    typed: Any = list[str] if kind in (list, dict) else kind
    annotation = Annotated[typed | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _by_name(option: str, items: list[str]) -> dict[str, str]:
    values = {}
    for item in items:
        name, equals, value = item.rpartition("=")
        if not equals:
            raise FotiaError(f"Write each of the {option} as NAME=VALUE, not as {item!r}.")
        values[name] = value
    return values
