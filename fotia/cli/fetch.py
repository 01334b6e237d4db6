from typing import Any

from fotia.cli.options import Config, options_of
from fotia.feeds.settings import FetchSettings
from fotia.project import load_project


@options_of(FetchSettings)
def fetch(config: Config = None, **options: Any) -> None:
    """Download what the project lacks: weather, forecasts, fires and static layers. A rerun goes on with the rest."""
    project = load_project(config)

    from fotia.feeds.download import fetch as download

    outcomes = download(project.build, project.fetch or FetchSettings(), **options)
    for feed, new_files, remark in outcomes.itertuples(index=False):
        state = f"{new_files} new files" if new_files else "nothing new"
        print(f"{feed}: {state}; {remark}" if remark else f"{feed}: {state}")
