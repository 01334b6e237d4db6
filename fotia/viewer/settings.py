"""How a project names its gazetteer."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from fotia.base.settings import ConfigPath
from fotia.datacube.readers.settings import Located, TableFormat


class Gazetteer(TableFormat, Located):
    file: ConfigPath = Field(description="A table or a layer of points, or a file as GeoNames publishes it.")
    name: str = Field("name", description="The column of the places' names.")
    population: str = Field("population", description="Larger places are named first. The file need not have it.")


def _from_path(given: Any) -> Any:
    return {"file": given} if isinstance(given, str | Path) else given


# Its path alone will do.
Places = Annotated[Gazetteer, BeforeValidator(_from_path)]
