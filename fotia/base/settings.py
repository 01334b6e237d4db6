"""Strict settings, and the YAML files that hold them."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo
from pydantic.fields import FieldInfo

from fotia.base import limits
from fotia.base.days import day_ranges, parse_years
from fotia.base.errors import FotiaError, explaining


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / path.expanduser()


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range | set) else [value]


# In a file, a relative path starts from that file's folder.
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
# `Annotated[list[int], OneOrMany]` takes `2021` for `[2021]`.
OneOrMany = BeforeValidator(as_list)
DayRanges = Annotated[list[str], BeforeValidator(day_ranges)]
YearList = Annotated[list[Annotated[int, Field(ge=1)]], BeforeValidator(parse_years)]


class Settings(BaseModel):
    """Frozen settings in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)
    # Options that are not named as their key, such as `train_years` for `years.train`.
    option_keys: ClassVar[dict[str, str]] = {}

    @classmethod
    def of(cls, values: Any, source: Path | None = None) -> Self:
        """Validate a mapping, which came from the file `source` if one is given."""
        try:
            return cls.model_validate(values, context={"folder": source.parent} if source else None)
        except ValidationError as error:
            problems = "; ".join(_describe(problem) for problem in error.errors()[:5])
            raise FotiaError(f"{source or 'Bad setting'}: {problems}") from None

    @classmethod
    def from_file(cls, path: Path) -> Self:
        return cls.of(read_yaml(path), path)

    @classmethod
    def option_fields(cls) -> dict[str, FieldInfo]:
        """Each field under the name that it has as a keyword and on the command line."""
        fields = dict(cls.model_fields)
        for option, key in cls.option_keys.items():
            outer, _, inner = key.partition(".")
            if inner:
                section: Any = fields[outer].annotation
                fields[option] = section.model_fields[inner]
            else:
                fields[option] = fields.pop(outer)
        return fields

    def updated(self, **options: Any) -> Self:
        """A copy with these options on top. One that is None was not given, and changes nothing."""
        values = {name: getattr(self, name) for name in self.model_fields_set}
        inner_values: dict[str, dict[str, Any]] = {}
        for option, value in options.items():
            if value is None:
                continue
            outer, _, inner = self.option_keys.get(option, option).partition(".")
            if inner:
                inner_values.setdefault(outer, {})[inner] = value
            else:
                values[outer] = value
        settings = self.of(values)
        sections = {outer: getattr(settings, outer).updated(**inner) for outer, inner in inner_values.items()}
        return self.of(values | sections) if sections else settings


def _describe(problem: Any) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key}"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message


class _StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.YAMLError(f"key {key.value} is repeated on line {key.start_mark.line + 1}")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    with explaining(f"Cannot read {path}", OSError, yaml.YAMLError, ValueError):
        limits.refuse_above(limits.CONFIG_BYTES, path.stat().st_size, f"bytes in {path}")
        content = path.read_bytes()
        _refuse_oversized(content, path)
        return yaml.load(content, _StrictLoader) or {}


def _refuse_oversized(content: bytes, path: Path) -> None:
    """Count nesting and values, with aliases expanded, before anything is built."""
    values = 0
    open_collections = []
    anchor_sizes: dict[str | None, int] = {}
    for event in yaml.parse(content, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before = open_collections.pop()
            anchor_sizes[anchor] = values - values_before
        values += anchor_sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        limits.refuse_above(limits.CONFIG_DEPTH, len(open_collections), f"levels of nesting in {path}")
        limits.refuse_above(limits.CONFIG_VALUES, values, f"values in {path}")
