"""Keyword options. Each is a field of some settings, which alone hold its default, bounds and description.

A public function takes `**options: Unpack[SomeOptions]`, so that an editor sees them, and wears `@lists_options`, so
that `help()` does. A command gets the same options from `fotia.cli.options.options_of`.
"""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, TypeVarTuple, get_args, get_origin

from annotated_types import Ge, Gt, Le, Lt
from pydantic.fields import FieldInfo

from fotia.base.errors import FotiaError, listed
from fotia.base.settings import Settings

Function = TypeVar("Function", bound=Callable[..., Any])
Sections = TypeVarTuple("Sections")

_BOUNDS = {Ge: ("ge", "at least"), Gt: ("gt", "above"), Le: ("le", "at most"), Lt: ("lt", "below")}


def with_options(options: Mapping[str, Any], *sections: *Sections) -> tuple[*Sections]:
    """The settings with each option on top of the first that knows it."""
    left = dict(options)
    known: list[str] = []
    updated: Any = []
    for section in sections:
        assert isinstance(section, Settings)
        names = section.option_fields().keys()
        known += names
        updated.append(section.updated(**{name: left.pop(name) for name in names & left.keys()}))
    if left:
        raise FotiaError(f"There is no option {listed(left)}. The options are {listed(known, 50)}.")
    return tuple(updated)


def describe_option(field: FieldInfo) -> str:
    """Its description, then its choices, bounds and default."""
    facts = []
    if get_origin(field.annotation) is Literal:
        facts.append(f"one of {listed(get_args(field.annotation), 20)}")
    for bound in field.metadata:
        if type(bound) in _BOUNDS:
            attribute, words = _BOUNDS[type(bound)]
            facts.append(f"{words} {getattr(bound, attribute)}")
    if default := _default_text(field.default):
        facts.append(f"default {default}")
    sentence = "; ".join(facts)
    ending = f" {sentence[0].upper()}{sentence[1:]}." if sentence else ""
    return f"{field.description}{ending}"


def lists_options(*sections: type[Settings]) -> Callable[[Function], Function]:
    """Spell a function's `**options` out, in its signature and at the end of its docstring."""
    fields = {name: field for section in sections for name, field in section.option_fields().items()}

    def spelled_out(function: Function) -> Function:
        signature = inspect.signature(function)
        *parameters, options = signature.parameters.values()
        (declared,) = get_args(options.annotation)
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Options:"]
        for name, annotation in declared.__annotations__.items():
            default = None if fields[name].default_factory else fields[name].default
            parameter = inspect.Parameter(name, options.KEYWORD_ONLY, default=default, annotation=annotation)
            parameters.append(parameter)
            entry = f"{name}: {describe_option(fields[name])}"
            lines += textwrap.wrap(entry, 116, initial_indent="    ", subsequent_indent="        ")
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        function.__doc__ = "\n".join(lines)
        return function

    return spelled_out


def _default_text(default: object) -> str:
    if isinstance(default, bool):
        return "on" if default else ""
    if isinstance(default, str | int | float | Path):
        return str(default)
    if not isinstance(default, list | tuple):
        return ""
    is_long_range = len(default) > 2 and isinstance(default[0], int)
    if is_long_range and list(default) == list(range(default[0], default[-1] + 1)):
        return f"{default[0]}..{default[-1]}"
    return ",".join(map(str, default))
