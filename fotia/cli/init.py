from typing import Any

from fotia.cli.options import options_of
from fotia.starter.settings import InitSettings


@options_of(InitSettings)
def init(**options: Any) -> None:
    """Start a project for any region, from its bounds or its polygons, with free sources."""
    from fotia.starter import new_project

    print(new_project.init(**options))
