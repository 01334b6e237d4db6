"""Options that several commands take. Each is None when not given, so that the project file decides."""

from pathlib import Path
from typing import Annotated

from typer import Option

Config = Annotated[Path | None, Option(help="The project file, if not fotia.yaml in this folder.")]
CubePath = Annotated[Path | None, Option("--cube", help="A netCDF file, a Zarr store, or a folder of them.")]
ProfilePath = Annotated[Path | None, Option("--profile", help="What the cube's variables mean; FireCube's by default.")]
ModelPath = Annotated[Path | None, Option("--model", help="A model made by `fotia train`.")]
OutFolder = Annotated[Path | None, Option("--out", help="The folder to write to.")]
Tolerance = Annotated[float | None, Option(help="Largest error in probability; 0 is exact. Default 0.001.")]
Device = Annotated[str | None, Option(help="cpu, cuda, cuda:1 and so on. By default a GPU if there is one.")]
Scheduler = Annotated[str | None, Option(help="Spread the days over the Dask cluster at this address.")]
Seed = Annotated[int | None, Option(help="Seeds everything random.")]
